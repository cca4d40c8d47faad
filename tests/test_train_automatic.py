"""With no method: exact data is fitted, noise is not, and the result takes raw inputs."""

import itertools

import numpy as np
import pytest
from conftest import NETWORKS
from hypothesis import given
from hypothesis import strategies as st

import nncalc
from nncalc.engine.losses import choose_loss
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.training.blank import Design, of_shape
from nncalc.training.objective import Model, Objective
from nncalc.training.scaling import Scaling

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
# Skip links, an output that feeds another, a threshold, and neurons that share a matrix with zeros.
TANGLE = """
inputs: [a, b, c]
neurons:
  p: {activation: tanh, threshold: 0.5}
  q: {activation: tanh}
  u: {bias: 3}
  v: {activation: relu, bias: 1}
  w: {activation: sigmoid, bias: -1}
links: [[a, p], [b, q], [p, u], [q, u], [c, u], [u, v], [a, v], [v, w], [u, w]]
outputs: [w, u, v]
"""


def layered(*shape, activation="tanh", last=None):
    return of_shape(shape[0], shape[-1], Design(shape[1:-1], activation, last))


def rmse(network, x, y):
    return np.sqrt(np.mean((network.fire(x) - np.reshape(y, (len(x), -1))) ** 2))


def tangle(random):
    network = parse_yaml(TANGLE)
    return network.with_parameters(random.normal(size=9), network.biases)


def test_the_parabola_is_fitted_from_every_seed():
    network = nncalc.load(NETWORKS / "parabola.yaml")
    x = np.linspace(-5, 5, 100)[:, np.newaxis]
    errors = [rmse(nncalc.train(network, x, x**2, seed=s)[0], x, x**2) ** 2 for s in range(20)]
    assert np.median(errors) < 1e-6 and max(errors) < 1e-4


@pytest.mark.parametrize(
    ("activation", "last", "loss"),
    [
        ("tanh", None, None),
        ("relu", None, None),
        ("sigmoid", "sigmoid", None),
        ("sigmoid", "sigmoid", "cross-entropy"),
    ],
)
def test_xor_is_learnt_from_every_seed(activation, last, loss):
    network = layered(2, 3, 1, activation=activation, last=last)
    for seed in range(50):
        trained, _ = nncalc.train(network, BITS, [0, 1, 1, 0], seed=seed, loss=loss)
        assert trained.fire(BITS)[:, 0] == pytest.approx([0, 1, 1, 0], abs=5e-7)


def test_tables_in_which_no_row_follows_from_the_others_are_learnt_by_heart():
    bits = np.array(list(itertools.product([0, 1], repeat=6)))
    parity = bits.sum(axis=1) % 2
    assert rmse(nncalc.train(layered(6, 8, 1), bits, parity)[0], bits, parity) < 1e-6

    glyphs = np.random.default_rng(0).integers(0, 2, (26, 35))
    trained, _ = nncalc.train(layered(35, 8, 26, last="softmax"), glyphs, np.eye(26))
    assert rmse(trained, glyphs, np.eye(26)) < 1e-6


@pytest.mark.parametrize("rows", [3, 100, 20_000])
def test_an_exact_line_is_found_exactly(rows):
    celsius = np.linspace(-40, 100, rows)
    trained, _ = nncalc.train(layered(1, 1), celsius, 1.8 * celsius + 32)
    assert [*trained.weights, *trained.biases] == pytest.approx([1.8, 32], abs=1e-8)


@pytest.mark.parametrize("hidden", [(), (4,)])
@pytest.mark.parametrize("constant", [5, 0, 0.1, 1e12])
def test_a_constant_column_gets_no_weight(hidden, constant):
    x = [[1, constant], [3, constant], [4, constant]]
    trained, _ = nncalc.train(layered(2, *hidden, 1), x, [2, 6, 8])
    assert trained.fire([[3, constant], [3, 77]])[:, 0] == pytest.approx([6, 6], abs=1e-9)


def test_a_constant_target_is_learnt():
    x = np.random.default_rng(0).normal(size=(50, 2))
    assert rmse(nncalc.train(layered(2, 4, 1), x, [7.5] * 50)[0], x, [7.5] * 50) < 1e-6


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1e3, 1.7e9), (1e-200, 0)])
def test_the_units_of_the_inputs_do_not_matter(scale, shift):
    x = np.linspace(-1, 1, 40)[:, np.newaxis]
    y = 1e6 + 1e4 * np.sin(3 * x)
    trained, _ = nncalc.train(layered(1, 6, 1), x * scale + shift, y)
    assert rmse(trained, x * scale + shift, y) < 10


def test_a_dozen_noisy_rows_give_their_trend():
    x = np.array([0, 0.2, 0.4, 2.7, 5.4, 6.1, 6.4, 7.3, 8.1, 8.2, 9.1, 9.4])
    y = [30.7, 40.1, 37, 50.6, 64.8, 69.2, 73.6, 80.7, 80, 86.5, 82.8, 88.4]  # 5x + 40, and noise
    between = np.linspace(0, 10, 21)[:, np.newaxis]
    trained, _ = nncalc.train(layered(1, 16, 1), x, y)
    assert np.abs(trained.fire(between) - (5 * between + 40)).max() < 8


@pytest.mark.parametrize("function", [np.abs, np.square, np.sin, np.exp2])
def test_a_dozen_exact_rows_are_fitted_whole(function):
    x = np.arange(-5.0, 7.0)[:, np.newaxis]
    trained, history = nncalc.train(layered(1, 16, 1), x, function(x))
    assert "fitted whole" in history.remark and rmse(trained, x, function(x)) < 0.01


@pytest.mark.parametrize("method", ["gd", "adam"])
def test_cross_entropy_refuses_targets_of_minus_one(method):
    network = layered(2, 1, last="sigmoid")
    with pytest.raises(nncalc.Error, match="'y1' is -1, but cross-entropy takes"):
        nncalc.train(network, BITS, [-1, -1, -1, 1], method=method, loss="cross-entropy")


def test_classes_may_come_as_a_column():
    trained, _ = nncalc.train(layered(1, 2, last="softmax"), [0, 1], [["y2"], ["y1"]])
    assert trained.fire([[0], [1]]).argmax(axis=1).tolist() == [1, 0]


def test_a_frame_in_another_order_is_refused():
    class Frame(list):
        columns = ("x2", "x1")

    with pytest.raises(nncalc.Error, match="put them in the order x1, x2"):
        nncalc.train(layered(2, 1), Frame(BITS.tolist()), [0, 1, 2, 3])


def test_a_numbered_class_is_not_taken_for_a_slip():
    with pytest.raises(nncalc.Error, match="unknown class '2': the outputs are y1, y2, y3"):
        nncalc.train(layered(1, 3, last="softmax"), [1, 2, 3], [2, 1, 0])


@pytest.mark.parametrize("copies", [1, 3])
def test_noise_is_not_learnt_even_if_each_row_is_repeated(copies):
    random = np.random.default_rng(0)
    x, unseen = random.normal(size=(2, 200, 8))
    y = x[:, 0] + random.normal(size=200)
    trained, _ = nncalc.train(layered(8, 32, 1), np.tile(x, (copies, 1)), np.tile(y, copies))
    assert rmse(trained, unseen, unseen[:, 0]) < 0.5  # the noise is 1


@pytest.mark.parametrize(("rows", "method"), [(1000, "L-BFGS"), (20_000, "adam")])
def test_a_noisy_surface_is_found(rows, method):
    def surface(x):
        return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 5 * x[:, 3]

    random = np.random.default_rng(0)
    x, unseen = random.uniform(size=(2, rows, 6))
    trained, history = nncalc.train(layered(6, 16, 1), x, surface(x) + random.normal(size=rows))
    assert rmse(trained, unseen, surface(unseen)) < 0.6  # the noise is 1
    assert history.method == method


@pytest.mark.parametrize("rows", [100, 1000, 8000])
def test_a_wave_is_not_mistaken_for_noise(rows):
    x = np.linspace(-5, 5, rows)[:, np.newaxis]
    assert rmse(nncalc.train(layered(1, 16, 1), x, np.sin(3 * x))[0], x, np.sin(3 * x)) < 0.03


@pytest.mark.parametrize("rows", [400, 8000])
def test_given_weights_that_saturate_are_left_behind(rows):
    random = np.random.default_rng(0)
    x, network = random.normal(size=(rows, 5)), layered(5, 8, 1)
    network = network.with_parameters(random.uniform(-0.5, 0.5, 48), network.biases)
    raw, y = 1000 * x + 5000, x[:, 0] * x[:, 1]
    assert rmse(nncalc.train(network, raw, y)[0], raw, y) < 0.05


@pytest.mark.parametrize("last", ["relu", "leaky_relu", "leaky_relu(x, 0.2)", "softplus", "gelu"])
def test_a_ramp_reaches_large_targets(last):
    x = np.linspace(0, 1, 50)[:, np.newaxis]
    y = 200_000 + 50_000 * x**2
    trained, _ = nncalc.train(layered(1, 3, 1, last=last), x, y)
    assert rmse(trained, x, y) < 50 and trained.activations[-1].text == last


@pytest.mark.parametrize("copies", [40, 600])
def test_no_common_input_is_left_unlearnt(copies):
    random = np.random.default_rng(0)
    levels, effects = np.eye(20), random.normal(0, 3, 20)
    y = np.tile(effects, copies) + random.normal(size=20 * copies)
    trained, _ = nncalc.train(layered(20, 4, 1), np.tile(levels, (copies, 1)), y)
    assert trained.fire(levels)[:, 0] == pytest.approx(effects, abs=0.6)


@pytest.mark.parametrize("rows", [600, 10_000])
def test_classes_are_told_apart_despite_wrong_labels(rows):
    random = np.random.default_rng(0)
    x, unseen = random.normal(size=(2, rows, 2))
    is_far = (np.hypot(*x.T) > 1.2) ^ (random.uniform(size=rows) < 0.1)
    network = layered(2, 12, 2, last="softmax")
    trained, _ = nncalc.train(network, x, np.where(is_far, "y2", "y1"))
    assert np.mean(trained.fire(unseen).argmax(axis=1) == (np.hypot(*unseen.T) > 1.2)) > 0.94


@given(st.integers(0, 2**32), st.booleans())
def test_scaling_changes_no_function(seed, shifts):
    random = np.random.default_rng(seed)
    network = tangle(random)
    x, y = random.normal(size=(2, 20, 3)) * random.uniform(0.1, 9, 3) + random.normal(0, 5, 3)
    scaling = Scaling(network, x, y, shifts)
    scaled = scaling.scaled()
    assert scaled.fire(scaling.inputs(x)) == pytest.approx(scaling.targets(network.fire(x)))
    assert scaling.raw(scaled).fire(x) == pytest.approx(network.fire(x))


@given(st.integers(0, 2**32))
def test_the_jacobian_agrees_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    network = tangle(random)
    x, y = random.normal(size=(2, 7, 3))
    model = Model(network, choose_loss(network.plan), freeze_biases=False)
    at = model.parameters()
    jacobian = np.array(
        [
            (model.trained(at + step).fire(x) - model.trained(at - step).fire(x)).ravel() / 2e-7
            for step in 1e-7 * np.eye(len(at))
        ]
    )
    gradient, matrix = Objective(model, x, y).linearized(at)
    assert gradient == pytest.approx(jacobian @ (network.fire(x) - y).ravel() / 21, abs=1e-5)
    assert matrix == pytest.approx(jacobian @ jacobian.T / 21, abs=1e-5)


@pytest.mark.parametrize("freeze_biases", [False, True])
def test_any_graph_learns_to_copy_its_like(freeze_biases):
    random = np.random.default_rng(1)
    teacher, network = tangle(random), parse_yaml(TANGLE)
    x = random.normal(1, 1, size=(200, 3))
    trained, _ = nncalc.train(network, x, teacher.fire(x), freeze_biases=freeze_biases)
    assert rmse(trained, x, teacher.fire(x)) < 1e-6
    assert np.array_equal(trained.biases, network.biases) == freeze_biases


def test_given_weights_are_the_starting_point():
    """A tanh neuron may have either sign, so each start leads to its own answer."""
    x = np.linspace(0, 50, 60)
    for sign in (1, -1):
        start = layered(1, 1, 1).with_parameters(sign * np.array([0.09, 28]), np.array([-sign, 4]))
        trained, _ = nncalc.train(start, x, 30 * np.tanh(0.1 * x - 1.5) + 5)
        assert trained.weights == pytest.approx([sign * 0.1, sign * 30])


def test_a_seed_repeats_a_run_and_another_does_not():
    x = np.random.default_rng(0).normal(size=(60, 2))
    runs = [nncalc.train(layered(2, 3, 1), x, x.prod(axis=1), seed=s)[0] for s in (0, 0, 1)]
    assert runs[0].weights.tobytes() == runs[1].weights.tobytes() != runs[2].weights.tobytes()


def test_the_history_is_in_the_units_of_the_targets():
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 1))
    y = 1000 * x + random.normal(0, 50, (80, 1))
    trained, history = nncalc.train(layered(1, 1), x, y)
    assert (history.loss, history.losses[-1]) == ("mse", pytest.approx(rmse(trained, x, y) ** 2))


@pytest.mark.parametrize("method", [None, "gd", "adam"])
@pytest.mark.parametrize("rows", [4, 100, 6000])
def test_an_interruption_carries_the_best_network(method, rows):
    def watch(history):
        if len(history.losses) == 4:
            raise KeyboardInterrupt

    x = np.linspace(1, 2, rows)[:, np.newaxis]
    start = layered(1, 1).with_parameters(np.array([1.0]), np.array([0.0]))
    with pytest.raises(KeyboardInterrupt) as caught:
        nncalc.train(start, x, 3 * x, method=method, watch=watch)
    assert rmse(caught.value.network, x, 3 * x) < rmse(start, x, 3 * x)


@pytest.mark.parametrize(
    ("network", "x", "y", "words"),
    [
        (layered(2, 1), [[1, 2]], [3], "too few rows"),
        (layered(2, 1), np.zeros((0, 2)), [], "too few rows"),
        (layered(2, 1), BITS, [1, 2, 3], "x has 4 rows, but y has 3"),
        (layered(3, 1), BITS, [1, 2, 3, 4], r"x needs a row of 3 values .* \(4, 2\)"),
        (layered(2, 1), BITS, [1, 2, np.nan, 4], r"row 3 \(index 2\) of y: 'y1' is nan"),
        (layered(2, 1), BITS, list("abab"), "must be real numbers"),
        (layered(2, 2), BITS, ["y1", "y2", "cat", "y1"], "row 3 .* unknown class 'cat'"),
        (layered(2, 2), BITS, ["y1"] * 4, "every row has the class 'y1'"),
        (layered(2, 1, last="sigmoid"), BITS, [1] * 4, "every row has the class '1'"),
        (layered(2, 1, last="sigmoid"), BITS, [1, 5, 9, 22], "reach its target 22.*0 to 1"),
        (layered(2, 2, last="softmax"), BITS, 3 * BITS, "cannot reach its target 3"),
        (layered(2, 1, last="softmax"), BITS, [0, 1, 1, 0], "softmax over one neuron"),
        (layered(2, 1, last="step"), BITS, [0, 0, 0, 1], "no gradient.*--method perceptron"),
        (layered(2, 2, 1, activation="x > 0"), BITS, [0, 1, 1, 0], "no gradient.*'h.1'.*sigmoid"),
        (layered(2, 2, 1, activation="log(-x^2)"), BITS, [0, 1, 1, 0], "diverged"),
        (layered(1, 2, 1, activation="log(-x^2)"), range(50), range(50), "diverged"),
        (layered(1, 2, 1, activation="log(-x^2)"), range(6000), range(6000), "diverged"),
    ],
)
def test_what_cannot_be_learnt_is_refused(network, x, y, words):
    with pytest.raises(nncalc.Error, match=words):
        nncalc.train(network, x, y)


def test_a_jump_between_slopes_is_no_obstacle():
    network = layered(2, 4, 1, activation="where(x > 0, x, 0.1 * x)")
    assert rmse(nncalc.train(network, BITS, [0, 1, 1, 0])[0], BITS, [0, 1, 1, 0]) < 1e-6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "sgd"}, "did you mean 'gd'"),
        ({"rate": 0.1}, "--rate needs --method"),
        ({"method": "adam", "momentum": 0.9}, "--momentum needs --method gd"),
        ({"method": "perceptron", "loss": "mse"}, "has no loss"),
        ({"method": "gd", "rate": np.nan}, "above 0"),
        ({"method": "gd", "momentum": 1}, "below 1"),
        ({"method": "gd", "epochs": 0}, "at least 1"),
        ({"method": "gd", "batch": 2.5}, "whole number"),
        ({"seed": -1}, "at least 0"),
        ({"loss": "cross-entropy"}, "all softmax or all sigmoid"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, words):
    with pytest.raises(nncalc.Error, match=words):
        nncalc.train(layered(2, 1), BITS, [0, 1, 1, 0], **options)
