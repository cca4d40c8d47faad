"""Plots in the terminal. Lines are braille dots, and shapes tell things apart without colour."""

from collections.abc import Iterator
from itertools import cycle, groupby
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
_WIDEST, _MOST_KEYS, _MOST_POINTS_ON_TOP = 120, 24, 60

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
        columns = _nearest(2 * self.column(curve.x[is_defined]) + 0.5)
        rows = _nearest(4 * self.row(curve.y[is_defined]) + 1.5)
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
        rows = _nearest(self.row(points.y[is_defined]))
        columns = _nearest(self.column(points.x[is_defined]))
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
    return _nearest(places.clip(0, 1) * (count - 1))


def _nearest(places: Floats) -> Ints:
    """A half goes up whatever its noise, so that every CPU draws the same."""
    nearest: Ints = np.floor(places + 0.500001).astype(int)
    return nearest


def print_plot(plot: Plot) -> None:
    screen = console()
    width = min(max(screen.width, 40), _WIDEST)
    rows = max(9, min(width // 5 + 1, screen.height - 7))
    with screen.capture() as capture:
        screen.print(Text("\n").join(_lines(plot, rows, width)), soft_wrap=True)
    print(*(line.rstrip(" ") for line in capture.get().splitlines()), sep="\n")


def _lines(plot: Plot, rows: int, width: int) -> Iterator[Text]:
    if plot.curves:
        plot = plot._replace(y=plot.y.rounded())
    y_ticks = _ticks(plot.y, rows // 2 - 1)
    if {plot.y.low, plot.y.high} <= y_ticks.keys():
        rows -= (rows - 1) % (len(y_ticks) - 1)  # so that each tick falls on a row
    margin = max(map(len, y_ticks.values()))
    columns = width - margin - 3
    canvas = _Canvas(plot, rows, columns)
    keys = _draw(plot, canvas)

    yield Text(shortened(plot.title, width), "bold")
    yield Text(" " * margin + " " + shortened(plot.y.name, columns))
    labels = dict(zip(_nearest(canvas.row(np.array(list(y_ticks)))), y_ticks.values(), strict=True))
    for row in range(rows):
        edge = f"{labels[row]:>{margin}} ┤" if row in labels else f"{'':{margin}} │"
        yield Text(edge) + canvas.line(row)
    yield from map(Text, _x_axis(plot.x, canvas, margin + 2, columns))
    yield from _legend(keys, width)


def _x_axis(axis: Axis, canvas: _Canvas, indent: int, columns: int) -> list[str]:
    """Its rule, its numbers and its name."""
    longest = max(map(len, _ticks(axis, 10).values()))
    ticks = _ticks(axis, max(2, min(10, columns // (longest + 4))))
    places = _nearest(canvas.column(np.array(list(ticks))))
    rule, numbers = ["─"] * columns, ""
    for column, label in zip(places, ticks.values(), strict=True):
        rule[column] = "┬"
        start = indent + min(column - len(label) // 2, columns + 1 - len(label))
        if start > len(numbers):
            numbers = numbers.ljust(start) + label
    name = shortened(axis.name, columns)
    centred = " " * (indent + max(0, columns - cell_len(name)) // 2) + name
    return [f"{'└':>{indent}}{''.join(rule)}", numbers, centred]


def _draw(plot: Plot, canvas: _Canvas) -> list[_Key]:
    """Points lie on top, unless there are so many that they would hide the curves."""

    def curves() -> list[_Key]:
        count = len(plot.curves)
        tags = _TAGS[:count] if count > 1 else [""] * count
        keys = list(map(canvas.trace, plot.curves, tags))
        for number, curve in enumerate(plot.curves if count > 1 else ()):
            canvas.tag(curve, tags[number], (number + 0.5) / count)
        return keys

    keys = list(canvas.fill(plot.regions)) if plot.regions else curves()
    keys += map(canvas.mark, plot.points, cycle(_MARKERS))
    if sum(len(points.x) for points in plot.points) > _MOST_POINTS_ON_TOP:
        curves()
    return keys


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
