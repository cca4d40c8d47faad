"""The command line: one module for each command, imported on use, and one error handler."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from nncalc import __version__
from nncalc.errors import Error, unknown

COMMANDS = (
    "fire",
    "check",
    "explain",
    "show",
    "sweep",
    "plot",
    "activations",
    "new",
    "train",
    "convert",
    "schema",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = getattr(import_module(f"nncalc.cli.{cmd_name}"), cmd_name)
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        if os.path.isfile(cmd_name):
            raise click.UsageError(f"name a command first, as in: nncalc fire {cmd_name}", ctx)
        raise click.UsageError(unknown("command", cmd_name, COMMANDS), ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="nncalc %(version)s")
def nncalc() -> None:
    """A calculator for small neural networks: the answer you would get on paper.

    \b
    Examples:
      nncalc fire xor.yaml 0 1            fire one vector
      nncalc fire xor.yaml < rows.csv     fire a file of rows
      nncalc explain xor.yaml 0 1         show the working
      nncalc check networks               compare with golden files
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.stdout is None:
        return 141
    try:
        try:
            return int(nncalc.main(arguments, "nncalc", standalone_mode=False) or 0)
        finally:
            sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    except Error as error:
        return _fail(str(error) if error.place else f"nncalc: {error}")
    except MemoryError:
        return _fail("nncalc: out of memory")
    except (OSError, SystemExit) as error:
        # click exits by itself in two cases: after completing a word, and on a closed pipe.
        if "_NNCALC_COMPLETE" in os.environ:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush it again
        is_closed = isinstance(error, BrokenPipeError | SystemExit)
        return 141 if is_closed else _fail(f"nncalc: {error}")


def _fail(message: str) -> int:
    with suppress(OSError):
        click.echo(message, err=True)
    return 2
