"""The one error type, and the helpers that word its messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

_EXCERPT_WIDTH = 76


class Place(NamedTuple):
    """A spot in a file. Lines and columns count from 1; 0 means not known."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""

    @classmethod
    def within(cls, file: str, text: str, offset: int, first_line: int = 1) -> "Place":
        """The place of the character at `offset` in `text`."""
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        line = first_line + text.count("\n", 0, start)
        return cls(file, line, offset - start + 1, text[start : end if end >= 0 else None])

    def __str__(self) -> str:
        return ":".join(str(part) for part in self[:3] if part)

    def excerpt(self) -> str:
        """The line, cut to a window if long, with a caret under the column."""
        start = max(0, min(self.column - _EXCERPT_WIDTH // 2, len(self.text) - _EXCERPT_WIDTH))
        window = self.text[start : start + _EXCERPT_WIDTH]
        shown = "".join(char if char.isprintable() else " " for char in window).rstrip()
        caret = f"\n    {'^':>{self.column - start}}" if self.column else ""
        return f"\n    {shown}{caret}" if shown else ""


class Error(Exception):
    """Bad input. `str(error)` reads `file:line:column: what is wrong`, then shows the line."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return self.message
        return f"{self.place}: {self.message}{self.place.excerpt()}"


class RowError(Error):
    """An error in the vector at index `row` of a batch, located by whoever knows its place."""

    def __init__(self, message: str, row: int = 0, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.row = row


class Mistakes(Error):
    """Several errors found together. `message` and `place` are those of the first."""

    def __init__(self, errors: Sequence[Error]) -> None:
        super().__init__(errors[0].message, errors[0].place)
        self.args = (errors,)
        self.errors = errors

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Start the message of any error with the option or input that it is about."""
    try:
        yield
    except Error as error:
        raise Error(f"{subject}: {error.message}") from None


def quoted(text: str) -> str:
    """Users' text for a message: in quotes, short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names with commas between, cut short if there are many."""
    shown = [printable(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for."""
    from difflib import get_close_matches

    by_folded = {choice.casefold()[:100]: choice for choice in islice(choices, 5000)}
    matches = get_close_matches(word.casefold()[:100], by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`, with the nearest or else the list."""
    known = list(islice(choices, 5000))
    if match := nearest(word, known):
        return f"unknown {kind} {quoted(word)}; did you mean {quoted(match)}?"
    return f"unknown {kind} {quoted(word)}" + (f"; choose from {listed(known)}" if known else "")
