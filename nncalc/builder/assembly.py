"""Takes a network's parts, in any order, and puts them together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats, Ints
from nncalc.builder.links import GivenLinks, Links
from nncalc.builder.names import GivenLayer, Names, node_array, spot_of
from nncalc.errors import Error, counted, quoted
from nncalc.formula import Activation, Softmax, parse_activation
from nncalc.graph import Layer
from nncalc.network import Network
from nncalc.problems import NOWHERE, Problems

UNTRAINED = math.nan


class _Neuron(NamedTuple):
    name: str
    activation: Activation
    bias: float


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
        self._layers: list[GivenLayer] = []
        self._layers_come_first = False
        self._neuron_count = 0
        self._weight_count = 0
        self._links = GivenLinks()

    def add_neuron(
        self, name: str, activation: str = "identity", bias: float = 0.0, *, threshold: bool = False
    ) -> None:
        """Add a neuron that belongs to no layer. `threshold` has its bias saved as one."""
        self._count(neurons=1, at=spot_of(name))
        parsed = self._activation(activation)
        if isinstance(parsed, Softmax):
            self.problems.add(
                f"{parsed.name} spans a layer: put these neurons under `layers`",
                spot_of(activation),
            )
        self._neurons.append(_Neuron(name, parsed, bias))
        if threshold:
            self._thresholds.add(str(name))

    def add_link(
        self, source: str, target: str, weight: float = UNTRAINED, at: int = NOWHERE
    ) -> None:
        self._count(weights=1, at=at)
        self._links.add(source, target, weight, at)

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
        least_links = max(size * len(sources or ()), 0 if weights is None else weights.size)
        self._count(neurons=size, weights=least_links, at=at)
        self._layers_come_first |= not self._neurons
        if name is None and names is None:
            name = f"layer{len(self._layers) + 1}"
        parsed = self._activation(activation)
        self._layers.append(GivenLayer(name, names, size, parsed, weights, bias, sources, at))

    def build(self) -> Network:
        """The network, or an error that lists every mistake found."""
        self.problems.check(limits.INPUTS, len(self.inputs))
        if not self._neuron_count and not self.problems:
            self.problems.add("the network has no neurons; add `neurons` or `layers`")
        names = Names(self.problems, self.inputs)
        if not self._layers_come_first:
            names.add(neuron.name for neuron in self._neurons)
        layer_nodes = [names.add_layer(layer) for layer in self._layers]
        if self._layers_come_first:
            names.add(neuron.name for neuron in self._neurons)

        layers = self._connect_layers(names, layer_nodes)
        links = Links(
            self._links, names, list(zip(layers, self._layers, strict=True)), self.problems
        )
        depths = links.depths()
        outputs = self._output_nodes(names, layers, links)
        activations, biases = self._per_neuron()
        weights = np.concatenate(
            [
                np.full(math.prod(layer.shape), UNTRAINED) if w is None else w.ravel()
                for layer, w in zip(layers, (each.weights for each in self._layers), strict=True)
            ]
            + [np.array(self._links.weights)]
        )
        if np.isinf(weights).any() or not np.isfinite(biases).all():
            self.problems.add("a weight or bias is not a finite number")
        self.problems.raise_if_any()

        inputs, plain_names = len(self.inputs), tuple(map(str, names.names))
        sources = [np.tile(layer.sources, len(layer.nodes)) for layer in layers]
        targets = [np.repeat(node_array(layer.nodes), len(layer.sources)) for layer in layers]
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
            self.problems.add(error.message, spot_of(text))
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

    def _connect_layers(self, names: Names, layer_nodes: list[range]) -> list[Layer]:
        defaults = [range(len(self.inputs)), *layer_nodes]
        found = [
            [default] if layer.sources is None else names.find(layer.sources, layer.at)
            for layer, default in zip(self._layers, defaults, strict=False)
        ]
        total = len(self._links.weights)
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

    def _output_nodes(self, names: Names, layers: list[Layer], links: Links) -> Ints:
        if self.outputs is None:
            feeds = np.arange(len(names.names)) < len(self.inputs)
            for sources in (links.sources, *(layer.sources for layer in layers)):
                feeds[sources] = True
            return np.flatnonzero(~feeds)
        for name in self.outputs:
            if 0 <= names.nodes.get(name, -1) < len(self.inputs):
                self.problems.add(f"{quoted(name)} is an input; outputs are neurons", spot_of(name))
        at = spot_of(self.outputs[-1]) if self.outputs else NOWHERE
        return names.distinct(names.find(self.outputs, at), "the output", at)
