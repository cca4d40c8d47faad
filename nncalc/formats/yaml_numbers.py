"""Numbers in a YAML document: one, a row, or rows of weights."""

import re
from array import array
from contextlib import suppress

import numpy as np
from yaml import ScalarEvent, SequenceStartEvent

from nncalc import limits
from nncalc.arrays import Floats
from nncalc.errors import Error, counted, quoted
from nncalc.formats.yaml_document import Document, Event
from nncalc.numerals import parse_number
from nncalc.problems import Problems

_BATCH = 4096
_NOT_IN_A_NUMBER = re.compile(r"[^-+.0-9eE]")


class NumberReaders:
    def __init__(self, document: Document, text: str, problems: Problems) -> None:
        self._document = document
        self._text = text
        self._problems = problems
        self._weights_read = 0

    def number(self, event: Event) -> float:
        if type(event) is ScalarEvent or self._document.expect(event, ScalarEvent, "a number"):
            try:
                return parse_number(event.value)
            except Error as error:
                self._problems.add(error.message, self._document.at(event))
        return 0.0

    def count(self, event: Event) -> int:
        if self._document.expect(event, ScalarEvent, "a whole number"):
            if re.fullmatch(r"\+?[0-9]+", event.value):
                return int(min(float(event.value), 1e18))
            message = f"expected a whole number, not {quoted(event.value)}"
            self._problems.add(message, self._document.at(event))
        return 1

    def row(self, event: Event) -> Floats:
        document = self._document
        if not document.expect(event, SequenceStartEvent, "a row of weights, as in [[1, 2]]"):
            return np.zeros(1)
        at = document.at(event)
        if span := document.unfold(event):
            self._check_weights(self._text.count(",", *span), at)
            if (row := self._folded_row(*span)) is not None:
                return row
            with document.parsing_again(*span) as first:
                return self._row_of_items(first, at)
        return self._row_of_items(event, at)

    def _row_of_items(self, event: Event, at: int) -> Floats:
        document, values, batch = self._document, array("d"), []
        for item in document.items(event):
            is_plain = type(item) is ScalarEvent and item.anchor is None and item.tag is None
            if is_plain:
                batch.append(item)
            if not is_plain or len(batch) == _BATCH:
                values.frombytes(self._scalars(batch).tobytes())
                batch.clear()
                self._check_weights(len(values), at)
            if not is_plain:
                values.append(document.read(item, self.number))
        return np.concatenate([values, self._scalars(batch)])

    def matrix(self, event: Event) -> Floats | None:
        """Rows of one length. They are counted before those that are aliases are copied."""
        document = self._document
        if not document.expect(event, SequenceStartEvent, "a list with a row for each neuron"):
            return None
        mistakes = len(self._problems)
        rows: list[Floats] = []
        for item in document.items(event):
            if type(item) is ScalarEvent and len(self._problems) > mistakes:
                continue
            rows.append(document.read(item, self.row))
            self._weights_read += len(rows[-1])
            self._check_weights(0, document.at(item))
            self._problems.check(limits.NEURONS, len(rows), document.at(item))
            if len(rows[-1]) != len(rows[0]):
                found = counted(len(rows[-1]), "weight")
                message = f"this row has {found}, but the first has {len(rows[0])}"
                self._problems.add(message, document.at(item))
        if not rows:
            self._problems.add("`weights` needs a row for each neuron", document.at(event))
        is_whole = rows and all(len(row) == len(rows[0]) for row in rows)
        return np.array(rows) if is_whole and len(self._problems) == mistakes else None

    def _check_weights(self, more: int, at: int) -> None:
        self._problems.check(limits.LINKS, self._weights_read + more, at)

    def _folded_row(self, start: int, end: int) -> Floats | None:
        parts = [np.zeros(0)]
        start, end = start + 1, end - 1
        while start <= end:
            comma = self._text.find(",", start + 20 * _BATCH, end)
            stop = end if comma < 0 else comma
            if (part := _all_finite(self._text[start:stop].split(","))) is None:
                return None
            parts.append(part)
            start = stop + 1
        return np.concatenate(parts)

    def _scalars(self, events: list[Event]) -> Floats:
        texts = [event.value for event in events]
        values = None if _NOT_IN_A_NUMBER.search("".join(texts)) else _all_finite(texts)
        return np.array([self.number(event) for event in events]) if values is None else values


def _all_finite(texts: list[str]) -> Floats | None:
    """Given only digits, signs, points and `e`, `float` takes just what `parse_number` takes."""
    with suppress(ValueError):
        values = np.fromiter(map(float, texts), np.float64, len(texts))
        if np.isfinite(values).all():
            return values
    return None
