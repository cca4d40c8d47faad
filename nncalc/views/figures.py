"""Pictures in files. matplotlib is imported here, on use, and needs no display."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nncalc.errors import Error, Place, printable
from nncalc.extras import require
from nncalc.files import extension, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
"""The Okabe–Ito palette, which colour-blind readers can tell apart."""


def picture_format(path: str) -> str:
    """`png` or `svg`. Call it before long work, so that a hopeless picture fails early."""
    if extension(path) not in (".png", ".svg"):
        raise Error("a picture's name must end in .png or .svg", Place(path))
    require("matplotlib", "plot", "drawing to a file")
    return extension(path)[1:]


def shortened(text: str, most: int = 40) -> str:
    """Users' text for a label, with the middle left out if it would crowd the picture."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"


@contextmanager
def figure_at(path: str, size: tuple[float, float] = (7, 4.5)) -> Iterator["Figure"]:
    """A figure to draw on, so many inches large. It is saved, whole, when the block ends."""
    format = picture_format(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Users' names must not be read as TeX, and the same picture should give the same bytes.
    with (
        rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "nncalc"}),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", UserWarning)
        figure = Figure(size, layout="constrained")
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format=format, dpi=130, metadata={"Date": None})
    if format == "png" and any("missing from font" in str(each.message) for each in caught):
        print(
            f"{path}: the font lacks some letters of the names; an SVG keeps them", file=sys.stderr
        )
