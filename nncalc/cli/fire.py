import os
import re
import stat
from itertools import chain
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from nncalc.arrays import Floats
from nncalc.cli.common import TAKES_NEGATIVES, network_argument, note, row_options, values_argument
from nncalc.cli.output import Output, Printer, output_options
from nncalc.formats import load
from nncalc.results import Selection, vector_from
from nncalc.rows.source import FileSource
from nncalc.rows.writer import number_format

if TYPE_CHECKING:
    from nncalc.rows.reader import RowReader, Rows


@click.command(context_settings=TAKES_NEGATIVES)
@network_argument
@values_argument
@click.option("--input", "-i", "path", type=click.Path(), help="A file of rows; - is stdin.")
@output_options
@click.option("--keep", is_flag=True, help="Print each row's own fields first.")
@row_options
def fire(
    net: str,
    values: tuple[str, ...],
    path: str | None,
    keep: bool,
    columns: str | None,
    encoding: str | None,
    decimal_comma: bool,
    **options: Any,
) -> None:
    """Fire a network on one vector or on rows.

    Values come from the arguments, else --input, else piped stdin, else the values stored in NET.

    \b
    Examples:
      nncalc fire neuron.yaml                 the stored values
      nncalc fire xor.yaml 0 1                or by name: x1=0 x2=1
      nncalc fire xor.yaml < rows.txt         a line out for each line in
      nncalc fire iris.yaml -i new.csv --keep --label
    """
    output = Output(**options)
    network = load(net)
    selection = output.selection(network)
    needs_rows = keep or columns is not None
    if values and needs_rows:
        raise click.UsageError("--keep and --columns work on rows, not on values as arguments")
    if values and path is not None:
        note(f"nncalc: the values come from the arguments, so {path} is not read")
    stdin = _stdin_kind()
    if values or (path is None and stdin == "none" and not needs_rows):
        typed = [re.sub(r",(?!.*=)", ".", value) for value in values] if decimal_comma else values
        _fire_vector(selection, vector_from(network, typed), output)
        return
    if path is None and stdin == "none":
        raise click.UsageError("--keep and --columns need rows, from --input or a pipe")

    from nncalc.rows.columns import Wanted
    from nncalc.rows.reader import RowReader

    with FileSource("-" if path is None else path, encoding) as source:
        wanted = Wanted(network.inputs, columns, whole=keep)
        reader = RowReader(source, wanted, decimal_comma=decimal_comma, report=note)
        may_fall_back = path is None and stdin != "file" and not needs_rows
        if may_fall_back and not reader.had_bytes and network.stored is not None:
            if stdin == "pipe":
                note("nncalc: stdin was empty, so the stored values are fired")
            _fire_vector(selection, network.stored, output)
        elif keep:
            _fire_keeping(selection, reader, output)
        else:
            _fire_rows(selection, reader, output)


def _stdin_kind() -> str:
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        return "none"
    if stat.S_ISCHR(mode):
        return "none" if os.isatty(0) else "device"
    return "file" if stat.S_ISREG(mode) else "pipe"


def _fire_vector(selection: Selection, vector: Floats, output: Output) -> None:
    if output.is_table:
        from nncalc.views.tables import print_vector

        print_vector(selection, vector, number_format("csv", output.printf), bool(output.neurons))
    else:
        printer = Printer(output, selection.names, selection.labels)
        results = selection.fire(vector[np.newaxis], printer.numbers.decimals)
        printer.print([printer.render(*results)])


def _fire_rows(selection: Selection, reader: "RowReader", output: Output) -> None:
    printer = Printer(output, selection.names, selection.labels)
    first_vectors: list[Floats] = []  # a lone row gets the fuller table of one vector

    def work(rows: "Rows") -> bytes:
        inputs = rows.numbers()
        lines = printer.render(*selection.fire(inputs, printer.numbers.decimals))
        first_vectors[:] = first_vectors or inputs[:2]
        return lines

    blocks = reader.map(work, output.cores, selection.most_rows)
    if output.is_table and (first := next(blocks, None)):
        if len(first_vectors) == 1 and reader.is_at_end():
            _fire_vector(selection, first_vectors[0], output)
            next(blocks, None)  # the reader may yet have an error or a note
        else:
            printer.print(chain([first], blocks))
    else:
        printer.print(blocks)


def _fire_keeping(selection: Selection, reader: "RowReader", output: Output) -> None:
    from nncalc.rows.keeping import Keeper, own_punctuation

    if reader.layout is None:
        return
    keeper = Keeper(reader.layout)
    own = own_punctuation(reader.layout, reader.decimal_comma)
    printer = Printer(output, keeper.distinct(selection.names), selection.labels, keeper.names, own)

    def work(rows: "Rows") -> object:
        lines = printer.render(*selection.fire(rows.numbers(), printer.numbers.decimals))
        if printer.is_table:
            return keeper.columns(rows), lines
        return keeper.in_front(rows, lines, printer.punctuation)

    blocks = reader.map(work, output.cores, selection.most_rows)
    printer.print(blocks, keeper.header(printer.punctuation))
