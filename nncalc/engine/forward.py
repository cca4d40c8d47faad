"""The forward pass. Every value that nncalc gives comes from the loop in `Trace.run`."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.plan import Plan, Step
from nncalc.formula import Formula

Activate: TypeAlias = Callable[[Step, Floats, Floats], None]
"""`activate(step, sums, out)` takes the place of a step's plain activation."""

STRIP_UNIT = 24
SMALL_PRODUCT = 500_000
"""OpenBLAS does up to so many multiplications on the calling thread, with its best kernels."""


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

        scattered = (step.shape[1] for step in plan.steps if not isinstance(step.sources, slice))
        room = _aligned_ones(max(scattered, default=0), width)
        self._stages = []
        for step in plan.steps:
            if isinstance(step.sources, slice):
                sources, gather = self.values[step.sources], None
            else:
                sources = room[: len(step.sources)]
                gather = partial(self.values.take, step.sources, 0, sources, "clip")
            sums, values = self.sums[step.rows], self.values[step.rows]
            multiply = _product(step.matrix(self.cells), sources, sums)
            apply = step.activation.apply if keep_sums or not _is_identity(step) else None
            self._stages.append((step, gather, multiply, sums, values, apply))

    def run(self, activate: Activate | None = None) -> None:
        """Fire every step. The caller silences numpy's warnings and looks for inf and nan."""
        for step, gather, multiply, sums, values, apply in self._stages:
            if gather:
                gather()
            multiply()
            if activate:
                activate(step, sums, values)
            elif apply:
                apply(sums, values)


def _product(matrix: Floats, sources: Floats, out: Floats) -> Callable[[], object]:
    """What sets `out` to `matrix @ sources`: in strips, where that makes each product small."""
    width, widest = out.shape[1], SMALL_PRODUCT // matrix.size // STRIP_UNIT * STRIP_UNIT
    if matrix.size * width > SMALL_PRODUCT:
        for strip in range(widest, 0, -STRIP_UNIT):
            if width % strip == 0:
                strips = (
                    each.reshape(len(each), -1, strip).swapaxes(0, 1) for each in (sources, out)
                )
                return partial(np.matmul, matrix, *strips)
    return partial(matrix.dot, sources, out)


def _aligned_ones(height: int, width: int) -> Floats:
    """A table that starts on a cache line, which wide vector instructions load much faster."""
    room = np.ones(height * width + 7)
    start = -room.__array_interface__["data"][0] % 64 // 8
    return room[start : start + height * width].reshape(height, width)


def _is_identity(step: Step) -> bool:
    return isinstance(step.activation, Formula) and not step.activation.terms
