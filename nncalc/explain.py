"""The working for one vector: the forward pass, then the loss, the gradients and one step.

Every number comes from the engine. What is added here is each number's size, so that the paper
rule can say which of them are exact, zero or a rounding tie.
"""

import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.engine import paper
from nncalc.engine.backward import Gradients
from nncalc.engine.losses import choose_loss
from nncalc.errors import Error, concerning, counted, listed, printable, quoted, unknown
from nncalc.formula import Softmax
from nncalc.formula.noise import denoised, finite_or_zero
from nncalc.network import Network
from nncalc.numerals import parse_number, spell
from nncalc.training.checks import require_probabilities


class Sized(NamedTuple):
    """Numbers, each with the size of the terms that went into it."""

    values: Floats
    sizes: Floats

    def at(self, index: Any) -> "Sized":
        return Sized(self.values[index], self.sizes[index])

    def total(self) -> "Sized":
        return Sized(self.values.sum(keepdims=True), self.sizes.sum(keepdims=True))

    @np.errstate(all="ignore")
    def times(self, other: "Sized") -> "Sized":
        product = self.values * other.values
        carried = self.sizes * np.abs(other.values) + other.sizes * np.abs(self.values)
        return Sized(product, np.abs(product) + finite_or_zero(carried))


def typed(values: Any) -> Sized:
    """Numbers that are just what the user wrote."""
    return Sized(np.asarray(values), np.zeros_like(values))


class Forward:
    """`sums` and `values` have a number for each node."""

    def __init__(self, network: Network, vector: Floats) -> None:
        network.require_trained()
        self.network = network
        self.trace, passed = paper.on_paper(network.plan, vector[np.newaxis])
        assert self.trace.sizes is not None
        self.sums = self.by_node(self.trace.sums, self.trace.sizes)
        self.values = self.by_node(self.trace.values, passed)

    def by_node(self, values: Floats, sizes: Floats) -> Sized:
        """Tables laid out like the trace's, as a number for each node."""
        return Sized(values[:, 0], sizes[:, 0]).at(self.network.plan.row_of)

    def products(self, links: Ints) -> Sized:
        return typed(self.network.weights[links]).times(self.values.at(self.network.sources[links]))


class Backward:
    """The loss for these targets, one for each output, and its derivatives."""

    @np.errstate(all="ignore")
    def __init__(self, forward: Forward, targets: Floats, loss: str | None = None) -> None:
        self.forward, self.targets = forward, targets
        network = forward.network
        self.loss = choose_loss(network.plan, loss)
        if self.loss.name == "cross-entropy":
            require_probabilities(network, targets[np.newaxis])
        self.outputs: Ints = np.array([network.node[name] for name in network.outputs])
        """The node of each output."""

        gradients = Gradients(forward.trace)
        shares = self.loss.terms(gradients, targets[:, np.newaxis])[:, 0]
        outputs = forward.values.at(self.outputs)
        sizes = outputs.sizes + np.abs(outputs.values) + np.abs(targets)
        starts = gradients.by_value[network.plan.output_rows, 0]
        self.starts = Sized(starts, sizes)
        """Each output's own part of dLoss/dValue. Cross-entropy starts at the sums instead."""
        squared = self.loss.name != "cross-entropy"
        self.shares = Sized(shares, np.abs(shares) + squared * np.abs(starts) * sizes)
        """Each output's share of the loss."""
        self.shares.values[squared & (denoised(starts, sizes) == 0)] = 0
        gradients.run()

        slopes, value_sizes, delta_sizes = self._sizes(gradients, sizes)
        self.slopes = forward.by_node(slopes, np.abs(slopes))
        """For each node, like `by_value` and `deltas`. Softmax has no slope of one neuron's."""
        self.by_value = forward.by_node(gradients.by_value, value_sizes)
        self.deltas = forward.by_node(gradients.by_sum, delta_sizes)
        sizes = self.deltas.at(network.targets).times(forward.values.at(network.sources)).sizes
        self.gradients = Sized(gradients.by_cell[network.plan.link_cells], sizes)
        """For each link."""
        self._require_finite()

    def products(self, links: Ints) -> Sized:
        """What each link carries back to its source."""
        network = self.forward.network
        return typed(network.weights[links]).times(self.deltas.at(network.targets[links]))

    def _sizes(self, gradients: Gradients, at_outputs: Floats) -> tuple[Floats, Floats, Floats]:
        """The slopes, and the sizes of dLoss/dValue and dLoss/dSum, by the paper rule's recipe."""
        trace, plan = gradients.trace, gradients.trace.plan
        assert trace.sizes is not None
        slopes, of_values, of_deltas = np.zeros((3, *trace.values.shape))
        (of_deltas if self.loss.name == "cross-entropy" else of_values)[plan.output_rows, 0] = (
            at_outputs
        )
        for step in reversed(plan.steps):
            rows, sums = step.rows, trace.sums[step.rows]
            if isinstance(step.activation, Softmax):
                of_deltas[rows] += step.activation.on_paper(sums, of_values[rows])[1]
            else:
                slopes[rows] = step.activation.slope(sums, trace.sizes[rows])
                of_deltas[rows] += finite_or_zero(np.abs(slopes[rows]) * of_values[rows])
            weights = step.matrix(plan.cells).T
            own, carried = paper.size_terms(weights, gradients.by_sum[rows], of_deltas[rows])
            of_values[step.sources] += finite_or_zero(own + carried)
        return slopes, of_values, of_deltas

    def _require_finite(self) -> None:
        network = self.forward.network
        if not np.isfinite(self.shares.values.sum()):
            raise Error("the loss overflows: the targets are too far from the outputs")
        is_bad = ~np.isfinite(self.deltas.values)
        is_bad[network.targets[~np.isfinite(self.gradients.values)]] = True
        if not is_bad.any():
            return
        node = int(np.argmax(is_bad * network.plan.row_of))  # the first that the pass meets
        name = quoted(network.names[node])
        if np.isfinite(self.slopes.values[node]):
            raise Error(f"the gradient at neuron {name} overflows")
        formula = printable(network.activations[node - len(network.inputs)].text)
        total = spell(self.forward.sums.values[node])
        raise Error(f"neuron {name} has no gradient: {formula} has no finite slope at x = {total}")


class Update:
    """One step of gradient descent: `weights` for each link, `biases` for each neuron."""

    def __init__(self, backward: Backward, rate: float, freeze_biases: bool = False) -> None:
        self.backward, self.rate, self.freeze_biases = backward, rate, freeze_biases
        network = backward.forward.network
        deltas = backward.deltas.at(slice(len(network.inputs), None))
        self.weights = _stepped(network.weights, rate, backward.gradients)
        self.biases = _stepped(network.biases, 0.0 if freeze_biases else rate, deltas)

    @cached_property
    def loss_after(self) -> Sized | None:
        """The loss with the new weights, unless they leave it undefined."""
        before = self.backward
        network = before.forward.network.with_parameters(
            denoised(*self.weights), denoised(*self.biases)
        )
        try:
            forward = Forward(network, before.forward.trace.inputs[:, 0])
            return Backward(forward, before.targets, before.loss.name).shares.total()
        except Error:
            return None


@np.errstate(all="ignore")
def _stepped(values: Floats, rate: float, gradients: Sized) -> Sized:
    step = typed(rate).times(gradients)
    if not np.isfinite(stepped := values - step.values).all():
        raise Error(f"with a rate of {spell(rate)} a weight overflows; give a smaller --rate")
    return Sized(stepped, np.abs(values) + step.sizes)


def targets_from(network: Network, text: str) -> Floats:
    """Targets as typed: `0.01,0.99`, or `o1=0.01,o2=0.99`, or the name of the right class."""
    outputs = network.outputs
    if len(outputs) > 1 and text in outputs:
        return np.array([float(name == text) for name in outputs])
    items = re.split(r"\s*,\s*" if "=" in text else r"\s*,\s*|\s+", text.strip())
    if len(outputs) > 1 and len(items) == 1 and "=" not in text and text[:1].isalpha():
        raise Error(f"--target: {unknown('output', text, outputs)}")
    if len(items) != len(outputs):
        raise Error(
            f"--target gives {counted(len(items), 'value')}, but the network has "
            f"{counted(len(outputs), 'output')} ({listed(outputs)}); give one for each, "
            "with commas between"
        )
    given = _by_output(outputs, items) if "=" in text else dict(zip(outputs, items, strict=True))
    targets = []
    for name in outputs:
        with concerning(f"--target for {quoted(name)}"):
            targets.append(parse_number(given[name]))
    return np.array(targets)


def _by_output(outputs: tuple[str, ...], items: list[str]) -> dict[str, str]:
    given: dict[str, str] = {}
    for item in items:
        name, equals, text = item.rpartition("=")
        if not equals:
            raise Error("--target: give all the values by name, as in a=0,b=1, or all in order")
        if name not in outputs:
            raise Error(f"--target: {unknown('output', name, outputs)}")
        if name in given:
            raise Error(f"--target: output {quoted(name)} is given twice")
        given[name] = text
    return given
