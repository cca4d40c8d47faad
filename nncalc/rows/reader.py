"""The one row reader: every command that reads numbers reads them here."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, Place, RowError, counted, quoted
from nncalc.parallel import ordered_map
from nncalc.rows.blocks import Block, Cutter
from nncalc.rows.columns import Picker, Wanted
from nncalc.rows.decimals import parse_decimals
from nncalc.rows.dialect import RETURN, line_ends
from nncalc.rows.fields import Fields, split, trimmed, unquoted
from nncalc.rows.layout import Layout
from nncalc.rows.notation import Notation
from nncalc.rows.sniffer import Sniffer
from nncalc.rows.source import Source

T = TypeVar("T")


class Rows:
    """A block of rows, each with the right number of fields."""

    def __init__(
        self, layout: Layout, notation: Notation, block: Block, starts: Ints, ends: Ints
    ) -> None:
        self._layout = layout
        self._notation = notation
        self._block = block
        self._starts = starts
        self._ends = ends

    def __len__(self) -> int:
        return len(self._starts)

    def head(self, count: int) -> "Rows":
        return Rows(
            self._layout, self._notation, self._block, self._starts[:count], self._ends[:count]
        )

    def place(self, row: int, column: int = 0) -> Place:
        start = int(self._starts[row, column])
        field = self._block.data[start : self._ends[row, column]]
        return self._block.place(start + (len(field) - len(field.lstrip()) if field.strip() else 0))

    def line_numbers(self) -> Ints:
        """The line on which each row starts."""
        block = self._block
        if block.lines == len(self):
            return np.arange(block.first_line, block.first_line + len(self))
        ends = np.flatnonzero(line_ends(block.data))
        return block.first_line + np.searchsorted(ends, self._starts[:, 0])

    def first_filled(self, column: int) -> int:
        """The first row with something in this column, or else the number of rows."""
        spans = self._starts[:, column], self._ends[:, column]
        starts, ends = trimmed(self._block, self._layout.dialect, *spans)
        return int(np.append(starts < ends, True).argmax())

    def typed_lines(self) -> list[bytes]:
        """Each row as it was typed, from its first field to its last."""
        return self._slices(self._starts[:, 0], self._ends[:, -1])

    def typed(self, column: int) -> list[bytes]:
        return self._slices(self._starts[:, column], self._ends[:, column])

    def texts(self, column: int) -> list[str]:
        """What a column's fields say, without padding and quotes."""
        (texts,) = self.texts_by_column([column])
        return texts

    def texts_by_column(self, columns: Sequence[int]) -> list[list[str]]:
        """`texts` for several columns, with one pass over the block for all of them."""
        data, count = self._block.data, len(self)
        spans = (each.take(columns, 1).T.ravel() for each in (self._starts, self._ends))
        starts, ends = trimmed(self._block, self._layout.dialect, *spans)
        slices = map(slice, starts.tolist(), ends.tolist())
        if data.isascii():
            fields = list(map(data.decode().__getitem__, slices))
        else:
            fields = [data[each].decode() for each in slices]
        by_column = []
        for index, column in enumerate(columns):
            texts = fields[index * count : (index + 1) * count]
            if '"' in "".join(texts):
                by_column.append(list(map(unquoted, self.typed(column))))
            else:
                by_column.append(list(map(str.strip, texts)))
        return by_column

    def numbers(self, columns: Sequence[int] | None = None) -> Floats:
        """A row of values for each row, from the used columns or from these."""
        layout = self._layout
        columns = list(layout.used.values() if columns is None else columns)
        starts, ends = self._starts, self._ends
        if columns != list(range(layout.width)):
            starts, ends = starts.take(columns, 1), ends.take(columns, 1)
        starts, ends = trimmed(self._block, layout.dialect, starts.ravel(), ends.ravel())
        data = self._block.data
        mark = self._notation.mark or self._notation.find_mark(data, starts, ends)
        values, is_sure = parse_decimals(data, starts, ends, mark)
        for index in () if is_sure.all() else np.flatnonzero(~is_sure).tolist():
            try:
                values[index] = self._notation.number(data[starts[index] : ends[index]].decode())
            except Error as error:
                row, column = index // len(columns), columns[index % len(columns)]
                name = quoted(layout.header[column]) if layout.header else column + 1
                message = f"in column {name}, {error.message}"
                raise RowError(message, row, self.place(row, column)) from None
        return values.reshape(len(self), len(columns))

    def _slices(self, starts: Ints, ends: Ints) -> list[bytes]:
        data = self._block.data
        if b"\r" in data:
            ends = ends - (
                (np.frombuffer(data, np.uint8).take(ends - 1) == RETURN) & (starts < ends)
            )
        return [data[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


class _Outcome(NamedTuple, Generic[T]):
    results: list[T]
    """One, or none if there were no good rows."""
    error: Error | None
    empty_rows: int


class RowReader:
    """Reads as far as the first row when it is made. `report` gets notes for the user."""

    def __init__(
        self,
        source: Source,
        wanted: Wanted,
        *,
        decimal_comma: bool = False,
        report: Callable[[str], None] = lambda note: None,
    ) -> None:
        self.name = source.name
        self.decimal_comma = decimal_comma
        self._report = report
        self._picker = Picker(wanted)
        self._cutter = Cutter(source)
        self.had_bytes = self._cutter.had_bytes
        sniffer = Sniffer(self._cutter, self._picker, decimal_comma, report)
        self.layout: Layout | None = sniffer.layout()
        """None if the file holds nothing but blank lines and comments."""
        self._empty_rows = sniffer.empty_rows
        has_semicolons = self.layout is not None and self.layout.dialect.separators == b";"
        self._notation = Notation(decimal_comma, has_semicolons)

    def map(
        self, work: Callable[[Rows], T], jobs: int = 1, most_rows: int = 1 << 15
    ) -> Iterator[T]:
        """`work` on each block of rows, in order, in up to `jobs` processes.

        If a row is bad, or `work` raises a `RowError`, the rows before it are still worked on.
        """
        if self.layout is None:
            return
        for outcome in ordered_map(
            partial(self._work_on, work),
            self._cutter.blocks(self.layout.dialect, most_rows),
            jobs,
            may_start=lambda: bool(self._notation.mark),  # workers could not agree on it later
        ):
            yield from outcome.results
            if outcome.error:
                raise outcome.error
            self._empty_rows += outcome.empty_rows
        if self._empty_rows:
            self._report(f"{self.name}: skipped {counted(self._empty_rows, 'empty row')}")

    def is_at_end(self) -> bool:
        return self._cutter.is_at_end()

    def _work_on(self, work: Callable[[Rows], T], block: Block) -> _Outcome[T]:
        assert self.layout
        fields = split(block, self.layout.dialect)
        rows, error = self._regular_rows(block, fields)
        while len(rows):
            try:
                return _Outcome([work(rows)], error, fields.empty_rows)
            except RowError as bad:
                error = Error(bad.message, bad.place or rows.place(bad.row))
                rows = rows.head(bad.row)
        return _Outcome([], error, fields.empty_rows)

    def _regular_rows(self, block: Block, fields: Fields) -> tuple[Rows, Error | None]:
        """The rows before the first one that is short or long, and the error for that one."""
        assert self.layout
        width, error = self.layout.width, None
        starts, ends, firsts = fields.starts, fields.ends, fields.firsts
        if (is_ragged := fields.counts != width).any():
            row = int(is_ragged.argmax())
            error = self._ragged(block, fields, row)
            firsts = firsts[:row]
        if len(firsts) * width != len(starts):
            index = firsts[:, np.newaxis] + np.arange(width)
            starts, ends = starts.take(index), ends.take(index)
        shape = len(firsts), width
        rows = Rows(self.layout, self._notation, block, starts.reshape(shape), ends.reshape(shape))
        if self.layout.must_end_empty and (row := rows.first_filled(width - 1)) < len(rows):
            message = "this row has a field where the first has none; remove it or name its column"
            return rows.head(row), Error(message, rows.place(row, width - 1))
        return rows, error

    def _ragged(self, block: Block, fields: Fields, row: int) -> Error:
        assert self.layout
        width, first, count = self.layout.width, fields.firsts[row], int(fields.counts[row])
        line = block.data[fields.starts[first] : fields.ends[first + count - 1]]
        if self.layout.header:
            expected = f"the header has {width}"
        elif width == len(self._picker.wanted.names):
            expected = self._picker.need
        else:
            expected = f"the first row has {width}"
        message = f"this row has {counted(count, 'field')}, but {expected}"
        separators = self.layout.dialect.separators
        if count > width and separators == b"," and re.search(rb"[0-9],[0-9]", line):
            message += "; commas split the fields, so a decimal comma needs --decimal-comma"
        elif count == 1 and re.search(rb"[0-9][,; \t]+[-+.0-9]", line):
            message += "; use one kind of separator throughout the file"
        if count > width and not self.layout.header and not self._picker.wanted.columns:
            message += "; --columns picks some of them"
        offset = fields.starts[first + width] if count > width else fields.ends[first + count - 1]
        return Error(message, block.place(int(offset)))
