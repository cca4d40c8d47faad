"""The backward pass, for any graph and any formula, over a whole batch."""

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.forward import Trace
from nncalc.engine.plan import Plan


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
        steps = trace.plan.steps
        self._stages = [
            (
                step,
                step.matrix(trace.cells).T,
                step.matrix(self.by_cell),
                (self.by_value[step.rows], trace.sums[step.rows], trace.values[step.rows]),
                self.by_sum[step.rows],
                is_read,
            )
            for step, is_read in zip(reversed(steps), reversed(_are_read(trace.plan)), strict=True)
        ]
        written = (np.min(np.r_[step.sources]) for step in steps if step.reads_neurons)
        self._in_use = self._tables[:, min([trace.plan.input_count, *written]) :]

    def clear(self) -> None:
        self._in_use.fill(0.0)

    def run(self, *, from_sums: bool = False) -> None:
        """Carry the derivatives back. The caller silences numpy's warnings.

        `from_sums` promises that the loss left `by_value` alone, which spares some work.
        """
        values, sizes = self.trace.values, self.trace.sizes
        for step, transposed, by_cell, at_neurons, deltas, is_read in self._stages:
            if is_read or not from_sums:
                own_sizes = None if sizes is None else sizes[step.rows]
                deltas += step.activation.pull(*at_neurons, own_sizes)
            deltas.dot(values[step.sources].T, by_cell)
            if step.reads_neurons:
                self.by_value[step.sources] += transposed.dot(deltas)


def _are_read(plan: Plan) -> list[bool]:
    """For each step, whether any of its neurons feeds another."""
    feeds = np.zeros(plan.height, bool)
    feeds[plan.row_of[plan.graph.sources]] = True
    return [bool(feeds[step.rows].any()) for step in plan.steps]
