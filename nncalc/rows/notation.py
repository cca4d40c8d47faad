"""How a file writes its numbers: its decimal mark, and what is wrong with a bad field."""

import re

import numpy as np

from nncalc.arrays import Ints
from nncalc.errors import Error, quoted
from nncalc.numerals import parse_number

_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(\1[0-9]{3})*+((?!\1)[.,][0-9]*)?")


class Notation:
    def __init__(self, decimal_comma: bool, has_semicolons: bool) -> None:
        self._decimal_comma = decimal_comma
        self._takes_commas = decimal_comma or has_semicolons
        self.mark = None if self._takes_commas else "."
        """The file's decimal mark, once it has shown one."""

    def find_mark(self, data: bytes, starts: Ints, ends: Ints) -> str:
        """Settle the file's decimal mark by the first of these fields that has one."""
        text = np.frombuffer(data, np.uint8)
        marks = np.append(np.flatnonzero((text == ord(".")) | (text == ord(","))), len(data))
        next_marks = marks[np.searchsorted(marks, starts)]
        if (has_mark := next_marks < ends).any():
            first = has_mark.argmax()
            is_grouped = _THOUSANDS.fullmatch(data[starts[first] : ends[first]].decode())
            self.mark = "," if self._decimal_comma and is_grouped else chr(data[next_marks[first]])
        return self.mark or "."

    def number(self, field: str) -> float:
        """One field's value, or the reason why it has none."""
        text = field.strip()
        grouped = _THOUSANDS.fullmatch(text)
        other_mark = "." if self.mark == "," else ","
        if grouped and (grouped[2] or grouped[3] or grouped[1] not in ".,"):
            raise Error(f"{quoted(text)} has a thousands separator; save the numbers without one")
        if re.fullmatch(rf"[-+−]?[0-9]*[{other_mark}][0-9]+([eE][-+]?[0-9]+)?", text):
            if self._takes_commas:
                fault = "does not have the file's decimal mark; use one kind, point or comma,"
            else:
                fault = "has a decimal comma; write a point or give --decimal-comma,"
            raise Error(f"{quoted(text)} {fault} and no thousands separator")
        if not text:
            raise Error("the cell is empty; fill it in or remove the row")
        try:
            return parse_number(text.replace(self.mark or ".", "."))
        except Error:
            raise Error(
                f"{quoted(text)} is not a finite number; mend it or remove the row"
            ) from None
