import json
import math
import os
import re
from fractions import Fraction

import numpy as np
import pytest
from conftest import NETWORKS
from hypothesis import given
from hypothesis import strategies as st
from textbook import EXAMPLES, network_yaml

from nncalc.builder import Builder
from nncalc.engine.losses import LOSSES
from nncalc.explain import Backward, Forward, Update
from nncalc.rows.printf import Printf
from nncalc.views.working.layout import sections
from nncalc.views.working.lines import Style

MAZUR = NETWORKS / "mazur.yaml"
STEP = "--target", "0.01,0.99", "--loss", "half-sse", "--rate", "0.5"


@pytest.fixture
def explain(run, write):
    """Explains a network given as YAML. It must succeed, in silence."""

    def explain(network, *arguments):
        status, out, err = run("explain", write("net.yaml", network), *arguments)
        assert (status, err) == (0, "")
        return out

    return explain


def neuron(activation="identity", weights=(1,), bias=0):
    layer = {"names": ["y"], "activation": activation, "weights": [list(weights)], "bias": bias}
    return json.dumps({"inputs": len(weights), "layers": [layer]})


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "targets" in EXAMPLES[name]])
def test_the_books_backward_examples_to_ten_digits(name, explain):
    example = EXAMPLES[name]
    options = ["--target", ",".join(example["targets"].values()), "--loss", example["loss"]]
    options += ["--rate", example["rate"]] if "rate" in example else []
    options += [] if example.get("biases_updated") else ["--freeze-biases"]
    working = json.loads(explain(network_yaml(example), *options, "--format", "json"))

    found = {"loss": working["loss"]}
    for name, each in working["neurons"].items():
        found |= {name: each["value"], f"{name}.net": each["sum"], f"{name}.delta": each["delta"]}
        found |= {f"grad.{name}.bias": each["delta"], f"{name}.errterm": -each["delta"]}
        found[f"{name}.bias"] = each.get("updated_bias")
    for link in working["links"]:
        ends = f"{link['from']}->{link['to']}"
        found |= {f"grad.{ends}": link["gradient"], ends: link.get("updated")}
    # The rest appear only in the text.
    text = explain(network_yaml(example), *options, "--printf", "%.13f")
    for name, value in re.findall(
        r"(\w+) +∂loss/∂value [^a-z]*(?:delta.*\n)?[^a-z]*= (\S+)\n", text
    ):
        found[f"grad.{name}"] = float(value)
    found |= {f"{name}.loss": float(x) for name, x in re.findall(r"(\w+) +share .*= (\S+)\n", text)}
    if "rate" in example:
        found["loss_after"] = float(text.rpartition("new loss = ")[2])

    for key, value in (example["exact"] | example.get("exact_updates", {})).items():
        assert found[key] == pytest.approx(float(value), rel=1e-10), key


def test_the_forward_pass_as_a_teacher_writes_it(run):
    out = run("explain", MAZUR).out
    assert "0.15×0.05 + 0.2×0.1 + 0.35 = 0.3775\n" in out
    assert "sigmoid(0.3775) = 0.593270\n" in out
    assert "Loss" not in out


def test_json_has_only_what_was_asked_for(explain):
    def working(*options):
        return json.loads(explain(neuron(weights=[2], bias=1), 3, "--format", "json", *options))

    link = {"from": "x1", "to": "y", "weight": 2}
    assert working() == {"neurons": {"y": {"sum": 7, "value": 7}}, "links": [link]}
    assert working("--target", "6", "--rate", "0.25") == {
        "neurons": {"y": {"sum": 7, "value": 7, "delta": 2, "updated_bias": 0.5}},
        "loss": 1,
        "links": [link | {"gradient": 6, "updated": 0.5}],
    }
    frozen = working("--target", "6", "--rate", "0.25", "--freeze-biases")
    assert frozen["neurons"]["y"]["updated_bias"] == 1


def test_a_shared_neuron_gets_the_gradient_of_both_paths(explain):
    network = """
        inputs: [x]
        neurons: {a: {}, b: {}, c: {}, y: {}}
        links: [[x, a, 0.5], [a, b, 2], [a, c, 3], [b, y, 1], [c, y, 1]]
    """
    out = squeezed(explain(network, 1, "--target", 0, "--loss", "half-sse"))
    assert "loss = ½×(2.5 - 0)² = 3.125" in out
    assert "= 2×2.5 + 3×2.5 = 12.5" in out
    assert "∂loss/∂w(x→a) = 12.5×1 = 12.5" in out


def test_the_branch_not_taken_spoils_nothing(explain):
    out = explain(neuron("where(x > 0, sqrt(x), 0)"), -4, "--target", 1, "--format", "json")
    working = json.loads(out)
    assert working["neurons"]["y"] == {"sum": -4, "value": 0, "delta": 0}
    assert (working["loss"], working["links"][0]["gradient"]) == (1, 0)


@pytest.mark.parametrize(
    ("activation", "x", "value", "delta"),
    [
        ("sigmoid", -1000, 0, 0),
        ("sigmoid", 1000, 1, 0),
        ("tanh", -1000, -1, 0),
        ("tanh", 1000, 1, 0),
        ("softplus", -1000, 0, 0),
        ("softplus", 1000, 1000, 1999),
    ],
)
def test_far_out_all_is_finite_and_silent(activation, x, value, delta, explain):
    out = explain(neuron(activation), x, "--target", 0.5, "--format", "json")
    assert json.loads(out)["neurons"]["y"] == {"sum": x, "value": value, "delta": delta}


def test_text_is_utf8_whatever_the_code_page(run, write):
    path = write("net.yaml", "inputs: [x]\nneurons: {größe: {}}\nlinks: [[x, größe, 2]]")
    status, out, _ = run("explain", path, 3, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert status == 0
    assert "größe sum = 2×x = 2×3 = 6" in squeezed(out)


@pytest.mark.parametrize(
    ("network", "arguments", "line"),
    [
        (neuron("tanh", [-0.5, 2], -1), "-2 -1", "(-0.5)×(-2) + 2×(-1) + (-1) = -2"),
        (neuron("x^2 - X"), "-3", "(-3)^2 - (-3) = 12"),
        (neuron("max(x, exp(x) * 0)"), "-3", "max(-3, exp(-3) * 0) = 0"),
        (neuron("step", [0.1, 0.7], -0.8), "1 1", "= 0 value = step(0) = 1"),
        (neuron("x > 0.3", [0.1, 0.2]), "1 1", "(0.3 > 0.3) = 0"),
        (neuron("step", [1e-20]), "-1", "step(-1e-20) = 0"),
        (neuron(weights=[0.1234565]), "1", "0.1234565×1 = 0.123456 "),
        (neuron(weights=[0.1234575]), "1", "0.1234575×1 = 0.123458 "),
        (neuron(weights=[0.15]), "1 --printf %.1f", "0.15×1 = 0.2 "),
        (neuron(weights=[-1]), "0", "(-1)×0 = 0 "),
        (neuron(weights=[1e200]), "3", "1e+200×3 = 3e+200 "),
        (neuron(weights=[0.1, 0.2]), "1 1 --target 0.3", "loss = (0.3 - 0.3)² = 0 "),
        (neuron(weights=[0.1, 0.2]), "1 1 --target 0.3", "∂loss/∂bias = delta = 0 "),
        (neuron(weights=[0.3]), "1 --target -1.2 --rate 0.1", "0.3 - 0.1×3 = 0 "),
        (neuron(weights=[0.5]), "1 --target 0 --rate 0.3765435", "0.5 - 0.3765435×1 = 0.123456 "),
        (neuron("sqrt(x)"), "1 --target 0 --rate 5", "new loss = undefined"),
        ("neurons: {y: {bias: 3}}", "", "sum = bias = 3"),
    ],
)
def test_numbers_are_as_on_paper(network, arguments, line, explain):
    assert line in squeezed(explain(network, *arguments.split())) + " "


def test_a_threshold_stays_a_threshold(explain):
    network = "inputs: [x]\nneurons: {y: {threshold: 2}}\nlinks: [[x, y, 1]]"
    out = squeezed(explain(network, 3, "--target", 0, "--rate", 0.1))
    assert "1×3 - 2 = 1" in out
    assert "threshold = 2 + 0.1×2 = 2.2" in out


def test_a_neuron_with_784_inputs_stays_readable(explain):
    weights = [0.001] * 784
    weights[500] = -7
    out = explain(neuron("relu", weights, 9), *[1] * 784, "--target", 0, "--rate", 0.1)
    assert len(out.splitlines()) < 80
    assert max(map(len, out.splitlines())) <= 80
    assert "+ (-7)×1 + [772 more: 0.772] + 9 = 2.783" in squeezed(out)
    assert "more" not in explain(neuron("relu", weights), *[1] * 784, "--terms", 784)


def test_neuron_picks_whose_lines_are_written(run):
    out = run("explain", MAZUR, *STEP, "--neuron", "h2").out
    assert set(re.findall(r"w\(\w+→(\w+)\)", out)) == {"h2"}
    assert "sigmoid(0.3925)" in out
    assert "sigmoid(0.3775)" not in out


def test_markdown_keeps_names_and_formulas_as_text(explain):
    network = """
        inputs: ["a|b", "<i>*c*"]
        layers: [{names: ["$y_1$"], activation: 2*x*x, weights: [[1, 2]]}]
    """
    lines = explain(network, 1, 1, "--target", 0, "--format", "markdown").splitlines()
    assert r"| \$y\_1\$ | sum | 1×a\|b + 2×\<i\>\*c\* = 1×1 + 2×1 | 3 |" in lines
    assert r"| \$y\_1\$ | value | 2\*3\*3 | 18 |" in lines
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines if "|" in line} == {3, 5}


def test_targets_by_name_or_class(run):
    in_order = run("explain", NETWORKS / "softmax.yaml", "--target", "0,0,1")
    assert "loss = -1×ln(0.665241) = 0.407606" in in_order.out
    for target in ("large", "large=1, small=0,medium=0", "0 0 1"):
        assert run("explain", NETWORKS / "softmax.yaml", "--target", target) == in_order


def test_a_step_is_said_to_block_the_gradient(explain):
    assert "no gradient passes" in explain(neuron("x > 0"), 1, "--target", 0)
    assert "no gradient" not in explain(neuron("where(x > 0, sqrt(x), 0)"), -4, "--target", 1)


@pytest.mark.parametrize(
    ("network", "arguments", "message"),
    [
        (MAZUR, "1 x", "input 'i2': 'x' is not a number"),
        (MAZUR, "--target 1", "gives 1 value, but the network has 2 outputs (o1, o2)"),
        (MAZUR, "--target 1,nan", "--target for 'o2': 'nan' is not a number"),
        (MAZUR, "--target o1=1,o3=1", "unknown output 'o3'"),
        (MAZUR, "--target o1=1,o1=1", "'o1' is given twice"),
        (MAZUR, "--target o1=1,0", "all the values by name"),
        (MAZUR, "--target 1,2 --loss cross-entropy", "'o2' is 2, but cross-entropy takes"),
        (MAZUR, "--target 1e200,0", "the loss overflows"),
        (MAZUR, "--target 1,0 --rate fast", "--rate: 'fast' is not a number"),
        (MAZUR, "--target 1,0 --rate -1", "--rate must be above 0"),
        (MAZUR, "--rate 1", "--rate needs --target"),
        (MAZUR, "--neuron h3", "unknown neuron 'h3'"),
        (MAZUR, "--neuron i1", "'i1' is an input"),
        (MAZUR, "--tagret 1", "did you mean '--target'"),
        (NETWORKS / "softmax.yaml", "--target larg", "did you mean 'large'"),
        (neuron("sqrt(x)"), "0 --target 1", "sqrt(x) has no finite slope at x = 0"),
        (neuron("log(x)"), "-1", "neuron 'y' is undefined"),
        (neuron(), "1e100 --target 0 --rate 1e300", "give a smaller --rate"),
        ("inputs: 1\nlayers: [{size: 1}]", "1", "untrained"),
    ],
)
def test_errors_name_the_cause(network, arguments, message, run, write):
    path = write("net.yaml", network) if isinstance(network, str) else network
    status, out, err = run("explain", path, *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def evaluated(stage):
    """A stage of the working, reckoned by Python; None if it holds names."""
    stage = re.sub(r"\[[\d,]+ more: (\S+)\]", r"(\1)", stage)
    for old, new in ("×", "*"), ("²", "**2"), ("½", "0.5"), ("^", "**"):
        stage = stage.replace(old, new)
    functions = {"exp": math.exp, "ln": math.log, "tanh": math.tanh, "identity": float}
    functions |= {"sigmoid": lambda x: 1 / (1 + math.exp(-x)), "relu": lambda x: max(x, 0)}
    try:
        return eval(stage, functions)
    except (NameError, SyntaxError):
        return None


@given(
    st.integers(0, 2**32),
    st.sampled_from(LOSSES),
    st.sampled_from(["sigmoid", "softmax", "log_softmax"]),
    st.sampled_from([["c"], ["c.3", "c.1"], ["b", "c"]]),
    st.integers(1, 6),
    st.sampled_from([0, 30]),
)
def test_every_line_adds_up(seed, loss, last, outputs, most_terms, offset):
    random = np.random.default_rng(seed)
    builder = Builder()
    builder.inputs, builder.outputs = ["p", "q"], outputs
    first = random.choice(["relu", "tanh", "x^2 - x", "softmax", "log_softmax"])
    for name, activation, sources in ("a", first, "pq"), ("b", last, "ap"), ("c", last, "ab"):
        weights = random.uniform(-0.6, 0.6, (3, sum(3 if s in "ab" else 1 for s in sources)))
        bias = random.uniform(-1, 1, 3).round(1) + offset * ("softmax" in activation)
        builder.add_layer(
            3,
            name=name,
            activation=activation,
            weights=weights.round(2),
            bias=bias,
            sources=sources,
        )
    network = builder.build()
    forward = Forward(network, random.uniform(-1, 1, 2).round(1))
    backward = Backward(forward, random.uniform(0, 1, len(network.outputs)).round(1), loss)
    style = Style(Printf("%.15g"), most_terms)
    checked = 0
    for section in sections(forward, backward, Update(backward, 0.5), style):
        for line in section.lines:
            if line.stages and (value := evaluated(line.stages[-1])) is not None:
                assert value == pytest.approx(float(line.result), rel=1e-7, abs=1e-10), line
                checked += 1
            elif line.stages:
                assert line.quantity in ("slope", "∂loss/∂bias"), line
    assert checked > 50


@given(st.lists(st.integers(-99, 99), min_size=6, max_size=6), st.integers(1, 999))
def test_a_step_prints_as_exact_arithmetic_rounds_it(numbers, rate):
    x, first, bias, second, skip, target = (Fraction(each, 10) for each in numbers)
    rate = Fraction(rate, 100)
    builder = Builder()
    builder.inputs = ["x"]
    builder.add_neuron("h", "relu", float(bias))
    builder.add_neuron("y")
    for ends, weight in ("xh", first), ("hy", second), ("xy", skip):
        builder.add_link(*ends, float(weight))
    h = max(first * x + bias, 0)
    error = second * h + skip * x - target
    expected = {
        "w(x→h)": first - rate * error * second * (h > 0) * x,
        "w(h→y)": second - rate * error * h,
        "w(x→y)": skip - rate * error * x,
    }
    forward = Forward(builder.build(), np.array([float(x)]))
    backward = Backward(forward, np.array([float(target)]), "half-sse")
    *_, update = sections(forward, backward, Update(backward, float(rate)), Style())
    printed = {line.quantity: Fraction(line.result) for line in update.lines}
    assert {name: printed[name] for name in expected} == {
        name: round(value, 6) for name, value in expected.items()
    }


def test_a_chain_of_5000_neurons(explain):
    neurons = {f"n{number}": {} for number in range(5000, 0, -1)}
    links = [[f"n{number - 1}", f"n{number}", 1] for number in range(5000, 0, -1)]
    network = json.dumps({"inputs": ["n0"], "neurons": neurons, "links": links})
    assert "∂loss/∂w(n0→n1) = 6×3 = 18" in explain(network, 3, "--target", 0)
