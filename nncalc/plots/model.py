"""A plot, as numbers and labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, quoted
from nncalc.numerals import parse_number

_Rounding = Callable[[float], int]
_FARTHEST, _NARROWEST = 1e300, 1e-280
_FLAT = 1e-11  # of the values' size: a smaller spread is noise, or too fine to label


class Axis(NamedTuple):
    name: str
    low: float
    high: float

    @classmethod
    def typed(cls, name: str, text: str) -> "Axis":
        """From `-5:5`."""
        if text.count(":") != 1:
            raise Error(f"{quoted(text)} is not a range; write low:high, as in -5:5")
        low, high = map(parse_number, text.split(":"))
        if low >= high:
            raise Error(f"the range {quoted(text)} must run from low to high")
        if _is_flat(low, high) or max(-low, high) > _FARTHEST:
            raise Error(f"the range {quoted(text)} is too narrow or too far out to draw")
        return cls(name, low, high)

    @classmethod
    def around(cls, name: str, values: Floats, margin: float = 0.0) -> "Axis":
        """An axis that holds the finite values, and has some length even if they are all alike."""
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if max(-low, high) > _FARTHEST:
            raise Error(f"the values of {quoted(name)} are too large to draw")
        room = max(1.0, abs(high) / 10) if _is_flat(low, high) else margin * (high - low)
        return cls(name, low - room, high + room)

    def samples(self, count: int) -> Floats:
        return np.linspace(self.low, self.high, count)

    def ticks(self, most: int) -> list[float]:
        """Round numbers along the axis, with no more than `most` gaps between them."""
        return self._multiples(most, math.ceil, math.floor)

    def rounded(self) -> "Axis":
        """Lengthened to a round number at either end, if one is near."""
        low, *_, high = self._multiples(8, math.floor, math.ceil)
        near = (self.high - self.low) / 8
        low = low if 0 < self.low - low < near else self.low
        return Axis(self.name, low, high if 0 < high - self.high < near else self.high)

    def _multiples(self, most: int, first: _Rounding, last: _Rounding) -> list[float]:
        least = (self.high - self.low) / most
        power = math.floor(math.log10(least))
        digit = next(each for each in (1, 2, 5, 10) if each * 10.0**power >= least * (1 - 1e-9))
        low, high = (round(end / (digit * 10.0**power), 9) for end in (self.low, self.high))
        return [float(f"{count * digit}e{power}") for count in range(first(low), last(high) + 1)]


def _is_flat(low: float, high: float) -> bool:
    return high - low < max(_FLAT * max(-low, high), _NARROWEST)


class Series(NamedTuple):
    """A curve, broken wherever `y` is nan, or a set of points."""

    label: str
    x: Floats
    y: Floats
    kind: int
    """Series and regions of one kind get the same colour."""


class Regions(NamedTuple):
    kinds: Ints
    """The kind of each sample of an even grid over the axes: a row for each y, lowest first."""
    labels: dict[int, str]
    """For the kinds that occur."""
    shades: int = 0
    """If the kinds are bands of a rising value, their number."""


class Plot(NamedTuple):
    title: str
    x: Axis
    y: Axis
    curves: Sequence[Series] = ()
    points: Sequence[Series] = ()
    regions: Regions | None = None
