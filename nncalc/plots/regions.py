"""Sorting the values of neurons into a few kinds, each of which is a region of a plot."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.boundary import switch_of
from nncalc.errors import Error
from nncalc.network import Network
from nncalc.plots.model import Axis

_MOST_KINDS = 6
_MOST_GATES = 3


class Sorting(NamedTuple):
    labels: list[str]
    kinds: Callable[[Floats], Ints]
    """The kind of each row of values."""
    is_banded: bool = False


def sorting(
    network: Network,
    neurons: Sequence[str],
    values: Floats,
    targets: Floats | None = None,
    level: float | None = None,
) -> Sorting:
    """How to sort these neurons, given rows of their `values` and of any `targets`."""
    offset = len(network.inputs)
    switches = [switch_of(network.activations[network.node[name] - offset]) for name in neurons]
    if len(neurons) > 1:
        if level is not None:
            raise Error("--level parts the values of one neuron; pick it with --neuron")
        gates = [switch for switch in switches if switch and switch.jumps]
        if len(gates) == len(neurons) <= _MOST_GATES:
            pairs = zip(neurons, gates, strict=True)
            return _combined(
                [_exact(name, [each.below, each.on, each.above]) for name, each in pairs]
            )
        return Sorting(list(neurons), lambda rows: rows.argmax(axis=1))

    (name,), (switch,) = neurons, switches
    if level is None and switch and switch.jumps:
        return _exact(name, [switch.below, switch.on, switch.above])
    if level is None and switch:
        level = switch.level
    if level is None and targets is not None and len(classes := set(targets.flat)) == 2:
        level = sum(classes) / 2
    if level is not None:
        return _banded(name, [level])
    span = Axis.around(name, values)
    if len(distinct := _few_distinct(values, span)):
        return _exact(name, distinct.tolist())
    return _banded(
        name, [tick for tick in span.ticks(_MOST_KINDS - 1) if span.low < tick < span.high]
    )


def _few_distinct(values: Floats, span: Axis) -> Floats:
    """The values, if apart from noise there are only a few."""
    steps = np.rint((values - span.low) / (span.high - span.low) * 1e9)
    _, firsts = np.unique(steps, return_index=True)
    return values.ravel()[firsts] if len(firsts) <= _MOST_KINDS else np.empty(0)


def _exact(name: str, values: list[float]) -> Sorting:
    distinct = np.array(sorted(set(values))) + 0.0
    middles = (distinct[1:] + distinct[:-1]) / 2
    labels = [f"{name} = {value:.6g}" for value in distinct]
    return Sorting(labels, lambda rows: np.searchsorted(middles, rows[:, 0]))


def _banded(name: str, levels: list[float]) -> Sorting:
    texts = [f"{level + 0.0:.12g}" for level in levels]
    between = [f"{low} < {name} ≤ {high}" for low, high in pairwise(texts)]
    labels = [f"{name} ≤ {texts[0]}", *between, f"{name} > {texts[-1]}"]
    # A flat stretch that lies on a level on paper must not be speckled by noise.
    bounds = np.array(levels) + 1e-13 * np.abs(levels).max()
    return Sorting(labels, lambda rows: np.searchsorted(bounds, rows[:, 0]), len(levels) > 1)


def _combined(sortings: list[Sorting]) -> Sorting:
    """A kind for each combination of several neurons' kinds."""
    shape = [len(each.labels) for each in sortings]
    labels = [
        ", ".join(each.labels[kind] for each, kind in zip(sortings, kinds, strict=True))
        for kinds in np.ndindex(*shape)
    ]

    def kinds(rows: Floats) -> Ints:
        own = [each.kinds(rows[:, [column]]) for column, each in enumerate(sortings)]
        return np.asarray(np.ravel_multi_index(own, shape))

    return Sorting(labels, kinds)
