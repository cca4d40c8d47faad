"""Plots in the terminal. Lines are braille dots, and shapes tell things apart without colour."""

from collections.abc import Iterator
from itertools import groupby
from string import ascii_letters

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from nncalc.arrays import Flags, Floats, Ints
from nncalc.plots.model import Axis, Plot, Regions, Series
from nncalc.views.figures import COLOURS, shortened
from nncalc.views.tables import console

_HUES = COLOURS[:6]  # yellow and black vanish on one background or the other
_FILLS = "·░/▒\\▓~=:%" + ascii_letters
_SHADES = "·:░▒▓█"
_MARKERS = "○●△▲□■◇◆☆★"
_TAGS = ascii_letters.upper()
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_BRAILLE = 0x2800
_WIDEST, _MOST_KEYS = 120, 24

_Key = tuple[str, str, str]
"""An entry of the legend: a symbol, its style and its label."""


class _Canvas:
    """Cells of 2 × 4 dots, top row first. The axes end in the middle of the outermost cells."""

    def __init__(self, plot: Plot, rows: int, columns: int) -> None:
        self._x, self._y, self._rows, self._columns = plot.x, plot.y, rows, columns
        self._characters = np.full((rows, columns), " ")
        self._styles = np.full((rows, columns), "", object)

    def row(self, y: Floats) -> Floats:
        return (self._y.high - y) / (self._y.high - self._y.low) * (self._rows - 1)

    def column(self, x: Floats) -> Floats:
        return (x - self._x.low) / (self._x.high - self._x.low) * (self._columns - 1)

    def fill(self, regions: Regions) -> Iterator[_Key]:
        height, width = regions.kinds.shape
        kinds = regions.kinds[::-1][_samples(self._rows, 4, height)]
        kinds = kinds[:, _samples(self._columns, 2, width)]
        for order, (kind, label) in enumerate(regions.labels.items()):
            if regions.shades:
                symbol, style = _SHADES[kind % len(_SHADES)], _HUES[0]
            else:
                symbol, style = _FILLS[order % len(_FILLS)], _HUES[kind % len(_HUES)]
            self._put(kinds[2::4, 1::2] == kind, symbol, style)
            yield 2 * symbol, style, label
        around = np.pad(kinds, 1, "edge")
        neighbours = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
        is_edge = np.min(neighbours, axis=0) < kinds
        if is_edge.any():
            self._put_dots(is_edge, "bold")
            yield "⠔⠊", "bold", "boundary"

    def trace(self, curve: Series, tag: str) -> _Key:
        """Each sample is joined to the one before by a run of dots."""
        is_defined = ~np.isnan(curve.y)
        columns = np.floor(2 * self.column(curve.x[is_defined]) + 1).astype(int)
        rows = np.floor(4 * self.row(curve.y[is_defined]) + 2).astype(int)
        is_joined = np.concatenate([[False], is_defined[:-1]])[is_defined]
        before = np.where(is_joined, np.roll(rows, 1), rows)
        heights = np.arange(4 * self._rows)[:, np.newaxis]
        at, sample = np.nonzero(
            (np.minimum(rows, before) <= heights) & (heights <= np.maximum(rows, before))
        )
        dots = np.zeros((4 * self._rows, 2 * self._columns), bool)
        dots[at, columns[sample]] = True
        style = _HUES[curve.kind % len(_HUES)]
        self._put_dots(dots, style)
        return f"⠒{tag or '⠒'}⠒", style, curve.label

    def tag(self, curve: Series, tag: str, phase: float) -> None:
        """Name a curve by a letter at three places along it."""
        places = ((np.arange(3) + phase) / 3 * len(curve.x)).astype(int)
        self.mark(curve._replace(x=curve.x[places], y=curve.y[places]), tag)

    def mark(self, points: Series, symbol: str) -> _Key:
        is_defined = ~np.isnan(points.y)
        rows = np.floor(self.row(points.y[is_defined]) + 0.5).astype(int)
        columns = np.floor(self.column(points.x[is_defined]) + 0.5).astype(int)
        style = f"bold {_HUES[points.kind % len(_HUES)]}"
        self._put((rows, columns), symbol, style)
        return symbol, style, points.label

    def line(self, row: int) -> Text:
        text = Text()
        cells = zip(self._characters[row].tolist(), self._styles[row], strict=True)
        for style, run in groupby(cells, lambda cell: cell[1]):
            text.append("".join(character for character, _ in run), style)
        return text

    def _put(self, where: Flags | tuple[Ints, Ints], character: str, style: str) -> None:
        self._characters[where], self._styles[where] = character, style

    def _put_dots(self, dots: Flags, style: str) -> None:
        cells = dots.reshape(self._rows, 4, self._columns, 2)
        bits = (cells * _DOT_BITS[:, np.newaxis]).sum(axis=(1, 3)).astype(np.uint32)
        codes = self._characters.view(np.uint32)
        earlier = np.where(codes >> 8 == _BRAILLE >> 8, codes, _BRAILLE)
        codes[bits > 0], self._styles[bits > 0] = (earlier | bits)[bits > 0], style


def _samples(cells: int, dots: int, count: int) -> Ints:
    """For each dot across so many cells, the nearest of `count` even samples of the axis."""
    places = ((np.arange(cells * dots) + 0.5) / dots - 0.5) / (cells - 1)
    nearest: Ints = np.rint(places.clip(0, 1) * (count - 1)).astype(int)
    return nearest


def print_plot(plot: Plot) -> None:
    screen = console()
    width = min(max(screen.width, 40), _WIDEST)
    rows = max(9, min(width // 5 + 1, screen.height - 7))
    with screen.capture() as capture:
        for line in _lines(plot, rows, width):
            line.rstrip()
            screen.print(line, soft_wrap=True)
    print(capture.get(), end="")


def _lines(plot: Plot, rows: int, width: int) -> Iterator[Text]:
    y_ticks = _ticks(plot.y, rows // 2 - 1)
    if {plot.y.low, plot.y.high} <= y_ticks.keys():
        rows -= (rows - 1) % (len(y_ticks) - 1)  # so that each tick falls on a row
    margin = max(map(len, y_ticks.values()))
    columns = width - margin - 3
    canvas = _Canvas(plot, rows, columns)
    keys = _draw(plot, canvas)

    yield Text(shortened(plot.title, width), "bold")
    yield Text(" " * margin + " " + shortened(plot.y.name, columns))
    labels = dict(zip(_cells(canvas.row(np.array(list(y_ticks)))), y_ticks.values(), strict=True))
    for row in range(rows):
        yield Text(
            f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}"
        ) + canvas.line(row)

    longest = max(map(len, _ticks(plot.x, 10).values()))
    x_ticks = _ticks(plot.x, max(2, min(10, columns // (longest + 4))))
    rule, numbers = ["─"] * columns, ""
    for column, label in zip(
        _cells(canvas.column(np.array(list(x_ticks)))), x_ticks.values(), strict=True
    ):
        rule[column] = "┬"
        start = min(margin + 2 + column - len(label) // 2, width - len(label))
        if start > len(numbers):
            numbers = numbers.ljust(start) + label
    yield Text(f"{'':{margin}} └{''.join(rule)}")
    yield Text(numbers)
    name = shortened(plot.x.name, columns)
    yield Text(" " * (margin + 2 + max(0, columns - cell_len(name)) // 2) + name)
    yield from _legend(keys, width)


def _draw(plot: Plot, canvas: _Canvas) -> list[_Key]:
    """Points lie on top of regions, but under curves, which many points would hide."""
    keys = list(canvas.fill(plot.regions)) if plot.regions else []
    marks = [canvas.mark(each, _MARKERS[i % len(_MARKERS)]) for i, each in enumerate(plot.points)]
    tags = _TAGS if len(plot.curves) > 1 else [""]
    keys += [canvas.trace(curve, tag) for curve, tag in zip(plot.curves, tags, strict=False)]
    for number, curve in enumerate(plot.curves if len(plot.curves) > 1 else ()):
        canvas.tag(curve, tags[number], (number + 0.5) / len(plot.curves))
    return keys + marks


def _cells(places: Floats) -> list[int]:
    return [int(place + 0.5) for place in places.tolist()]


def _ticks(axis: Axis, most: int) -> dict[float, str]:
    ticks = axis.ticks(most)
    return {tick: f"{tick:.14g}" for tick in (ticks if len(ticks) > 1 else axis[1:])}


def _legend(keys: list[_Key], width: int) -> Iterator[Text]:
    if len(keys) > _MOST_KEYS:
        keys = [*keys[:_MOST_KEYS], ("…", "", f"{len(keys) - _MOST_KEYS:,} more")]
    line = Text()
    for symbol, style, label in keys:
        entry = Text.assemble("  ", (symbol, style), f" {shortened(label, 60)} ")
        if line and line.cell_len + entry.cell_len > width:
            yield line
            line = Text()
        line += entry
    yield line
