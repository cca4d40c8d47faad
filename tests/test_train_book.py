"""gd, adam and perceptron do what the books do, step for step."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import NETWORKS
from hypothesis import given
from hypothesis import strategies as st
from textbook import EXAMPLES, network_yaml

import nncalc
from nncalc.formats.yaml_reader import parse_yaml

PYTORCH = json.loads(Path(__file__).with_name("pytorch_runs.json").read_text())
BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = """
inputs: [x1, x2]
neurons: {y: {activation: step, threshold: 0.2}}
links: [[x1, y, 0.3], [x2, y, -0.1]]
"""
AND_ROWS = "x1,x2,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n"
LINE = "inputs: [x]\nneurons: {y: {}}\nlinks: [[x, y, 0]]"


def by_name(network):
    names = network.names
    links = zip(network.sources, network.targets, network.weights, strict=True)
    biases = zip(network.neurons, network.biases, strict=True)
    return {f"{names[a]}->{names[b]}": w for a, b, w in links} | {f"{n}.bias": b for n, b in biases}


@pytest.mark.parametrize("name", [key for key, run in PYTORCH.items() if isinstance(run, dict)])
def test_100_steps_match_pytorch(name):
    run, (w1, b1, w2, b2) = PYTORCH[name], PYTORCH["start"]
    hidden, last = run["activations"]
    layers = [
        {"name": "h", "activation": hidden, "weights": w1, "bias": b1},
        {"from": ["x1", "x2", "h"], "activation": last, "weights": w2, "bias": b2},
    ]
    network = parse_yaml(json.dumps({"inputs": 2, "layers": layers}))
    trained, history = nncalc.train(network, PYTORCH["x"], PYTORCH["y"], **run["options"])
    assert trained.weights == pytest.approx(run["weights"], abs=1e-12)
    assert trained.biases == pytest.approx(run["biases"], abs=1e-12)
    assert len(history.losses) == run["options"]["epochs"]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "exact_updates" in EXAMPLES[name]])
def test_one_step_matches_the_book(name):
    example = EXAMPLES[name]
    network = parse_yaml(network_yaml(example))
    trained, history = nncalc.train(
        network,
        [network.stored],
        [[float(example["targets"][output]) for output in network.outputs]],
        method="gd",
        loss=example["loss"],
        rate=float(example["rate"]),
        epochs=1,
        freeze_biases=not example["biases_updated"],
    )
    found = by_name(trained)
    for key, value in example["exact_updates"].items():
        assert found[key] == pytest.approx(float(value), abs=1e-11)
    assert history.losses == pytest.approx([float(example["exact"]["loss"])], abs=1e-11)


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "data" in EXAMPLES[name]])
def test_every_epoch_of_a_perceptron_table_is_exact(name):
    example = EXAMPLES[name]
    network = parse_yaml(network_yaml(example))
    x = [[float(row["inputs"][each]) for each in network.inputs] for row in example["data"]]
    y = [float(row["target"]) for row in example["data"]]
    options = {"rate": float(example["rate"]), "freeze_biases": not example["biases_updated"]}
    for key, value in example["exact"].items():
        epoch, parameter = key.removeprefix("epoch").split(".", 1)
        trained, _ = nncalc.train(network, x, y, method="perceptron", epochs=int(epoch), **options)
        assert by_name(trained)[parameter] == float(value)
    _, history = nncalc.train(network, x, y, method="perceptron", **options)
    assert (len(history.losses), history.losses[-1]) == (int(epoch), 0)


tenths = st.integers(-9, 9).map(lambda count: Fraction(count, 10))


@given(
    st.lists(tenths, min_size=3, max_size=3),
    st.lists(st.tuples(tenths, tenths, st.booleans()), min_size=1, max_size=30),
    st.sampled_from([("step", 0, True), ("bipolar", -1, True), ("x > 0", 0, False)]),
)
def test_the_perceptron_follows_exact_fractions(weights, rows, rule):
    activation, off, fires_at_zero = rule
    first, second, bias = map(float, weights)
    network = parse_yaml(
        f"inputs: 2\nlayers: [{{activation: {activation}, weights: [[{first}, {second}]], "
        f"bias: {bias}}}]"
    )
    rows = [((a, b, 1), 1 if is_on else off) for a, b, is_on in rows]
    for x, target in rows * 5:
        total = sum(w * value for w, value in zip(weights, x, strict=True))
        error = target - (1 if total > 0 or (total == 0 and fires_at_zero) else off)
        weights = [w + Fraction(1, 10) * error * v for w, v in zip(weights, x, strict=True)]
    x, y = [x[:2] for x, _ in rows], [target for _, target in rows]
    trained, _ = nncalc.train(network, x, y, method="perceptron", epochs=5)
    assert [*trained.weights, *trained.biases] == list(map(float, weights))


def test_the_perceptron_prints_its_table_and_keeps_its_threshold(run, write, tmp_path):
    write("and.yaml", AND), write("and.csv", AND_ROWS)
    options = "--method", "perceptron", "--freeze-biases", "--trace"
    result = run("train", "and.yaml", "and.csv", *options, "-o", "out.yaml")
    cells = [line.replace("│", " ").split() for line in result.out.splitlines() if "│" in line]
    assert len(cells) == 1 + 5 * 4
    assert cells[3] == ["1", "1", "0", "0", "0.1", "1", "-1", "0.2", "-0.1"]
    assert cells[-1] == ["5", "1", "1", "1", "0", "1", "0", "0.1", "0.1"]
    saved = (tmp_path / "out.yaml").read_text()
    assert "threshold: 0.2}" in saved and "[x1, y, 0.1]" in saved and "[x2, y, 0.1]" in saved

    piped = run("train", "and.yaml", "and.csv", *options)
    assert piped.out == saved and result.out in piped.err


def test_a_perceptron_says_that_it_has_not_learnt_xor():
    _, history = nncalc.train(parse_yaml(AND), BITS, [0, 1, 1, 0], method="perceptron")
    assert len(history.losses) == 100 and min(history.losses) > 0
    assert "no straight line" in history.remark


def test_bipolar_perceptrons_learn_classes():
    network = parse_yaml("inputs: 2\nlayers: [{names: [low, high], activation: bipolar}]")
    trained, _ = nncalc.train(network, BITS, ["low", "low", "low", "high"], method="perceptron")
    assert trained.fire(BITS).tolist() == [[1, -1], [1, -1], [1, -1], [-1, 1]]


def test_a_line_cannot_learn_the_parabola(run):
    x = [Fraction(2 * i - 299, 299) for i in range(300)]
    least = sum(v**4 for v in x) / 300 - (sum(v**2 for v in x) / 300) ** 2
    files = NETWORKS / "parabola-line.yaml", NETWORKS / "parabola-line.csv"
    result = run("train", *files, "--method", "gd", "--rate", 0.1, "--epochs", 1000)
    assert f"{float(least):.6f}" == "0.090079"
    assert f"300 rows: mse {float(least):.6g} " in result.err


def test_epochs_are_logged(run, write):
    write("line.yaml", LINE), write("rows.txt", "1 2\n")
    options = "train", "line.yaml", "rows.txt", "--method", "gd", "--rate", 0.125, "--epochs", 5
    logged = [line for line in run(*options, "--log-every", 2).err.splitlines() if "epoch " in line]
    # Each step halves the error of 2.
    assert logged == [f"epoch {n}: mse {4 / 4 ** (n - 1):g}" for n in (1, 2, 4, 5)]
    assert "epoch " not in run(*options, "--log-every", 0).err


def test_rows_in_several_chunks_make_one_step():
    x = np.random.default_rng(0).normal(size=100_003)
    trained, _ = nncalc.train(parse_yaml(LINE), x, x + 1, method="gd", rate=0.5, epochs=1)
    assert trained.weights[0] == pytest.approx(np.mean(x * (x + 1)), rel=1e-12)
    assert trained.biases[0] == pytest.approx(np.mean(x + 1), rel=1e-12)


@pytest.mark.parametrize("epochs", [10, 1000])
def test_divergence_is_an_error_even_before_it_overflows(epochs):
    with pytest.raises(nncalc.Error, match=r"diverged.*--rate 0\.1"):
        nncalc.train(parse_yaml(LINE), [1, 2, 3], [2, 4, 6], method="gd", rate=1, epochs=epochs)


@pytest.mark.parametrize(
    ("network", "y", "words"),
    [
        ((NETWORKS / "xor.yaml").read_text(), [0, 1, 1, 0], "'either' is a hidden neuron"),
        (AND, [-1, -1, -1, 1], "cannot reach its target -1, as step gives only 0, 1"),
        (AND.replace("step", "bipolar"), [0, 0, 0, 1], "target 0, as bipolar gives only -1, 1"),
    ],
)
def test_a_hopeless_perceptron_is_refused(network, y, words):
    with pytest.raises(nncalc.Error, match=words):
        nncalc.train(parse_yaml(network), BITS, y, method="perceptron")
