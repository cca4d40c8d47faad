"""Arguments, options and output that several commands share."""

import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from nncalc.errors import unknown

F = TypeVar("F", bound=Callable[..., Any])

TAKES_NEGATIVES = {"ignore_unknown_options": True}
"""Context settings for a command with `values_argument`, so that `-1` is not an option."""


def _refuse_options(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...]:
    for value in values:
        if re.match(r"--|-[A-Za-z]$", value) and not context.resilient_parsing:
            known = [name for each in context.command.params for name in each.opts]
            options = [name for name in known if name.startswith("--")]
            raise click.UsageError(unknown("option", value.partition("=")[0], options))
    return values


network_argument = click.argument("net", type=click.Path())
values_argument = click.argument("values", nargs=-1, metavar="[VALUE]...", callback=_refuse_options)
printf_option = click.option(
    "--printf", metavar="FORMAT", help="Another number format, such as '%.3f' or '%g'."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Cores for large inputs. [default: all]"
)


def stacked(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


row_options = stacked(
    click.option(
        "--columns", metavar="LIST", help="The inputs' columns, by name or number: a,b or 2-5."
    ),
    click.option("--encoding", metavar="NAME", help="The rows' encoding. [default: utf-8]"),
    click.option("--decimal-comma", is_flag=True, help="Read 1,5 as 1.5."),
)


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(message, err=True)


def emit(data: bytes) -> None:
    """Write results, at once."""
    view = memoryview(data)
    while view:  # under `python -u` a write may take only part
        view = view[sys.stdout.buffer.write(view) :]
    sys.stdout.buffer.flush()
