"""FANN's training files: a line `pairs inputs outputs`, then inputs and outputs on lines by turns.

Each pair is joined into one row for the row reader, on the line where it starts.
"""

import re
from typing import NamedTuple

from nncalc.errors import Error, Place, counted
from nncalc.rows.source import Source

_COUNT = rb"([1-9][0-9]{0,9})"
_COUNTS = re.compile(rb"(?:\xef\xbb\xbf)?\s*%b[ \t]+%b[ \t]+%b[ \t]*[\r\n]" % ((_COUNT,) * 3))
_PIECE = 1 << 18


class Pairs(NamedTuple):
    rows: int
    inputs: int
    outputs: int


class PairSource:
    """A source of rows that passes any other file through as it is."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.pairs: Pairs | None = None
        """What the first line of a FANN file says."""
        self._source = source
        self._outputs_at: dict[int, tuple[int, int]] = {}
        """For a joined row's line: how long its inputs are, and the line of its outputs."""
        text = b""
        while len(text) < 100 and (piece := source.read()):
            text += piece
        if counts := _COUNTS.match(text):
            text = b"".join([text, *iter(source.read, b"")])
            text = self._rows(text, Pairs(*map(int, counts.groups()))) or text
        self._waiting = memoryview(text)

    def read(self) -> bytes:
        piece, self._waiting = self._waiting[:_PIECE], self._waiting[_PIECE:]
        return bytes(piece) or self._source.read()

    def is_ready(self) -> bool:
        return bool(self._waiting) or self._source.is_ready()

    def located(self, place: Place) -> Place:
        """Where a spot in a joined row is in the file."""
        if place.line not in self._outputs_at:
            return place
        length, line = self._outputs_at[place.line]
        if place.column <= length:
            return place._replace(text=place.text[:length])
        return Place(place.file, line, place.column - length - 1, place.text[length + 1 :])

    def _rows(self, text: bytes, pairs: Pairs) -> bytes | None:
        """The rows, or None if this is a plain table that starts with three whole numbers."""
        lines = text.splitlines()
        first, *body = (i for i, line in enumerate(lines) if line.strip())
        shapes = [len(lines[i].split()) for i in body[:2]]
        is_joined = shapes[:1] == [pairs.inputs + pairs.outputs]
        expected = pairs.rows * (1 if is_joined else 2)
        if not is_joined and shapes != [pairs.inputs, pairs.outputs]:
            return None
        if set(shapes) == {3} and not (
            len(body) == expected and self.name.lower().endswith((".data", ".train", ".test"))
        ):
            return None
        if len(body) != expected:
            raise Error(
                f"this line promises {counted(pairs.rows, 'pair')} on {counted(expected, 'line')}"
                f", but {len(body):,} follow; mend the count or the file",
                Place(self.name, first + 1, 1, lines[first].decode()),
            )
        self.pairs, lines[first] = pairs, b""
        for upper, lower in () if is_joined else zip(body[::2], body[1::2], strict=True):
            for index, wanted in ((upper, pairs.inputs), (lower, pairs.outputs)):
                if (found := len(lines[index].split())) != wanted:
                    place = Place(self.name, index + 1, 1, lines[index].decode(errors="replace"))
                    message = f"this line has {counted(found, 'value')}, but needs {wanted:,}"
                    raise Error(f"{message}, by the counts on line {first + 1}", place)
            self._outputs_at[upper + 1] = len(lines[upper]), lower + 1
            lines[upper], lines[lower] = lines[upper] + b" " + lines[lower], b""
        return b"\n".join(lines)
