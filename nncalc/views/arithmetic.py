"""Numbers and sums, written as a teacher writes them."""

import math
import re
from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from nncalc.numerals import spell

_BETWEEN_TERMS = re.compile(r"(?= \+ )|(?= = )|(?<=,)(?= )")


def bracketed(number: str) -> str:
    """A number that may follow a sign or stand under a power."""
    return f"({number})" if number.startswith("-") else number


def exactly(value: float) -> str:
    """A number that the user typed, with every digit that it had."""
    return spell(value + 0.0)


def weight_text(weight: float) -> str:
    return "?" if math.isnan(weight) else exactly(weight)


def product(*factors: str) -> str:
    return "×".join(map(bracketed, factors))


def weighted_sum(weights: Iterable[str], names: Iterable[str]) -> str:
    """Such as `0.5×a + (-1)×b`."""
    terms = [f"{bracketed(weight)}×{name}" for weight, name in zip(weights, names, strict=True)]
    return " + ".join(terms)


def padded(text: str, width: int, left: bool = True) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if left else padding + text


def wrapped(start: str, text: str, indent: int, width: int) -> Iterator[str]:
    """Lines that break only between terms. A term that is too long sticks out."""
    if cell_len(start + text) <= width:
        yield start + text
        return
    first, *pieces = _BETWEEN_TERMS.split(text)
    line = start + first
    for piece in pieces:
        if cell_len(line + piece) > width:
            yield line
            line = " " * (indent - 2 * piece.startswith(" = ")) + piece[1:]
        else:
            line += piece
    yield line
