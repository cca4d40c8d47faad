from collections.abc import Iterator
from typing import Any

import click
import numpy as np

from nncalc.cli.common import network_argument
from nncalc.cli.output import Output, Printer, output_options
from nncalc.engine import paper
from nncalc.errors import Error, RowError
from nncalc.formats import load
from nncalc.parallel import ordered_map
from nncalc.rows.writer import PREDICTED
from nncalc.sweep import Grid, located

_VALUES_PER_BLOCK = 1 << 16


@click.command()
@network_argument
@click.argument("ranges", nargs=-1, metavar="[INPUT=VALUES]...")
@output_options
def sweep(net: str, ranges: tuple[str, ...], **options: Any) -> None:
    """Fire every combination of values: a truth table or a grid.

    VALUES is a list, as in 0,1, or start:stop:step with both ends included. An input that is not
    named takes 0 and 1. Each row holds the inputs, then the outputs.

    \b
    Examples:
      nncalc sweep xor.yaml                          the truth table
      nncalc sweep xor.yaml --all --printf %g        with the hidden neurons
      nncalc sweep xor.yaml x1=1 x2=-1:1:0.5 --format csv
    """
    output = Output(**options)
    network = load(net)
    selection = output.selection(network)
    grid = Grid(network, ranges)
    taken = set(network.inputs)
    results = [name + PREDICTED if name in taken else name for name in selection.names]
    printer = Printer(output, [*network.inputs, *results], selection.labels)
    decimals = printer.numbers.decimals
    most = max(1, min(selection.most_rows, _VALUES_PER_BLOCK // (len(taken) + len(results))))

    def work(start: int, most: int = most) -> tuple[bytes, Error | None]:
        """A block's lines. If a row fails, the lines before it, and the error."""
        inputs = grid.rows(start, most)
        try:
            values, winners = selection.fire(inputs, decimals)
        except RowError as bad:
            lines, earlier = work(start, bad.row) if bad.row else (b"", None)
            return lines, earlier or located(bad, network, inputs)
        if decimals is not None:
            inputs = paper.settled(inputs, np.zeros(1), decimals)
        return printer.render(np.hstack([inputs, values]), winners), None

    def blocks() -> Iterator[bytes]:
        for lines, error in ordered_map(work, range(0, grid.size, most), output.cores):
            if lines:
                yield lines
            if error:
                raise error

    printer.print(blocks())
