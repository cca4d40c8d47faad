"""The links that belong to no layer, and the rules that they must keep."""

from array import array

import numpy as np

from nncalc.arrays import Ints
from nncalc.builder.names import GivenLayer, Names, node_array
from nncalc.builder.ordering import Cycle, node_depths
from nncalc.errors import printable, quoted
from nncalc.formula import Softmax
from nncalc.graph import Layer
from nncalc.problems import Problems


class GivenLinks:
    """Flat arrays hold millions of them. Their ends are positions among the names `mentioned`."""

    def __init__(self) -> None:
        self.mentioned: dict[str, int] = {}
        self.ends = array("i")
        self.weights = array("d")
        self.spots = array("i")

    def add(self, source: str, target: str, weight: float, at: int) -> None:
        mentioned = self.mentioned
        self.ends.append(mentioned.setdefault(source, len(mentioned)))
        self.ends.append(mentioned.setdefault(target, len(mentioned)))
        self.weights.append(weight)
        self.spots.append(at)


class Links:
    """The given links as nodes, checked against each other and against the layers."""

    def __init__(
        self,
        given: GivenLinks,
        names: Names,
        layers: list[tuple[Layer, GivenLayer]],
        problems: Problems,
    ) -> None:
        self._names, self._layers, self._problems = names, layers, problems
        nodes = node_array([names.find_node(name) for name in given.mentioned])
        sources, targets = nodes[np.array(given.ends).reshape(-1, 2)].T
        known = (sources >= 0) & (targets >= 0)
        self.sources: Ints = sources[known]
        self.targets: Ints = targets[known]
        self._spots = np.array(given.spots)[known]
        if len(self._spots):
            self._check()

    def _check(self) -> None:
        def described(link: int | np.integer) -> str:
            source, target = (
                self._names.names[self.sources[link]],
                self._names.names[self.targets[link]],
            )
            return f"the link from {quoted(source)} to {quoted(target)}"

        for link in np.flatnonzero(self.targets < self._names.input_count):
            message = f"{described(link)} leads into an input; links lead into neurons"
            self._problems.add(message, self._spots[link])

        keys = self.targets.astype(np.int64) * len(self._names.names) + self.sources
        order = np.argsort(keys, kind="stable")
        for position in np.flatnonzero(np.diff(keys[order]) == 0):
            first, again = order[position : position + 2]
            self._problems.add_repeat(described(again), self._spots[again], self._spots[first])

        sorted_targets = self.targets[order]
        for layer, given in self._layers:
            span = np.searchsorted(
                sorted_targets, node_array([layer.nodes.start, layer.nodes.stop])
            )
            extra = order[span[0] : span[1]]
            if len(extra) and isinstance(given.activation, Softmax):
                message = (
                    f"{described(extra[0])} leads into a softmax layer; use the layer's `from`"
                )
                self._problems.add(message, self._spots[extra[0]])
            elif len(extra):
                for link in extra[np.isin(self.sources[extra], layer.sources)]:
                    self._problems.add_repeat(described(link), self._spots[link], given.at)

    def depths(self) -> Ints:
        """Each node's depth, unless there is a cycle to report."""
        inward = self.targets >= self._names.input_count
        try:
            return node_depths(
                self._names.input_count,
                len(self._names.names),
                [layer for layer, _ in self._layers],
                self.sources[inward],
                self.targets[inward],
            )
        except Cycle as cycle:
            first, last = cycle.nodes[0], cycle.nodes[-1]
            path = [printable(self._names.names[node]) for node in (*cycle.nodes, first)]
            if len(path) > 30:
                path[14:-14] = [f"({len(path) - 28:,} more)"]
            closing = self._spots[(self.sources == last) & (self.targets == first)].tolist()
            closing += [given.at for layer, given in self._layers if first in layer.nodes]
            self._problems.add(f"a cycle: {' -> '.join(path)}; remove one of its links", closing[0])
            return node_array([])
