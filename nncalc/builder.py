"""Builds a network from its parts, given in any order, and checks the rules of the graph.

Every reader goes through here, so a network is valid whatever file it came from.
"""

import math
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, counted, printable, quoted, unknown
from nncalc.formula import Activation, Softmax, parse_activation
from nncalc.graph import Layer
from nncalc.network import Network
from nncalc.ordering import Cycle, node_depths
from nncalc.problems import NOWHERE, Problems

UNTRAINED = math.nan


class Located(str):
    """A name or formula that knows where it stands in its file. Plain strings do as well."""

    at: int


def _at(text: str, otherwise: int = NOWHERE) -> int:
    return getattr(text, "at", otherwise)


class _Neuron(NamedTuple):
    name: str
    activation: Activation
    bias: float


class _Layer(NamedTuple):
    name: str | None
    names: Sequence[str] | None
    size: int
    activation: Activation
    weights: Floats | None
    bias: Floats | float
    sources: Sequence[str] | None
    at: int


class Builder:
    def __init__(self, problems: Problems | None = None) -> None:
        self.problems = Problems() if problems is None else problems
        self.name: str | None = None
        self.description: str | None = None
        self.inputs: Sequence[str] = ()
        self.stored: Sequence[float] | None = None
        self.outputs: Sequence[str] | None = None
        """Names of neurons or layers. By default, the neurons that feed nothing."""

        self._neurons: list[_Neuron] = []
        self._thresholds: set[str] = set()
        self._layers: list[_Layer] = []
        self._layers_come_first = False
        self._neuron_count = 0
        self._weight_count = 0
        # Loose links stay in flat arrays, their ends as positions among the names mentioned.
        self._mentioned: dict[str, int] = {}
        self._link_ends = array("i")
        self._link_weights = array("d")
        self._link_spots = array("i")

    def add_neuron(
        self, name: str, activation: str = "identity", bias: float = 0.0, *, threshold: bool = False
    ) -> None:
        """Add a neuron that belongs to no layer. `threshold` has its bias saved as one."""
        self._count(neurons=1, at=_at(name))
        parsed = self._activation(activation)
        if isinstance(parsed, Softmax):
            self.problems.add(
                f"{parsed.name} spans a layer: put these neurons under `layers`", _at(activation)
            )
        self._neurons.append(_Neuron(name, parsed, bias))
        if threshold:
            self._thresholds.add(str(name))

    def add_link(self, source: str, target: str, weight: float = UNTRAINED, at: int = -1) -> None:
        self._count(weights=1, at=at)
        mentioned = self._mentioned
        self._link_ends.append(mentioned.setdefault(source, len(mentioned)))
        self._link_ends.append(mentioned.setdefault(target, len(mentioned)))
        self._link_weights.append(weight)
        self._link_spots.append(at)

    def add_layer(
        self,
        size: int,
        *,
        name: str | None = None,
        names: Sequence[str] | None = None,
        activation: str = "identity",
        weights: Floats | None = None,
        bias: Floats | float = 0.0,
        sources: Sequence[str] | None = None,
        at: int = NOWHERE,
    ) -> None:
        """Add a fully connected layer, untrained unless it has `weights`, a row for each neuron.

        `sources` are inputs, neurons or layers; by default the layer before, or else all inputs.
        """
        least_links = size * len(sources or ()) if weights is None else weights.size
        self._count(neurons=size, weights=least_links, at=at)
        self._layers_come_first |= not self._neurons
        if name is None and names is None:
            name = f"layer{len(self._layers) + 1}"
        parsed = self._activation(activation)
        self._layers.append(_Layer(name, names, size, parsed, weights, bias, sources, at))

    def build(self) -> Network:
        """The network, or an error that lists every mistake found."""
        self.problems.check(limits.INPUTS, len(self.inputs))
        if not self._neuron_count and not self.problems:
            self.problems.add("the network has no neurons; add `neurons` or `layers`")
        names = _Names(self.problems, self.inputs)
        if not self._layers_come_first:
            names.add(neuron.name for neuron in self._neurons)
        layer_nodes = [names.add_layer(layer) for layer in self._layers]
        if self._layers_come_first:
            names.add(neuron.name for neuron in self._neurons)

        layers = self._connect_layers(names, layer_nodes)
        links = self._connect_links(names, layers)
        depths = self._depths(names, layers, links)
        outputs = self._output_nodes(names, layers, links)
        activations, biases = self._per_neuron()
        weights = np.concatenate(
            [
                np.full(math.prod(layer.shape), UNTRAINED) if w is None else w.ravel()
                for layer, w in zip(layers, (each.weights for each in self._layers), strict=True)
            ]
            + [np.array(self._link_weights)]
        )
        if np.isinf(weights).any() or not np.isfinite(biases).all():
            self.problems.add("a weight or bias is not a finite number")
        self.problems.raise_if_any()

        inputs, plain_names = len(self.inputs), tuple(map(str, names.names))
        sources = [np.tile(layer.sources, len(layer.nodes)) for layer in layers]
        targets = [np.repeat(_array(layer.nodes), len(layer.sources)) for layer in layers]
        stored = self.stored if inputs else ()
        return Network(
            inputs=plain_names[:inputs],
            neurons=plain_names[inputs:],
            outputs=tuple(plain_names[node] for node in outputs.tolist()),
            activations=activations,
            biases=biases,
            depths=depths[inputs:],
            sources=np.concatenate([*sources, links.sources]),
            targets=np.concatenate([*targets, links.targets]),
            weights=weights,
            layers=tuple(layers),
            thresholds=frozenset(self._thresholds),
            stored=None if stored is None else np.array(stored, np.float64),
            name=None if self.name is None else str(self.name),
            description=None if self.description is None else str(self.description),
            file=self.problems.file,
        )

    def _count(self, neurons: int = 0, weights: int = 0, at: int = NOWHERE) -> None:
        self._neuron_count += neurons
        self._weight_count += weights
        self.problems.check(limits.NEURONS, self._neuron_count, at)
        self.problems.check(limits.LINKS, self._weight_count, at)

    def _activation(self, text: str) -> Activation:
        try:
            return parse_activation(str(text))
        except Error as error:
            self.problems.add(error.message, _at(text))
            return parse_activation("identity")

    def _per_neuron(self) -> tuple[tuple[Activation, ...], Floats]:
        groups = [([layer.activation] * layer.size, layer.bias) for layer in self._layers]
        loose = [n.activation for n in self._neurons], np.array([n.bias for n in self._neurons])
        groups.insert(len(groups) if self._layers_come_first else 0, loose)
        return (
            tuple(activation for activations, _ in groups for activation in activations),
            np.concatenate(
                [np.broadcast_to(bias, len(activations)) for activations, bias in groups],
                dtype=np.float64,
            ),
        )

    def _connect_layers(self, names: "_Names", layer_nodes: list[range]) -> list[Layer]:
        defaults = [range(len(self.inputs)), *layer_nodes]
        found = [
            [default] if layer.sources is None else names.find(layer.sources, layer.at)
            for layer, default in zip(self._layers, defaults, strict=False)
        ]
        total = len(self._link_weights)
        for layer, groups in zip(self._layers, found, strict=True):
            total += layer.size * sum(map(len, groups))
            self.problems.check(limits.LINKS, total, layer.at)

        layers, start = [], 0
        for layer, nodes, groups in zip(self._layers, layer_nodes, found, strict=True):
            sources = names.distinct(groups, "the source", layer.at)
            all_found = layer.sources is None or len(groups) == len(layer.sources)
            if layer.weights is not None and all_found and layer.weights.shape[1] != len(sources):
                self.problems.add(
                    f"the layer has {counted(len(sources), 'source')} but its rows have "
                    f"{counted(layer.weights.shape[1], 'weight')}; "
                    "give one row for each neuron, with one weight for each source",
                    layer.at,
                )
            links = slice(start, start := start + len(nodes) * len(sources))
            layers.append(Layer(layer.name and str(layer.name), nodes, sources, links))
        return layers

    def _connect_links(self, names: "_Names", layers: list[Layer]) -> "_Links":
        nodes = _array([names.find_node(name) for name in self._mentioned])
        sources, targets = nodes[np.array(self._link_ends).reshape(-1, 2)].T
        known = (sources >= 0) & (targets >= 0)
        links = _Links(sources[known], targets[known], np.array(self._link_spots)[known])
        if len(links.spots):
            self._check_links(names, layers, links)
        return links

    def _check_links(self, names: "_Names", layers: list[Layer], links: "_Links") -> None:
        def described(link: int | np.integer) -> str:
            source, target = names.names[links.sources[link]], names.names[links.targets[link]]
            return f"the link from {quoted(source)} to {quoted(target)}"

        for link in np.flatnonzero(links.targets < len(self.inputs)):
            message = f"{described(link)} leads into an input; links lead into neurons"
            self.problems.add(message, links.spots[link])

        keys = links.targets.astype(np.int64) * len(names.names) + links.sources
        order = np.argsort(keys, kind="stable")
        for position in np.flatnonzero(np.diff(keys[order]) == 0):
            first, again = order[position : position + 2]
            self.problems.add_repeat(described(again), links.spots[again], links.spots[first])

        sorted_targets = links.targets[order]
        for layer, given in zip(layers, self._layers, strict=True):
            span = np.searchsorted(sorted_targets, _array([layer.nodes.start, layer.nodes.stop]))
            extra = order[span[0] : span[1]]
            if len(extra) and isinstance(given.activation, Softmax):
                message = (
                    f"{described(extra[0])} leads into a softmax layer; use the layer's `from`"
                )
                self.problems.add(message, links.spots[extra[0]])
            elif len(extra):
                for link in extra[np.isin(links.sources[extra], layer.sources)]:
                    self.problems.add_repeat(described(link), links.spots[link], given.at)

    def _depths(self, names: "_Names", layers: list[Layer], links: "_Links") -> Ints:
        inward = links.targets >= len(self.inputs)
        try:
            return node_depths(
                len(self.inputs),
                len(names.names),
                layers,
                links.sources[inward],
                links.targets[inward],
            )
        except Cycle as cycle:
            first, last = cycle.nodes[0], cycle.nodes[-1]
            path = [printable(names.names[node]) for node in (*cycle.nodes, first)]
            if len(path) > 30:
                path[14:-14] = [f"({len(path) - 28:,} more)"]
            closing = links.spots[(links.sources == last) & (links.targets == first)].tolist()
            closing += [
                given.at
                for layer, given in zip(layers, self._layers, strict=True)
                if first in layer.nodes
            ]
            self.problems.add(f"a cycle: {' -> '.join(path)}; remove one of its links", closing[0])
            return _array([])

    def _output_nodes(self, names: "_Names", layers: list[Layer], links: "_Links") -> Ints:
        if self.outputs is None:
            feeds = np.arange(len(names.names)) < len(self.inputs)
            for sources in (links.sources, *(layer.sources for layer in layers)):
                feeds[sources] = True
            return np.flatnonzero(~feeds)
        for name in self.outputs:
            if 0 <= names.nodes.get(name, -1) < len(self.inputs):
                self.problems.add(f"{quoted(name)} is an input; outputs are neurons", _at(name))
        at = _at(self.outputs[-1]) if self.outputs else NOWHERE
        return names.distinct(names.find(self.outputs, at), "the output", at)


class _Links(NamedTuple):
    sources: Ints
    targets: Ints
    spots: Ints


class _Names:
    """Numbers the nodes, and finds them by their own name or their layer's."""

    def __init__(self, problems: Problems, inputs: Iterable[str]) -> None:
        self._problems = problems
        self.names: list[str] = []
        self.nodes: dict[str, int] = {}
        self._layers: dict[str, range] = {}
        self._spots: dict[str, int] = {}
        self.add(inputs)

    def add(self, names: Iterable[str], at: int = NOWHERE) -> range:
        start = len(self.names)
        for name in names:
            self._claim(name, at)
            self.nodes.setdefault(name, len(self.names))
            self.names.append(name)
        return range(start, len(self.names))

    def add_layer(self, layer: _Layer) -> range:
        if layer.name is not None and not self._claim(layer.name, layer.at):
            self._problems.raise_if_any()  # or each of its neurons would be reported as well
        numbered = (f"{layer.name}.{number}" for number in range(1, layer.size + 1))
        nodes = self.add(layer.names or numbered, layer.at)
        if layer.name is not None:
            self._layers[layer.name] = nodes
        return nodes

    def find_node(self, name: str) -> int:
        """The node at one end of a link, or -1."""
        if name in self._layers:
            example = quoted(self.names[self._layers[name][0]])
            message = f"{quoted(name)} is a layer; a link joins single neurons, such as {example}"
            self._problems.add(message, _at(name))
        elif name not in self.nodes:
            self._problems.add(unknown("name", name, self.nodes), _at(name))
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
                self._problems.add(unknown("name", name, self._spots), _at(name, at))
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
        return _array(list(nodes))

    def _claim(self, name: str, at: int) -> bool:
        is_free = name not in self._spots
        if is_free:
            self._spots[name] = _at(name, at)
        else:
            self._problems.add_repeat(f"the name {quoted(name)}", _at(name, at), self._spots[name])
        if not name:
            self._problems.add("a name cannot be empty", _at(name, at))
        return is_free


def _array(nodes: Sequence[int]) -> Ints:
    return np.array(nodes, np.int32)
