"""Text in arrays. A *cell* is a row of bytes, in which NULs fill the places that it does not need.

Numbers are written onto a *stencil*: their text with 0 for each digit. Adding the digits' values
to it gives the text, with its sign, point and padding in place.
"""

from functools import cache
from typing import Any

import numpy as np

from nncalc.arrays import Bytes, Ints


def byte_cells(texts: list[bytes]) -> Bytes:
    cells = np.array(texts, np.bytes_)
    return cells.view(np.uint8).reshape(len(texts), cells.itemsize)


def add_digits(numbers: Ints, count: int, stencils: Bytes) -> None:
    """Add each number's last `count` digits to the end of its stencil, four at a time."""
    words = stencils.view(np.uint32)
    groups = min(-(-count // 4), words.shape[1])
    for group in range(1, groups):
        higher = numbers // 10_000
        words[:, -group] += _four_digits().take(numbers - higher * 10_000)
        numbers = higher
    words[:, -groups] += _four_digits().take(numbers)


@cache
def _four_digits() -> Any:
    """For each number below 10,000, its digits' values in the four bytes of a word."""
    return np.indices((10,) * 4, np.uint8).reshape(4, -1).T.copy().view(np.uint32).ravel()
