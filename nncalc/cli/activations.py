import re

import click

from nncalc.cli.plot import picture_option, present
from nncalc.errors import Error, quoted
from nncalc.formula import parse_activation
from nncalc.formula.functions import ACTIVATIONS, ALIASES, MATHEMATICS
from nncalc.plots.activation import activation_plot
from nncalc.plots.model import Axis


class _TakesFormulas(click.Command):
    """A space in front keeps a formula such as `-log(x)` from being read as options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_formula = re.compile(r"-(?:[^-a-z]|x|(?:e|pi)\b|\w+ *\()", re.IGNORECASE).match
        return super().parse_args(ctx, [f" {each}" if is_formula(each) else each for each in args])


@click.command(cls=_TakesFormulas)
@click.argument("formula", required=False, metavar="[NAME|FORMULA]")
@click.argument("span", default="x=-4:4", metavar="[x=LOW:HIGH]")
@picture_option
def activations(formula: str | None, span: str, path: str | None) -> None:
    """List the activations, or draw one with its derivative.

    \b
    Examples:
      nncalc activations                          every name, with its formula
      nncalc activations sigmoid                  from -4 to 4, in the terminal
      nncalc activations 'x * sin(x)' x=0:10 -o wave.png
    """
    if formula is not None:
        activation = parse_activation(formula.strip())
        if not span.startswith("x="):
            raise Error(
                f"expected a range such as x=-4:4, not {quoted(span)}; "
                "put a formula with spaces in quotes"
            )
        present(activation_plot(activation, Axis.typed("x", span.removeprefix("x="))), path)
    elif path is not None:
        raise click.UsageError("name the activation to draw, as in: activations tanh -o tanh.png")
    else:
        _print_list()


def _print_list() -> None:
    from rich import box
    from rich.table import Table

    from nncalc.views.tables import print_table

    table = Table("name", "value", box=box.ROUNDED)
    for name, value in ACTIVATIONS.items():
        aliases = [alias for alias, meant in ALIASES.items() if meant == name]
        table.add_row(", ".join([name, *aliases]), value)
    print_table(table)
    print("A formula in x may use numbers, pi, e, + - * / ^, comparisons, the names above")
    print(f"but the last two, and {' '.join(MATHEMATICS)}.")
