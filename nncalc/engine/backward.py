"""The backward pass, for any graph and any formula, over a whole batch."""

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.forward import Trace


class Gradients:
    """The derivatives of a loss for a trace that keeps its sums. Run the trace, then this.

    Before each `run`, `clear` and let a loss fill in `by_value`, or `by_sum` where it can do
    that more exactly. Both tables are laid out like the trace's.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._tables = np.zeros((2, *trace.values.shape))
        self.by_value: Floats = self._tables[0]
        """dLoss/dValue for each neuron and vector."""
        self.by_sum: Floats = self._tables[1]
        """dLoss/dSum, the delta, for each neuron and vector."""
        self.by_cell: Floats = np.zeros_like(trace.cells)
        """dLoss/dWeight and dLoss/dBias, summed over the vectors and laid out like the cells."""
        self._stages = [
            (
                step,
                step.matrix(trace.cells).T,
                step.matrix(self.by_cell),
                (self.by_value[step.rows], trace.sums[step.rows], trace.values[step.rows]),
                self.by_sum[step.rows],
            )
            for step in reversed(trace.plan.steps)
        ]

    def clear(self) -> None:
        self._tables.fill(0.0)

    def run(self) -> None:
        """Carry the derivatives back. The caller silences numpy's warnings."""
        values, sizes = self.trace.values, self.trace.sizes
        for step, transposed, by_cell, at_neurons, deltas in self._stages:
            deltas += step.activation.pull(*at_neurons, None if sizes is None else sizes[step.rows])
            deltas.dot(values[step.sources].T, by_cell)
            if step.reads_neurons:
                self.by_value[step.sources] += transposed.dot(deltas)
