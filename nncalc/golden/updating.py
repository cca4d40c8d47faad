"""Writes a golden file afresh, keeping its columns."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from nncalc.errors import Error, Place, listed
from nncalc.files import replacing
from nncalc.golden.batches import Batch, Opener, fire_batch, read_batches, stored_batch
from nncalc.golden.cases import Case
from nncalc.golden.pins import Pins, find_pins
from nncalc.network import Network
from nncalc.parallel import ordered_map
from nncalc.results import block_rows
from nncalc.rows.fields import unquoted
from nncalc.rows.keeping import own_punctuation
from nncalc.rows.printf import NumberFormat, Shortest
from nncalc.rows.reader import RowReader
from nncalc.rows.writer import PLAIN, Punctuation, Writer, number_format


class _Column(NamedTuple):
    heading: str
    node: str | None = None
    """The input or neuron that it shows."""
    copied: int | None = None
    """Its column in the file that the inputs come from, if it is copied rather than fired."""


def update_golden(network: Network, case: Case, opener: Opener, precise: bool, jobs: int) -> int:
    """Gives the number of rows written."""
    network.require_trained()
    old = _old_golden(network, case, opener)
    pins = find_pins(network, old.layout, old.name) if old and old.layout else Pins({}, {}, [])
    own_inputs = None if case.inputs else pins.inputs_in_order(network)
    reader = opener.inputs(case.inputs, network) if case.inputs else old if own_inputs else None
    if old and reader is None:
        _require_no_inputs_lost(network, old, pins)
    columns = _columns(network, old, pins, reader, opener)

    punctuation = PLAIN
    if old and old.layout and old.layout.header:
        punctuation = own_punctuation(old.layout, old.decimal_comma)
    numbers = Shortest() if precise else number_format(punctuation.format)
    size = block_rows(network, sum(column.copied is None for column in columns))
    copied = [column.copied for column in columns if column.copied is not None]
    batches: Iterable[Batch] = (
        read_batches(reader, size, own_inputs, copied) if reader else [stored_batch(network)]
    )
    lines = _Lines(network, reader.name if reader else case.network, columns, punctuation, numbers)

    rows = 0
    with replacing(case.golden) as file:
        if old and old.layout and old.layout.header:
            file.write(lines.header)
        for count, data in ordered_map(lambda b: (len(b.lines), lines.of(b)), batches, jobs):
            file.write(data)
            rows += count
        if not rows:
            message = "it has no rows, and a golden file of none would check nothing"
            raise Error(message, Place(case.inputs or case.golden))
    return rows


def _old_golden(network: Network, case: Case, opener: Opener) -> RowReader | None:
    if not os.path.isfile(case.golden):
        return None
    try:
        return opener.results(opener.source(case.golden), network)
    except Error as error:
        # It may be the only copy of the inputs, or of the list of neurons to pin.
        raise Error(f"{error.message}; to start afresh, delete the file", error.place) from None


def _require_no_inputs_lost(network: Network, old: RowReader, pins: Pins) -> None:
    """The stored values are about to be fired, but the old file may hold the real inputs."""
    has_more_columns = old.layout and (pins.strays or old.layout.filled_width > len(pins.neurons))
    if pins.inputs or (has_more_columns and sum(old.map(len)) > 1):
        raise Error(
            f"it seems to carry inputs, but its header does not name {listed(network.inputs)}; "
            "mend the header, or delete the file to start afresh",
            Place(old.name),
        )


def _columns(
    network: Network, old: RowReader | None, pins: Pins, inputs: RowReader | None, opener: Opener
) -> list[_Column]:
    outputs = [_Column(name, name) for name in network.outputs]
    if not (old and old.layout and old.layout.header):
        return outputs
    header = old.layout.header[: old.layout.filled_width]
    nodes = {column: name for name, column in (pins.inputs | pins.neurons).items()}
    available = (inputs and inputs.layout and inputs.layout.header) or []
    columns, dropped = [], []
    for index, heading in enumerate(header):
        if inputs is old and index not in (*pins.neurons.values(), *pins.strays):
            columns.append(_Column(heading, copied=index))
        elif index in nodes:
            source = inputs.layout.used.get(nodes[index]) if inputs and inputs.layout else None
            columns.append(_Column(heading, nodes[index], None if inputs is old else source))
        elif heading in available and index not in pins.strays:
            columns.append(_Column(heading, copied=available.index(heading)))
        else:
            dropped.append(heading)
    if dropped:
        opener.notes.append(f"{old.name}: dropped {listed(dropped)}, which the network lacks")
    if pins.strays or not pins.neurons:  # what has gone may be an output under a new name
        columns += [column for column in outputs if column.node not in pins.neurons]
    return columns


class _Lines:
    def __init__(
        self,
        network: Network,
        file: str,
        columns: list[_Column],
        punctuation: Punctuation,
        numbers: NumberFormat,
    ) -> None:
        self._network, self._file, self._columns = network, file, columns
        self._separator = punctuation.separator.encode()
        self._quote = punctuation._replace(format="csv").quote
        self._numbers = numbers
        nodes = [column.node for column in columns if column.node and column.copied is None]
        self._mark = punctuation.decimal_mark
        self._rows = network.plan.rows(nodes)
        self._is_mixed = len(nodes) < len(columns)
        split_up = punctuation._replace(format="plain", separator="\n")
        self._writer = Writer(split_up if self._is_mixed else punctuation, numbers, nodes)
        self.header = self._separator.join(self._field(each.heading) for each in columns) + b"\n"

    def of(self, batch: Batch) -> bytes:
        values = fire_batch(self._network, batch, self._file, self._rows, self._numbers.decimals)
        lines = self._writer.lines(values)
        if not self._is_mixed:
            return lines
        cells, count = lines.split(b"\n")[:-1], len(self._rows)
        fired = (cells[index::count] for index in range(count))
        typed = iter(batch.typed.T)
        fields = [
            next(fired) if column.copied is None else self._copied(column, next(typed))
            for column in self._columns
        ]
        return b"".join(self._separator.join(row) + b"\n" for row in zip(*fields, strict=True))

    def _copied(self, column: _Column, typed: Iterable[bytes]) -> list[bytes]:
        texts: Iterable[str] = map(unquoted, typed)
        if column.node:  # an input from another file, which may have the other decimal mark
            texts = (re.sub("[.,]", self._mark, text) for text in texts)
        return list(map(self._field, texts))

    def _field(self, text: str) -> bytes:
        return self._quote(text).encode()
