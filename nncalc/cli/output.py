"""The output options of `fire` and `sweep`, and printing rows of results as they say."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import click

from nncalc.arrays import Floats, Ints
from nncalc.cli.common import emit, jobs_option, printf_option, stacked
from nncalc.errors import printable
from nncalc.network import Network
from nncalc.parallel import available_cores, widen_pipe
from nncalc.results import Selection
from nncalc.rows.writer import PLAIN, PUNCTUATIONS, Punctuation, Writer, number_format

output_options = stacked(
    click.option(
        "--format",
        type=click.Choice(["table", *PUNCTUATIONS]),
        help="[default: table on a terminal, else plain]",
    ),
    printf_option,
    click.option("--all", "everything", is_flag=True, help="Print every neuron, in file order."),
    click.option(
        "--neuron",
        "neurons",
        multiple=True,
        metavar="NAME",
        help="Print this neuron or layer. May be repeated.",
    ),
    click.option("--label", is_flag=True, help="Print the name of the largest output."),
    jobs_option,
)


class Output(NamedTuple):
    """What `output_options` collects."""

    format: str | None
    printf: str | None
    everything: bool
    neurons: Sequence[str]
    label: bool
    jobs: int | None

    @property
    def is_table(self) -> bool:
        return self.format == "table" or (self.format is None and sys.stdout.isatty())

    @property
    def cores(self) -> int:
        return self.jobs or available_cores()

    def selection(self, network: Network) -> Selection:
        if self.everything + bool(self.neurons) + self.label > 1:
            raise click.UsageError("give only one of --all, --neuron and --label")
        return Selection(network, network.neurons if self.everything else self.neurons, self.label)


class Printer:
    """Prints blocks of rows. `render` may run in a worker, and `print` takes what it gave."""

    def __init__(
        self,
        output: Output,
        names: Sequence[str],
        labels: Sequence[str] | None = None,
        kept: Sequence[str] = (),
        own_punctuation: Punctuation = PLAIN,
    ) -> None:
        """`names` head the results, the last of which holds any `labels`; `kept` go in front."""
        self.is_table = output.is_table
        self.punctuation = PUNCTUATIONS.get(output.format or "", own_punctuation)
        self.numbers = number_format(
            "csv" if self.is_table else self.punctuation.format, output.printf
        )
        self._names, self._kept, self._has_labels = names, kept, bool(labels)
        if self.is_table:
            self.punctuation = Punctuation("plain", "\n")
            self.numbers.before, self.numbers.after = map(
                printable, (self.numbers.before, self.numbers.after)
            )
        continues = bool(kept) and not self.is_table
        self._writer = Writer(self.punctuation, self.numbers, names, labels, continues=continues)

    def render(self, values: Floats, winners: Ints | None) -> bytes:
        return self._writer.lines(values, winners)

    def print(self, blocks: Iterable[Any], kept_header: bytes = b"") -> None:
        """Blocks come from `render`. In a table with kept columns, each is (columns, block)."""
        if self.is_table:
            self._print_table(blocks)
            return
        widen_pipe(1)
        emit(kept_header + self._writer.header)
        for block in blocks:
            emit(block)

    def _print_table(self, blocks: Iterable[Any]) -> None:
        from nncalc.views.tables import RowTable

        count = len(self._names)
        is_text = [True] * len(self._kept) + [False] * (count - 1) + [self._has_labels]
        table = RowTable([*self._kept, *self._names], is_text)
        try:
            for block in blocks:
                kept, lines = block if self._kept else ([], block)
                cells = lines.decode().split("\n")[:-1]
                emit(table.add([*kept, *(cells[i::count] for i in range(count))]).encode())
        finally:
            emit(table.close().encode())
