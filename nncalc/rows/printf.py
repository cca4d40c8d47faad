"""Numbers as text, many at once, as C's printf writes them except that zero has no minus sign.

A *cell* is one number's bytes in an array of fixed width. NUL bytes fill what it does not need.
"""

import re
from functools import cache
from typing import Any

import numpy as np

from nncalc.arrays import Bytes, Floats, Ints
from nncalc.errors import Error, quoted

_LITERAL = r"((?:[^%\0]|%%)*)"
_PRINTF = re.compile(
    rf"{_LITERAL}%([-+ #0]*)(\d{{0,3}})(?:\.(\d{{0,2}}))?[lL]?([feEgGF]){_LITERAL}"
)
_SURE_DIGITS = 2.0**45  # beyond this, scaling a float may move it across a rounding boundary


class Printf:
    """One `f`, `e` or `g` conversion, with any text around it."""

    def __init__(self, text: str) -> None:
        if not (match := _PRINTF.fullmatch(text)):
            raise Error(
                f"--printf takes one f, e or g conversion, as in '%.3f', not {quoted(text)}"
            )
        before, self._flags, width, precision, kind, after = match.groups()
        places = 6 if precision is None else int(precision or 0)
        self.before, self.after = before.replace("%%", "%"), after.replace("%%", "%")
        self.decimals = places if kind in "fF" else None
        """The number of decimals, if it is fixed."""
        self.bare = f"%.{places}{kind}"
        """The conversion without flags, width or text."""
        self._conversion = f"%{self._flags}{width}{self.bare[1:]}"
        self._stencils: dict[int, Bytes] = {}

    def text(self, value: float) -> str:
        """One number, with the text around it."""
        return self.before + self._conversion % self._unsigned_zero(value) + self.after

    def cells(self, values: Floats) -> Bytes:
        """A cell for each value of a flat array, without the text around it."""
        if self.decimals is not None and self.decimals <= 16 and "-" not in self._flags:
            with np.errstate(over="ignore"):
                scaled = np.rint(values * 10.0**self.decimals)
            sizes = np.abs(scaled)
            if (largest := sizes.max(initial=0)) < _SURE_DIGITS:
                return self._fixed(sizes.astype(np.int64), scaled < 0, int(largest))
        values = values + 0.0
        if self.decimals is not None:
            for index in np.flatnonzero((values < 0) & (values > -(10.0**-self.decimals))):
                values[index] = self._unsigned_zero(values[index])
        return cells_of(f"{self._conversion}\n" * len(values) % tuple(values.tolist()))

    def _unsigned_zero(self, value: float) -> float:
        return value if float(self.bare % value) else 0.0

    def _fixed(self, scaled: Ints, is_negative: Any, largest: int) -> Bytes:
        """Write all digits, with a 0 where the point goes; a stencil then makes the rest."""
        assert self.decimals is not None
        unit = 10**self.decimals
        wholes = scaled // unit
        whole_digits = len(str(largest // unit))
        kinds = is_negative.view(np.uint8)
        for power in range(1, whole_digits):
            kinds = kinds + 2 * (wholes >= 10**power).view(np.uint8)
        if self.decimals:
            scaled += wholes * (9 * unit)
        elif "#" in self._flags:
            scaled *= 10

        stencils = self._stencils.get(whole_digits)
        if stencils is None:
            stencils = self._stencils[whole_digits] = self._make_stencils(whole_digits)
        words = stencils.view(np.uint32).take(kinds, 0)
        write_digits(scaled, whole_digits + 1 + self.decimals, words)
        widest = self._conversion % ((-1 if is_negative.any() else 1) * 10 ** (whole_digits - 1))
        cells: Bytes = words.view(np.uint8)[:, -len(widest) :]
        return cells

    def _make_stencils(self, whole_digits: int) -> Bytes:
        """For each length and sign, what printf writes around the digits: each of those is a 0."""
        samples = [
            (self._conversion % (sign * 10**power)).replace("1", "0").encode()
            for power in range(whole_digits)
            for sign in (1, -1)
        ]
        width = -(-max(map(len, samples)) // 4) * 4
        joined = b"".join(sample.rjust(width, b"\0") for sample in samples)
        return np.frombuffer(joined, np.uint8).reshape(-1, width)


@cache
def _four_digits() -> Any:
    """For each number below 10,000, its digits' values in the four bytes of a word."""
    return np.indices((10,) * 4, np.uint8).reshape(4, -1).T.copy().view(np.uint32).ravel()


def write_digits(numbers: Ints, count: int, words: Any) -> None:
    """Add each number's last `count` digits to the end of its row of 32-bit words."""
    groups = min(-(-count // 4), words.shape[1])
    for group in range(1, groups):
        higher = numbers // 10_000
        words[:, -group] += _four_digits().take(numbers - higher * 10_000)
        numbers = higher
    words[:, -groups] += _four_digits().take(numbers)


def cells_of(lines: str) -> Bytes:
    """A cell for each line."""
    return byte_cells(lines.encode().split(b"\n")[:-1])


def byte_cells(texts: list[bytes]) -> Bytes:
    cells = np.array(texts, np.bytes_)
    return cells.view(np.uint8).reshape(len(texts), cells.itemsize)
