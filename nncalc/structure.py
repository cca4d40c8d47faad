"""The shape of a network: its parts from left to right, and the links between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.errors import Error, quoted
from nncalc.graph import Graph

_MOST_NODES = 60
_MOST_LINKS = 400
_MOST_DEPTHS = 20
_MOST_LOOSE_DEPTHS = 6  # without layers, nearly every depth is linked to every other


class Part(NamedTuple):
    """One input or neuron, or in a collapsed network a group of them."""

    name: str
    nodes: Ints
    column: int
    """0 for inputs. Links lead to higher columns."""
    activations: list[str]
    is_output: bool
    is_idle: bool
    """Whether it cannot reach an output."""


class Bundle(NamedTuple):
    """The links from one part to another."""

    source: int
    target: int
    weights: Floats


def is_large(graph: Graph) -> bool:
    """Whether it is too much to take in neuron by neuron."""
    is_deep = graph.depths.max() > _MOST_DEPTHS
    return bool(len(graph.names) > _MOST_NODES or len(graph.weights) > _MOST_LINKS or is_deep)


def only_neurons(graph: Graph, names: Sequence[str]) -> list[str]:
    """The neurons that these names of neurons and layers stand for."""
    neurons = graph.expand(names)
    if inputs := [name for name in neurons if graph.node[name] < len(graph.inputs)]:
        raise Error(f"{quoted(inputs[0])} is an input; --neuron takes a neuron or a layer")
    return neurons


class Structure:
    def __init__(self, graph: Graph, collapsed: bool) -> None:
        self.graph, self.collapsed = graph, collapsed
        self._depths = np.concatenate([np.zeros(len(graph.inputs), int), graph.depths])
        self._layer_names = {layer.nodes: layer.name for layer in graph.layers}
        self._is_output = np.zeros(len(graph.names), bool)
        self._is_output[[graph.node[name] for name in graph.outputs]] = True
        self.is_idle = ~self._reaching()
        """For each node, whether no path leads from it to an output."""

        columns, keys = self._groups() if collapsed else (self._depths, np.arange(len(graph.names)))
        groups = _grouped(columns * len(graph.names) + keys)
        self.parts = [self._part(nodes, int(columns[nodes[0]])) for nodes in groups]
        """By column and then in file order, which for single neurons is the firing order."""

        part_of = np.empty(len(graph.names), np.int64)
        part_of[np.concatenate(groups)] = np.repeat(range(len(groups)), list(map(len, groups)))
        sources, targets = part_of[graph.sources], part_of[graph.targets]
        self.bundles = [
            Bundle(int(sources[links[0]]), int(targets[links[0]]), graph.weights[links])
            for links in _grouped(targets * len(groups) + sources)
            if sources[links[0]] != targets[links[0]]
        ]
        """By target, then by source."""

    def _reaching(self) -> Flags:
        graph, reaches = self.graph, self._is_output.copy()
        for links in reversed(_grouped(self._depths[graph.targets])):
            reaches[graph.sources[links][reaches[graph.targets[links]]]] = True
        return reaches

    def _groups(self) -> tuple[Ints, Ints]:
        """Each node's column, and a key within it: a layer, or the loose neurons of one depth."""
        keys = np.zeros_like(self._depths)
        for layer in self.graph.layers:
            keys[layer.nodes.start : layer.nodes.stop] = layer.nodes.start
        # The middle of a very deep network becomes one group.
        most, deepest = (
            _MOST_DEPTHS if self.graph.layers else _MOST_LOOSE_DEPTHS,
            self._depths.max(),
        )
        if deepest <= most:
            return self._depths, keys
        columns = np.maximum(np.minimum(self._depths, most // 2), self._depths - deepest + most)
        return columns, np.where(columns == most // 2, 0, keys)

    def _part(self, nodes: Ints, column: int) -> Part:
        graph = self.graph
        neurons = (nodes - len(graph.inputs)).tolist() if column else []
        activations = list(dict.fromkeys(graph.activations[neuron].text for neuron in neurons))
        is_output, is_idle = bool(self._is_output[nodes].any()), bool(self.is_idle[nodes].all())
        return Part(self._name(nodes), nodes, column, activations, is_output, is_idle)

    def _name(self, nodes: Ints) -> str:
        first, last = self.graph.names[int(nodes[0])], self.graph.names[int(nodes[-1])]
        if len(nodes) == 1:
            return first
        if name := self._layer_names.get(range(nodes[0], nodes[0] + len(nodes))):
            return name
        return f"{first}, {last}" if len(nodes) == 2 else f"{first} … {last}"


def _grouped(keys: Ints) -> list[Ints]:
    """For each distinct key, in rising order, the positions that hold it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
