import random
from fractions import Fraction

import numpy as np
import pytest
from exact import ACTIVATIONS, PaperNetwork
from hypothesis import given
from hypothesis import strategies as st

import nncalc
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.rows.printf import Printf
from nncalc.rows.writer import PLAIN, Writer


def lines(network, rows, decimals=6):
    values = network.engine.values(np.array(rows, float), decimals=decimals)
    return Writer(PLAIN, Printf(f"%10.{decimals}f"), network.outputs).lines(values).decode()


def neuron(activation, weights, bias=0):
    layer = f'{{activation: "{activation}", weights: [[{", ".join(weights)}]], bias: {bias}}}'
    return parse_yaml(f"inputs: {len(weights)}\nlayers: [{layer}]")


def alone_and_in_a_batch(network, row):
    alone = network.fire(row)
    assert (network.fire([row] * 100) == alone).all()
    return alone.tolist()


@pytest.mark.parametrize(("weights", "bias"), [(["0.1", "0.7"], -0.8), (["0.1", "0.2"], -0.3)])
@pytest.mark.parametrize(
    ("activation", "expected"),
    [("step", 1), ("x > 0", 0), ("x < 0", 0), ("bipolar", 1), ("sign", 0), ("sqrt(x)", 0)],
)
def test_a_sum_that_is_zero_on_paper_is_zero(weights, bias, activation, expected):
    assert alone_and_in_a_batch(neuron(activation, weights, bias), [1, 1]) == [expected]


@pytest.mark.parametrize(
    ("activation", "weights", "bias", "expected"),
    [
        ("x > 0.3", ["0.1", "0.2"], 0, 0),
        ("x >= 0.8", ["0.1", "0.7"], 0, 1),
        ("x + 0.1 + 0.7 >= 0.8", ["0", "0"], 0, 1),
        ("sigmoid(x) > 0.5", ["0.1", "0.2"], -0.3, 0),
        ("x^2 > 0.09", ["0.1", "0.2"], 0, 0),
        ("x > 0", ["1e-20", "0"], 0, 1),
        ("step", ["1e-20", "-2e-20"], 0, 0),
        ("step", ["1e-201", "7e-201"], -8e-201, 1),
        ("x > 0", ["1.0000000001", "-1"], 0, 1),
        ("identity", ["1700000000000001", "-1700000000000000"], 0, 1),
    ],
)
def test_noise_is_judged_against_the_size_of_the_terms(activation, weights, bias, expected):
    assert alone_and_in_a_batch(neuron(activation, weights, bias), [1, 1]) == [expected]


def test_whole_numbers_stay_exact_however_they_cancel():
    layers = "&l {weights: [[1000, -999], [1000, -999]]}" + ", *l" * 9
    network = parse_yaml(f"inputs: 2\nlayers: [{layers}, {{weights: [[1, 0]], activation: sign}}]")
    assert alone_and_in_a_batch(network, [1, 1]) == [1]


@pytest.mark.parametrize("formula", ["1 / x", "tanh(1 / x)", "sigmoid(log(x))", "(x + 1) / 0 > 0"])
@pytest.mark.parametrize("rows", [1, 100])
def test_dividing_by_a_paper_zero_is_an_error(formula, rows):
    with pytest.raises(nncalc.Error, match="no finite value"):
        neuron(formula, ["0.1", "0.2"], -0.3).fire([[1, 1]] * rows)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("0.1234565", "  0.123456"),
        ("0.1234575", "  0.123458"),
        ("-0.1234565", " -0.123456"),
        ("0.123456500001", "  0.123457"),
        ("0.0000005", "  0.000000"),
        ("-0.0000005", "  0.000000"),
        ("-1e-9", "  0.000000"),
        ("9999.9999995", "10000.000000"),
    ],
)
@pytest.mark.parametrize("rows", [1, 100])
def test_a_rounding_tie_goes_to_the_even_digit(value, text, rows):
    assert lines(neuron("identity", ["1"]), [[value]] * rows) == f"{text}\n" * rows


@pytest.mark.parametrize("activation", ["identity", "sigmoid", "softmax"])
@pytest.mark.parametrize("rows", [1, 100])
def test_a_label_tie_goes_to_the_first_output(activation, rows):
    layer = f"{{activation: {activation}, weights: [[0, 0], [0.3, 0], [0.1, 0.2]]}}"
    network = parse_yaml(f"inputs: 2\nlayers: [{layer}]")
    assert network.engine.winners(np.ones((rows, 2))).tolist() == [1] * rows


tenths = st.integers(-10, 10).map(lambda n: f"{n / 10:.1f}")


@st.composite
def graphs(draw):
    inputs = [f"x{i}" for i in range(draw(st.integers(1, 3)))]
    neurons = {}
    for number in range(draw(st.integers(1, 7))):
        weights = draw(st.dictionaries(st.sampled_from([*inputs, *neurons]), tenths, max_size=4))
        neurons[f"n{number}"] = draw(st.sampled_from(list(ACTIVATIONS))), draw(tenths), weights
    return PaperNetwork(inputs, neurons, list(neurons))


@given(graphs(), st.integers(0, 2**32), st.integers(0, 4))
def test_any_graph_prints_the_paper_result_alone_and_in_a_batch(paper, seed, decimals):
    numbers = random.Random(seed)
    rows = [[f"{numbers.randint(-10, 10) / 10:.1f}" for _ in paper.inputs] for _ in range(40)]
    expected = [paper.line(row, decimals) for row in rows]
    network = parse_yaml(paper.yaml())
    assert lines(network, rows, decimals) == "".join(expected)
    assert [lines(network, [row], decimals) for row in rows[:5]] == expected[:5]


@pytest.mark.parametrize(
    ("shape", "activations", "weight_decimals", "input_decimals"),
    [
        ((4, 8, 2), ["relu", "identity"], 2, 3),
        ((3, 4, 4, 4, 4, 4, 2), ["relu"] * 5 + ["identity"], 1, 1),
        ((3, 4, 4, 3), ["relu", "identity", "step"], 1, 0),
    ],
)
def test_the_command_prints_the_paper_result_with_any_jobs(
    run, write, shape, activations, weight_decimals, input_decimals
):
    numbers = random.Random(1)
    paper = PaperNetwork.layered(numbers, shape, activations, weight_decimals)
    rows = [
        [f"{numbers.uniform(-5, 5):.{input_decimals}f}" for _ in paper.inputs] for _ in range(1500)
    ]
    expected = "".join(map(paper.line, rows))
    values = [value for row in rows for value in paper.fire(row)]
    if "step" not in activations:
        assert sum(value * 10**6 % 1 == Fraction(1, 2) for value in values) > 10
    network = write("net.yaml", paper.yaml())
    text = "".join(" ".join(row) + "\n" for row in rows)
    for jobs in (1, 3):
        is_same = run("fire", network, "--jobs", jobs, stdin=text * 100).out == expected * 100
        assert is_same
    assert run("fire", network, *rows[7]).out == paper.line(rows[7])
