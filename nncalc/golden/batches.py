"""Rows in batches of a fixed size, whatever the blocks that they were read in.

The last bits of a matrix product depend on the batch, so fixed batches are what lets a golden
file that was written at full precision pass with no tolerance at all.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, Place, RowError
from nncalc.network import Network
from nncalc.rows.columns import Wanted
from nncalc.rows.reader import RowReader, Rows
from nncalc.rows.source import FileSource


class Batch(NamedTuple):
    values: Floats
    lines: Ints
    typed: Any
    """Some fields of each row as they were typed, in an array of objects."""

    def part(self, start: int, stop: int | None = None) -> "Batch":
        return Batch(self.values[start:stop], self.lines[start:stop], self.typed[start:stop])


class Opener:
    """Opens the files of one case with the user's options, and closes them with `files`."""

    def __init__(
        self, files: ExitStack, columns: str | None, encoding: str | None, decimal_comma: bool
    ) -> None:
        self._files = files
        self._columns = columns
        self._encoding = encoding
        self._decimal_comma = decimal_comma
        self.notes: list[str] = []

    def source(self, path: str, encoding: str | None = None) -> FileSource:
        return self._files.enter_context(FileSource(path, encoding))

    def inputs(self, path: str, network: Network) -> RowReader:
        return self._read(self.source(path, self._encoding), Wanted(network.inputs, self._columns))

    def results(self, source: FileSource, network: Network) -> RowReader:
        """A file that `fire` printed, or might have."""
        wanted = Wanted(network.outputs, spare=True, instead=network.names, whole=True)
        return self._read(source, wanted)

    def _read(self, source: FileSource, wanted: Wanted) -> RowReader:
        return RowReader(
            source, wanted, decimal_comma=self._decimal_comma, report=self.notes.append
        )


def read_batches(
    reader: RowReader, size: int, columns: Sequence[int] | None = None, typed: Sequence[int] = ()
) -> Iterator[Batch]:
    def read(rows: Rows) -> Batch:
        fields = np.empty((len(rows), len(typed)), object)
        for index, column in enumerate(typed):
            fields[:, index] = rows.typed(column)
        return Batch(rows.numbers(columns), rows.line_numbers(), fields)

    return _regrouped(reader.map(read), size)


def stored_batch(network: Network) -> Batch:
    if network.stored is None:
        message = "no inputs to check: put rows in a .in file beside it, or store values in it"
        raise Error(message, network.place)
    return Batch(network.stored[np.newaxis], np.zeros(1, int), np.empty((1, 0), object))


def fire_batch(
    network: Network, batch: Batch, file: str, rows: Ints, decimals: int | None = None
) -> Floats:
    try:
        return network.engine.values(batch.values, rows, decimals)
    except RowError as error:
        raise Error(error.message, Place(file, int(batch.lines[error.row]))) from None


def _regrouped(blocks: Iterable[Batch], size: int) -> Iterator[Batch]:
    held: list[Batch] = []
    for block in blocks:
        held.append(block)
        if sum(len(each.lines) for each in held) >= size:
            whole = _joined(held)
            end = len(whole.lines) // size * size
            for start in range(0, end, size):
                yield whole.part(start, start + size)
            held = [whole.part(end)] if end < len(whole.lines) else []
    if held:
        yield _joined(held)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(*(np.concatenate(parts) for parts in zip(*batches, strict=True)))
