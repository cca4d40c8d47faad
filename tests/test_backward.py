"""The backward pass and the losses, against finite differences and exact values."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncalc import Error
from nncalc.builder import Builder
from nncalc.engine import paper
from nncalc.engine.backward import Gradients
from nncalc.engine.forward import Trace
from nncalc.engine.losses import LOSSES, choose_loss
from nncalc.formula import Softmax, parse_activation
from nncalc.formula.activation import Call
from nncalc.formula.functions import ACTIVATIONS, FUNCTIONS

FORMULAS = [
    "x^3 - x / (2 + x^2)",
    "(1 + x^2)^sin(x)",
    "exp(-abs(x)) * cos(x)",
    "log(1 + x^2) + sqrt(2 + erf(x))",
    "min(x, 0.3 * x, 1) + max(x^2, 0.2 - x)",
    "where(x > 0, sqrt(x), tanh(x))",
    "x * (x == 5) + x * sign(x) + leaky_relu(x, 0.2)",
]
EVERY_ACTIVATION = [*ACTIVATIONS, *FORMULAS]
SMOOTH = ["identity", "sigmoid", "tanh", "softplus", "gelu", "silu", "gaussian", "sin(x)"]

# Each loss as a textbook defines it, for one row of outputs and targets.
DEFINITIONS = {
    "mse": lambda y, t: np.mean((y - t) ** 2, axis=1),
    "sse": lambda y, t: np.sum((y - t) ** 2, axis=1),
    "half-sse": lambda y, t: np.sum((y - t) ** 2, axis=1) / 2,
    "softmax": lambda y, t: -np.sum(t * np.log(y), axis=1),
    "log_softmax": lambda y, t: -np.sum(t * y, axis=1),
    "sigmoid": lambda y, t: -np.sum(t * np.log(y) + (1 - t) * np.log(1 - y), axis=1),
}


def layered(hidden, last, random, outputs=None):
    builder = Builder()
    builder.inputs, builder.outputs = ["a", "b"], outputs
    for activation, (sources, size) in zip(
        ("tanh", hidden, last), pairwise((2, 3, 4, 3)), strict=True
    ):
        weights, bias = random.normal(0, 0.7, (size, sources)), random.normal(0, 0.5, size)
        builder.add_layer(size, activation=activation, weights=weights, bias=bias)
    return builder.build()


def one_neuron(activation, weight=1.0, bias=0.0):
    builder = Builder()
    builder.inputs = ["x"]
    builder.add_neuron("y", activation, bias)
    builder.add_link("x", "y", weight)
    return builder.build()


def backward(network, inputs, targets, loss=None, on_paper=False):
    """The loss, and its gradient for the weights and then the biases."""
    plan, inputs = network.plan, np.array(inputs, float)
    with np.errstate(all="ignore"):
        if on_paper:
            trace, _ = paper.on_paper(plan, inputs)
        else:
            trace = Trace(plan, len(inputs), keep_sums=True)
            trace.inputs[...] = inputs.T
            trace.run()
        gradients = Gradients(trace)
        for _ in range(2):  # nothing may be left over from the run before
            value = choose_loss(plan, loss).backward(gradients, np.array(targets, float).T)
    return value, gradients.by_cell[np.concatenate([plan.link_cells, plan.bias_cells])]


def check(network, loss, random, on_paper=False):
    inputs = random.normal(size=(5, len(network.inputs)))
    targets = random.uniform(size=(5, len(network.outputs)))
    definition = DEFINITIONS.get(loss) or DEFINITIONS[network.activations[-1].name]

    def loss_at(parameters):
        moved = network.with_parameters(*np.split(parameters, [len(network.weights)]))
        return definition(moved.fire(inputs), targets).mean()

    start = np.concatenate([network.weights, network.biases])
    nudges = 1e-6 * np.eye(len(start))
    differences = [(loss_at(start + each) - loss_at(start - each)) / 2e-6 for each in nudges]
    value, gradient = backward(network, inputs, targets, loss, on_paper)
    np.testing.assert_allclose(value, loss_at(start), rtol=1e-12)
    np.testing.assert_allclose(gradient, differences, rtol=1e-6, atol=1e-8 * (1 + abs(value)))


def functions_in(text):
    activation = parse_activation(text)
    terms = () if isinstance(activation, Softmax) else activation.terms
    return {term.function for term in terms if isinstance(term, Call)}


def test_these_activations_cover_the_whole_table():
    assert set().union(*map(functions_in, EVERY_ACTIVATION)) == set(FUNCTIONS)


@pytest.mark.parametrize("on_paper", [False, True])
@pytest.mark.parametrize("activation", EVERY_ACTIVATION)
def test_every_activation_hidden_and_last(activation, on_paper):
    random = np.random.default_rng(1)
    check(layered(activation, "identity", random), "mse", random, on_paper)
    check(layered("tanh", activation, random), "mse", random, on_paper)


@pytest.mark.parametrize("outputs", [None, ["layer3.3", "layer3.1"]])
@pytest.mark.parametrize("last", ["sigmoid", "softmax", "log_softmax"])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss(loss, last, outputs):
    random = np.random.default_rng(2)
    check(layered("tanh", last, random, outputs), loss, random)


@given(st.integers(0, 2**32), st.integers(1, 7), st.sampled_from(["half-sse", "cross-entropy"]))
def test_any_graph(seed, count, loss):
    """Skip links, shared and idle neurons, and outputs that feed other neurons."""
    random = np.random.default_rng(seed)
    builder = Builder()
    builder.inputs = names = ["a", "b"]
    builder.outputs = [f"n{i}" for i in range(count) if i == count - 1 or random.random() < 0.3]
    for name in (f"n{i}" for i in range(count)):
        is_binary = loss == "cross-entropy" and name in builder.outputs
        builder.add_neuron(name, "sigmoid" if is_binary else random.choice(SMOOTH), random.normal())
        for source in names:
            if random.random() < 0.5:
                builder.add_link(source, name, random.uniform(-1, 1))
        names = [*names, name]
    check(builder.build(), loss, random)


@pytest.mark.parametrize(
    ("name", "argument"),
    [
        (name, argument)
        for name, function in FUNCTIONS.items()
        for argument in range(len(function.slopes))
        if function.steepest
        and (name, argument) != ("where", 0)  # these have no slope to get wrong
    ],
)
def test_the_check_catches_a_derivative_that_is_slightly_wrong(name, argument, monkeypatch):
    slopes = list(FUNCTIONS[name].slopes)
    right = slopes[argument]
    slopes[argument] = lambda *values: 1.001 * right(*values)
    monkeypatch.setitem(FUNCTIONS, name, FUNCTIONS[name]._replace(slopes=tuple(slopes)))
    random = np.random.default_rng(1)
    with pytest.raises(AssertionError):
        for activation in EVERY_ACTIVATION:
            if name in functions_in(activation):
                check(layered(activation, "identity", random), "mse", random, on_paper=True)


@pytest.mark.parametrize("on_paper", [False, True])
@pytest.mark.parametrize("activation", [name for name in ACTIVATIONS if "softmax" not in name])
def test_gradients_stay_finite_far_out(activation, on_paper):
    value, gradient = backward(
        one_neuron(activation), [[-1000], [1000]], [[1], [0]], "mse", on_paper
    )
    assert np.isfinite([value, *gradient]).all()


def test_cross_entropy_still_learns_from_an_output_that_has_rounded_to_zero():
    value, gradient = backward(one_neuron("sigmoid"), [[-1000]], [[1]], "cross-entropy")
    assert (value, *gradient) == (1000, 1000, -1)


@pytest.mark.parametrize("on_paper", [False, True])
@pytest.mark.parametrize("formula", ["where(x > 0, sqrt(x), 0)", "where(x <= 0, 0, log(x))"])
@pytest.mark.parametrize("x", [-4, 0])
def test_the_branch_not_taken_spoils_nothing(formula, x, on_paper):
    value, gradient = backward(one_neuron(formula), [[x]], [[1]], "mse", on_paper)
    assert (value, *gradient) == (1, 0, 0)


@pytest.mark.parametrize(
    ("activation", "slope"),
    [("relu", 0), ("leaky_relu", 0.01), ("abs(x)", 0), ("elu", 1), ("selu", 1.7580993408473768)],
)
def test_a_sum_that_is_zero_on_paper_takes_the_slope_at_zero(activation, slope):
    """0.1×3 - 0.3 is 5.6e-17 in floats. The slopes at 0 are PyTorch's."""
    _, gradient = backward(one_neuron(activation, 0.1, -0.3), [[3]], [[-1]], "half-sse", True)
    assert math.isclose(gradient[1], slope)


def test_cross_entropy_is_refused_for_other_outputs():
    with pytest.raises(Error, match="all softmax or all sigmoid"):
        choose_loss(one_neuron("tanh").plan, "cross-entropy")
