"""Names, text, numbers and tables as C spells them."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import printable

_WIDTH = 100


def identifier(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", text)
    return name if name[:1].isalpha() else f"net_{name}"


def commented(text: str) -> str:
    """Users' text for inside a comment, which it can neither end nor nest, with no trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable(text))


def wrapped(text: str, indent: str) -> str:
    """A long text broken into lines, all but the first indented."""
    lines = textwrap.wrap(text, _WIDTH - 30, break_long_words=False, break_on_hyphens=False)
    return f"\n{indent}".join(lines)


def literals(values: Floats, dtype: str) -> list[str]:
    """The shortest spellings that read back to the same bits."""
    if dtype == "float64":
        return list(map(repr, values.tolist()))
    with np.errstate(all="ignore"):
        return [f"{value!s}f" for value in values.astype(np.float32)]


def literal(value: float, dtype: str) -> str:
    if abs(value) <= np.finfo(dtype).max.item():
        return literals(np.array([value]), dtype)[0]
    return "(real)NAN" if math.isnan(value) else f"{'-' * (value < 0)}(real)INFINITY"


def table(declaration: str, rows: Iterable[tuple[Sequence[str], str]]) -> str:
    """A constant array. Each row starts a line, and may have a comment."""
    return f"static const {declaration} = {{\n{''.join(_lines(rows))}}};\n"


def _lines(rows: Iterable[tuple[Sequence[str], str]]) -> Iterator[str]:
    for items, comment in rows:
        count = max(1, (_WIDTH - 4) // (max(map(len, items)) + 2))
        lines = [", ".join(items[start : start + count]) for start in range(0, len(items), count)]
        remark = f"/* {commented(comment)} */" if comment else ""
        if remark and len(lines) > 1:
            yield f"    {remark}\n"
            remark = ""
        yield "    " + ",\n    ".join(lines) + f", {remark}".rstrip() + "\n"
