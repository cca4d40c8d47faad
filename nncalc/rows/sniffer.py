"""Works out a file's separator, header and columns from its first lines."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nncalc.errors import Error, Place, counted, listed
from nncalc.rows.blocks import Block, Cutter
from nncalc.rows.columns import Picker, matches
from nncalc.rows.dialect import WHITESPACE, Dialect
from nncalc.rows.fields import BLANK
from nncalc.rows.layout import Layout, Line, fields_of, filled, has_numbers, is_like_data, is_number

_MOST_TITLES = 20
_UNDECIDED = Dialect(b",;\t ")


class Sniffer:
    """Reads up to the first row of data, and leaves the cutter standing before it."""

    def __init__(
        self, cutter: Cutter, picker: Picker, decimal_comma: bool, report: Callable[[str], None]
    ) -> None:
        self._cutter = cutter
        self._picker = picker
        self._decimal_comma = decimal_comma
        self._report = report
        self._dialect = _UNDECIDED
        self._taken: list[Block] = []
        self.empty_rows = 0

    def layout(self) -> Layout | None:
        """None if the file has neither a header nor data."""
        above: list[Line] = []
        comment: Line | None = None
        positions = self._picker.positions()
        lines = self._lines()
        for line in lines:
            if line.is_comment:
                if comment and (layout := self._under_comment(comment, line, above)):
                    return layout
                if above and line.is_row_with_id(positions, len(filled(above[-1].fields()))):
                    return self._by_position(above, line)
                comment = line
            elif self._naming(line):
                return self._under_header(line, above, lines)
            elif comment and (layout := self._under_comment(comment, line, above)):
                return layout
            elif has_numbers(line.fields(positions), positions):
                return self._by_position(above, line)
            else:
                above.append(line)
                if len(above) > _MOST_TITLES + 1:
                    break
        return self._without_numbers(above) if above else None

    def _lines(self) -> Iterator[Line]:
        while block := self._cutter.take(self._dialect, 1):
            if self._taken or block.data.strip(BLANK):
                self._taken.append(block)
            if block.data.strip(BLANK + b",;"):
                yield Line(block, self._decimal_comma)

    def _naming(self, line: Line) -> tuple[bytes, list[str]] | None:
        """The separator and the fields, if the line is a header that names what is wanted."""
        for separator, fields in [*line.splits.items(), (WHITESPACE, [line.whole])]:
            # `fire --format csv` may head its results with class names such as 0,1,2.
            is_ours = separator == b"," and self._picker.are_all_named(fields)
            if is_ours or (not all(map(is_number, fields)) and self._picker.is_header(fields)):
                return separator, fields
        return None

    def _under_header(self, header: Line, above: list[Line], lines: Iterator[Line]) -> Layout:
        """A title may happen to name the inputs too, so the header is the last line that does."""
        separator, fields = self._naming(header) or (WHITESPACE, [])
        self._dialect = Dialect(separator)
        between: list[Line] = []
        for line in lines:
            if line.is_comment:
                columns = [each[0] for each in matches(self._picker.candidates, fields) if each]
                if not line.is_row_with_id(columns, len(filled(fields))):
                    continue
            found = line.splits.get(separator, [])
            is_row = len(found) == len(fields) and any(map(is_number, found))
            if self._naming(line) and not is_row and len(above) < _MOST_TITLES:
                return self._under_header(line, [*above, header, *between], lines)
            between.append(line)
            if len(found) == len(fields) or any(map(is_number, found)) or between[_MOST_TITLES:]:
                break
            if has_numbers(line.fields([0]), [0]):
                break
        row = between[0] if between else None
        if row and separator == WHITESPACE and len(row.splits[separator]) < len(fields):
            # Headings such as `a (cm)` name an input only when split in a way that the row is not.
            count = len(row.fields())
            others = (len(each) for by, each in header.splits.items() if by != WHITESPACE)
            if count == len(self._picker.names) and count in (1, *others):
                return self._by_position([*above, header], row)
        if separator == b"\t" and row and len(row.splits.get(separator, ())) != len(fields):
            # Tabs that are doubled or padded may only be there to line the columns up.
            spaced = header.splits[WHITESPACE]
            if re.search(rb"[ \t]\t|\t ", header.block.data) and spaced == [*filter(None, fields)]:
                separator, fields = WHITESPACE, spaced
        with _blaming(header):
            used = self._picker.by_name(fields)
        self._skip_titles(above)
        return self._finish(separator, fields, used, header, row)

    def _under_comment(self, comment: Line, row: Line, above: list[Line]) -> Layout | None:
        """The layout if the comment is a header, as `numpy.savetxt` writes it, over this row."""
        if row.is_comment and not row.may_open_with_id:
            return None  # most comments end here, without being split
        if not (naming := self._naming(comment)):
            return None
        fields = naming[1]
        if naming[0] != WHITESPACE and re.match(rb"\s*#\s*[,;]", comment.block.data):
            fields = ["#", *fields[1:]]
        with _blaming(comment):
            used = self._picker.by_name(fields)
        columns = list(used.values())
        separator = naming[0] if len(row.splits.get(naming[0], ())) == len(fields) else None
        separator = separator or row.likeliest(columns)
        if len(row.splits[separator]) != len(fields):
            return None
        if row.is_comment and not row.is_row_with_id(columns, len(filled(fields))):
            return None
        self._require_no_data(above)
        self._skip_titles(above)
        self._note(comment, "this comment names the columns, so it is taken as the header")
        return self._finish(separator, fields, used, comment, row)

    def _by_position(self, above: list[Line], row: Line) -> Layout:
        separator = row.likeliest(self._picker.positions())
        if not above:
            with _blaming(row):
                used = self._picker.by_position(None, len(row.splits[separator]))
            return self._finish(separator, None, used, None, row)

        *titles, header = above
        if separator == WHITESPACE and b"\t" in header.splits and b"\t" in row.splits:
            separator = b"\t" if len(header.splits[b"\t"]) == len(row.splits[b"\t"]) else separator
        fields = header.splits.get(separator) or header.fields()
        if len(row.splits[separator]) == 1 and len(header.splits) == 1:
            fields = fields if any(map(is_number, fields)) else [header.whole]
        if self._is_bad_row(fields):
            return self._without_numbers(above)
        self._require_no_data(titles)
        with _blaming(header):
            if self._picker.is_header(fields):
                raise Error("this header is not split as the rows are; use one kind of separator")
            used = self._picker.by_position(fields, len(filled(fields)))
        self._skip_titles(titles)
        if used and not self._picker.wanted.instead:
            pairs = (f"{fields[column]} as {name}" for name, column in used.items())
            self._note(header, f"the header is taken by position: {listed(pairs)}")
        return self._finish(separator, fields, used, header, row)

    def _without_numbers(self, lines: list[Line]) -> Layout:
        """No header names what is wanted, and the first row is not good: say what is wrong."""
        splits = (line.fields() for line in lines)
        numbered = (index for index, fields in enumerate(splits) if self._is_bad_row(fields))
        first = next(numbered, min(1, len(lines)))
        for line in lines[: first + 1]:
            fields = line.fields()
            if any(matches(self._picker.names, fields)) and not self._picker.is_header(fields):
                with _blaming(line):
                    self._picker.by_position(fields, len(fields))
        if first == len(lines):
            raise Error(
                f"{self._picker.need}, but this line neither names them nor holds numbers",
                lines[0].block.place(0),
            )
        return self._by_position(lines[:first], lines[first])

    def _is_bad_row(self, fields: list[str]) -> bool:
        """Whether a line that names nothing is data with a fault in it, rather than a header."""
        used = [fields[column] for column in self._picker.positions() if column < len(fields)]
        return any(map(is_number, fields)) or (
            bool(used) and (any(map(is_like_data, used)) or not any(used))
        )

    def _require_no_data(self, titles: list[Line]) -> None:
        for line in titles:
            fields = line.fields()
            if fields and is_like_data(fields[0]) and len(fields) == len(self._picker.names):
                message = "this is neither a header nor a row of numbers; start a title with #"
                raise Error(message, line.block.place(0))

    def _skip_titles(self, titles: list[Line]) -> None:
        if len(titles) > _MOST_TITLES:
            message = f"more than {_MOST_TITLES} lines stand above the header; start them with #"
            raise Error(message, titles[0].block.place(0))
        if titles:
            self._note(titles[0], f"skipped {counted(len(titles), 'title line')} above the header")

    def _finish(
        self,
        separator: bytes,
        header: list[str] | None,
        used: dict[str, int],
        header_line: Line | None,
        row: Line | None,
    ) -> Layout:
        fields = fields_of(row.block.data, separator) if row else []
        width = len(self._picker.names) if header is None else len(header)
        if header is None and (self._picker.wanted.columns or self._picker.wanted.spare):
            width = max(len(fields), max(used.values(), default=-1) + 1)
        if header and header_line and row and _has_row_names(header_line, row, header, fields):
            self._note(header_line, "the header is one short, so the first column is row names")
            header, width = ["", *header], width + 1
            used = {name: column + 1 for name, column in used.items()}
        # Under no heading, a last column may hold anything, unless all columns are to be used.
        is_free = not self._picker.wanted.whole and len(fields) <= width
        # A separator may end the rows but not the header, or the header but not the rows.
        if not any(fields[width:]) and not any((header or fields)[len(fields) :]):
            width = max(len(fields), max(used.values(), default=-1) + 1) if row else width
            header = header and [*header, *[""] * width][:width]

        has_ids = header is not None and bool(used) and 0 not in used.values()
        first = row if header_line is None else header_line
        skipped = self._taken.index(first.block) + (header_line is not None) if first else 0
        self.empty_rows = sum(
            bool(block.data.strip(BLANK)) and not block.data.strip(BLANK + b",;")
            for block in self._taken[:skipped]
        )
        self._cutter.put_back(self._taken[skipped:])
        dialect = Dialect(separator, width if has_ids else 0)
        layout = Layout(dialect, width, used, header, fields, must_end_empty=False)
        return layout._replace(must_end_empty=layout.filled_width < len(fields) and not is_free)

    def _note(self, line: Line, message: str) -> None:
        self._report(f"{Place(line.block.file, line.block.first_line)}: {message}")


def _has_row_names(header_line: Line, row: Line, header: list[str], fields: list[str]) -> bool:
    """R's write.table quotes its header and its row names, and gives the row names no heading."""
    is_quoted = all(line.block.data.startswith(b'"') for line in (header_line, row))
    return is_quoted and len(fields) == len(header) + 1 and fields[-1] != ""


@contextmanager
def _blaming(line: Line) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(error.message, line.block.place(0)) from None
