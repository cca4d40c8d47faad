"""A diagram drawn to a file. Lengths are in points.

Boxes stand in columns and links bend only in the gaps between them. A link that skips a column
has a lane of its own through it, so no link crosses a box.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error
from nncalc.views.diagrams import NEGATIVE, POSITIVE, Arrow, Box, Diagram
from nncalc.views.figures import figure_at, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FONT, _SMALL_FONT, _LINE = 11, 8.5, 12
_PADDING, _MARGIN, _LEGEND = 8, 14, 24
_INK, _ROUNDED = "#333333", "round,pad=0,rounding_size=9"
_MOST_LABELS_IN_A_GAP = 64
_KEYS = (POSITIVE, "-", "positive weight"), (NEGATIVE, "--", "negative weight")
_LARGEST_SIDE, _MOST_ARROWS = 8000, 2000


class _Slot(NamedTuple):
    """A place in a column: a box, or the lane of an arrow."""

    is_lane: bool
    number: int


class Layout:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self.sizes = np.array([_size(box) for box in diagram.boxes])
        """The width and height of each box."""
        columns = self._columns()
        crossings = np.zeros(len(columns), int)
        self._longest_label = 0.0
        for arrow in diagram.arrows:
            crossings[slice(*self._span(arrow))] += 1
            self._longest_label = max(self._longest_label, _width(arrow.label, _SMALL_FONT))
        self.is_labelled = crossings <= _MOST_LABELS_IN_A_GAP
        """For the gap after each column, whether it has room for weights."""

        heights = [np.array([self._height(slot, column) for slot in column]) for column in columns]
        self.height = max(float(each.sum()) for each in heights)
        self._y: list[dict[_Slot, float]] = []
        for column, each in zip(columns, heights, strict=True):
            each *= min(self.height / max(each.sum(), 1), 1.6)  # a short column spreads out
            middles = (self.height + each.sum()) / 2 - each.cumsum() + each / 2
            self._y.append(dict(zip(column, middles.tolist(), strict=True)))

        widths = np.zeros(len(columns))
        np.maximum.at(widths, [box.column for box in diagram.boxes], self.sizes[:, 0])
        self.sizes[:, 0] = widths[[box.column for box in diagram.boxes]]
        rooms = self._longest_label * np.sqrt(np.minimum(crossings, _MOST_LABELS_IN_A_GAP)) * 1.3
        gaps = np.maximum(64 + rooms, 0.3 * self.height * (crossings > 1))
        gaps[widths == 0] = 0  # a network may have no inputs
        self._lefts = np.concatenate([[0], (widths + gaps).cumsum()[:-1]])
        self._rights = self._lefts + widths
        self.width = float(self._rights[-1])

    def centre(self, box: int) -> tuple[float, float]:
        column = self._diagram.boxes[box].column
        return (self._lefts[column] + self._rights[column]) / 2, self._y[column][_Slot(False, box)]

    def crossings(self, number: int) -> Iterator[tuple[int, Floats]]:
        """For each gap that an arrow crosses, the column before it and the points of the line."""
        arrow = self._diagram.arrows[number]
        first, last = self._span(arrow)
        lanes = [self._y[column][_Slot(True, number)] for column in range(first + 1, last)]
        stops = [self.centre(arrow.source)[1], *lanes, self.centre(arrow.target)[1]]
        along = np.linspace(0, 1, 41)
        for column, (start, end) in enumerate(pairwise(stops), first):
            rise = along * along * (3 - 2 * along) if lanes else along  # level as it meets a lane
            x = np.linspace(self._rights[column], self._lefts[column + 1], len(along))
            yield column, np.column_stack([x, start + (end - start) * rise])

    def _span(self, arrow: Arrow) -> tuple[int, int]:
        return self._diagram.boxes[arrow.source].column, self._diagram.boxes[arrow.target].column

    def _columns(self) -> list[list[_Slot]]:
        """Boxes keep their order. A lane goes in at about the level of its arrow's ends."""
        boxes = self._diagram.boxes
        columns: list[list[_Slot]] = [[] for _ in range(boxes[-1].column + 1)]
        for number, box in enumerate(boxes):
            columns[box.column].append(_Slot(False, number))
        level = {
            slot: (row + 0.5) / len(column) for column in columns for row, slot in enumerate(column)
        }
        for number, arrow in enumerate(self._diagram.arrows):
            first, last = self._span(arrow)
            middle = (level[_Slot(False, arrow.source)] + level[_Slot(False, arrow.target)]) / 2
            # Among equals, longer arrows run further out, above if they start in an even column.
            level[_Slot(True, number)] = middle + (last - first) * (1e-6 if first % 2 else -1e-6)
            for column in columns[first + 1 : last]:
                column.append(_Slot(True, number))
        return [sorted(column, key=level.__getitem__) for column in columns]

    def _height(self, slot: _Slot, column: list[_Slot]) -> float:
        if slot.is_lane:
            return max(4.0, min(20.0, 600 / len(column)))
        return max(float(self.sizes[slot.number, 1]), 40.0) + 16


def _size(box: Box) -> tuple[float, float]:
    name, *details = map(shortened, box.lines)
    width = max([_width(name, _FONT, "bold"), *(_width(line, _SMALL_FONT) for line in details)])
    return max(width, 20) + 2 * _PADDING, len(box.lines) * _LINE + 1.5 * _PADDING


def _width(text: str, size: float, weight: str = "normal") -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0])


def draw(diagram: Diagram, path: str) -> None:
    too_large = Error("the diagram is too large to draw; try --collapse, or --format dot")
    if len(diagram.arrows) + len(diagram.boxes) > _MOST_ARROWS:
        raise too_large
    with figure_at(path) as figure:
        layout = Layout(diagram)
        if max(layout.width, layout.height) > _LARGEST_SIDE:
            raise too_large
        keys = [key for key in _KEYS if any(arrow.colour == key[0] for arrow in diagram.arrows)]
        side = max(_MARGIN, (260 - layout.width) / 2)
        left, right = -side, layout.width + side
        bottom, top = -4 - _LEGEND * bool(keys), layout.height + 4 + _LEGEND * bool(diagram.title)
        figure.set_layout_engine("none")
        figure.set_size_inches((right - left) / 72, (top - bottom) / 72)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
        axes.set_axis_off()
        title = shortened(diagram.title)
        axes.text(layout.width / 2, top - _LINE, title, size=_FONT + 1, ha="center", va="center")
        _draw_arrows(axes, diagram, layout)
        for number, box in enumerate(diagram.boxes):
            _draw_box(axes, box, layout.centre(number), layout.sizes[number])
        for colour, line, label in keys:
            axes.plot([], [], line, color=colour, label=label)
        if keys:
            axes.legend(loc="lower center", ncols=2, frameon=False, fontsize=_SMALL_FONT)


def _draw_box(axes: "Axes", box: Box, centre: tuple[float, float], size: Floats) -> None:
    from matplotlib.patches import FancyBboxPatch

    (x, y), (width, height) = centre, size
    outline = FancyBboxPatch((x - width / 2, y - height / 2), width, height, _ROUNDED, zorder=3)
    outline.set(facecolor=box.fill, edgecolor=_INK, linestyle=":" if box.is_idle else "-")
    axes.add_patch(outline)
    for row, line in enumerate(box.lines):
        axes.text(
            x,
            y + ((len(box.lines) - 1) / 2 - row) * _LINE,
            shortened(line),
            size=_SMALL_FONT if row else _FONT,
            weight="normal" if row else "bold",
            ha="center",
            va="center",
            zorder=4,
        )


def _draw_arrows(axes: "Axes", diagram: Diagram, layout: Layout) -> None:
    routes = [dict(layout.crossings(number)) for number in range(len(diagram.arrows))]
    for arrow, route in zip(diagram.arrows, routes, strict=True):
        points = np.concatenate(list(route.values()))
        is_crowded = not layout.is_labelled[list(route)].all()
        axes.plot(
            *points.T,
            "--" if arrow.is_dashed else "-",
            color=arrow.colour,
            linewidth=arrow.width * (0.6 if is_crowded else 1),
        )
    for column in np.flatnonzero(layout.is_labelled).tolist():
        crossing = [number for number, route in enumerate(routes) if column in route]
        lines = np.array([routes[number][column] for number in crossing])
        taken = np.empty((0, 2))
        for index, number in enumerate(crossing):
            if column == next(each for each in routes[number] if layout.is_labelled[each]):
                others = np.delete(lines, index, 0)
                covered = _label(axes, diagram.arrows[number], lines[index], others, taken)
                taken = np.concatenate([taken, covered])


def _label(axes: "Axes", arrow: Arrow, line: Floats, others: Floats, taken: Floats) -> Floats:
    """Write a weight along its line, clear of other lines and of the points `taken` by labels."""
    x, y = line.T
    width = _width(arrow.label, _SMALL_FONT)
    angles = np.arctan2(np.gradient(y), np.gradient(x))
    reach = np.linspace(-width / 2, width / 2, 7)[:, np.newaxis]
    covered = line[:, np.newaxis] + reach * np.stack([np.cos(angles), np.sin(angles)], 1)[:, None]
    distances = np.linalg.norm(covered[:, :, np.newaxis] - taken, axis=-1)
    cost = np.abs(np.linspace(-1, 1, len(line)))
    cost += 1e6 * (np.minimum(x - x[0], x[-1] - x) < width / 2 + _PADDING)
    cost += 1e3 * np.maximum(0, _LINE + 1 - distances.min(axis=(1, 2), initial=np.inf))
    cost += np.maximum(0, 2 * _LINE - np.abs(others[..., 1] - y).min(axis=0, initial=np.inf))
    best = cost.argmin()
    axes.text(
        x[best],
        y[best],
        arrow.label,
        size=_SMALL_FONT,
        color=_INK,
        ha="center",
        va="center_baseline",
        rotation=np.degrees(angles[best]) if width > _LINE else 0,
        rotation_mode="anchor",
        bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": arrow.colour, "linewidth": 0.5},
    )
    points: Floats = covered[best]
    return points
