import re
from typing import TYPE_CHECKING

import click

from nncalc.cli.common import emit, note, row_options
from nncalc.errors import counted, listed

if TYPE_CHECKING:
    from nncalc.training.survey import Survey

_HIDDEN = 16


def _sizes(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[int] | None:
    if text is None:
        return None
    if parameter.name == "hidden" and text.strip() in ("0", ""):
        return []
    if not re.fullmatch(r"\s*[1-9][0-9]{0,17}\s*(,\s*[1-9][0-9]{0,17}\s*)*", text):
        raise click.BadParameter("give sizes of 1 or more with commas between, as in 4,8,3")
    return [int(size) for size in text.split(",")]


@click.command()
@click.argument("data", type=click.Path(), required=False)
@click.option(
    "--target", multiple=True, metavar="COLUMN", help="The column to learn, by name or number."
)
@click.option("--classes", is_flag=True, help="The target's numbers are names of classes.")
@click.option("--ignore", multiple=True, metavar="LIST", help="Columns that are not inputs.")
@click.option(
    "--hidden",
    callback=_sizes,
    metavar="SIZES",
    help=f"The hidden layers, as in 8,8; 0 for none. [default: {_HIDDEN}]",
)
@click.option(
    "--shape", callback=_sizes, metavar="SIZES", help="All sizes, inputs first, in place of DATA."
)
@click.option(
    "--activation", default="tanh", metavar="NAME", help="For hidden layers. [default: tanh]"
)
@click.option(
    "--output-activation", metavar="NAME", help="[default: identity, or softmax for classes]"
)
@row_options
def new(
    data: str | None,
    target: tuple[str, ...],
    classes: bool,
    ignore: tuple[str, ...],
    hidden: list[int] | None,
    shape: list[int] | None,
    activation: str,
    output_activation: str | None,
    columns: str | None,
    encoding: str | None,
    decimal_comma: bool,
) -> None:
    """Print an untrained network, for `train` to fill in.

    Its inputs are the columns of numbers in DATA, less row numbers. A target of text, or
    --classes, gives an output for each class. DATA may also be a FANN training file.

    \b
    Examples:
      nncalc new iris.csv --target species --hidden 8 > iris.yaml
      nncalc new houses.csv --target price --ignore zip > houses.yaml
      nncalc new --shape 1,10,1 --activation sigmoid > curve.yaml
    """
    from nncalc.formats.yaml_writer import yaml_lines
    from nncalc.training import blank
    from nncalc.training.survey import survey
    from nncalc.training.table import Reading

    if shape is not None:
        if data is not None or hidden is not None or any((target, classes, ignore, columns)):
            raise click.UsageError("--shape gives all the sizes, so it takes no DATA or --hidden")
        if len(shape) < 2:
            raise click.UsageError("--shape needs the inputs and the outputs at least, as in 2,1")
        design = blank.Design(shape[1:-1], activation, output_activation)
        network = blank.of_shape(shape[0], shape[-1], design)
    elif data is None:
        raise click.UsageError("give DATA and --target, or --shape, as in --shape 2,3,1")
    else:
        found = survey(
            data, Reading(target, columns, encoding, decimal_comma, note), ignore, classes
        )
        design = blank.Design(
            [_HIDDEN] if hidden is None else hidden, activation, output_activation
        )
        network = blank.fitting(found, design)
        _report(found)
    emit("".join(yaml_lines(network)).encode())


def _report(found: "Survey") -> None:
    from nncalc.training.classes import lookalikes
    from nncalc.training.survey import is_id
    from nncalc.training.table import as_ranges

    table = found.table
    note(f"{table.place}: {counted(found.rows, 'row')}")
    note(f"inputs: {table.labels(found.inputs)}")
    classes = f", with the classes {listed(found.classes)}" if found.classes else ""
    note(f"target: {table.labels(found.targets)}{classes}")
    for group in lookalikes(found.classes or ()):
        note(f"these classes look alike: {listed(group)}; mend the rows if they are one")
    if found.left_out:
        reasons = [f"{table.label(i)} ({why})" for i, why in sorted(found.left_out.items())]
        note(f"left out: {listed(reasons, 100)}")
    counters = [table.names[i] for i, why in found.left_out.items() if why == "row numbers"]
    if counters := [name for name in counters if not is_id(name)]:
        note(
            f"{listed(counters)} only counts up; if it is an input, list the inputs with --columns"
        )
    others = [i for i in range(table.layout.width) if found.left_out.get(i) != "empty"]
    if not table.header and found.inputs != [i for i in others if i not in found.targets]:
        options = f"--columns {as_ranges(found.inputs)} --target {as_ranges(found.targets)}"
        note(f"as the file has no header, `train` needs {options}")
