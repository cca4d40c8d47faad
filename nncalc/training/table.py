"""A file of examples, open for reading, and its columns by name or number."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from nncalc.errors import Error, Place, counted, listed, printable, quoted, unknown
from nncalc.rows.columns import Wanted, matches, parse_columns
from nncalc.rows.reader import RowReader
from nncalc.rows.source import FileSource
from nncalc.training.fann_pairs import Pairs, PairSource


class Reading(NamedTuple):
    """How to read a file: the user's options, and where notes go."""

    target: Sequence[str] = ()
    columns: str | None = None
    encoding: str | None = None
    decimal_comma: bool = False
    report: Callable[[str], None] = lambda note: None


class Table:
    def __init__(self, reader: RowReader, pairs: Pairs | None) -> None:
        self.reader, self.pairs = reader, pairs
        self.place = Place(reader.name)
        if reader.layout is None or not reader.layout.first_row:
            raise Error("too few rows: the file has none", self.place)
        self.layout = layout = reader.layout
        self.header = layout.header
        self.first_row = [*layout.first_row, *[""] * layout.width][: layout.width]
        self.names = self.header or [f"column{i + 1}" for i in range(layout.width)]
        """What each column answers to."""

    def label(self, column: int) -> str:
        """A column, for a message."""
        return printable((self.header and self.header[column]) or "") or f"column {column + 1}"

    def labels(self, columns: Sequence[int]) -> str:
        if self.header or len(columns) == 1:
            return listed(map(self.label, columns), 40)
        return f"columns {as_ranges(columns)}"

    def find(self, lists: Sequence[str], option: str) -> list[int]:
        """The columns that an option picks: names, numbers or ranges, with commas between."""
        found: list[int] = []
        for text in lists:
            try:
                choices = [text] if any(matches([text], self.names)) else parse_columns(text)
            except Error as error:
                raise Error(error.message.replace("--columns", option)) from None
            found += [self._find(choice, option) for choice in choices]
        return list(dict.fromkeys(found))

    def _find(self, choice: str | int, option: str) -> int:
        if isinstance(choice, int):
            if choice < self.layout.width:
                return choice
            count = counted(self.layout.width, "column")
            message = f"{option} asks for column {choice + 1}, but the file has {count}"
        elif len(columns := matches([choice], self.names)[0]) == 1:
            return columns[0]
        elif columns:
            numbers = " and ".join(str(column + 1) for column in columns[:2])
            message = f"columns {numbers} are both named {quoted(choice)}; rename one"
        elif self.header:
            message = unknown("column", choice, filter(None, self.header))
        else:
            message = f"{option} names {quoted(choice)}, but the file has no header; give a number"
        raise Error(message, self.place)


def as_ranges(columns: Sequence[int]) -> str:
    """Columns as `--columns` takes them: `1,3-13`."""
    runs = [list(run) for _, run in groupby(enumerate(columns), lambda pair: pair[1] - pair[0])]
    ends = [dict.fromkeys((run[0][1] + 1, run[-1][1] + 1)) for run in runs]
    return ",".join("-".join(map(str, each)) for each in ends)


@contextmanager
def open_table(path: str, wanted: Wanted, reading: Reading) -> Iterator[Table]:
    """The reader's notes are passed on only if all goes well, as they tell of its own guesses."""
    notes: list[str] = []
    with FileSource(path, reading.encoding) as file:
        source = PairSource(file)
        try:
            reader = RowReader(
                source, wanted, decimal_comma=reading.decimal_comma, report=notes.append
            )
            yield Table(reader, source.pairs)
        except Error as error:
            error.place = source.located(error.place) if error.place else Place(source.name)
            raise
    for note in notes:
        reading.report(note)
