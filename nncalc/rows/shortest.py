"""Numbers at full precision: what `repr` gives, worked out for many at once."""

from functools import cache

import numpy as np

from nncalc.arrays import Bytes, Flags, Floats, Ints
from nncalc.rows.powers import power_of_ten, times_power_of_ten
from nncalc.rows.printf import byte_cells, cells_of, write_digits

_DIGITS = 17  # enough for any float64
_WIDTH = 24
_PLAIN_EXPONENTS = range(-4, 16)  # outside these, repr writes an exponent
_LARGEST_EXPONENT = 250
_MARGIN = 1e-6


class Shortest:
    """Stands in for a `Printf`: each number as the shortest decimal that reads back the same."""

    before = after = ""
    decimals = None

    def text(self, value: float) -> str:
        return repr(float(value) + 0.0)

    @np.errstate(all="ignore")
    def cells(self, values: Floats) -> Bytes:
        if len(values) < 500:
            return _by_repr(values)
        digits, exponents, is_sure = _shortest(np.abs(values))
        cells = _spelled(digits * is_sure, exponents * is_sure, values < 0)
        if not is_sure.all():
            others = _by_repr(values[~is_sure])
            cells[~is_sure] = np.pad(others, [(0, 0), (0, cells.shape[1] - others.shape[1])])
        return cells


def _by_repr(values: Floats) -> Bytes:
    return cells_of("%r\n" * len(values) % tuple((values + 0.0).tolist()))


def _shortest(sizes: Floats) -> tuple[Ints, Ints, Flags]:
    """17 digits, ending in zeros where 16 or 15 read back the same; and the first one's power."""
    is_zero = sizes == 0
    sizes = sizes + is_zero
    exponents = np.floor(np.log10(sizes)).astype(np.int64)
    products, rests = times_power_of_ten(sizes, _DIGITS - 1 - exponents)
    digits = products.astype(np.int64)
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
    digits = hundreds + ending.astype(np.int64)
    is_sure &= (digits >= 10**16) & (digits < 10**17) & (np.abs(exponents) < _LARGEST_EXPONENT)
    return digits * ~is_zero, exponents, is_sure


def _spelled(digits: Ints, exponents: Ints, is_negative: Flags) -> Bytes:
    """As for fixed decimals: write the digits, with a 0 where the point goes, onto a stencil."""
    is_plain = (exponents >= _PLAIN_EXPONENTS.start) & (exponents < _PLAIN_EXPONENTS.stop)
    places = exponents * is_plain
    units: Ints = (10 ** np.arange(_DIGITS, 0, -1)).take(places + 1, mode="clip")
    kinds = np.where(is_plain, exponents - _PLAIN_EXPONENTS.start, len(_PLAIN_EXPONENTS))
    kinds = (kinds * _DIGITS + _trailing_zeros(digits)) * 2 + is_negative
    stencils: Bytes = _stencils().take(kinds, 0)
    digits += digits // units * 9 * units
    write_digits(digits, _DIGITS + 1, stencils.view(np.uint32))
    if is_plain.all():
        return stencils
    return np.hstack([stencils, _endings().take(exponents + _LARGEST_EXPONENT, 0)])


def _trailing_zeros(digits: Ints) -> Ints:
    """16 at most, so that zero keeps a digit."""
    zeros = np.zeros_like(digits)
    for count in (8, 4, 2, 1, 1):
        shorter = digits // 10**count
        is_whole = shorter * 10**count == digits
        digits = digits + (shorter - digits) * is_whole
        zeros += count * is_whole
    return zeros


@cache
def _stencils() -> Bytes:
    texts = []
    for exponent in (*_PLAIN_EXPONENTS, None):
        for count in range(_DIGITS, 0, -1):
            lead, wholes = "", 1 + (exponent or 0)
            if wholes <= 0:
                lead, body = "0." + "0" * -wholes, "\0" + "0" * count
            elif exponent is None and count == 1:
                body = "0"
            else:
                body = "0" * wholes + "." + "0" * max(1, count - wholes)
            for sign in ("", "-"):
                texts.append((sign + lead + body.ljust(_DIGITS + 1, "\0")).rjust(_WIDTH, "\0"))
    return byte_cells([text.encode() for text in texts])


@cache
def _endings() -> Bytes:
    exponents = range(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
    return byte_cells([b"" if e in _PLAIN_EXPONENTS else b"e%+03d" % e for e in exponents])
