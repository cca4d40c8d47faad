"""Reads a network's inputs and targets from a file."""

from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error, RowError, counted, listed, quoted
from nncalc.network import Network
from nncalc.rows.columns import Wanted, matches
from nncalc.rows.layout import is_number
from nncalc.rows.reader import Rows
from nncalc.training.classes import Classes, is_missing
from nncalc.training.table import Reading, Table, as_ranges, open_table


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats
    """A column for each output. A class is 1 at its own output."""


def read_examples(
    network: Network, path: str, reading: Reading, *, need_targets: bool = True
) -> Examples:
    """Without `need_targets`, a file of inputs alone gives targets with no columns."""
    wanted = Wanted(network.inputs, reading.columns, spare=True)
    with open_table(path, wanted, reading) as table:
        columns = _Columns(network, table, reading, need_targets)
        blocks = list(table.reader.map(columns.read))
    if columns.guess:
        reading.report(f"{table.place}: {columns.guess}")
    return Examples(*map(np.concatenate, zip(*blocks, strict=True)))


class _Columns:
    """Which columns hold the inputs, and which the targets."""

    def __init__(
        self, network: Network, table: Table, reading: Reading, need_targets: bool
    ) -> None:
        self._network, self._table = network, table
        self._classes = Classes(network)
        self._inputs = list(table.layout.used.values())
        self.guess = ""
        """What was taken for the targets, if nothing named them."""
        is_placed = reading.columns is None and not any(matches(network.inputs, table.header or ()))
        # A column with no heading holds row names, or is left by a separator that ends the line.
        filled = [i for i, text in enumerate(table.header or table.first_row) if text]
        usable = filled if table.header else list(range(max(filled, default=0) + 1))
        spare = [i for i in usable if i not in self._inputs]
        if table.pairs and is_placed and not reading.target:
            self._require_fitting_pairs()

        if not need_targets:  # then a column of text may be just the rows' names
            spare = [i for i in spare if not self._holds_text(i) or self._names_output(i)]

        self._targets = (
            table.find(reading.target, "--target")
            or self._named(usable if is_placed else spare)
            or self._last(spare)
        )
        if self._targets or need_targets:
            self._check_targets()
        if is_placed:
            self._inputs = self._placed([i for i in usable if i not in self._targets])
        elif both := set(self._inputs) & set(self._targets):
            message = f"{table.label(min(both))} is an input, so it cannot be the target as well"
            raise Error(f"{message}; name another with --target")

    def read(self, rows: Rows) -> Examples:
        if len(self._targets) in (0, len(self._network.outputs)):
            values = rows.numbers(self._inputs + self._targets)
            return Examples(*np.split(values, [len(self._inputs)], axis=1))
        (column,) = self._targets
        try:
            classes = self._classes.indices(rows.texts(column))
        except RowError as error:
            raise RowError(error.message, error.row, rows.place(error.row, column)) from None
        return Examples(rows.numbers(self._inputs), self._classes.targets(classes))

    def _named(self, spare: list[int]) -> list[int]:
        """The columns named like the outputs, or the one named like their layer."""
        outputs, names = self._network.outputs, [self._table.names[i] for i in spare]
        found = dict(zip(outputs, matches(outputs, names), strict=True))
        present = [name for name in outputs if found[name]]
        if len(present) < len(outputs) and (layer := self._classes.layer):
            present = [layer] if any(matches([layer], names)) else present
        if not present:
            return []
        columns = self._table.find(present, "--target")
        is_classes = present == [self._classes.layer] or self._holds_text(columns[0])
        if len(columns) < len(outputs) and not (len(columns) == 1 and is_classes):
            missing = listed(name for name in outputs if not found[name])
            raise Error(f"the header has no column {missing}; rename the columns, or use --target")
        return columns

    def _last(self, spare: list[int]) -> list[int]:
        table, count = self._table, len(self._network.outputs)
        if not spare:
            return []
        texts = [i for i in spare if self._holds_text(i)] if count > 1 else []
        classes = [i for i in texts if self._names_output(i)]
        names_one = table.header and self._names_output(spare[-1])
        is_classes = len(spare) < count or spare[-1] in texts or names_one
        columns = classes[-1:] or spare[-1 if is_classes else -count :]
        if table.header and not classes:
            self.guess = f"the targets are taken from {table.labels(columns)}"
            self.guess += "; --target names others"
        return columns

    def _names_output(self, column: int) -> bool:
        return self._classes.find(self._table.first_row[column]) is not None

    def _holds_text(self, column: int) -> bool:
        text = self._table.first_row[column]
        return not is_number(text) and not is_missing(text)

    def _check_targets(self) -> None:
        outputs = self._network.outputs
        if not self._targets:
            message = f"the file has no column for the targets of {listed(outputs)}"
            raise Error(f"{message}; add them after the inputs")
        if len(self._targets) not in (1, len(outputs)):
            raise Error(
                f"--target picks {counted(len(self._targets), 'column')}, but the network has "
                f"{counted(len(outputs), 'output')} ({listed(outputs)})"
            )
        text = self._table.first_row[column := self._targets[0]]
        if len(outputs) == 1 and text.isalpha() and self._holds_text(column):
            raise Error(
                f"the target, {self._table.label(column)}, holds text such as {quoted(text)}, "
                "and classes need an output each; make the network with `nncalc new`"
            )

    def _placed(self, others: list[int]) -> list[int]:
        """Inputs that nothing names are all the columns but the targets."""
        need = self._network.describe_inputs()
        if len(others) != len(self._inputs):
            raise Error(
                f"the network takes {need}, but the file has {counted(len(others), 'column')} "
                "beside the targets; pick the inputs with --columns and the targets with --target"
            )
        if self._table.header and others != self._inputs:
            raise Error(
                f"the network takes {need}, but the header names none of them, and they are not "
                f"the first columns; give --columns {as_ranges(others)}"
            )
        return others

    def _require_fitting_pairs(self) -> None:
        pairs, network = self._table.pairs, self._network
        if pairs and (pairs.inputs, pairs.outputs) != (len(network.inputs), len(network.outputs)):
            raise Error(
                f"this FANN file has {counted(pairs.inputs, 'input')} and "
                f"{counted(pairs.outputs, 'output')}, but the network has {len(network.inputs):,} "
                f"and {len(network.outputs):,}; make one that fits with `nncalc new`"
            )
