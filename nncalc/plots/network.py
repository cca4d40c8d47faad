"""A network over one or two of its inputs, with the others held still."""

import math
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.errors import Error, RowError, concerning, listed, printable, quoted, unknown
from nncalc.network import Network
from nncalc.numerals import parse_number
from nncalc.plots.model import Axis, Plot, Regions, Series
from nncalc.plots.regions import sorting
from nncalc.results import Selection, by_input
from nncalc.structure import only_neurons
from nncalc.sweep import located

_CURVE_SAMPLES = 1201
_MOST_CURVES = 12
_MOST_PRODUCTS, _MOST_VALUES = 1 << 33, 1 << 23
_VALUES_PER_BLOCK = 1 << 18


class Data(NamedTuple):
    """A row of inputs for each point, and perhaps a row of targets."""

    inputs: Floats
    targets: Floats | None


class Section:
    """Which inputs run along the axes, and where the others are held."""

    def __init__(self, network: Network, arguments: Sequence[str], data: Data | None) -> None:
        """`arguments` are as typed: `x` picks an input, `x=-5:5` with a range; `z=0.5` holds it."""
        self.network, self.data = network, data
        picked = set(arguments) & set(network.inputs)
        if strays := [a for a in arguments if a not in picked and not set(a) & set("=:")]:
            raise Error(unknown("input", strays[0], network.inputs))
        ranges, held = _parsed(by_input(network, [a for a in arguments if a not in picked]))
        free = [name for name in network.inputs if name not in held]
        drawn = free if len(free) <= 2 else [x for x in free if x in picked or x in ranges]
        named = [a if a in picked else a.rpartition("=")[0] for a in arguments]
        if set(drawn) <= set(named):
            drawn = sorted(drawn, key=named.index)
        if not free:
            raise Error("no input is free to run along an axis; one needs a range, as in x=-5:5")
        if not 1 <= len(drawn) <= 2:
            first, second = map(printable, free[:2])
            raise Error(
                f"a plot runs over one or two inputs, not {len(drawn or free):,} "
                f"({listed(drawn or free)}); name those to draw, as in: {first} {second}=-5:5"
            )
        self.axes = [ranges.get(name) or self._default_axis(name, len(drawn)) for name in drawn]
        self.nodes = [network.node[name] for name in drawn]
        self.assumed = [name for name in free if name not in drawn]
        """The inputs that are held at the data's mean, or else at their stored value."""
        self._vector = self._resting_vector()
        self._vector[[network.node[name] for name in held]] = list(held.values())

    @property
    def held(self) -> list[str]:
        pairs = zip(self.network.inputs, self._vector + 0.0, strict=True)
        return [f"{name}={x:.6g}" for node, (name, x) in enumerate(pairs) if node not in self.nodes]

    def fire(self, selection: Selection, points: Floats) -> Floats:
        """The selected neurons' values at each point, a row of places along the axes."""
        most = max(1, min(selection.most_rows, _VALUES_PER_BLOCK // len(self._vector)))
        blocks = []
        for start in range(0, len(points), most):
            inputs = np.tile(self._vector, (len(points[start : start + most]), 1))
            inputs[:, self.nodes] = points[start : start + most]
            try:
                blocks.append(selection.fire(inputs, None)[0])
            except RowError as bad:
                raise Error(f"{located(bad, self.network, inputs)}; plot another range") from None
        return np.concatenate(blocks)

    def _default_axis(self, name: str, dimensions: int) -> Axis:
        if self.data is None:
            return Axis(name, -2.0, 2.0)
        margin = 0.1 if dimensions == 2 else 0.0  # so that a point on the edge shows its region
        return Axis.around(name, self.data.inputs[:, self.network.node[name]], margin)

    def _resting_vector(self) -> Floats:
        if self.data is not None:
            means: Floats = (self.data.inputs / len(self.data.inputs)).sum(axis=0)
            return means
        if self.network.stored is not None:
            return self.network.stored.copy()
        if self.assumed:
            raise Error(
                f"no value for {listed(self.assumed)}; "
                f"hold each input that has no axis, as in {printable(self.assumed[0])}=0"
            )
        return np.zeros(len(self.network.inputs))


def _parsed(texts: dict[str, str]) -> tuple[dict[str, Axis], dict[str, float]]:
    ranges, held = {}, {}
    for name, text in texts.items():
        with concerning(f"input {quoted(name)}"):
            if ":" in text:
                ranges[name] = Axis.typed(name, text)
            else:
                held[name] = parse_number(text)
    return ranges, held


def network_plot(
    section: Section,
    neurons: Sequence[str],
    level: float | None,
    fineness: int,
    report: Callable[[str], None],
) -> Plot:
    """Curves or regions for the outputs, or for `neurons`. Regions get `fineness`² samples."""
    network = section.network
    selection = Selection(network, only_neurons(network, neurons))
    if section.assumed:
        where = "stored value" if section.data is None else "mean in the data"
        report(f"nncalc: held at its {where}: {listed(section.assumed)}")
    title = network.name or os.path.basename(network.file or "")
    if section.held:
        title += f" at {listed(section.held, 4)}"
    if len(section.axes) == 1:
        if level is not None:
            raise Error("--level sets the boundary in a plot over two inputs, but this has one")
        return _curves(section, selection, title)
    plot = _regions(section, selection, title, level, fineness)
    if plot.regions and len(plot.regions.labels) == 1:
        example = f"{printable(plot.x.name)}=-10:10"
        report(f"nncalc: no boundary lies within these ranges; try others, as in {example}")
    return plot


def _curves(section: Section, selection: Selection, title: str) -> Plot:
    (axis,), names, data = section.axes, selection.neurons, section.data
    if len(names) > _MOST_CURVES:
        raise Error(f"{len(names):,} curves are too many to read; pick fewer with --neuron")
    x = axis.samples(_CURVE_SAMPLES)
    values = section.fire(selection, x[:, np.newaxis])
    curves = [Series(name, x, values[:, kind], kind) for kind, name in enumerate(names)]
    points = []
    if data is not None:
        is_within = _within(section, data)
        x = data.inputs[is_within, section.nodes[0]]
        if data.targets is None:
            values = section.fire(selection, x[:, np.newaxis]) if len(x) else values[:0]
            points = [Series("data", x.repeat(len(names)), values.ravel(), len(names))]
        else:
            for name, targets in zip(section.network.outputs, data.targets.T, strict=True):
                if name in names:
                    kind = names.index(name) if len(names) > 1 else 1
                    points.append(Series(f"data: {name}", x, targets[is_within], kind))
    heights = np.concatenate([series.y for series in (*curves, *points)])
    y = Axis.around(names[0] if len(names) == 1 else "value", heights)
    return Plot(title, axis, y, curves, points)


def _regions(
    section: Section, selection: Selection, title: str, level: float | None, fineness: int
) -> Plot:
    network, names, data, (x, y) = section.network, selection.neurons, section.data, section.axes
    affordable = min(_MOST_PRODUCTS // len(network.plan.cells), _MOST_VALUES // len(names))
    side = max(32, min(fineness, math.isqrt(affordable)))
    # The two counts differ, so that a diagonal boundary does not run through a line of samples.
    grid = np.meshgrid(x.samples(side), y.samples(side + 1))
    values = section.fire(selection, np.reshape(grid, (2, -1)).T)
    targets = None if data is None else data.targets
    are_outputs = tuple(names) == network.outputs
    rule = sorting(network, names, values, targets if are_outputs else None, level)
    kinds = rule.kinds(values).reshape(side + 1, side)
    labels = {kind: rule.labels[kind] for kind in _occurring(kinds)}
    regions = Regions(kinds, labels, len(rule.labels) * rule.is_banded)

    points = []
    if data is not None:
        is_within = _within(section, data)
        xs, ys = data.inputs[is_within][:, section.nodes].T
        if targets is None:
            points = [Series("data", xs, ys, len(rule.labels))]
        else:
            first = 0 if are_outputs else len(rule.labels)
            rule = rule if are_outputs else sorting(network, network.outputs, targets, targets)
            kinds = rule.kinds(targets[is_within])
            points = [
                Series(
                    f"data: {rule.labels[kind]}", xs[kinds == kind], ys[kinds == kind], first + kind
                )
                for kind in _occurring(kinds)
            ]
    return Plot(title, x, y, (), points, regions)


def _occurring(kinds: Ints) -> list[int]:
    occurring: list[int] = np.flatnonzero(np.bincount(kinds.ravel())).tolist()
    return occurring


def _within(section: Section, data: Data) -> Flags:
    """Which of the data's rows fall inside the axes."""
    places = data.inputs[:, section.nodes]
    lows, highs = np.array([axis[1:] for axis in section.axes]).T
    return np.asarray(((lows <= places) & (places <= highs)).all(axis=1))
