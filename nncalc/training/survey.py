"""Looks through a table for what a new network needs: its inputs, and its outputs or classes."""

import re
from collections.abc import Sequence

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error, RowError, counted, listed, quoted
from nncalc.rows.columns import Wanted
from nncalc.rows.layout import is_number
from nncalc.rows.reader import Rows
from nncalc.training.classes import class_name, is_missing, missing_class, require_two_classes
from nncalc.training.table import Reading, Table, open_table

_SAMPLE = 200
_MANY_CLASSES = 100
_AMOUNT = re.compile(
    r"[-+]?[$€£¥]\s?[-+]?[\d.,]+|[-+]?[\d.,]+\s?[%$€£¥]|[-+]?\d{1,3}([\s'’]\d{3})+\S*"
)
_BY_NUMBER = re.compile(r"^(?!(19|20)\d\d$)[\d\s-]*$|^column\d+$|,")  # a year may be a heading
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d\d(\d\d)?")
_ID = re.compile(r"(?i:.*[\W_])?(?i:id)|.*[a-z]I[Dd]|(?i:index|idx|row\W?(names?)?|#|unnamed: 0)")


class Survey:
    """Columns are judged by their first rows. Then all are read, so that a bad cell shows now."""

    def __init__(self, table: Table, reading: Reading, ignore: Sequence[str], classes: bool):
        self.table = table
        self.targets = table.find(reading.target, "--target") or self._default_targets()
        self.left_out = dict.fromkeys(table.find(ignore, "--ignore"), "ignored")
        """The reason for each column that is not used."""
        self.inputs = table.find([reading.columns] if reading.columns else [], "--columns")
        self._is_picked = bool(self.inputs)
        if clash := [i for i in self.targets if i in self.left_out or i in self.inputs]:
            raise Error(f"{table.label(clash[0])} is the target; take it out of the other option")

        self.rows = 0
        self._has_classes = classes
        self._cells: set[str] = set()
        self._counters: dict[int, list[Floats]] = {}
        """The values of each input that may yet turn out to be row numbers."""
        for count in table.reader.map(self._read):
            self.rows += count
        self._drop_row_numbers()
        if self.rows < 2:
            raise Error(f"too few rows: {self.rows} is not enough to learn from; add more")
        if not self.inputs:
            raise Error("no column of numbers is left to be an input; add one beside the target")
        self.classes = self._sorted_classes() if self._has_classes else None

    def _default_targets(self) -> list[int]:
        if pairs := self.table.pairs:
            return list(range(pairs.inputs, pairs.inputs + pairs.outputs))
        last = self.table.header and [name for name in self.table.header if name][-1:]
        example = quoted(last[0]) if last else self.table.layout.width
        raise Error(f"which column is to be learnt? Name it, as in --target {example}")

    def _read(self, rows: Rows) -> int:
        if not self.rows:
            self._judge(rows.head(_SAMPLE))
        try:
            values = rows.numbers(self.inputs + ([] if self._has_classes else self.targets))
        except RowError as error:
            error.message += ", or --ignore the column" if self._is_in_input(rows, error) else ""
            raise
        if self._has_classes:
            texts = rows.texts(self.targets[0])
            if missing := [texts.index(text) for text in set(texts) if is_missing(text)]:
                row = min(missing)
                message = missing_class(texts[row], row).message
                raise RowError(message, row, rows.place(row, self.targets[0]))
            self._cells.update(texts)
        for column, parts in list(self._counters.items()):
            parts.append(values[:, self.inputs.index(column)].copy())
            if (parts[-1] % 1).any() or len(set(parts[-1].tolist())) < len(rows):
                del self._counters[column]
        return len(rows)

    def _is_in_input(self, rows: Rows, error: RowError) -> bool:
        return all(rows.place(error.row, column) != error.place for column in self.targets)

    def _judge(self, sample: Rows) -> None:
        table = self.table
        self._has_classes |= any(_kind(sample.texts(column)) == "text" for column in self.targets)
        if self._has_classes and len(self.targets) > 1:
            raise Error("classes come from one column; give --target just that one")
        if not self._is_picked:
            for column in set(range(table.layout.width)) - {*self.targets, *self.left_out}:
                kind = _kind(sample.texts(column))
                if table.header and not table.header[column] and kind != "empty":
                    kind = "no heading"
                if kind != "numbers":
                    self.left_out[column] = kind
        columns = self.inputs if self._is_picked else range(table.layout.width)
        self.inputs = [i for i in columns if i not in self.left_out and i not in self.targets]
        self._counters = {} if self._is_picked or table.pairs else {i: [] for i in self.inputs}

    def _drop_row_numbers(self) -> None:
        """Row numbers count up from 0 or 1, or never repeat and have a heading such as `id`."""
        counters = {column: np.concatenate(parts) for column, parts in self._counters.items()}
        for column, values in counters.items():
            if is_id(self.table.names[column]) and len(set(values.tolist())) == self.rows:
                self.left_out[column] = "row numbers"
        self.inputs = [column for column in self.inputs if column not in self.left_out]
        for column in [column for column in self.inputs if column in counters]:
            values = counters[column]
            counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all() and self.rows > 2
            if counts_up and len(self.inputs) > 1:  # a lone input that counts up is meant
                self.inputs.remove(column)
                self.left_out[column] = "row numbers"

    def _sorted_classes(self) -> list[str]:
        names = sorted(set(map(class_name, self._cells)))
        require_two_classes(names)
        if len(names) > max(_MANY_CLASSES, self.rows / 2):
            raise Error(
                f"too few rows: {counted(self.rows, 'row')} for {len(names):,} classes "
                f"({listed(names, 3)}); is {self.table.label(self.targets[0])} a column of classes?"
            )
        return sorted(names, key=lambda name: (len(name), name) if name.isdecimal() else (99, name))


def is_id(heading: str) -> bool:
    return bool(_ID.fullmatch(heading))


def _kind(texts: list[str]) -> str:
    """A column of numbers is still one if a few cells are missing or mistyped."""
    present = [text for text in texts if not is_missing(text)]
    if not present:
        return "empty"
    return "numbers" if 2 * sum(map(_is_quantity, present)) >= len(present) else "text"


def _is_quantity(text: str) -> bool:
    """`$5` and `12%` count, to be refused as numbers rather than dropped or taken for classes."""
    return bool(_AMOUNT.fullmatch(text)) or (is_number(text) and not _DOTTED_DATE.fullmatch(text))


def survey(path: str, reading: Reading, ignore: Sequence[str], classes: bool) -> Survey:
    # A target's name helps the reader to find the header. What it guesses without one is not used.
    names = [text for text in reading.target if not _BY_NUMBER.search(text)]
    with open_table(path, Wanted(names, spare=True), reading) as table:
        return Survey(table, reading, ignore, classes)
