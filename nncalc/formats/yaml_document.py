"""Reads YAML straight from the parser's events, each value by a reader that suits its place.

No node tree is built and no tag is constructed, so nothing is guessed and nothing can run. A
*reader* takes a value's first event and consumes the rest. An alias is never expanded: it gives
what the same reader gave at the anchor.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from nncalc import limits
from nncalc.builder import Located
from nncalc.errors import Error, quoted
from nncalc.problems import Problems

T = TypeVar("T")
Event = Any  # the parser's event classes share no attributes that a type checker could use

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TAGS = {f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "seq", "map", "merge")}
_ROW_OF_NUMBERS = re.compile(r"\[[-+.0-9eE, \n]{24,}+\]")
_PIECE = 1 << 16


class Document:
    """With `fold`, lists like `[0.1, 0.2, ...]` are hidden from the parser, to be read in bulk.

    That is right only if each of them turns out to be a list, and not part of a comment or a
    string: the caller must check `misfolded` afterwards.
    """

    def __init__(self, text: str, problems: Problems, *, fold: bool) -> None:
        self._text = text
        self._problems = problems
        self._folded: dict[int, int] = {}
        self._anchors: dict[str, tuple[int, int]] = {}
        self._results: dict[tuple[str, Callable[[Event], Any]], Any] = {}
        self._depth = 0
        self._base = 0
        self._end = 0
        self.next_event: Callable[[], Event] = _Parser(_Stream(self._pieces(fold))).get_event

    @property
    def misfolded(self) -> bool:
        return bool(self._folded)

    def read_root(self, reader: Callable[[Event], T]) -> T:
        try:
            self.next_event()
            if isinstance(self.next_event(), yaml.StreamEndEvent):
                message = "the file is empty; a network needs `inputs`, and `neurons` or `layers`"
                raise Error(message, self._problems.place(0))
            result = self.read(self.next_event(), reader)
            self.next_event()
            while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
                if isinstance(event, yaml.NodeEvent) and not is_null(event):
                    message = "a second document starts here; a file holds one network"
                    raise Error(message, self._problems.place(self.at(event)))
        except yaml.YAMLError as error:
            raise self._syntax_error(error) from None
        return result

    def at(self, event: Event) -> int:
        return self._base + int(event.start_mark.index)

    def read(self, event: Event, reader: Callable[[Event], T]) -> T:
        """The value that starts with `event`."""
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, reader)
        if event.tag is not None and event.tag not in _PLAIN_TAGS:
            tag = quoted(event.tag.replace("tag:yaml.org,2002:", "!!"))
            self._problems.add(f"the YAML tag {tag} means nothing here; remove it", self.at(event))
        result = reader(event)
        if event.anchor is not None:
            start = self.at(event)
            end = self._after(event) if kind is ScalarEvent else self._end
            first, _ = self._anchors.setdefault(event.anchor, (start, end))
            if first != start:
                self._problems.add_repeat(f"the anchor &{event.anchor}", start, first)
            self._results[event.anchor, reader] = result
        return result

    def items(self, event: Event) -> Iterator[Event]:
        """The first event of each item in a list, or of each key and value in a mapping."""
        if span := self.unfold(event):
            with self.parsing_again(*span) as first:
                yield from self.items(first)
            return
        self._depth += 1
        self._problems.check(limits.NESTING, self._depth, self.at(event))
        closing = SequenceEndEvent if type(event) is SequenceStartEvent else MappingEndEvent
        next_event = self.next_event
        while type(item := next_event()) is not closing:
            yield item
        self._depth -= 1
        self._end = self._after(item)

    def unfold(self, event: Event) -> tuple[int, int] | None:
        """If the list that starts here was hidden: consume it, and give its span in the text."""
        kind = type(event)
        if not self._folded or kind is not SequenceStartEvent or not event.flow_style:
            return None
        start = self._after(event) - 1
        if start not in self._folded:
            return None
        self.next_event()
        self._end = self._folded.pop(start)
        return start, self._end

    @contextmanager
    def parsing_again(self, start: int, end: int) -> Iterator[Event]:
        """Take events from one value's own text for a while. Gives the first of them."""
        outer = self.next_event, self._base
        self.next_event, self._base = _Parser(self._text[start:end]).get_event, start
        self.next_event()
        self.next_event()
        yield self.next_event()
        self.next_event, self._base = outer

    def entries(
        self,
        event: Event,
        read_value: Callable[[Located, Event], T],
        read_merged: Callable[[Event], dict[Located, T]],
    ) -> dict[Located, T]:
        """A mapping's values by key. Its own keys win over those that `<<` brings in."""
        own: dict[Located, T] = {}
        spots: dict[str, int] = {}
        merged: dict[Located, T] = {}
        items = self.items(event)
        for key_event in items:
            key, value = self.read(key_event, self.text), next(items)
            key_at = self.at(key_event)
            if spots.setdefault(key, key_at) != key_at:
                self._problems.add_repeat(quoted(key), key_at, spots[key])
            if key == "<<" and not getattr(key_event, "style", None):
                for source in self.items(value) if type(value) is SequenceStartEvent else [value]:
                    for name, entry in self.read(source, read_merged).items():
                        merged.setdefault(name, entry)
            else:
                own[key] = read_value(key, value)
        return merged | own if merged else own

    def text(self, event: Event) -> Located:
        """A scalar as it was typed."""
        is_scalar = type(event) is ScalarEvent or self.expect(event, ScalarEvent, "plain text")
        text = Located(event.value if is_scalar else "?")
        text.at = self._base + event.start_mark.index
        return text

    def expect(self, event: Event, kind: type, wanted: str) -> bool:
        """Whether the value is of this kind. If not, it is reported and skipped."""
        if type(event) is kind:
            return True
        if type(event) is ScalarEvent:
            found = quoted(event.value) if event.value else "nothing"
        else:
            found = "a list" if type(event) is SequenceStartEvent else "a mapping"
        self._problems.add(f"expected {wanted}, not {found}", self.at(event))
        self.skip(event)
        return False

    def skip(self, event: Event) -> None:
        if type(event) in (SequenceStartEvent, MappingStartEvent) and not self.unfold(event):
            for item in self.items(event):
                if type(item) is not AliasEvent:
                    self.read(item, self.skip)

    def _after(self, event: Event) -> int:
        return self._base + int(event.end_mark.index)

    def _alias(self, event: Event, reader: Callable[[Event], T]) -> T:
        key = event.anchor, reader
        if key not in self._results:
            if event.anchor not in self._anchors:
                message = f"no anchor &{event.anchor} is complete before this alias"
                raise Error(message, self._problems.place(self.at(event)))
            with self.parsing_again(*self._anchors[event.anchor]) as first:
                self._results[key] = self.read(first, reader)
        result: T = self._results[key]
        return result

    def _pieces(self, fold: bool) -> Iterator[str]:
        position = 0
        for row in _ROW_OF_NUMBERS.finditer(self._text) if fold else ():
            start, end = row.span()
            self._folded[start] = end
            yield from self._slices(position, start + 1)
            yield " " * (end - start - 2)
            position = end - 1
        yield from self._slices(position, len(self._text))

    def _slices(self, start: int, end: int) -> Iterator[str]:
        return (self._text[at : min(at + _PIECE, end)] for at in range(start, end, _PIECE))

    def _syntax_error(self, error: Any) -> Error:
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            control = yaml.reader.Reader.NON_PRINTABLE.search(self._text)
            message = "a control character cannot stand in YAML; save the file as plain UTF-8 text"
            return Error(message, self._problems.place(control.start() if control else 0))
        at = min(self._base + error.problem_mark.index, len(self._text.rstrip()))
        place = self._problems.place(at)
        if "nesting" in str(error.problem):  # the parser reads ahead, and has a limit of its own
            return limits.NESTING.refusal(place)
        line = place.text if place else ""
        context = f" {error.context}" if error.context else ""
        if error.context_mark and (opened := self._problems.place(error.context_mark.index)):
            context += f" that starts on line {opened.line}"
        if "\t" in line[: len(line) - len(line.lstrip())]:
            remedy = "indent with spaces, not tabs"
        elif line.startswith("```"):
            remedy = "remove the Markdown fence"
        elif "flow" in context:
            remedy = "check its brackets and commas, and put quotes around a formula"
        else:
            remedy = "check the indentation, and put quotes around text with : or * in it"
        return Error(f"not valid YAML: {error.problem}{context}; {remedy}", place)


class _Stream:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces

    def read(self, size: int = -1, /) -> str:
        return next(self._pieces, "")


def is_null(event: Event) -> bool:
    return type(event) is ScalarEvent and not event.style and event.value in ("", "~", "null")
