"""The perceptron rule, w += rate × (target - output) × x, as exact as on paper.

Weights are kept as decimals, so that 0.3 - 0.1 - 0.1 is 0.1, and rows are fired by the paper rule.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine import paper
from nncalc.engine.plan import Plan
from nncalc.errors import Error, RowError, counted, quoted
from nncalc.network import Network
from nncalc.training.history import Journal
from nncalc.training.objective import Model

_DIGITS = Context(prec=60)
_LONGEST_RUN = 1024


class Visit(NamedTuple):
    """One line of the table: a row, what the network made of it, and the parameters afterwards."""

    epoch: int
    inputs: Floats
    targets: Floats
    sums: Floats
    outputs: Floats
    parameters: Floats


def require_one_layer(network: Network) -> None:
    feeders = [network.names[i] for i in network.sources[network.sources >= len(network.inputs)]]
    if hidden := feeders or [name for name in network.neurons if name not in network.outputs]:
        raise Error(
            f"the perceptron rule trains one layer, but {quoted(hidden[0])} is a hidden neuron; "
            "leave out --method, and use an activation with a slope, such as sigmoid",
            network.place,
        )


class Perceptron:
    def __init__(self, model: Model, rate: float, trace: Callable[[Visit], None] | None) -> None:
        self._plan = Plan(model.network)  # its own, as its cells will change
        self._free = model.free
        self._rate, self._trace = _decimal(rate), trace
        self._parameters = model.parameters()
        self._exact = list(map(_decimal, self._parameters.tolist()))
        sources, neurons = model.ends()
        self._feeding = [
            list(zip(own.tolist(), sources[own].tolist(), strict=True))
            for own in (np.flatnonzero(neurons == row) for row in self._plan.output_rows)
        ]
        """For each output, each of its parameters with the row that it multiplies."""

    def fit(self, inputs: Floats, targets: Floats, epochs: int, journal: Journal) -> Floats:
        fewest = len(inputs)
        for epoch in range(1, epochs + 1):
            try:
                with localcontext(_DIGITS):
                    wrong = self._epoch(epoch, inputs, targets)
            except RowError as error:
                raise Error(f"training diverged: {error.message}; try a lower --rate") from None
            if wrong <= fewest:
                fewest, journal.best = wrong, self._parameters
            journal.epoch(wrong)
            if not wrong:
                journal.history.remark += ", the last without errors"
                break
        else:
            journal.history.remark += (
                f", the last still with {counted(wrong, 'error')}: give more --epochs, "
                "unless no straight line parts the classes"
            )
        return self._parameters

    def _epoch(self, epoch: int, inputs: Floats, targets: Floats) -> int:
        """Weights change only at an error, so the rows up to the next one are fired together."""
        rows, start, run, wrong = self._plan.output_rows, 0, 8, 0
        while start < len(inputs):
            trace, _ = paper.on_paper(self._plan, inputs[start : start + run])
            outputs = trace.values[rows].T
            is_wrong = (outputs != targets[start : start + run]).any(axis=1)
            last = int(is_wrong.argmax()) if is_wrong.any() else len(is_wrong) - 1
            before = self._parameters
            if is_wrong[last]:
                wrong += 1
                self._update(trace.values[:, last], outputs[last], targets[start + last])
            if self._trace:
                assert trace.sizes is not None
                sums = paper.shown(trace.sums, trace.sizes, None)[rows].T
                for i, row in enumerate(range(start, start + last + 1)):
                    after = self._parameters if i == last else before
                    self._trace(Visit(epoch, inputs[row], targets[row], sums[i], outputs[i], after))
            start, run = start + last + 1, min(4 * (last + 2), _LONGEST_RUN)
        return wrong

    def _update(self, values: Floats, outputs: Floats, targets: Floats) -> None:
        exact, parameters = self._exact, self._parameters.copy()
        factors = list(map(_decimal, values.tolist()))
        for output in np.flatnonzero(outputs != targets).tolist():
            step = self._rate * (_decimal(targets[output]) - _decimal(outputs[output]))
            for parameter, row in self._feeding[output]:
                exact[parameter] += step * factors[row]
                parameters[parameter] = float(exact[parameter])
        self._plan.cells[self._free] = self._parameters = parameters


def _decimal(value: float) -> Decimal:
    """The number as it was typed."""
    return Decimal(repr(float(value)))
