"""Prints many numbers to as many as 17 significant digits, in any layout.

Numbers with the same sign, exponent and count of digits are laid out alike, so Python prints one
of each kind, and that becomes the stencil for the rest.
"""

import re
from collections.abc import Callable

import numpy as np

from nncalc.arrays import Bytes, Flags, Floats, Ints
from nncalc.rows.cells import add_digits, byte_cells
from nncalc.rows.powers import power_of_ten, times_power_of_ten

_DIGITS = 17  # enough for any float64
_LARGEST_EXPONENT = 250
_KINDS = 2 * _LARGEST_EXPONENT * _DIGITS * 2
_MARGIN = 1e-6
_UNITS: Ints = np.array([10**power for power in range(_DIGITS)])


class Significant:
    def __init__(
        self, text: Callable[[float], str], count: Callable[[Ints], Ints | int] | None, width: int
    ) -> None:
        """`count` gives the digits that `text` keeps at each exponent; None means just enough."""
        self._text, self._count = text, count
        self._lead = 6 + (width + 3) // 4 * 4  # room for padding and -0.000; ends on a whole word
        self._end = self._lead + _DIGITS + 1
        self._stencils = np.zeros((_KINDS, self._end + (width + 11) // 4 * 4), np.uint8)
        self._point_units = np.zeros(_KINDS, np.int64)

    @np.errstate(all="ignore")
    def cells(self, values: Floats) -> Bytes:
        sizes = np.abs(values) + (values == 0)
        exponents = np.floor(np.log10(sizes)).astype(np.int64)
        products, rests = times_power_of_ten(sizes, _DIGITS - 1 - exponents)
        digits = products.astype(np.int64)
        if self._count is None:
            digits, is_sure = _shortest(digits, rests, sizes, exponents)
        else:
            digits, is_sure = _rounded(digits, rests, self._count(exponents))
        is_sure &= (digits >= 10**16) & (digits < 10**17) & (np.abs(exponents) < _LARGEST_EXPONENT)
        digits *= is_sure & (values != 0)

        kinds = ((exponents + _LARGEST_EXPONENT) * _DIGITS + _trailing_zeros(digits)) * 2
        kinds = (kinds + (values < 0)) * (digits > 0)  # kind 0 is zero itself
        unknown = np.flatnonzero(self._point_units.take(kinds) == 0)
        for index in unknown[np.unique(kinds[unknown], return_index=True)[1]].tolist():
            self._learn(kinds[index], values[index] * (digits[index] > 0), int(digits[index]))
        units = self._point_units.take(kinds)
        cells: Bytes = self._stencils.take(kinds, 0)
        add_digits(digits + digits // units * 9 * units, _DIGITS + 1, cells[:, : self._end])
        if is_sure.all():
            return cells
        others = byte_cells([self._text(value).encode() for value in values[~is_sure].tolist()])
        if (lacking := others.shape[1] - cells.shape[1]) > 0:
            cells = np.pad(cells, [(0, 0), (0, lacking)])
        cells[~is_sure] = np.pad(others, [(0, 0), (0, max(-lacking, 0))])
        return cells

    def _learn(self, kind: int, value: float, digits: int) -> None:
        text = self._text(value + 0.0).encode()
        first_digit = re.search(rb"[1-9]", text)
        start = first_digit.start() if first_digit else min(len(text), self._lead)
        before_point = text.find(b".", start) - start
        unit = 10 ** (_DIGITS - before_point) if digits and before_point > 0 else 1
        stencil = self._stencils[kind]
        stencil[self._lead - start :][: len(text)] = list(text)
        spread = digits + digits // unit * 9 * unit
        stencil[self._lead : self._end] -= np.array(list(f"{spread:018}"), np.uint8)
        self._point_units[kind] = unit


def _rounded(digits: Ints, rests: Floats, counts: Ints | int) -> tuple[Ints, Flags]:
    """`digits + rests` to so many leading digits, and whether that was clear of a tie."""
    units = _UNITS.take(_DIGITS - np.asarray(counts), mode="clip")
    kept = digits // units
    exact = ((digits - kept * units) + rests) / units
    carry = np.rint(exact)
    is_sure = (np.abs(exact - carry) < 0.5 - _MARGIN) & ((digits - 10**16) + rests >= 0)
    return (kept + carry.astype(np.int64)) * units, is_sure & (counts >= 1) & (counts <= _DIGITS)


def _shortest(digits: Ints, rests: Floats, sizes: Floats, exponents: Ints) -> tuple[Ints, Flags]:
    """`digits + rests` to 15, 16 or 17 digits: the first that reads back as the same float."""
    hundreds = digits // 100 * 100
    exact = (digits - hundreds) + rests
    # A decimal reads back as this float if it is nearer than half the gap to the next one.
    binades = (sizes.view(np.int64) & -(1 << 52)).view(np.float64)
    reach = binades * 2.0**-53 * power_of_ten(_DIGITS - 1 - exponents)
    ending = np.rint(exact)
    is_sure = np.abs(ending - exact) < 0.5 - _MARGIN
    for unit in (10, 100):
        rounded = np.rint(exact * (1 / unit)) * unit
        distance = np.abs(rounded - exact)
        is_sure &= (np.abs(distance - reach) > _MARGIN) & (np.abs(distance - 5) > _MARGIN)
        ending += (rounded - ending) * (distance < reach)
    is_sure &= (sizes != binades) | (distance == 0)  # below a power of two the gap is narrower
    return hundreds + ending.astype(np.int64), is_sure


def _trailing_zeros(digits: Ints) -> Ints:
    zeros = np.zeros_like(digits)
    for count in (8, 4, 2, 1, 1):
        shorter = digits // 10**count
        is_whole = shorter * 10**count == digits
        digits = digits + (shorter - digits) * is_whole
        zeros += count * is_whole
    return zeros
