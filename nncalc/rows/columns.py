"""Which columns of a file hold what a command wants."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from nncalc import limits
from nncalc.errors import Error, counted, listed, nearest, quoted, unknown


class Wanted(NamedTuple):
    """A header must name all of `names`, or none of them and be taken by position."""

    names: Sequence[str]
    columns: str | None = None
    """The user's `--columns`, which picks a column for each name."""
    spare: bool = False
    """Whether columns taken by position may have others after them, such as targets."""
    instead: Sequence[str] = ()
    """If given, a header may name any of these, and its used columns are those that it names."""
    whole: bool = False
    """Whether the other columns matter too, so that none may hide behind a last separator."""


class Picker:
    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.choices: Sequence[str | int] = wanted.names
        """For each value, a column's name or its index."""
        if wanted.columns is not None:
            self.choices = parse_columns(wanted.columns)
            if wanted.names and len(self.choices) != len(wanted.names):
                raise Error(
                    f"--columns picks {counted(len(self.choices), 'column')}, but {self.need}"
                )
        self.names = [choice for choice in self.choices if isinstance(choice, str)]
        self.candidates = wanted.instead or self.names
        """The names to look for in a header."""

    @property
    def need(self) -> str:
        names = self.wanted.names
        return f"{counted(len(names), 'value')} {'is' if len(names) == 1 else 'are'} " + (
            f"needed ({listed(names)})"
        )

    def is_header(self, fields: Sequence[str]) -> bool:
        """Whether these fields name all that is wanted."""
        if self.wanted.instead:
            return any(matches(self.wanted.instead, fields))
        return bool(self.names) and all(matches(self.names, fields))

    def are_all_named(self, fields: Sequence[str]) -> bool:
        """Whether the fields are distinct names from `instead`, letter for letter."""
        return len(set(fields) & set(self.wanted.instead)) == len(fields)

    def by_name(self, header: Sequence[str]) -> dict[str, int]:
        """The column of each name, for a header that `is_header`."""
        found = dict(zip(self.candidates, matches(self.candidates, header), strict=True))
        for name, columns in found.items():
            if len(columns) > 1:
                numbers = " and ".join(str(column + 1) for column in columns[:2])
                raise Error(f"columns {numbers} are both named {quoted(name)}; rename one")
        named = {name: columns[0] for name, columns in found.items() if columns}
        if self.wanted.instead:
            return dict(sorted(named.items(), key=lambda item: item[1]))
        used = [named[choice] if isinstance(choice, str) else choice for choice in self.choices]
        return self._keyed(used, len(header))

    def positions(self) -> list[int]:
        """The columns used when no header names them."""
        if self.wanted.columns is None:
            return list(range(len(self.choices)))
        return [choice for choice in self.choices if isinstance(choice, int)]

    def by_position(self, header: Sequence[str] | None, count: int) -> dict[str, int]:
        """The column of each name, where the header, if there is one, is not `is_header`."""
        found = matches(self.names, header or ())
        missing = [name for name, columns in zip(self.names, found, strict=True) if not columns]
        if self.wanted.columns is not None and missing:
            if header is None:
                raise Error(f"--columns names {quoted(missing[0])}, but the file has no header")
            raise Error(unknown("column", missing[0], header))
        if header and any(found):
            unused = set(header) - set(self.names)
            match = nearest(missing[0], [name for name in header if name in unused])
            hint = f"is {quoted(match)} meant?" if match else "rename the columns,"
            raise Error(f"the header has no column {listed(missing)}; {hint} or use --columns")
        is_free = self.wanted.columns is not None or (self.wanted.spare and count > len(self.names))
        if header and not is_free and count != len(self.names):
            raise Error(
                f"{self.need}, but this header names none of them and has "
                f"{counted(count, 'column')}; pick some with --columns, or start a title with #"
            )
        return self._keyed(self.positions(), count if self.wanted.columns else len(self.names))

    def _keyed(self, used: list[int], count: int) -> dict[str, int]:
        if max(used, default=-1) >= count:
            raise Error(f"--columns asks for column {max(used) + 1}, but the file has {count}")
        return dict(zip(self.wanted.names or map(str, self.choices), used, strict=True))


def parse_columns(text: str) -> list[str | int]:
    """`a,b`, `2-5` or `3,1` as names and indices."""
    choices: list[str | int] = []
    for item in (item.strip() for item in text.split(",")):
        if match := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", item):
            first, last = int(match[1]), int(match[2] or match[1])
            if not 1 <= first <= last:
                raise Error(f"--columns: {quoted(item)} is no column; count from 1, as in 2-5")
            limits.INPUTS.check(len(choices) + last - first)
            choices += range(first - 1, last)
        elif item:
            choices.append(item)
        else:
            raise Error("--columns takes names or numbers with commas between, as in a,b or 2-5")
    return choices


def matches(names: Sequence[str], header: Sequence[str]) -> list[list[int]]:
    """For each name, the columns that bear it exactly, or else apart from case and padding."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    taken = set(names)
    for column, field in enumerate(header):
        exact.setdefault(field, []).append(column)
        if field not in taken:
            loose.setdefault(_folded(field), []).append(column)
    return [exact.get(name) or loose.pop(_folded(name), []) for name in names]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
