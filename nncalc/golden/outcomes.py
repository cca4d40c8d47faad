"""Runs each case to an outcome, so that one bad network does not hide the state of the rest."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Literal, NamedTuple

from nncalc.errors import Error, Place
from nncalc.formats import READABLE, load
from nncalc.golden.batches import Opener
from nncalc.golden.cases import Case, Found
from nncalc.golden.checking import Mismatch, Verdict, check_network, check_output
from nncalc.golden.comparison import Comparison, Tolerance
from nncalc.golden.updating import update_golden
from nncalc.parallel import ordered_map

Status = Literal["passed", "updated", "failed", "error", "unchecked"]

_MANY_CASES = 16  # from here on, cores are shared among networks rather than among rows


class Settings(NamedTuple):
    tolerance: Tolerance | None = None
    update: bool = False
    actual: str | None = None
    columns: str | None = None
    encoding: str | None = None
    decimal_comma: bool = False
    jobs: int = 1


class Outcome(NamedTuple):
    path: str
    status: Status
    comparison: Comparison = Comparison()
    message: str | None = None
    """What went wrong, other than values that differ."""
    first_to_differ: str | None = None
    """In firing order."""
    notes: tuple[str, ...] = ()
    seconds: float = 0.0


def outcomes(found: Found, settings: Settings) -> Iterator[Outcome]:
    if len(found.cases) >= _MANY_CASES and not settings.update:
        alone = settings._replace(jobs=1)
        yield from ordered_map(lambda case: _outcome(case, alone), found.cases, settings.jobs)
    else:
        written: set[str] = set()
        for case in found.cases:
            # Twins such as net.yaml and net.onnx share a golden file: one writes, the rest check.
            is_twin = case.golden in written
            yield _outcome(case, settings._replace(update=False) if is_twin else settings)
            written.add(case.golden)
    for path in found.orphans:
        message = f"no network lies beside it ({', '.join(READABLE)}); restore that, or delete this"
        yield Outcome(path, "error", message=str(Error(message, Place(path))))
    yield from (Outcome(path, "unchecked") for path in found.unchecked)


def _outcome(case: Case, settings: Settings) -> Outcome:
    start = time.perf_counter()
    with ExitStack() as files:
        opener = Opener(files, settings.columns, settings.encoding, settings.decimal_comma)
        try:
            outcome = _run(case, settings, opener)
        except Error as error:
            status: Status = "failed" if isinstance(error, Mismatch) else "error"
            outcome = Outcome(case.network, status, message=str(error))
    return outcome._replace(notes=tuple(opener.notes), seconds=time.perf_counter() - start)


def _run(case: Case, settings: Settings, opener: Opener) -> Outcome:
    network, tolerance = load(case.network), settings.tolerance
    if settings.update:
        rows = update_golden(network, case, opener, tolerance is not None, settings.jobs)
        return Outcome(case.network, "updated", Comparison(rows))
    verdict: Verdict
    if settings.actual is None:
        verdict = check_network(network, case, opener, tolerance, settings.jobs)
    else:
        verdict = check_output(network, case, settings.actual, opener, tolerance)
    differing = verdict.comparison.differing_names
    if not differing and verdict.mismatch is None:
        return Outcome(case.network, "passed", verdict.comparison)
    in_order = (name for name in (*network.inputs, *network.firing_order) if name in differing)
    return Outcome(case.network, "failed", *verdict, next(in_order, None))
