"""The immutable graph behind a network.

Inputs and neurons together are *nodes*, numbered in file order with the inputs first.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, Place, quoted, unknown
from nncalc.formula import Activation


def numbered(prefix: str, count: int) -> list[str]:
    """Names such as x1, x2, x3."""
    return [f"{prefix}{number}" for number in range(1, count + 1)]


class Layer(NamedTuple):
    """Neurons that are all linked to the same sources."""

    name: str | None
    nodes: range
    sources: Ints
    links: slice
    """Its part of the graph's link arrays: all of the first neuron's links, then the next's."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.nodes), len(self.sources)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Made by `nncalc.builder.Builder`, which checks it. Its arrays are read-only."""

    inputs: tuple[str, ...]
    neurons: tuple[str, ...]
    outputs: tuple[str, ...]

    activations: tuple[Activation, ...]
    """One for each neuron, like `biases` and `depths`."""
    biases: Floats
    depths: Ints
    """The most links on any path to the neuron, or 1 if there is none."""

    sources: Ints
    """One node for each link, like `targets`. The layers' links come first."""
    targets: Ints
    weights: Floats
    """nan where a link is untrained."""

    layers: tuple[Layer, ...]
    thresholds: frozenset[str]
    """The neurons whose bias was given as a threshold."""
    stored: Floats | None
    """The inputs' stored values."""
    name: str | None
    description: str | None
    file: str | None
    """Where it was read from, for messages."""

    def __post_init__(self) -> None:
        arrays = (self.biases, self.depths, self.sources, self.targets, self.weights, self.stored)
        for array in (*arrays, *(layer.sources for layer in self.layers)):
            if array is not None:
                array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        counts = f"{len(self.inputs)} in, {len(self.outputs)} out, {len(self.weights)} links"
        return f"<{type(self).__name__} {self.name or self.file or ''}: {counts}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each node."""
        return self.inputs + self.neurons

    @cached_property
    def node(self) -> dict[str, int]:
        """The node of each name."""
        return {name: node for node, name in enumerate(self.names)}

    @cached_property
    def firing_order(self) -> tuple[str, ...]:
        """The neurons by depth, and in file order within a depth."""
        return tuple(self.neurons[i] for i in np.argsort(self.depths, kind="stable").tolist())

    @cached_property
    def output_activations(self) -> tuple[Activation, ...]:
        return tuple(self.activations[self.node[name] - len(self.inputs)] for name in self.outputs)

    @property
    def loose_links(self) -> slice:
        """The part of the link arrays that belongs to no layer."""
        return slice(self.layers[-1].links.stop if self.layers else 0, len(self.weights))

    @property
    def place(self) -> Place | None:
        return Place(self.file) if self.file else None

    def expand(self, names: Iterable[str]) -> list[str]:
        """The names, checked, with each layer's name replaced by those of its neurons."""
        layers = {layer.name: layer.nodes for layer in self.layers if layer.name}
        expanded = []
        for name in names:
            if name not in self.node and name not in layers:
                raise Error(unknown("neuron", name, (*layers, *self.neurons)), self.place)
            expanded += [name] if name in self.node else [self.names[i] for i in layers[name]]
        return expanded

    def require_trained(self) -> None:
        untrained = np.isnan(self.weights)
        if untrained.any():
            link = untrained.argmax()
            source, target = self.names[self.sources[link]], self.names[self.targets[link]]
            raise Error(
                f"the network is untrained: the link from {quoted(source)} to {quoted(target)} "
                "has no weight; give the weights, or fill them in with `nncalc train`",
                self.place,
            )
