import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import NETWORKS
from hypothesis import given, settings
from hypothesis import strategies as st

import nncalc
from nncalc.boundary import switch_of
from nncalc.builder import Builder
from nncalc.formula import parse_activation
from nncalc.structure import Structure
from nncalc.views.diagrams import Diagram, as_dot, as_mermaid
from nncalc.views.drawing import Layout

AWKWARD = ["a:1", "a:2", "end", 'say "\\n"', "<b>&amp;", "$x_1$", "[b]", "a --> b; %% `c`", "größe"]
LARGE = "inputs: 784\nlayers: [{name: h, size: 990, activation: relu}, {name: y, size: 10}]"
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def neuron(activation, weights, bias=0, inputs="abc"):
    layer = {"names": ["y"], "activation": activation, "weights": [weights], "bias": bias}
    return json.dumps({"inputs": list(inputs[: len(weights)]), "layers": [layer]})


def random_network(seed, count):
    random = np.random.default_rng(seed)
    builder = Builder()
    builder.inputs = names = ["a", "b", "c"][: random.integers(4)]
    for name in (f"n{i}" for i in range(count)):
        builder.add_neuron(name, bias=random.integers(2))
        for source in names:
            if random.random() < 2.5 / len(names):
                builder.add_link(source, name, round(random.normal(), 1))
        names = [*names, name]
    builder.outputs = [name]
    return builder.build()


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def show(run, write):
    def show(network, *arguments):
        status, out, err = run("show", write("net.yaml", network).name, *arguments)
        assert (status, err) == (0, "")
        return out

    return show


def test_neurons_in_firing_order_links_and_what_is_idle(show):
    out = show("""
        inputs: [x, unused]
        neurons: {y: {bias: 0.15}, "[b]": {activation: relu, threshold: 2}, spare: {}}
        links: [["[b]", y, -1.5], [x, "[b]", 0.123456789012], [x, spare]]
        outputs: [y]
    """)
    rows = [
        [cell.strip() for cell in line.split("│")[1:-1]] for line in out.splitlines() if "│" in line
    ]
    assert rows[1:] == [
        ["1", "[b]", "relu", "", "2"],
        ["1", "spare", "identity", "0", ""],
        ["2", "y", "identity", "0.15", ""],
    ]
    assert out.startswith("net.yaml: 2 inputs, 3 neurons, 3 links (1 untrained)\n")
    assert "  [b]   ← 0.123456789012×x\n  spare ← ?×x\n  y     ← (-1.5)×[b]\n" in out
    assert "Cannot reach an output: unused, spare\n" in out
    assert "boundary" not in out


@pytest.mark.parametrize(
    ("network", "lines"),
    [
        (
            neuron("step", [0.6, 0.4], -6),
            ["0.6×a + 0.4×b = 6", "b = (-1.5)×a + 15", "y = 1 where 0.6×a + 0.4×b ≥ 6"],
        ),
        (
            neuron("x > 0.3", [1, 3], 0.1),
            ["1×a + 3×b = 0.2", "b ≈ (-0.333333)×a + 0.0666667", "y = 1 where 1×a + 3×b > 0.2"],
        ),
        (neuron("x <= 0", [2, 0], 1), ["2×a = -1", "a = -0.5", "y = 1 where 2×a ≤ -1"]),
        (
            neuron("sigmoid(-4.9 * x)", [1, -1]),
            ["1×a + (-1)×b = 0", "b = 1×a", "y > 0.5 where 1×a + (-1)×b < 0"],
        ),
        (neuron("tanh", [1, 2, 3], -1), ["1×a + 2×b + 3×c = 1", "y > 0 where 1×a + 2×b + 3×c > 1"]),
        (neuron("relu", [1, 2]), []),
        (neuron("step", [0, 0]), []),
        ((NETWORKS / "xor.yaml").read_text("utf-8"), []),
    ],
)
def test_the_decision_boundary(network, lines, show):
    boundary = show(network).partition("Decision boundary of y\n")[2]
    assert [line.strip() for line in boundary.splitlines()] == lines


@pytest.mark.parametrize(
    ("formula", "at", "level"),
    [
        ("bipolar", 0, 0),
        ("sign", 0, 0),
        ("bipolar_sigmoid", 0, 0),
        ("hard_sigmoid", 0, 0.5),
        ("where(x >= 2, 7, 3)", 2, 5),
        ("1 - sigmoid((x - 3) / 2) * 4", 3, -1),
        ("step(2^2 * x + 1) / 2", -0.25, 0.25),
        ("tanh(-(x + x - 1))", 0.5, 0),
    ],
)
def test_where_an_activation_switches(formula, at, level):
    switch = switch_of(parse_activation(formula))
    assert (switch.at, switch.level) == (at, level)


@pytest.mark.parametrize(
    "formula",
    [
        "identity",
        "silu",
        "softmax",
        "x^2 > 1",
        "x == 0",
        "1 / x > 1",
        "1 / tanh(x)",
        "step(x - x)",
        "step(x) + step(x - 1)",
        "0 * step(x)",
        "where(x, 1, 0)",
        "where(tanh(x), 1, 0)",
    ],
)
def test_activations_that_do_not_switch(formula):
    assert switch_of(parse_activation(formula)) is None


def test_a_large_network_collapses_everywhere(show, tmp_path):
    text = show(LARGE)
    assert len(text.splitlines()) < 25
    assert "h ← x1 … x784: 776,160 links, untrained" in text
    assert show(LARGE, "--format", "dot").count(" -> ") == 2
    assert show(LARGE, "--format", "mermaid").count("-->") == 2
    show(LARGE, "-o", "net.svg")
    assert {"784 inputs", "990 neurons", "9,900 links"} <= set(svg_texts(tmp_path / "net.svg"))


def test_expand_and_collapse_overrule_the_size(show):
    wide = "inputs: 70\nlayers: [{size: 2}]"
    assert show(wide, "--format", "dot").count(" -> ") == 1
    assert show(wide, "--format", "dot", "--expand").count(" -> ") == 140
    assert show(neuron("step", [1, 1]), "--format", "dot", "--collapse").count(" -> ") == 1


def test_a_long_chain_keeps_to_a_few_boxes(run, tmp_path):
    builder = Builder()
    builder.inputs = ["n0"]
    for number in range(5000, 0, -1):
        builder.add_neuron(f"n{number}")
        builder.add_link(f"n{number - 1}", f"n{number}", 1)
    nncalc.save(builder.build(), tmp_path / "chain.yaml")
    assert "4,995 neurons" in run("show", "chain.yaml", "--format", "dot").out
    assert "too large to draw" in run("show", "chain.yaml", "--expand", "-o", "a.png").err


@given(st.integers(0, 2**32), st.integers(1, 30), st.booleans())
def test_parts_hold_each_node_once_and_links_lead_right(seed, count, collapsed):
    network = random_network(seed, count)
    structure = Structure(network, collapsed)
    parts = structure.parts
    assert sorted(node for part in parts for node in part.nodes) == list(range(len(network.names)))
    assert all(parts[each.source].column < parts[each.target].column for each in structure.bundles)
    if not collapsed:
        assert [part.name for part in parts] == [*network.inputs, *network.firing_order]
    reaching = {network.node[network.outputs[0]]}
    for source, target in reversed(list(zip(network.sources, network.targets, strict=True))):
        reaching |= {source} if target in reaching else set()
    assert set(np.flatnonzero(~structure.is_idle)) == reaching


def test_names_that_look_like_syntax_stay_four_nodes(show):
    network = neuron("step", [1, -2, 3], inputs=AWKWARD)
    dot, mermaid = show(network, "--format", "dot"), show(network, "--format", "mermaid")
    assert re.findall(r"^  (\w+) \[label", dot, re.M) == ["n0", "n1", "n2", "n3"]
    assert re.findall(r"(\w+) -> (\w+)", dot) == [("n0", "n3"), ("n1", "n3"), ("n2", "n3")]
    assert re.findall(r"^  (\w+)\(", mermaid, re.M) == ["n0", "n1", "n2", "n3"]
    assert re.findall(r'(\w+) -\S+>\|"(.*)"\| n3', mermaid) == [
        ("n0", "1"),
        ("n1", "-2"),
        ("n2", "3"),
    ]


def awkward_diagram(write):
    network = nncalc.load(write("net.yaml", neuron("x > 0", [1] * len(AWKWARD), inputs=AWKWARD)))
    return Diagram(Structure(network, False))


@needs_dot
def test_graphviz_draws_the_names_as_typed(write, tmp_path):
    dot = "\n".join(as_dot(awkward_diagram(write)))
    subprocess.run(["dot", "-Tsvg", "-o", tmp_path / "net.svg"], input=dot.encode(), check=True)
    assert {*AWKWARD, "x > 0"} <= set(svg_texts(tmp_path / "net.svg"))


def test_mermaid_labels_hold_no_syntax(write):
    labels = re.findall(r'^  n\d+\("(.*)"\)', "\n".join(as_mermaid(awkward_diagram(write))), re.M)
    assert all(re.fullmatch(r"([\w -]|#\d+;)+", label) for label in labels[:-1])
    assert [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), each) for each in labels[:-1]] == AWKWARD


def test_a_picture_holds_the_names_and_weights_in_colour(show, tmp_path):
    weights = [0.15, -2, *range(3, 10)]
    show(neuron("step", weights, -0.5, AWKWARD), "-o", "net.svg")
    assert {*AWKWARD, *map(str, weights), "bias -0.5"} <= set(svg_texts(tmp_path / "net.svg"))
    lines = re.findall(r"clip-path.*stroke: (#\w+)", (tmp_path / "net.svg").read_text("utf-8"))
    assert lines[:3] == ["#0072b2", "#d55e00", "#0072b2"]


def test_a_png_needs_no_program_and_no_display(run, tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
    result = run("show", NETWORKS / "skip.yaml", "-o", "net.PNG", env=environment | {"PATH": ""})
    assert result.status == 0
    assert (tmp_path / "net.PNG").read_bytes().startswith(b"\x89PNG")


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 14))
def test_no_link_crosses_a_box_and_no_boxes_overlap(seed, count):
    diagram = Diagram(Structure(random_network(seed, count), False))
    layout = Layout(diagram)
    centres = np.array([layout.centre(box) for box in range(len(diagram.boxes))])
    halves = layout.sizes / 2
    apart = np.abs(centres[:, None] - centres) >= halves[:, None] + halves
    assert (apart.any(axis=2) | np.eye(len(centres), dtype=bool)).all()
    for number in range(len(diagram.arrows)):
        corners = np.concatenate([points for _, points in layout.crossings(number)])
        points = np.linspace(corners[:-1], corners[1:], 9).reshape(-1, 1, 2)
        assert (np.abs(points - centres) >= halves - 1e-6).any(axis=2).all()


def test_a_diagram_goes_to_a_file_by_its_extension(show, tmp_path):
    for name, format in ("net.dot", "dot"), ("net.mmd", "mermaid"):
        assert show(neuron("step", [1]), "-o", name) == ""
        assert (tmp_path / name).read_text() == show(neuron("step", [1]), "--format", format)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o net.jpg", "must end in .svg, .png, .dot or .mmd"),
        ("-o net.png --format dot", "does not fit --format dot"),
        ("-o nowhere/net.svg", "cannot write it"),
    ],
)
def test_errors_name_the_cause_and_leave_no_file(arguments, message, run, tmp_path):
    status, _, err = run("show", NETWORKS / "xor.yaml", *arguments.split())
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in err
