"""Cuts a stream into blocks of whole rows."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nncalc import limits
from nncalc.arrays import Ints
from nncalc.errors import Error, Place
from nncalc.files import with_newlines
from nncalc.rows.dialect import Dialect, Spans, line_ends
from nncalc.rows.source import CHUNK_BYTES, Source

_BLOCK_BYTES = CHUNK_BYTES * 5 // 4  # a chunk, and the line that was left over from the last
_NOT_TEXT = (
    "this is not UTF-8 text, or has a NUL byte; "
    "name its encoding, as in --encoding cp1252 or --encoding utf-16"
)


class Block(NamedTuple):
    """Whole rows of valid UTF-8, the last of which ends with its line."""

    data: bytes
    file: str
    first_line: int
    lines: int
    quotes: Ints
    comments: list[tuple[int, int]]

    def place(self, offset: int) -> Place:
        return _place(self.data, offset, self.file, self.first_line)


class Cutter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._buffer = b""
        self._start = 0
        self._line = 1
        self._ended = False
        while len(self._buffer) < 3 and codecs.BOM_UTF8.startswith(self._buffer) and self._fill():
            pass
        self.had_bytes = bool(self._buffer)
        self._buffer = self._buffer.removeprefix(codecs.BOM_UTF8)

    def blocks(self, dialect: Dialect, most_rows: int) -> Iterator[Block]:
        while block := self.take(dialect, most_rows):
            yield block

    def take(self, dialect: Dialect, most_rows: int) -> Block | None:
        """The rows that have arrived, waiting only if none has. None at the end."""
        window = min(_BLOCK_BYTES, most_rows << 12)
        while True:
            data = self._whole_lines(window)
            valid = _valid_lines(data)
            spans = dialect.scan(valid)
            if block := self._cut(valid, spans, most_rows):
                return block
            waiting = len(self._buffer) - self._start
            if len(valid) < len(data) and (spans.open_quote is None or spans.may_close):
                raise Error(_NOT_TEXT, self._place(data, _first_invalid(data)))
            is_all = self._ended and window >= waiting
            is_too_long = min(window, waiting) > limits.LINE_BYTES.most
            if spans.open_quote is not None and (is_all or is_too_long or not spans.may_close):
                message = "this quote is not closed where its field ends; close it or remove it"
                raise Error(message, self._place(data, spans.open_quote))
            limits.LINE_BYTES.check(min(window, waiting), Place(self._source.name, self._line))
            if is_all:
                return None
            if window < waiting:
                window = min(2 * window, limits.LINE_BYTES.most + 1)
            else:
                self._fill()

    def put_back(self, blocks: list[Block]) -> None:
        """Undo the last few calls of `take`."""
        if blocks:
            self._buffer = b"".join(block.data for block in blocks) + self._buffer[self._start :]
            self._start, self._line = 0, blocks[0].first_line

    def is_at_end(self) -> bool:
        """Whether nothing is left. A stream that is merely quiet has not ended."""
        while not self._ended and self._start == len(self._buffer) and self._source.is_ready():
            self._fill()
        return self._ended and not self._buffer[self._start :].strip()

    def _fill(self) -> bool:
        chunk = self._source.read()
        rest = self._buffer[self._start :]
        self._ended = not chunk
        self._buffer, self._start = rest + (chunk or (b"\n" if rest else b"")), 0
        return bool(chunk)

    def _whole_lines(self, window: int) -> bytes:
        buffer, start = self._buffer, self._start
        stop = min(start + window, len(buffer))
        end = buffer.rfind(b"\n", start, stop)
        end = max(end, buffer.rfind(b"\r", max(start, end), stop - 1))  # a newline may yet follow
        return buffer[start : end + 1]

    def _cut(self, data: bytes, spans: Spans, most_rows: int) -> Block | None:
        is_end = line_ends(data)
        lines, quotes, comments = int(np.count_nonzero(is_end)), spans.quotes, spans.comments
        if lines > most_rows or spans.open_quote is not None:
            ends = np.flatnonzero(is_end[: spans.open_quote])
            ends = ends[np.searchsorted(quotes, ends) % 2 == 0][:most_rows]
            size = ends[-1] + 1 if len(ends) else 0
            data, lines = data[:size], int(np.count_nonzero(is_end[:size]))
            quotes, comments = quotes[quotes < size], [each for each in comments if each[0] < size]
        if not data:
            return None
        block = Block(data, self._source.name, self._line, lines, quotes, comments)
        self._start += len(data)
        self._line += lines
        return block

    def _place(self, data: bytes, offset: int) -> Place:
        return _place(data, offset, self._source.name, self._line)


def _place(data: bytes, offset: int, file: str, first_line: int) -> Place:
    before, after = (
        with_newlines(part.decode(errors="replace")) for part in (data[:offset], data[offset:])
    )
    return Place.within(file, before + after, len(before), first_line)


def _first_invalid(data: bytes) -> int:
    """Where the text stops being UTF-8. A NUL counts, since it is how UTF-16 shows."""
    end = data.find(b"\0") if b"\0" in data else len(data)
    try:
        if not data.isascii():
            data[:end].decode()
    except UnicodeDecodeError as error:
        return error.start
    return end


def _valid_lines(data: bytes) -> bytes:
    end = _first_invalid(data)
    if end == len(data):
        return data
    return data[: max(data.rfind(b"\n", 0, end), data.rfind(b"\r", 0, end)) + 1]
