"""The names in a network, and where each was given."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import quoted, unknown
from nncalc.formula import Activation
from nncalc.graph import numbered
from nncalc.problems import NOWHERE, Problems


class Located(str):
    """A name or formula that knows where it stands in its file. Plain strings do as well."""

    __slots__ = ("at",)
    at: int


def spot_of(text: str, otherwise: int = NOWHERE) -> int:
    return getattr(text, "at", otherwise)


class GivenLayer(NamedTuple):
    name: str | None
    names: Sequence[str] | None
    size: int
    activation: Activation
    weights: Floats | None
    bias: Floats | float
    sources: Sequence[str] | None
    at: int


class Names:
    """Numbers the nodes, and finds them by their own name or their layer's."""

    def __init__(self, problems: Problems, inputs: Iterable[str]) -> None:
        self._problems = problems
        self.names: list[str] = []
        self.nodes: dict[str, int] = {}
        self._layers: dict[str, range] = {}
        self._spots: dict[str, int] = {}
        self.input_count = len(self.add(inputs))

    def add(self, names: Iterable[str], at: int = NOWHERE) -> range:
        start = len(self.names)
        for name in names:
            self._claim(name, at)
            self.nodes.setdefault(name, len(self.names))
            self.names.append(name)
        return range(start, len(self.names))

    def add_layer(self, layer: GivenLayer) -> range:
        if layer.name is not None and not self._claim(layer.name, layer.at):
            self._problems.raise_if_any()  # or each of its neurons would be reported as well
        nodes = self.add(layer.names or numbered(f"{layer.name}.", layer.size), layer.at)
        if layer.name is not None:
            self._layers[layer.name] = nodes
        return nodes

    def find_node(self, name: str) -> int:
        """The node at one end of a link, or -1."""
        if name in self._layers:
            example = quoted(self.names[self._layers[name][0]])
            message = f"{quoted(name)} is a layer; a link joins single neurons, such as {example}"
            self._problems.add(message, spot_of(name))
        elif name not in self.nodes:
            self._problems.add(unknown("name", name, self.nodes), spot_of(name))
        return self.nodes.get(name, -1)

    def find(self, names: Sequence[str], at: int) -> list[range]:
        """The nodes of each input, neuron or layer that exists."""
        groups = []
        for name in names:
            if name in self.nodes:
                groups.append(range(self.nodes[name], self.nodes[name] + 1))
            elif name in self._layers:
                groups.append(self._layers[name])
            else:
                self._problems.add(unknown("name", name, self._spots), spot_of(name, at))
        return groups

    def distinct(self, groups: list[range], role: str, at: int) -> Ints:
        """The nodes of all groups, none of which may come twice."""
        nodes: dict[int, None] = {}
        for group in groups:
            if repeated := [node for node in group if node in nodes]:
                name = quoted(self.names[repeated[0]])
                self._problems.add(f"{role} {name} is given twice; remove one", at)
                self._problems.raise_if_any()
            nodes.update(dict.fromkeys(group))
        return node_array(list(nodes))

    def _claim(self, name: str, at: int) -> bool:
        is_free = name not in self._spots
        if is_free:
            self._spots[name] = spot_of(name, at)
        else:
            self._problems.add_repeat(
                f"the name {quoted(name)}", spot_of(name, at), self._spots[name]
            )
        if not name:
            self._problems.add("a name cannot be empty", spot_of(name, at))
        return is_free


def node_array(nodes: Sequence[int]) -> Ints:
    return np.array(nodes, np.int32)
