"""`--keep`: each row's own fields in front of its results."""

from collections.abc import Sequence

from nncalc.rows.dialect import WHITESPACE
from nncalc.rows.layout import Layout
from nncalc.rows.reader import Rows
from nncalc.rows.writer import PLAIN, PREDICTED, Punctuation


def own_punctuation(layout: Layout, decimal_comma: bool) -> Punctuation:
    """The way the file itself is written, so that what comes out is one consistent table."""
    separator = layout.dialect.separators
    first_values = layout.first_row and [layout.first_row[i] for i in layout.used.values()]
    has_commas = decimal_comma or (separator == b";" and any("," in each for each in first_values))
    if layout.header and layout.width == 1:  # a table of one column shows no separator
        separator = b";" if has_commas else b","
    own = PLAIN if separator == WHITESPACE else Punctuation("csv", separator.decode())
    return own._replace(decimal_mark="," if has_commas else ".")


class Keeper:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        by_column = {column: name for name, column in layout.used.items()}
        names = layout.header or [
            by_column.get(column, f"column{column + 1}") for column in range(layout.width)
        ]
        self.names = names[: layout.filled_width]

    def distinct(self, names: Sequence[str]) -> list[str]:
        """Names for the results that no kept column has."""
        taken = {name.strip().casefold() for name in self.names}
        reserved = set(names)
        return [_free(name, PREDICTED, taken, reserved) for name in names]

    def header(self, punctuation: Punctuation) -> bytes:
        if punctuation.format != "csv":
            return b""
        return punctuation.separator.join(map(punctuation.quote, self.names)).encode()

    def columns(self, rows: Rows) -> list[list[str]]:
        return rows.texts_by_column(range(len(self.names)))

    def in_front(self, rows: Rows, results: bytes, punctuation: Punctuation) -> bytes:
        """`results` has a line for each row, written to continue it."""
        starts, ends = self._starts(rows, punctuation), results.splitlines(keepends=True)
        if len(ends) != len(starts):  # a quoted label spans lines
            ends = _rejoined(ends)
        pieces = starts + ends
        pieces[::2], pieces[1::2] = starts, ends
        return b"".join(pieces)

    def _starts(self, rows: Rows, punctuation: Punctuation) -> list[bytes]:
        separator = punctuation.separator.encode()
        if separator == self._layout.dialect.separators[:1]:
            lines = rows.typed_lines()
            if len(self.names) < self._layout.width:
                return [line.rstrip(b" ").removesuffix(separator) for line in lines]
            return lines
        slots = ["%s"] * len(self.names)
        if punctuation.format == "json":
            keys: set[str] = set()
            for column, name in enumerate(self.names):
                key = _free(name or f"column{column + 1}", "_", keys, set())
                keys.add(key.casefold())
                slots[column] = f'{punctuation.quote(key).replace("%", "%%")}: "%s"'
            slots[0] = "{" + slots[0]
        columns = map(punctuation.quote_all, self.columns(rows))
        texts = map(punctuation.separator.join(slots).__mod__, zip(*columns, strict=True))
        return list(map(str.encode, texts))


def _free(name: str, suffix: str, taken: set[str], reserved: set[str]) -> str:
    free = name
    while free.casefold() in taken or (free != name and free in reserved):
        free += suffix
    return free


def _rejoined(lines: list[bytes]) -> list[bytes]:
    rows: list[bytes] = []
    for line in lines:
        if rows and rows[-1].count(b'"') % 2:
            rows[-1] += line
        else:
            rows.append(line)
    return rows
