"""The losses: each gives its value, averaged over vectors, and starts the backward pass."""

from collections.abc import Sequence

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.engine.backward import Gradients
from nncalc.engine.plan import Plan
from nncalc.errors import Error, unknown
from nncalc.formula import Softmax, parse_activation
from nncalc.formula.functions import FUNCTIONS

LOSSES = ("mse", "sse", "half-sse", "cross-entropy")


class Loss:
    """A loss over a plan's outputs. Targets have a row for each output, a column a vector."""

    name: str
    formula: str
    """As a textbook writes it, in the outputs `y` and the targets `t`."""
    _starts_at_sums = True

    def terms(self, gradients: Gradients, targets: Floats) -> Floats:
        """Each output's share of each vector's loss. Also fills in where `gradients` start."""
        raise NotImplementedError

    def backward(self, gradients: Gradients, targets: Floats) -> float:
        """The loss of the trace as it was last run, with `gradients` brought up to date."""
        gradients.clear()
        loss: float = float(self.terms(gradients, targets).sum()) / targets.shape[1]
        gradients.run(from_sums=self._starts_at_sums)
        return loss


class _Squares(Loss):
    _starts_at_sums = False

    def __init__(self, plan: Plan, name: str) -> None:
        self.name = name
        self._rows = _compact(plan.output_rows)
        self._factor, self.formula = {
            "mse": (1 / len(plan.output_rows), "mean of (y - t)²"),
            "sse": (1.0, "Σ (y - t)²"),
            "half-sse": (0.5, "½ Σ (y - t)²"),
        }[name]

    def terms(self, gradients: Gradients, targets: Floats) -> Floats:
        errors = gradients.trace.values[self._rows] - targets
        gradients.by_value[self._rows] = errors * (2 * self._factor / targets.shape[1])
        terms: Floats = self._factor * errors * errors
        return terms


class _BinaryCrossEntropy(Loss):
    """Worked out from the sums, so that an output that has rounded to 0 or 1 still learns."""

    name = "cross-entropy"
    formula = "-Σ (t ln y + (1 - t) ln(1 - y))"

    def __init__(self, plan: Plan) -> None:
        self._rows = _compact(plan.output_rows)

    def terms(self, gradients: Gradients, targets: Floats) -> Floats:
        sums, values = gradients.trace.sums[self._rows], gradients.trace.values[self._rows]
        gradients.by_sum[self._rows] = (values - targets) / targets.shape[1]
        softplus = FUNCTIONS["softplus"].value
        terms: Floats = targets * softplus(-sums) + (1 - targets) * softplus(sums)
        return terms


class _CrossEntropy(Loss):
    """Over softmax layers, and from their sums for the same reason."""

    name = "cross-entropy"

    def __init__(self, plan: Plan, activations: Sequence[Softmax]) -> None:
        self.formula = "-Σ t y" if all(each.logarithmic for each in activations) else "-Σ t ln y"
        self._layers = []
        for step in plan.steps:
            within = plan.output_rows - step.rows.start
            outputs = np.flatnonzero((within >= 0) & (within < step.shape[0]))
            if len(outputs):
                self._layers.append((step.rows, _compact(outputs), _compact(within[outputs])))

    def terms(self, gradients: Gradients, targets: Floats) -> Floats:
        terms = np.empty_like(targets)
        for rows, outputs, within in self._layers:
            sums, wanted = gradients.trace.sums[rows], targets[outputs]
            shortfalls = sums.max(axis=0) - sums
            deltas = gradients.by_sum[rows]
            totals = np.exp(np.negative(shortfalls, deltas), deltas).sum(axis=0)
            shortfalls += np.log(totals)  # now -ln y
            terms[outputs] = wanted * shortfalls[within]
            deltas *= wanted.sum(axis=0) / totals
            deltas[within] -= wanted
            deltas *= 1 / targets.shape[1]
        return terms


def _compact(indices: Ints) -> Ints | slice:
    """A slice where one will do, as it is several times as quick."""
    first = int(indices[0])
    return slice(first, first + len(indices)) if (np.diff(indices) == 1).all() else indices


def choose_loss(plan: Plan, name: str | None = None) -> Loss:
    """The loss of that name; by default cross-entropy for softmax outputs, else mse."""
    activations = plan.graph.output_activations
    softmaxes = [each for each in activations if isinstance(each, Softmax)]
    all_softmax = len(softmaxes) == len(activations)
    name = name or ("cross-entropy" if all_softmax else "mse")
    if name not in LOSSES:
        raise Error(unknown("loss", name, LOSSES))
    if name != "cross-entropy":
        return _Squares(plan, name)
    if all_softmax:
        return _CrossEntropy(plan, softmaxes)
    if all(each == parse_activation("sigmoid") for each in activations):
        return _BinaryCrossEntropy(plan)
    raise Error("cross-entropy needs outputs that are all softmax or all sigmoid; use mse instead")
