"""The outcomes of `check`, as text and as a JUnit report."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from nncalc.errors import counted, printable
from nncalc.golden.comparison import Difference
from nncalc.golden.outcomes import Outcome
from nncalc.numerals import spell

_WORDS = {"passed": "ok", "failed": "FAILED", "error": "ERROR"}


def headline(outcome: Outcome) -> tuple[str, str]:
    """The word for the outcome, padded, and the rest of its line."""
    rest = printable(outcome.path)
    if outcome.status in ("passed", "updated"):
        rest += f" ({counted(outcome.comparison.rows, 'row')})"
    return f"{_WORDS.get(outcome.status, outcome.status):<10}", rest


def details(outcome: Outcome) -> Iterator[str]:
    """What changed and where it starts, in a few lines however much differs."""
    if outcome.message:
        yield from outcome.message.split("\n")
    comparison = outcome.comparison
    if not comparison.shown or outcome.first_to_differ is None:
        return
    count = comparison.differing_values
    yield (
        f"{counted(count, 'value')} {'differs' if count == 1 else 'differ'}, in "
        f"{comparison.differing_rows:,} of {counted(comparison.rows, 'row')}"
    )
    table = [("row", "line", "name", "expected", "actual"), *map(_cells, comparison.shown)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        yield "  ".join(map(str.rjust, cells, widths))
    if count > len(comparison.shown):
        yield f"and {count - len(comparison.shown):,} more"
    yield f"first to differ, in firing order: {printable(outcome.first_to_differ)}"
    if not outcome.message and math.isfinite(comparison.needed_atol):
        yield f"smallest tolerance that passes: --atol {_rounded_up(comparison.needed_atol)}"


def summary(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(
        counted(counts[status], status) if status == "error" else f"{counts[status]:,} {status}"
        for status in ("passed", "updated", "failed", "error", "unchecked")
        if counts[status]
    )


def junit(outcomes: Sequence[Outcome]) -> bytes:
    from xml.etree import ElementTree

    counts = Counter(outcome.status for outcome in outcomes)
    totals = {
        "name": "nncalc",
        "tests": str(len(outcomes)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["unchecked"]),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    tags = {"failed": "failure", "error": "error", "unchecked": "skipped"}
    for outcome in outcomes:
        path, time = printable(outcome.path), f"{outcome.seconds:.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname="nncalc", name=path, time=time)
        if outcome.status in tags:
            lines = [printable(line) for line in details(outcome)] or ["no golden file"]
            ElementTree.SubElement(case, tags[outcome.status], message=lines[0]).text = "\n".join(
                lines
            )
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _cells(difference: Difference) -> tuple[str, ...]:
    values = difference.expected, difference.actual
    shown = [f"{value:z.6f}" for value in values]
    if abs(values[0] - values[1]) < 1e-5 or max(map(abs, values)) > 1e15:
        shown = [spell(value) for value in values]
    return str(difference.row), str(difference.line), printable(difference.name), *shown


def _rounded_up(value: float) -> str:
    from decimal import ROUND_CEILING, Context

    return spell(float(Context(prec=6, rounding=ROUND_CEILING).create_decimal(value)))
