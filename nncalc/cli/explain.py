import shutil
import sys
from collections.abc import Iterable

import click

from nncalc.cli.common import (
    TAKES_NEGATIVES,
    emit,
    network_argument,
    printf_option,
    values_argument,
)
from nncalc.engine.losses import LOSSES
from nncalc.errors import Error, concerning, quoted
from nncalc.explain import Backward, Forward, Update, targets_from
from nncalc.formats import load
from nncalc.numerals import parse_number
from nncalc.results import vector_from
from nncalc.rows.printf import Printf
from nncalc.rows.writer import number_format
from nncalc.views.working.layout import as_json, as_markdown, as_text, sections
from nncalc.views.working.lines import Style


@click.command(context_settings=TAKES_NEGATIVES)
@network_argument
@values_argument
@click.option(
    "--target",
    metavar="LIST",
    help="A value for each output, or the right class. Adds the loss and the backward pass.",
)
@click.option(
    "--loss", type=click.Choice(LOSSES), help="[default: cross-entropy for softmax, else mse]"
)
@click.option("--rate", metavar="NUMBER", help="A learning rate. Adds each updated weight.")
@click.option("--freeze-biases", is_flag=True, help="Leave the biases out of the update.")
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="[default: text]",
)
@printf_option
@click.option(
    "--neuron",
    "neurons",
    multiple=True,
    metavar="NAME",
    help="Write only this neuron or layer. May be repeated.",
)
@click.option(
    "--terms",
    type=click.IntRange(min=1),
    default=Style().most_terms,
    metavar="N",
    show_default=True,
    help="Write out the N largest terms of a long sum.",
)
def explain(
    net: str,
    values: tuple[str, ...],
    target: str | None,
    loss: str | None,
    rate: str | None,
    freeze_biases: bool,
    format: str,
    printf: str | None,
    neurons: tuple[str, ...],
    terms: int,
) -> None:
    """Show the arithmetic for one vector, forward and backward.

    Values come from the arguments, else from those stored in NET.

    \b
    Examples:
      nncalc explain xor.yaml 0 1
      nncalc explain mazur.yaml --target 0.01,0.99 --loss half-sse --rate 0.5
      nncalc explain softmax.yaml --target large --format markdown
    """
    if target is None and (loss or rate is not None):
        raise click.UsageError(f"{'--loss' if loss else '--rate'} needs --target")
    if neurons and format == "json":
        raise click.UsageError("JSON holds every neuron; --neuron is for text and Markdown")
    network = load(net)
    network.require_trained()
    forward = Forward(network, vector_from(network, values))
    backward = update = None
    if target is not None:
        backward = Backward(forward, targets_from(network, target), loss)
        if rate is not None:
            update = Update(backward, _rate(rate), freeze_biases)

    if format == "json":
        lines: Iterable[str] = [as_json(forward, backward, update, number_format("json", printf))]
    else:
        style = Style(None if printf is None else Printf(printf), terms, neurons)
        working = sections(forward, backward, update, style)
        width, is_terminal = shutil.get_terminal_size().columns, sys.stdout.isatty()
        lines = as_text(working, width, is_terminal) if format == "text" else as_markdown(working)
    emit("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))


def _rate(text: str) -> float:
    with concerning("--rate"):
        rate = parse_number(text)
    if rate <= 0:
        raise Error(f"--rate must be above 0, not {quoted(text)}")
    return rate
