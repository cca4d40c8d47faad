"""Judges actual values against expected ones, and keeps a short account of those that differ."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.engine.paper import settled
from nncalc.formula.noise import NOISE

DECIMALS = 6
_HALF_A_UNIT = 0.5 * 10.0**-DECIMALS
_MOST_SHOWN = 10


class Tolerance(NamedTuple):
    atol: float
    rtol: float


class Difference(NamedTuple):
    row: int
    """Counted from 1, like `line`, which is in the golden file."""
    line: int
    name: str
    expected: float
    actual: float


class Comparison(NamedTuple):
    rows: int = 0
    differing_rows: int = 0
    differing_values: int = 0
    differing_names: frozenset[str] = frozenset()
    shown: tuple[Difference, ...] = ()
    """The first few."""
    needed_atol: float = 0.0

    def followed_by(self, later: "Comparison") -> "Comparison":
        moved = (each._replace(row=each.row + self.rows) for each in later.shown)
        return Comparison(
            self.rows + later.rows,
            self.differing_rows + later.differing_rows,
            self.differing_values + later.differing_values,
            self.differing_names | later.differing_names,
            (*self.shown, *moved)[:_MOST_SHOWN],
            max(self.needed_atol, later.needed_atol),
        )


@np.errstate(all="ignore")
def compare(
    expected: Floats,
    actual: Floats,
    names: Sequence[str],
    lines: Ints,
    tolerance: Tolerance | None,
    as_printed: Callable[[], Floats] | None = None,
) -> Comparison:
    """`as_printed` gives the actual values with their rounding ties settled, if that is known."""
    gaps = np.abs(actual - expected)
    atol, rtol = tolerance or (_HALF_A_UNIT, 0.0)
    scale = np.abs(expected)
    # A gap that equals the tolerance on paper passes: 0.3 - 0.2 is no more than 0.1.
    gaps -= np.minimum(NOISE * np.maximum(scale, gaps), gaps * 2.0**-10)
    if rtol:
        gaps -= rtol * scale
    differs: Flags = ~(gaps <= atol)
    if tolerance is None and (may_print_alike := differs & (gaps < 3 * _HALF_A_UNIT)).any():
        printed = as_printed() if as_printed else actual
        close = np.nonzero(may_print_alike)
        differs[close] = _texts(printed[close]) != _texts(expected[close])

    needed_atol = float(gaps.max(initial=0))
    if not differs.any():
        return Comparison(len(expected), needed_atol=needed_atol)
    rows, columns = (each[:_MOST_SHOWN].tolist() for each in np.nonzero(differs))
    return Comparison(
        len(expected),
        int(differs.any(axis=1).sum()),
        int(differs.sum()),
        frozenset(names[column] for column in np.flatnonzero(differs.any(axis=0)).tolist()),
        tuple(
            Difference(row + 1, int(lines[row]), names[i], expected[row, i], actual[row, i])
            for row, i in zip(rows, columns, strict=True)
        ),
        needed_atol,
    )


def _texts(values: Floats) -> np.ndarray[Any, Any]:
    rounded = settled(values, np.zeros(1), DECIMALS).tolist()
    return np.array([f"{value:z.{DECIMALS}f}" for value in rounded])
