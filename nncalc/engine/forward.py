"""The forward pass. Every value that nncalc gives comes from the loop in `Trace.run`."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.plan import Plan, Step
from nncalc.formula import Formula

Activate: TypeAlias = Callable[[Step, Floats, Floats], None]
"""`activate(step, sums, out)` takes the place of a step's plain activation."""


class Trace:
    """A plan's table of values for `width` vectors: fill `inputs`, `run`, read, and use it again.

    With `keep_sums`, `sums` is a table of its own, as the backward pass needs. Training passes
    its own `cells` and changes them in place between runs.
    """

    def __init__(
        self, plan: Plan, width: int, *, keep_sums: bool = False, cells: Floats | None = None
    ) -> None:
        self.plan = plan
        self.cells = plan.cells if cells is None else cells
        self.values: Floats = _aligned_ones(plan.height, width)
        self.sums: Floats = np.zeros_like(self.values) if keep_sums else self.values
        self.inputs = self.values[: plan.input_count]
        self.sizes: Floats | None = None
        """The sums' sizes, if the paper rule was applied."""
        self._stages = [
            (
                step,
                step.matrix(self.cells).dot,
                self.values[step.sources] if isinstance(step.sources, slice) else None,
                self.sums[step.rows],
                self.values[step.rows],
                step.activation.apply if keep_sums or not _is_identity(step) else None,
            )
            for step in plan.steps
        ]

    def run(self, activate: Activate | None = None) -> None:
        """Fire every step. The caller silences numpy's warnings and looks for inf and nan."""
        for step, multiply, sources, sums, values, apply in self._stages:
            multiply(self.values.take(step.sources, 0) if sources is None else sources, sums)  # type: ignore[arg-type]
            if activate:
                activate(step, sums, values)
            elif apply:
                apply(sums, values)


def _aligned_ones(height: int, width: int) -> Floats:
    """A table that starts on a cache line, which wide vector instructions load much faster."""
    room = np.ones(height * width + 7)
    start = -room.__array_interface__["data"][0] % 64 // 8
    return room[start : start + height * width].reshape(height, width)


def _is_identity(step: Step) -> bool:
    return isinstance(step.activation, Formula) and not step.activation.terms
