import io
import json
import os
import re
from contextlib import redirect_stdout
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import NETWORKS, ROOT
from hypothesis import given
from hypothesis import strategies as st

import nncalc
from nncalc.formula import parse_activation
from nncalc.formula.functions import ACTIVATIONS, ALIASES, MATHEMATICS
from nncalc.plots.activation import activation_plot
from nncalc.plots.model import Axis
from nncalc.plots.network import Data, Section, network_plot
from nncalc.views.terminal_plots import print_plot

XOR, ADMISSION, SOFTMAX = (NETWORKS / f"{name}.yaml" for name in ("xor", "admission", "softmax"))
PLAIN = {key: value for key, value in os.environ.items() if "COLOR" not in key}
PLAIN |= {"COLUMNS": "80", "LINES": "24", "TERM": "xterm-256color"}
DOTS = "[\u2801-\u28ff]"


def layer(weights, activation="identity", inputs="abc", names="yzw", **others):
    neurons = {"names": list(names[: len(weights)]), "activation": activation, "weights": weights}
    return json.dumps({"inputs": list(inputs[: len(weights[0])]), "layers": [neurons | others]})


@pytest.fixture
def plotted(write):
    """The plot of a file or of YAML, as numbers."""

    def plotted(network, *arguments, data=None, neurons=(), level=None):
        loaded = nncalc.load(write("net.yaml", network) if isinstance(network, str) else network)
        return network_plot(Section(loaded, arguments, data), neurons, level, 100, print)

    return plotted


def samples(plot):
    """Each sample's two coordinates, and its region's label."""
    height, width = plot.regions.kinds.shape
    labels = np.vectorize(plot.regions.labels.get)(plot.regions.kinds)
    return *np.meshgrid(plot.x.samples(width), plot.y.samples(height)), labels


def canvas(out):
    return [match[1] for match in re.finditer(r"^ *\S* [┤│](.*)$", out, re.MULTILINE)]


def svg_texts(path):
    return {text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_a_curve_with_the_other_input_held(plotted):
    plot = plotted(layer([[2, 3]], "tanh"), "a=-5:5", "b=0.5")
    (curve,) = plot.curves
    assert (plot.title, plot.x, plot.y.name) == ("net.yaml at b=0.5", ("a", -5, 5), "y")
    np.testing.assert_allclose(curve.y, np.tanh(2 * curve.x + 1.5), atol=1e-14)


def test_held_inputs_follow_the_paper_rule(plotted):
    plot = plotted(layer([[0, 0.1, 0.7]], "step", bias=-0.8), "b=1", "c=1")
    assert (plot.curves[0].y == 1).all()


def test_the_regions_of_xor(plotted):
    plot = plotted(XOR)
    x, y, labels = samples(plot)
    assert (plot.x, plot.y) == (("x1", -2, 2), ("x2", -2, 2))
    total = (x + y).round(9)
    assert (labels == np.where((total >= 1) & (total < 2), "y = 1", "y = 0")).all()


def test_several_outputs_part_by_the_largest(plotted):
    x, y, labels = samples(plotted(SOFTMAX, "length=0:4"))
    assert (labels == np.where(x + y < 2, "small", "large"))[np.abs(x + y - 2) > 1e-9].all()


@pytest.mark.parametrize(
    ("network", "options", "labels"),
    [
        (layer([[1, 1]], "sigmoid"), {}, ["y ≤ 0.5", "y > 0.5"]),
        (layer([[1, 1]], "bipolar"), {}, ["y = -1", "y = 1"]),
        (layer([[1, 1]], "sigmoid"), {"level": 0.9}, ["y ≤ 0.9", "y > 0.9"]),
        (layer([[1, 1]]), {}, ["y ≤ -2", "-2 < y ≤ 0", "0 < y ≤ 2", "y > 2"]),
        (layer([[1, 1]]), {"data": Data(np.eye(2), np.eye(2, 1))}, ["y ≤ 0.5", "y > 0.5"]),
        (layer([[1, 0]], "0.1 * step(x) + 0.2 * step(x - 1)"), {}, ["y = 0", "y = 0.1", "y = 0.3"]),
        (layer([[0, 0]], bias=7), {}, ["y = 7"]),
        (XOR, {"neurons": ["both"]}, ["both = 0", "both = 1"]),
        (layer([[1, 0], [-1, 0]], "step"), {}, ["y = 0, z = 1", "y = 1, z = 0"]),
    ],
)
def test_what_the_regions_stand_for(network, options, labels, plotted):
    assert list(plotted(network, **options).regions.labels.values()) == labels


def test_an_input_with_no_range_takes_the_datas(plotted):
    data = Data(np.array([[10.0, 1, 5], [30, 3, 5]]), np.array([[7.0], [8]]))
    plot = plotted(layer([[1, 1, 1]]), "b=0", "c=0", data=data)
    assert plot.x == ("a", 10, 30)
    assert (plot.points[0].x.tolist(), plot.points[0].y.tolist()) == ([10, 30], [7, 8])
    plot = plotted(layer([[1, 1, 1]]), "a=0:20", data=data)
    assert (plot.title, plot.points[0].x.tolist()) == ("net.yaml at b=2, c=5", [10])
    assert plotted(layer([[1, 1, 1]]), "b", data=data).x == ("b", 1, 3)
    assert plotted(layer([[1, 1, 1]]), "a=0", data=data).y == ("c", 4, 6)


def test_the_terminal_shows_the_boundary_where_the_equation_puts_it(run):
    status, out, err = run("plot", ADMISSION, "test=0:10", "grades=0:10", env=PLAIN)
    assert (status, err) == (0, "")
    rows = canvas(out)
    for grades, row in zip(np.linspace(10, 0, len(rows)), rows, strict=True):
        assert re.fullmatch(f"·+{DOTS}+░*", row)
        middle = np.mean([match.start() for match in re.finditer(DOTS, row)])
        assert 10 * middle / (len(row) - 1) == pytest.approx((6 - 0.4 * grades) / 0.6, abs=0.3)
    assert re.search(r"grades\n.*\n +test\n.*·· admit = 0 +░░ admit = 1 .* boundary", out, re.S)
    assert max(map(len, out.splitlines())) <= 80
    assert len(out.splitlines()) < 24


def test_the_terminal_draws_a_line_from_corner_to_corner(run, write):
    rows = canvas(run("plot", write("net.yaml", layer([[1]])), env=PLAIN).out)
    starts = [re.search(DOTS, row).start() for row in rows]
    assert starts == sorted(starts, reverse=True)
    assert (starts[-1], len(rows[0])) == (0, 75)


@pytest.mark.parametrize(
    "rows",
    [
        "0 0 0\n0 1 1\n1 0 1\n1 1 0\n",
        "y,id,x2,x1\r\n0,a,0,0\r\n1,b,1,0\r\n1,c,0,1\r\n0,d,1,1\r\n",
        "\ufeffx1;x2;y\n0,0;0;0\n0;1,0;1\n1;0;1\n1;1;0",
    ],
)
def test_data_points_are_marked_by_their_target(rows, run):
    out = run("plot", XOR, "x1=0:1", "x2=0:1", "--data", "-", stdin=rows, env=PLAIN).out
    top, *_, bottom = canvas(out)
    assert (top[0], top[-1], bottom[0], bottom[-1]) == ("●", "○", "○", "●")
    assert "○ data: y = 0   ● data: y = 1" in " ".join(out.split("\n")[-3:])


def test_data_with_classes_or_without_targets(run, write):
    path = write("rows.csv", "kind,length,width\nsmall,0,0\nlarge,3,3\n")
    out = run("plot", SOFTMAX, "--data", path, "--target", "kind", env=PLAIN).out
    assert re.search("○ data: small +● data: large", out)
    out = run("plot", XOR, "--data", NETWORKS / "xor.in", env=PLAIN).out
    assert "".join(canvas(out)).count("○") == 4
    out = run("plot", XOR, "--data", "-", stdin="id,x1,x2\nfirst,0,0\nsecond,1,1\n", env=PLAIN).out
    assert "".join(canvas(out)).count("○") == 2


def test_colour_is_only_an_extra(run):
    plain = run("plot", SOFTMAX, "width=0", env=PLAIN).out
    coloured = run("plot", SOFTMAX, "width=0", env=PLAIN | {"FORCE_COLOR": "1"}).out
    muted = run("plot", SOFTMAX, "width=0", env=PLAIN | {"FORCE_COLOR": "1", "NO_COLOR": "1"}).out
    assert ("38;5" in coloured, "38;5" in muted) == (True, False)
    assert re.sub("\x1b.*?m", "", coloured) == re.sub("\x1b.*?m", "", muted) == plain
    assert {"A", "B", "C"} <= set("".join(canvas(plain)))


@pytest.mark.parametrize("held", [[], ["_b=0"]])
def test_names_stay_text(held, run, write, tmp_path):
    path = write("net.yaml", layer([[1, 0], [-1, 0]], "tanh", ["$a^$", "_b"], ["_y", "[b]<i>"]))
    assert run("plot", path, *held, "-o", "plot.svg") == (0, "", "")
    assert {"$a^$", "_y", "[b]<i>"} <= svg_texts(tmp_path / "plot.svg")
    assert "[b]<i>" in run("plot", path, *held).out


def test_a_png_has_each_region_in_its_colour(run, tmp_path):
    from matplotlib.image import imread

    assert run("plot", ADMISSION, "test=0:10", "grades=0:10", "-o", "plot.png") == (0, "", "")
    picture = imread(tmp_path / "plot.png")
    height, width, _ = picture.shape
    (red, _, blue, _), (other_red, _, other_blue, _) = (
        picture[height * 3 // 4, width // 5],
        picture[height // 4, width * 2 // 3],
    )
    assert blue > red
    assert other_red > other_blue


def test_the_terminal_needs_no_matplotlib_and_a_picture_says_how_to_get_it(run, write, tmp_path):
    write("hidden/matplotlib.py", "raise ImportError")
    environment = PLAIN | {"PYTHONPATH": str(tmp_path / "hidden")}
    assert run("plot", XOR, env=environment).status == 0
    for command in ("plot", XOR), ("show", XOR), ("activations", "tanh"):
        status, _, err = run(*command, "-o", "a.png", env=environment)
        assert (status, "nncalc[plot]" in err) == (2, True)


def test_a_plot_with_no_boundary_says_so(run):
    assert "no boundary lies within these ranges" in run("plot", ADMISSION).err


@pytest.mark.parametrize(
    ("network", "arguments", "message"),
    [
        (XOR, "x3=0:1", "unknown input 'x3'"),
        (SOFTMAX, "lenght", "unknown input 'lenght'; did you mean 'length'?"),
        (XOR, "x1=a", "input 'x1': 'a' is not a number"),
        (XOR, "x1=1:1", "the range '1:1' must run from low to high"),
        (XOR, "x1=0:1:0.1", "'0:1:0.1' is not a range"),
        (XOR, "x1=-1e308:1e308", "too far out"),
        (XOR, "x1=0 x2=0", "no input is free"),
        (XOR, "--neuron x1", "'x1' is an input"),
        (XOR, "--level half", "--level: 'half' is not a number"),
        (XOR, "--target y", "--target needs --data"),
        (XOR, "--data missing.csv", "missing.csv: cannot read it"),
        (XOR, "-o plot.gif", "must end in .png or .svg"),
        (SOFTMAX, "--level 0.5", "pick it with --neuron"),
        (layer([[1, 1, 1]]), "", "one or two inputs, not 3 (a, b, c)"),
        (layer([[1, 1, 1]]), "a=0:1", "no value for b, c"),
        (layer([[1]], "sqrt(x)"), "", "at a=-2: neuron 'y' is undefined"),
        ("inputs: 1\nlayers: [{size: 1}]", "", "untrained"),
    ],
)
def test_errors_name_the_cause(network, arguments, message, run, write):
    path = write("net.yaml", network) if isinstance(network, str) else network
    status, out, err = run("plot", path, *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


@given(
    st.floats(-1e290, 1e290),
    st.floats(1e-9, 1e9),
    st.sampled_from(["x", "0 * x", "1e-9 * x", "tanh(x)", "abs(x)^0.1", "x > 1"]),
)
def test_any_range_draws_within_the_width(low, width, formula):
    x = Axis.typed("x", f"{low}:{low + width * max(abs(low), 1e-200)}")
    for most in range(2, 11):
        ticks = x.ticks(most)
        assert len(ticks) <= most + 1
        assert np.allclose(np.clip(ticks, x.low, x.high), ticks, 0, 1e-4 * (x.high - x.low))
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as out:
        patch.setattr(os, "environ", PLAIN)
        print_plot(activation_plot(parse_activation(formula), x))
    assert max(map(len, out.getvalue().splitlines())) <= 80
    assert re.search(DOTS, "".join(canvas(out.getvalue())))


@pytest.mark.parametrize("name", [name for name in ACTIVATIONS if not parse_activation(name).jumps])
def test_the_drawn_derivative_is_the_slope_of_the_drawn_curve(name):
    curve, derivative = activation_plot(parse_activation(name), Axis("x", -4, 4)).curves
    rises = np.diff(curve.y) / np.diff(curve.x)
    assert np.quantile(np.abs(rises - derivative.y[1:]), 0.99) < 0.01


def test_an_activation_is_drawn_only_where_it_is_defined_and_without_its_poles():
    curve, derivative = activation_plot(parse_activation("log(x)"), Axis("x", -4, 4)).curves
    assert np.isnan([curve.y[curve.x <= 0], derivative.y[curve.x <= 0]]).all()
    np.testing.assert_allclose(derivative.y[curve.x > 0.5], 1 / curve.x[curve.x > 0.5])
    assert np.nanmax(derivative.y) < 20


def test_the_list_and_its_page_hold_the_whole_table(run):
    listing, page = (
        run("activations", env=PLAIN).out,
        (ROOT / "docs/activations.md").read_text("utf-8"),
    )
    rows = dict(
        re.findall(r"^\| `(\w+)`[^|]*\| `(.*?)` \|", page.replace("\\|", "¦"), re.MULTILINE)
    )
    assert {name: text.replace("¦", "|") for name, text in rows.items()} == ACTIVATIONS
    for name, formula in ACTIVATIONS.items():
        assert re.search(rf"│ {name}\b.*│ {re.escape(formula)} +│", listing)
    for name in (*ALIASES, *MATHEMATICS):
        assert name in listing
        assert re.search(rf"`{name}[`(]", page)


@pytest.mark.parametrize("formula", ["-x", "-x^2", "-log(x)", "-tanh(x)", "-2 * cos(x)", "-e^x"])
def test_a_formula_may_start_with_a_minus(formula, run):
    status, out, err = run("activations", formula, "x=1:2")
    assert (status, out.splitlines()[0], err) == (0, f"f(x) = {formula}", "")


def test_an_activation_as_a_picture(run, tmp_path):
    assert run("activations", "logistic", "-o", "a.svg") == (0, "", "")
    assert {"x", "sigmoid(x)", "derivative sigmoid'(x)"} <= svg_texts(tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sigmod"], "did you mean 'sigmoid'"),
        (["x +"], "in the formula 'x +'"),
        (["tanh", "y=0:1"], "expected a range such as x=-4:4"),
        (["log(x)", "x=-2:-1"], "no finite value from -2 to -1"),
        (["-o", "a.png"], "name the activation"),
    ],
)
def test_errors_of_activations(arguments, message, run):
    status, out, err = run("activations", *arguments)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "across"), [([], "x1"), (["x2=0:1"], "x1"), (["x2=0:1", "x1"], "x2")]
)
def test_two_named_axes_keep_the_order_they_were_typed_in(arguments, across):
    assert Section(nncalc.load(NETWORKS / "xor.yaml"), arguments, None).axes[0].name == across
