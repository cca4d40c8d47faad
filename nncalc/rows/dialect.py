"""How a file's lines are punctuated, and where its quotes and comments lie."""

import re
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Flags, Ints

QUOTE, NEWLINE, RETURN = b'"\n\r'
WHITESPACE = b" \t"

_QUOTE_OR_HASH = re.compile(rb'["#]')
_QUOTED = re.compile(rb'"(?:[^"]++|"")*+"')
_REST_OF_LINE = re.compile(rb"[^\r\n]*+")
_LINE_OPENS_WITH_HASH = re.compile(rb"[\r\n][ \t]*+#")
# #N/A, #DIV/0! and their kin in other languages, or the #### of a column that is too narrow.
_ERROR_VALUE = re.compile(
    rb"""\#(?: (?: [A-Z]/[A-Z] | \xd0./\xd0. | NV | YOK | HI..NYZIK | NEN.._K_DISPOZICI
                 | GETTING_DATA | [A-Z/_0\x80-\xff]++[!?] ) (?![^\s,;])
             | (?i: n/a | error | [a-z/0]++[!?] ) (?= [,;\t] | \ ++[-+.0-9] )
             | \#++ [,;\t] )""",
    re.VERBOSE,
)


class Spans(NamedTuple):
    quotes: Ints
    """Where each quoted stretch opens and closes, in turn."""
    comments: list[tuple[int, int]]
    open_quote: int | None = None
    """A quote that does not close properly. Nothing after it was looked at."""
    may_close: bool = False
    """Whether more text could close it."""


class Dialect(NamedTuple):
    separators: bytes
    hash_id_width: int = 0
    """If set, a line like `#7,1.5,2` with this many fields is data, not a comment."""

    @property
    def is_spaced(self) -> bool:
        """Whether any run of spaces and tabs is one separator."""
        return self.separators == WHITESPACE

    @property
    def padding(self) -> bytes:
        return b" " if self.separators == b"\t" else WHITESPACE

    @property
    def _has_trailing_comments(self) -> bool:
        return b" " in self.separators

    def scan(self, data: bytes) -> Spans:
        """The quotes and comments in whole lines."""
        if not self._may_have_comments(data):
            if QUOTE not in data:
                return Spans(np.zeros(0, np.intp), [])
            # Where every quote hugs a separator or another quote, they simply pair off.
            text = np.frombuffer(data, np.uint8)
            quotes = np.flatnonzero(text == QUOTE)
            hugs = np.zeros(256, bool)
            hugs[list(self.separators + b'"\r\n')] = True
            neighbours = text.take(quotes[::2] - 1), text.take(quotes[1::2] + 1)
            if len(quotes) % 2 == 0 and all(hugs.take(each).all() for each in neighbours):
                return Spans(quotes, [])
        return self._walk(data)

    def _may_have_comments(self, data: bytes) -> bool:
        return b"#" in data and (
            self._has_trailing_comments
            or data.lstrip().startswith(b"#")
            or bool(_LINE_OPENS_WITH_HASH.search(data))
        )

    def _walk(self, data: bytes) -> Spans:
        quotes: list[int] = []
        comments = []
        position, padding = 0, self.padding
        while found := _QUOTE_OR_HASH.search(data, position):
            at = before = found.start()
            position = at + 1
            while before and data[before - 1] in padding:
                before -= 1
            opens_line = not before or data[before - 1] in b"\r\n"
            if data[at] != QUOTE:
                stands_alone = before < at and data[position] in b" \t\r\n"
                is_trailing = stands_alone and self._has_trailing_comments
                if self._is_comment(data, at) if opens_line else is_trailing:
                    position = _line_end(data, at)
                    comments.append((at, position))
            elif opens_line or any(data[i - 1] in self.separators for i in (before, at)):
                field = _QUOTED.match(data, at)
                if not field or self._has_run_away(data, at, field.end()):
                    return Spans(np.array(quotes, np.intp), comments, at, may_close=not field)
                position = field.end()
                quotes += at, position - 1
        return Spans(np.array(quotes, np.intp), comments)

    def _has_run_away(self, data: bytes, start: int, end: int) -> bool:
        """A stray quote pairs with the next field's opening quote, and would swallow rows."""
        spans_lines = data.find(b"\n", start, end) >= 0 or data.find(b"\r", start, end) >= 0
        ends_field = rb"[%b]*[%b\r\n]" % (self.padding, self.separators)
        return spans_lines and not re.compile(ends_field).match(data, end)

    def _is_comment(self, data: bytes, at: int) -> bool:
        if _ERROR_VALUE.match(data, at):
            return False
        if not self.hash_id_width or data[at + 1] in b" \r\n":
            return True
        # Only whole fields are counted here, so that a quote in a comment cannot open anything.
        field = rb'(?:[%b]*+"(?:[^"]++|"")*+")?+[^%b\r\n]*+' % (self.padding, self.separators)
        gap, end = rb"[%b]" % self.separators, rb"[\r\n]"
        if self.is_spaced:
            gap, end = rb"[ \t]++(?![\r\n]|#\s)", rb"[ \t]*+(?:[\r\n]|#\s)"
        more = rb"(?:%b%b){%d}" % (gap, field, self.hash_id_width - 1)
        unfinished = rb'(?:%b%b)*?%b *+"(?:[^"]++|"")*+\Z' % (gap, field, gap)
        return not re.compile(rb"%b(?:%b%b|%b)" % (field, more, end, unfinished)).match(data, at)


def _line_end(data: bytes, at: int) -> int:
    match = _REST_OF_LINE.match(data, at)
    assert match
    return match.end()


def line_ends(data: bytes) -> Flags:
    """Which bytes end a line: a newline, or a carriage return with none after it."""
    text = np.frombuffer(data, np.uint8)
    ends: Flags = text == NEWLINE
    if RETURN in data:
        returns = text == RETURN
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return ends
