"""Number formats. They print as C's printf does, except that zero never has a minus sign."""

import re
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from nncalc.arrays import Bytes, Flags, Floats, Ints
from nncalc.errors import Error, quoted
from nncalc.rows.cells import add_digits, byte_cells
from nncalc.rows.significant import Significant

_LITERAL = r"((?:[^%\0]|%%)*)"
_PRINTF = rf"{_LITERAL}%([-+ #0]*)([0-9]{{0,3}})(?:\.([0-9]{{0,2}}))?[lL]?([feEgGF]){_LITERAL}"
_SURE_DIGITS = 2.0**45  # beyond this, scaling a float may move it across a rounding boundary
_WORTH_ARRAYS = 64


class NumberFormat(ABC):
    before = after = ""
    decimals: int | None = None
    """The number of decimals, if it is fixed."""

    def text(self, value: float) -> str:
        """One number, with any text around it."""
        return self.before + self._number(value) + self.after

    def cells(self, values: Floats) -> Bytes:
        """A cell for each value of a flat array, without the text around it."""
        if len(values) >= _WORTH_ARRAYS:
            return self._in_bulk(values)
        return self._one_by_one(values)

    def _one_by_one(self, values: Floats) -> Bytes:
        return byte_cells([self._number(value).encode() for value in values.tolist()])

    @abstractmethod
    def _number(self, value: float) -> str: ...

    @abstractmethod
    def _in_bulk(self, values: Floats) -> Bytes: ...


class Shortest(NumberFormat):
    """Full precision: each number as the shortest decimal that reads back the same."""

    def __init__(self) -> None:
        self._significant = Significant(self._number, None, 0)

    def _number(self, value: float) -> str:
        return repr(float(value) + 0.0)

    def _in_bulk(self, values: Floats) -> Bytes:
        return self._significant.cells(values)


class Printf(NumberFormat):
    """One `f`, `e` or `g` conversion, with any text around it."""

    def __init__(self, text: str) -> None:
        if not (match := re.fullmatch(_PRINTF, text)):
            message = "--printf takes one f, e or g conversion, as in '%.3f'"
            raise Error(f"{message}, not {quoted(text)}")
        before, self._flags, width, precision, kind, after = match.groups()
        self.before, self.after = before.replace("%%", "%"), after.replace("%%", "%")
        self._width, self._kind = int(width or 0), kind.lower()
        self._precision = 6 if precision is None else int(precision or 0)
        self.decimals = self._precision if self._kind == "f" else None
        self.bare = f"%.{self._precision}{kind}"
        """The conversion without flags, width or text."""
        self._conversion = f"%{self._flags}{width}{self.bare[1:]}"
        self._stencils: dict[int, Bytes] = {}

    def _number(self, value: float) -> str:
        is_zero = -1 < value <= 0 and not float(self.bare % value)
        return self._conversion % (0.0 if is_zero else value)

    def _in_bulk(self, values: Floats) -> Bytes:
        if self._precision > 17:
            return self._one_by_one(values)
        if self.decimals is not None and self.decimals <= 16 and "-" not in self._flags:
            with np.errstate(over="ignore"):
                scaled = np.rint(values * 10.0**self.decimals)
            sizes = np.abs(scaled)
            if (largest := sizes.max()) < _SURE_DIGITS:
                return self._fixed(sizes.astype(np.int64), scaled < 0, int(largest))
        return self._significant.cells(values)

    @cached_property
    def _significant(self) -> Significant:
        def count(exponents: Ints) -> Ints | int:
            if self._kind == "f":
                return exponents + 1 + self._precision
            return self._precision + 1 if self._kind == "e" else max(self._precision, 1)

        return Significant(self._number, count, max(self._width, self.decimals or 0))

    def _fixed(self, scaled: Ints, is_negative: Flags, largest: int) -> Bytes:
        """The usual case: a few digits, with the point in the same place for all."""
        unit = 10**self._precision
        wholes = scaled // unit
        whole_digits = len(str(largest // unit))
        kinds = is_negative.view(np.uint8)
        for power in range(1, whole_digits):
            kinds = kinds + 2 * (wholes >= 10**power).view(np.uint8)
        if self._precision or "#" in self._flags:
            scaled += wholes * (9 * unit)  # leaves a 0 where the point goes

        if whole_digits not in self._stencils:
            self._stencils[whole_digits] = self._make_stencils(whole_digits)
        cells = self._stencils[whole_digits].take(kinds, 0)
        add_digits(scaled, whole_digits + 1 + self._precision, cells)
        widest = self._number((-1 if is_negative.any() else 1) * 10 ** (whole_digits - 1))
        return cells[:, -len(widest) :]

    def _make_stencils(self, whole_digits: int) -> Bytes:
        """One for each length and sign."""
        samples = [
            self._number(sign * 10**power).replace("1", "0").encode()
            for power in range(whole_digits)
            for sign in (1, -1)
        ]
        width = -(-max(map(len, samples)) // 4) * 4
        return byte_cells([sample.rjust(width, b"\0") for sample in samples])
