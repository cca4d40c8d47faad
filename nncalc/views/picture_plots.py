"""Plots in picture files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from nncalc.arrays import Flags, Floats
from nncalc.plots.model import Plot, Regions
from nncalc.views.figures import COLOURS, figure_at, shortened

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^DvP*X<>"
_HATCHES = (None, "/", ".", "x")  # for when the colours run out
_MOST_KEYS, _MOST_VECTOR_POINTS = 24, 5000
_INK = "#222222"


def save_plot(plot: Plot, path: str) -> None:
    with figure_at(path) as figure:
        draw_plot(plot, figure.add_subplot())


def draw_plot(plot: Plot, axes: "Axes") -> None:
    axes.set_title(shortened(plot.title, 64))
    axes.set(xlabel=shortened(plot.x.name), ylabel=shortened(plot.y.name), xlim=plot.x[1:])
    keys: list[tuple[Artist, str]] = []
    if plot.regions:
        keys += _fill(axes, plot, plot.regions)
        axes.set_ylim(plot.y.low, plot.y.high)
    else:
        room = 0.05 * (plot.y.high - plot.y.low)
        axes.set_ylim(plot.y.low - room, plot.y.high + room)
        axes.grid(color="#E5E5E5")
        axes.set_axisbelow(True)
    for curve in plot.curves:
        dashes = _DASHES[curve.kind % len(_DASHES)]
        (line,) = axes.plot(curve.x, curve.y, color=_colour(plot, curve.kind), ls=dashes, lw=2)
        keys.append((line, curve.label))
    count = sum(len(points.x) for points in plot.points)
    for number, points in enumerate(plot.points):
        (marks,) = axes.plot(
            points.x,
            points.y,
            _MARKERS[number % len(_MARKERS)],
            color=_colour(plot, points.kind),
            markersize=float(np.clip(16 / (count + 1) ** 0.25, 1.5, 8)),
            markeredgecolor=_INK,
            markeredgewidth=0.5 if count < _MOST_VECTOR_POINTS else 0,
            rasterized=count >= _MOST_VECTOR_POINTS,
            clip_on=False,
            zorder=1.8 if plot.curves else 3,
        )
        keys.append((marks, points.label))

    title = f"{_MOST_KEYS} of {len(keys):,}" if len(keys) > _MOST_KEYS else None
    handles, labels = zip(*keys[:_MOST_KEYS], strict=True)
    size = "small" if len(handles) > 12 else "medium"
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    legend = axes.legend(handles, ["."] * len(handles), title=title, fontsize=size, **beside)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(shortened(label, 32))  # given directly, a name such as _a would be left out


def _colour(plot: Plot, kind: int) -> Any:
    from matplotlib import colormaps

    if plot.regions and kind < plot.regions.shades:
        return colormaps["viridis"](kind / (plot.regions.shades - 1))
    return COLOURS[kind % len(COLOURS)]


def _fill(axes: "Axes", plot: Plot, regions: Regions) -> Iterator[tuple["Artist", str]]:
    from matplotlib.colors import to_rgba
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    x, y = plot.x.samples(regions.kinds.shape[1]), plot.y.samples(regions.kinds.shape[0])
    for kind, label in regions.labels.items():
        share = _smoothed(regions.kinds == kind)
        # Neighbouring kinds differ in lightness too, for the sake of a page printed in grey.
        colour = to_rgba(_colour(plot, kind), 0.6 if regions.shades else (0.2, 0.4)[kind % 2])
        hatch = _HATCHES[kind // len(COLOURS) % len(_HATCHES)]
        axes.contourf(x, y, share, [0.5, 2], colors=[colour], hatches=[hatch])
        if share.min() < 0.5 < share.max():
            axes.contour(x, y, share, [0.5], colors=_INK, linewidths=1.2)
        yield Patch(facecolor=colour, hatch=hatch), label
    if len(regions.labels) > 1:
        yield Line2D([], [], color=_INK, linewidth=1.2), "boundary"


def _smoothed(is_inside: Flags) -> Floats:
    """The share of each sample's neighbourhood that is inside. Its ½ contour has no stairs."""
    share = is_inside.astype(float)
    for _ in range(4):
        share = np.pad(share, ((1, 1), (0, 0)), "edge")
        share = ((share[:-2] + share[1:-1] + share[2:]) / 3).T
    return np.where(is_inside, share.clip(min=0.501), share.clip(max=0.499))  # keeps thin strips
