"""What a line of the working is made of, and how its numbers are written."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.engine import paper
from nncalc.errors import printable
from nncalc.explain import Sized
from nncalc.formula.noise import denoised
from nncalc.rows.printf import Printf

_DECIMALS = 6


class Line(NamedTuple):
    """`quantity = stage = stage = result`, about one neuron or link."""

    subject: str
    quantity: str
    stages: Sequence[str]
    result: str


class Style(NamedTuple):
    printf: Printf | None = None
    most_terms: int = 12
    """Longer sums keep their largest terms, and add up the rest as one."""
    neurons: Sequence[str] = ()
    """If given, only these neurons' lines are written."""

    @np.errstate(all="ignore")
    def written(self, numbers: Sized) -> list[str]:
        """By default an exact result is short, as in 0.25, and a rounded one keeps its zeros."""
        if self.printf:
            shown = paper.shown(*numbers, self.printf.decimals)
            return [printable(self.printf.text(each)).strip() for each in shown.tolist()]
        values = denoised(*numbers)
        is_exact = np.abs(values - values.round(_DECIMALS)) <= paper.tolerance(*numbers)
        settled = paper.settled(values, numbers.sizes, _DECIMALS) + 0.0
        return list(map(_plainly, values.tolist(), settled.tolist(), is_exact.tolist()))

    def largest(self, numbers: Floats) -> tuple[Ints, Ints]:
        """The positions of the terms to write out, and those of the rest."""
        if len(numbers) <= self.most_terms + 1:
            return np.arange(len(numbers)), np.arange(0)
        order = np.argsort(-np.abs(numbers), kind="stable")
        return np.sort(order[: self.most_terms]), order[self.most_terms :]

    def terms(self, numbers: Sized, *spellings: Callable[[int], str]) -> list[list[str]]:
        """The terms of a sum, once in each spelling."""
        shown, rest = self.largest(numbers.values)
        more = []
        if len(rest):
            more = [f"[{len(rest):,} more: {self.written(numbers.at(rest).total())[0]}]"]
        return [[*map(spelling, shown.tolist()), *more] for spelling in spellings]


def _plainly(value: float, settled: float, is_exact: bool) -> str:
    if value and not 10.0**-_DECIMALS / 2 < abs(value) < 1e15:
        return f"{value:.6g}"  # or it would look like zero, or run off the page
    text = f"{settled:.{_DECIMALS}f}"
    return text.rstrip("0").removesuffix(".") if is_exact else text


class Links:
    """Each node's links at one of their ends, in file order."""

    def __init__(self, ends: Ints, nodes: int) -> None:
        self._order = np.argsort(ends, kind="stable")
        self._bounds = [0, *np.bincount(ends, minlength=nodes).cumsum().tolist()]

    def __getitem__(self, node: int) -> Ints:
        return self._order[self._bounds[node] : self._bounds[node + 1]]
