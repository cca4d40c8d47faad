"""Topological order, without recursion and without visiting each weight of a layer."""

from collections.abc import Sequence

import numpy as np

from nncalc.arrays import Ints
from nncalc.graph import Layer


class Cycle(Exception):
    def __init__(self, nodes: list[int]) -> None:
        self.nodes = nodes
        """Each feeds the next, and the last feeds the first."""


def node_depths(
    inputs: int, nodes: int, layers: Sequence[Layer], sources: Ints, targets: Ints
) -> Ints:
    """Each node's depth, given the layers and the loose links. Inputs have depth 0."""
    # A layer becomes one extra vertex between its sources and its neurons.
    tails, heads = [sources], [targets]
    for hub, layer in enumerate(layers, nodes):
        tails += [layer.sources, np.full(len(layer.nodes), hub)]
        heads += [np.full(len(layer.sources), hub), np.arange(layer.nodes.start, layer.nodes.stop)]
    tail, head = np.concatenate(tails), np.concatenate(heads)
    vertices = nodes + len(layers)

    successors = head[np.argsort(tail, kind="stable")]
    bounds = [0, *np.bincount(tail, minlength=vertices).cumsum().tolist()]
    waiting = np.bincount(head, minlength=vertices).tolist()
    depths = [0] * inputs + [1] * (vertices - inputs)
    ready = [vertex for vertex, count in enumerate(waiting) if not count]
    for vertex in ready:
        depth = depths[vertex] + (vertex < nodes)
        for successor in successors[bounds[vertex] : bounds[vertex + 1]].tolist():
            if depths[successor] < depth:
                depths[successor] = depth
            waiting[successor] -= 1
            if not waiting[successor]:
                ready.append(successor)
    if len(ready) < vertices:
        stuck = np.array(waiting)[tail] > 0
        raise Cycle([vertex for vertex in _a_cycle(tail[stuck], head[stuck]) if vertex < nodes])
    return np.array(depths[:nodes])


def _a_cycle(tails: Ints, heads: Ints) -> list[int]:
    """Every vertex that is stuck has a stuck predecessor, so walking back must come round."""
    predecessor = dict(zip(heads.tolist(), tails.tolist(), strict=True))
    vertex = min(predecessor)
    position: dict[int, int] = {}
    while vertex not in position:
        position[vertex] = len(position)
        vertex = predecessor[vertex]
    cycle = list(position)[position[vertex] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]
