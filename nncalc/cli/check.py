import math
import os
from collections import Counter

import click

from nncalc.cli.common import jobs_option, note, row_options
from nncalc.errors import Error, Place
from nncalc.files import replacing
from nncalc.golden.cases import Found, find_cases
from nncalc.golden.comparison import Tolerance
from nncalc.golden.outcomes import Outcome, Settings, outcomes
from nncalc.parallel import available_cores
from nncalc.views import reports

_COLOURS = {"passed": "green", "updated": "cyan", "failed": "red", "error": "red"}
_STATUSES = {"failed": 1, "error": 2}


def _tolerance(context: click.Context, parameter: click.Parameter, value: float | None) -> object:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter("a tolerance is a finite number, 0 or more")
    return value


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH...")
@click.option("--golden", type=click.Path(), help="The golden file. [default: NAME.golden]")
@click.option("--input", "-i", "inputs", type=click.Path(), help="The inputs. [default: NAME.in]")
@click.option("--atol", type=float, callback=_tolerance, help="Absolute tolerance.")
@click.option("--rtol", type=float, callback=_tolerance, help="Relative tolerance.")
@click.option("--update", is_flag=True, help="Write the golden files.")
@click.option("--junit", type=click.Path(), help="Write a JUnit report here.")
@click.option("--actual", type=click.Path(), help="Check another program's output; - is stdin.")
@jobs_option
@row_options
def check(
    paths: tuple[str, ...],
    golden: str | None,
    inputs: str | None,
    atol: float | None,
    rtol: float | None,
    update: bool,
    junit: str | None,
    actual: str | None,
    jobs: int | None,
    columns: str | None,
    encoding: str | None,
    decimal_comma: bool,
) -> int:
    """Compare networks with their golden files.

    A golden file is what `fire` printed. The exit status is 0 if all pass, 1 if a check fails,
    and 2 for bad input.

    \b
    Examples:
      nncalc check xor.yaml --update          write xor.golden from xor.in
      nncalc check networks --junit out.xml   check every network in a folder
      ./xor < xor.in | nncalc check xor.yaml --actual -
    """
    if update and actual is not None:
        raise click.UsageError("--update writes what nncalc fires, so it does not take --actual")
    if golden == "-" or inputs == actual == "-":
        raise click.UsageError("stdin can be the inputs or the actual output, and only one of them")
    found = _named(find_cases(paths), golden, inputs, actual)
    _require_apart(found, update, junit, actual)
    tolerance = None if atol is None and rtol is None else Tolerance(atol or 0.0, rtol or 0.0)
    cores = jobs or available_cores()
    settings = Settings(tolerance, update, actual, columns, encoding, decimal_comma, cores)

    done = [_shown(outcome) for outcome in outcomes(found, settings)]
    if not found.cases and not found.orphans:
        message = "nothing to check: no network has a .golden or a .in file beside it"
        done.append(_shown(Outcome(" ".join(paths), "error", message=message)))
    click.echo(reports.summary(done))
    if junit is not None:
        with replacing(junit) as file:
            file.write(reports.junit(done))
    return max(_STATUSES.get(outcome.status, 0) for outcome in done)


def _named(found: Found, golden: str | None, inputs: str | None, actual: str | None) -> Found:
    if golden is None and inputs is None and actual is None:
        return found
    if len(found.cases) != 1:
        raise Error("--golden, --input and --actual go with one network; name its file")
    (case,) = found.cases
    return found._replace(
        cases=[
            case._replace(
                golden=case.golden if golden is None else golden,
                inputs=case.inputs if inputs is None else inputs,
            )
        ]
    )


def _require_apart(found: Found, update: bool, junit: str | None, actual: str | None) -> None:
    """Nothing that is read may be written over."""
    read = [actual, *(path for case in found.cases for path in (case.network, case.inputs))]
    goldens = [case.golden for case in found.cases]
    written = [junit, *(goldens if update else ())]
    if any(written):
        real = Counter(os.path.realpath(path) for path in {*read, *goldens} if path)
        for path in filter(None, written):
            is_own_golden = path != junit and path not in read
            if real[os.path.realpath(path)] > is_own_golden:
                raise Error("check reads this file, so it will not write over it", Place(path))


def _shown(outcome: Outcome) -> Outcome:
    for line in outcome.notes:
        note(line)
    word, rest = reports.headline(outcome)
    colour = None if os.environ.get("NO_COLOR") else _COLOURS.get(outcome.status)
    click.echo(click.style(word, colour, reset=bool(colour)) + rest)
    for line in reports.details(outcome):
        click.echo(
            line if outcome.status == "error" else f"  {line}", err=outcome.status == "error"
        )
    return outcome
