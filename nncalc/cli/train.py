import os
import sys
from typing import TYPE_CHECKING, Any

import click

from nncalc.cli.common import emit, network_argument, note, row_options
from nncalc.engine.losses import LOSSES
from nncalc.errors import Error, Place
from nncalc.files import is_same_file
from nncalc.formats import load, require_writable, save
from nncalc.network import Network
from nncalc.training.settings import DEFAULTS, Settings

if TYPE_CHECKING:
    from nncalc.training.examples import Examples
    from nncalc.training.history import History


@click.command()
@network_argument
@click.argument("data", type=click.Path())
@click.option("--output", "-o", type=click.Path(), help="The file to write. [default: stdout]")
@click.option("--force", is_flag=True, help="Let --output be NET itself.")
@click.option(
    "--target", multiple=True, metavar="COLUMN", help="The targets' columns, by name or number."
)
@click.option("--test", type=click.Path(), help="Unseen rows to score the result on.")
@click.option("--seed", default=0, metavar="N", help="For the missing weights. [default: 0]")
@click.option("--method", type=click.Choice(list(DEFAULTS)), help="Do just what the book does.")
@click.option("--rate", type=float, help="The learning rate. [default: 0.1; 0.001 for adam]")
@click.option("--epochs", type=int, metavar="N", help="[default: 1000; 100 for perceptron]")
@click.option("--batch", type=int, metavar="N", help="Rows for each update. [default: all]")
@click.option("--momentum", type=float, help="For gd, such as 0.9. [default: 0]")
@click.option(
    "--loss", type=click.Choice(LOSSES), help="[default: mse, or cross-entropy for softmax]"
)
@click.option("--freeze-biases", is_flag=True, help="Leave biases and thresholds as they are.")
@click.option(
    "--log-every",
    type=click.IntRange(min=0),
    metavar="N",
    help="Print the loss every N epochs; 0 for never. [default: ten lines with --method]",
)
@click.option("--trace", is_flag=True, help="Print the perceptron's table, row by row.")
@click.option("--plot", type=click.Path(), help="Draw the loss and the fit, as .png or .svg.")
@row_options
def train(
    net: str,
    data: str,
    output: str | None,
    force: bool,
    target: tuple[str, ...],
    test: str | None,
    log_every: int | None,
    trace: bool,
    plot: str | None,
    columns: str | None,
    encoding: str | None,
    decimal_comma: bool,
    **options: Any,
) -> int:
    """Fit a network's weights to rows of examples.

    With no --method there is nothing to tune: it scales the data, avoids overfitting and stops by
    itself, and the saved network takes raw inputs. Given weights are the starting point.

    \b
    Examples:
      nncalc train iris.yaml iris.csv -o trained.yaml --test unseen.csv
      nncalc train net.yaml rows.csv --method gd --rate 0.5 --plot fit.png
      nncalc train and.yaml and.csv --method perceptron --trace
    """
    from nncalc.training.examples import read_examples
    from nncalc.training.history import Interrupted
    from nncalc.training.run import train as fit
    from nncalc.training.table import Reading
    from nncalc.views.training import PerceptronTable, Progress

    settings = Settings(**options)
    settings.check()
    if trace and settings.method != "perceptron":
        raise click.UsageError("--trace needs --method perceptron; try `nncalc explain --target`")
    output = None if output == "-" else output
    _check_destinations(net, [data, test], output, plot, force)
    network = load(net)
    reading = Reading(target, columns, encoding, decimal_comma, note)
    examples = read_examples(network, data, reading)
    unseen = None if test is None else read_examples(network, test, reading)

    table = PerceptronTable(network, settings.freeze_biases) if trace else None
    try:
        with Progress(0 if trace and log_every is None else log_every) as progress:
            trained, history = fit(
                network,
                *examples,
                **options,
                watch=progress.show,
                trace=table.add if table else None,
            )
    except Interrupted as stop:
        if output is not None:
            save(stop.network, output)
            note(f"nncalc: interrupted; the best network so far is in {output}")
        return 130

    if table:
        # Without --output, stdout belongs to the network.
        print(table.text(), end="", file=sys.stderr if output is None else sys.stdout, flush=True)
    _write(trained, output)
    _report(trained, history, examples, unseen)
    if plot is not None:
        from nncalc.views.training_plot import draw_training

        draw_training(plot, trained, history, examples)
    return 0


def _check_destinations(
    net: str, data: list[str | None], output: str | None, plot: str | None, force: bool
) -> None:
    """Refuse, before the work is done, to write where it would fail or destroy an input."""
    if output is not None:
        require_writable(output)
    if plot is not None:
        from nncalc.views.figures import picture_format

        picture_format(plot)
    for path in (each for each in (output, plot) if each is not None):
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            fault = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
            raise Error(f"cannot write it: {fault}", Place(path))
        if any(is_same_file(path, each) for each in data if each):
            raise Error("this would overwrite the data; name another file", Place(path))
        if is_same_file(path, net) and not force:
            message = "this would overwrite the network that is read; give --force if that is meant"
            raise Error(message, Place(path))


def _write(network: Network, output: str | None) -> None:
    if output is None:
        from nncalc.formats.yaml_writer import yaml_lines

        emit("".join(yaml_lines(network)).encode())
    else:
        save(network, output)


def _report(
    network: Network, history: "History", examples: "Examples", unseen: "Examples | None"
) -> None:
    from nncalc.training.scores import Scorer
    from nncalc.views.training import method_line, score_lines

    note(method_line(history))
    scorer = Scorer(network, examples.targets)
    for role, rows in (("training", examples), ("test", unseen)):
        if rows is not None:
            for line in score_lines(role, len(rows.inputs), scorer.scores(*rows)):
                note(line)
