"""Splits a block into rows and fields, all at once."""

from typing import NamedTuple

import numpy as np

from nncalc.arrays import Bytes, Flags, Ints
from nncalc.rows.blocks import Block
from nncalc.rows.dialect import QUOTE, Dialect, line_ends

_SPACE = ord(" ")
BLANK = bytes(range(_SPACE + 1))
_MOST_PADDING = 64  # beyond this a field is trimmed by itself, when it is read


class Fields(NamedTuple):
    """The span of each field in a block's data, and which fields make up each row."""

    starts: Ints
    ends: Ints
    firsts: Ints
    counts: Ints
    empty_rows: int = 0
    """How many lines held separators alone. Like blank lines and comments, they are not rows."""


def split(block: Block, dialect: Dialect) -> Fields:
    text = np.frombuffer(block.data, np.uint8)
    if block.comments:
        text = text.copy()
        for start, end in block.comments:
            text[start:end] = _SPACE
    is_end = line_ends(block.data)
    is_break = text <= _SPACE if dialect.is_spaced else is_end | (text == dialect.separators[0])
    ends = _outside(block.quotes, is_break, text) if len(block.quotes) else np.flatnonzero(is_break)
    starts = np.empty_like(ends)
    starts[0] = 0
    np.add(ends[:-1], 1, starts[1:])
    width, rest = divmod(len(ends), block.lines)
    if width and not rest and is_end.take(ends[width - 1 :: width]).all():
        row_stops = np.arange(width, len(ends) + 1, width)
    else:
        row_stops = np.flatnonzero(is_end.take(ends)) + 1

    if dialect.is_spaced and not (is_field := starts < ends).all():
        kept = np.flatnonzero(is_field)
        starts, ends, row_stops = (
            starts.take(kept),
            ends.take(kept),
            is_field.cumsum()[row_stops - 1],
        )
    firsts = np.concatenate([[0], row_stops[:-1]])
    counts = row_stops - firsts
    fields = Fields(starts, ends, firsts, counts)
    if dialect.is_spaced:
        return fields if counts.all() else _without(fields, counts == 0)
    return _without_empty_rows(fields, text, dialect)


def _outside(quotes: Ints, is_break: Flags, text: Bytes) -> Ints:
    """The breaks that have an even number of quotes before them."""
    is_break[quotes] = True
    marks = np.flatnonzero(is_break)
    is_quote = text.take(marks) == QUOTE
    return marks.take(np.flatnonzero(~(np.logical_xor.accumulate(is_quote) | is_quote)))


def _without_empty_rows(fields: Fields, text: Bytes, dialect: Dialect) -> Fields:
    row_starts = fields.starts.take(fields.firsts)
    openings = text.take(row_starts)
    separator = dialect.separators[0]
    is_empty_quote = (openings == QUOTE) & (text.take(row_starts + 1, mode="clip") == QUOTE)
    if not ((openings <= _SPACE) | (openings == separator) | is_empty_quote).any():
        return fields
    is_content = (text > _SPACE) & (text != separator)
    is_blank = ~np.logical_or.reduceat(is_content, row_starts)
    is_empty = ~np.logical_or.reduceat(is_content & (text != QUOTE), row_starts)
    is_empty &= fields.counts > 1  # a lone "" is an empty cell in a file of one column
    return _without(fields, is_blank | is_empty)._replace(empty_rows=int(is_empty.sum()))


def _without(fields: Fields, dropped: Flags) -> Fields:
    return fields._replace(firsts=fields.firsts[~dropped], counts=fields.counts[~dropped])


def trimmed(block: Block, dialect: Dialect, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The spans without their padding and quotes."""
    text = np.frombuffer(block.data, np.uint8)
    if not dialect.is_spaced and np.count_nonzero(text <= _SPACE) > block.lines:
        for _ in range(_MOST_PADDING):
            if not (is_padding := (text.take(starts) <= _SPACE) & (starts < ends)).any():
                break
            starts = starts + is_padding
        for _ in range(_MOST_PADDING):
            if not (is_padding := (text.take(ends - 1) <= _SPACE) & (starts < ends)).any():
                break
            ends = ends - is_padding
    if QUOTE in block.data and (is_quoted := text.take(starts) == QUOTE).any():
        is_quoted &= text.take(ends - 1) == QUOTE
        starts, ends = starts + is_quoted, ends - is_quoted
    return starts, ends


def unquoted(field: bytes) -> str:
    """What a field says, without its padding and quotes."""
    text = field.strip(BLANK).decode().strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"').strip()
    return text
