"""A file's layout, and the ways in which one of its first lines can be read."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from nncalc.rows.blocks import Block
from nncalc.rows.dialect import WHITESPACE, Dialect, line_ends
from nncalc.rows.fields import BLANK, split, unquoted

_NUMBER = re.compile(
    r"[-+−]?(?:[.,]?[0-9][0-9.,]*(?:e[-+]?[0-9]+)?|inf|infinity|nan)|na|#n/a|#\S+[!?]", re.I
)
_NEARLY_A_NUMBER = re.compile(
    r"\W{0,3}[0-9](?:[^a-z]|[a-z](?![a-z]))*+|n/a|null|none|missing|-?nan\(\w*\)|[-?.]+", re.I
)


class Layout(NamedTuple):
    dialect: Dialect
    width: int
    """The number of fields in each row."""
    used: dict[str, int]
    """The column of each wanted name."""
    header: list[str] | None
    first_row: list[str]
    must_end_empty: bool
    """Whether the last field is just what a separator at the end of each line leaves."""

    @property
    def filled_width(self) -> int:
        """The width, less the empty field after a separator that ends every line."""
        last_fields = [fields[-1] for fields in (self.header, self.first_row) if fields]
        count = len(self.header or self.first_row)
        return count - (count > 1 and not any(last_fields))


class Line:
    """One of the first lines, split in each way that it could be."""

    def __init__(self, block: Block, decimal_comma: bool) -> None:
        self.block = block
        self.is_comment = bool(block.comments) and block.data.lstrip(BLANK).startswith(b"#")
        self._data = block.data.lstrip(BLANK + b"#") if self.is_comment else block.data
        self._decimal_comma = decimal_comma

    @cached_property
    def splits(self) -> dict[bytes, list[str]]:
        """The fields by separator."""
        data, splits = self._data, {}
        for separator in (b";", b",", b"\t"):
            if separator in data and len(fields := fields_of(data, separator)) > 1:
                splits[separator] = fields
        splits[WHITESPACE] = fields_of(data, WHITESPACE)
        if self._decimal_comma and b'"' not in data and any(map(is_number, splits[WHITESPACE])):
            splits.pop(b",", None)
        return splits

    @property
    def whole(self) -> str:
        return unquoted(self._data)

    @property
    def may_open_with_id(self) -> bool:
        return bool(re.match(rb"\s*#[^\s#]", self.block.data))

    def fields(self, used: Sequence[int] = ()) -> list[str]:
        """The fields under the `likeliest` separator."""
        return self.splits[self.likeliest(used)]

    def is_row_with_id(self, used: list[int], width: int) -> bool:
        """Whether this comment is really a row, like `#7,1.5,2`, under a header so wide."""
        if not used or 0 in used or not self.may_open_with_id:
            return False
        fields = self.fields(used)
        return len(filled(fields)) <= width <= len(fields) and has_numbers(fields, used)

    def likeliest(self, used: Sequence[int]) -> bytes:
        """The separator under which this looks most like a row of data."""

        def merit(separator: bytes) -> tuple[bool, bool, bool]:
            fields = self.splits[separator]
            is_complete = len(fields) > max(used, default=0) and has_numbers(fields, used)
            is_split = len(fields) > 1
            return is_complete, is_split and all(map(is_number, filter(None, fields))), is_split

        separator = max(self.splits, key=merit)
        is_loose = separator == b"\t" and has_numbers(self.splits[WHITESPACE], used)
        return WHITESPACE if is_loose else separator


def is_number(field: str) -> bool:
    """Whether a field is meant as a number, even a bad or missing one."""
    return bool(_NUMBER.fullmatch(field.strip()))


def is_like_data(field: str) -> bool:
    """Whether a field would be a strange heading: a number, a slip for one, or a missing value."""
    return is_number(field) or bool(_NEARLY_A_NUMBER.fullmatch(field))


def filled(fields: list[str]) -> list[str]:
    """The fields without any empty ones at their end."""
    return fields[: max((i + 1 for i, field in enumerate(fields) if field), default=0)]


def has_numbers(fields: list[str], used: Sequence[int]) -> bool:
    if not used:
        return any(map(is_number, fields))
    present = [fields[column] for column in used if column < len(fields)]
    return bool(present) and all(map(is_number, present))


def fields_of(data: bytes, separator: bytes) -> list[str]:
    dialect = Dialect(separator)
    data = b"\n" + data if data.endswith((b"\n", b"\r")) else b"\n" + data + b"\n"
    shielded = re.sub(rb"^(\s*)#", rb"\1_", data)  # this line is known not to be a comment
    spans, lines = dialect.scan(shielded), int(line_ends(shielded).sum())
    fields = split(Block(shielded, "", 0, lines, spans.quotes, spans.comments), dialect)
    if not len(fields.firsts):
        return []
    row = slice(fields.firsts[0], fields.firsts[0] + fields.counts[0])
    return [unquoted(data[a:b]) for a, b in zip(fields.starts[row], fields.ends[row], strict=True)]
