import click

from nncalc.cli.common import network_argument, note, row_options
from nncalc.errors import concerning
from nncalc.formats import load
from nncalc.numerals import parse_number
from nncalc.plots.model import Plot
from nncalc.plots.network import Data, Section, network_plot
from nncalc.views.figures import picture_format

picture_option = click.option(
    "--output", "-o", "path", type=click.Path(), help="Draw to a .png or .svg file."
)


@click.command()
@network_argument
@click.argument("ranges", nargs=-1, metavar="[INPUT[=LOW:HIGH|=VALUE]]...")
@click.option("--data", type=click.Path(), help="Rows to draw as points; - is stdin.")
@click.option("--target", metavar="COLUMN", help="The data's column of targets or classes.")
@click.option(
    "--neuron",
    "neurons",
    multiple=True,
    metavar="NAME",
    help="Draw this neuron or layer, not the outputs. May be repeated.",
)
@click.option("--level", metavar="NUMBER", help="Put the boundary at this value of the output.")
@picture_option
@row_options
def plot(
    net: str,
    ranges: tuple[str, ...],
    data: str | None,
    target: str | None,
    neurons: tuple[str, ...],
    level: str | None,
    path: str | None,
    columns: str | None,
    encoding: str | None,
    decimal_comma: bool,
) -> None:
    """Draw a curve over one input, or decision regions over two.

    An input with no range takes the data's, else -2:2. Without -o it draws in the terminal.

    \b
    Examples:
      nncalc plot xor.yaml                        regions and their boundary
      nncalc plot xor.yaml x1=-5:5 x2=0.5         a curve, with x2 held still
      nncalc plot iris.yaml petal_length petal_width --data iris.csv -o iris.png
    """
    if data is None and (target or columns):
        raise click.UsageError(f"{'--target' if target else '--columns'} needs --data")
    if path is not None:
        picture_format(path)
    with concerning("--level"):
        boundary = None if level is None else parse_number(level)
    network = load(net)
    network.require_trained()
    points = None
    if data is not None:
        from nncalc.training.examples import read_examples
        from nncalc.training.table import Reading

        reading = Reading([target] if target else (), columns, encoding, decimal_comma, note)
        inputs, targets = read_examples(network, data, reading, need_targets=False)
        points = Data(inputs, targets if targets.size else None)
    section = Section(network, ranges, points)
    present(network_plot(section, neurons, boundary, 200 if path is None else 600, note), path)


def present(drawing: Plot, path: str | None) -> None:
    """In a file, or else in the terminal."""
    if path is None:
        from nncalc.views.terminal_plots import print_plot

        print_plot(drawing)
    else:
        from nncalc.views.picture_plots import save_plot

        save_plot(drawing, path)
