"""A network put together from algebra, for the formats that do not name their neurons.

Values are `Sums` of the nodes so far. Scaling one only changes its weights, so neurons are made
just where the function needs them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats, Ints
from nncalc.builder import Builder
from nncalc.errors import Error
from nncalc.graph import numbered
from nncalc.network import Network

_NO_NODE = -1
_MOST_LIGHT_TERMS = 2
_SMALL_LAYER = 64


class Term(NamedTuple):
    """A matrix with a column for each node; or else one node and one weight for each sum."""

    nodes: Ints
    weights: Floats

    @property
    def is_matrix(self) -> bool:
        return self.weights.ndim == 2


class Sums(NamedTuple):
    """A vector of weighted sums."""

    terms: tuple[Term, ...]
    bias: Floats

    @classmethod
    def of(cls, nodes: Ints) -> "Sums":
        return cls((Term(nodes, np.ones(len(nodes))),), np.zeros(len(nodes)))

    @property
    def size(self) -> int:
        return len(self.bias)

    @property
    def is_light(self) -> bool:
        """Whether a matrix can take these in without growing much or swallowing a layer."""
        return len(self.terms) <= _MOST_LIGHT_TERMS and not any(t.is_matrix for t in self.terms)

    @property
    def plain_nodes(self) -> Ints | None:
        """The nodes, if each sum is just one of them."""
        if len(self.terms) != 1 or self.terms[0].is_matrix or self.bias.any():
            return None
        nodes, weights = self.terms[0]
        return nodes if (weights == 1).all() else None

    def scaled(self, factor: Floats | float = 1.0, offset: Floats | float = 0.0) -> "Sums":
        terms = self.terms
        if np.any(factor != 1):
            terms = tuple(Term(nodes, (weights.T * factor).T) for nodes, weights in terms)
        return Sums(terms, self.bias * factor + offset)

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.terms + other.terms, self.bias + other.bias)

    def take(self, rows: Ints) -> "Sums":
        terms = (
            Term(t.nodes if t.is_matrix else t.nodes[rows], t.weights[rows]) for t in self.terms
        )
        return Sums(tuple(terms), self.bias[rows])


class _Group(NamedTuple):
    """A layer, or loose neurons with `rows` to say where each link leads."""

    name: str | None
    activations: Sequence[str]
    bias: Floats
    sources: Ints
    weights: Floats
    rows: Ints | None = None


class Draft:
    def __init__(self, input_count: int) -> None:
        limits.INPUTS.check(input_count)
        self.inputs = Sums.of(np.arange(input_count))
        self._groups: list[_Group] = []
        self._neuron_count = 0
        self._link_count = 0

    def light(self, sums: Sums) -> Sums:
        return sums if sums.is_light else self.fire(sums)

    def mix(self, sums: Sums, matrix: Floats) -> Sums:
        """`matrix @ sums`."""
        sums = self.light(sums)
        terms = tuple(Term(nodes, matrix * weights) for nodes, weights in sums.terms)
        return Sums(terms, matrix @ sums.bias)

    def join(self, parts: Sequence[Sums]) -> Sums:
        """The vectors end to end."""
        limits.NEURONS.check(sum(part.size for part in parts))
        parts = [self.light(part) for part in parts]
        terms = []
        for index in range(max(len(part.terms) for part in parts)):
            pieces = [
                part.terms[index]
                if index < len(part.terms)
                else Term(np.full(part.size, _NO_NODE), np.zeros(part.size))
                for part in parts
            ]
            terms.append(Term(*map(np.concatenate, zip(*pieces, strict=True))))
        return Sums(tuple(terms), np.concatenate([part.bias for part in parts]))

    def fire(self, sums: Sums, activation: str = "identity") -> Sums:
        """Make a neuron of each sum: a layer if there is a matrix, else loose ones."""
        matrices = tuple(term for term in sums.terms if term.is_matrix)
        others = tuple(term for term in sums.terms if not term.is_matrix)
        width = sum(len(term.nodes) for term in matrices)
        # A residual link joins its layer's matrix, unless that would then be mostly zeros.
        fits_a_layer = width and (not others or sums.size <= max(_SMALL_LAYER, 4 * width))
        if fits_a_layer or activation in ("softmax", "log_softmax"):
            sources, weights = self._matrix(sums)
            return self._add(_Group(None, [activation], sums.bias, sources, weights))
        return self.fire_each(sums, [activation] * sums.size)

    def fire_each(self, sums: Sums, activations: Sequence[str], name: str | None = None) -> Sums:
        """Make loose neurons, each with its own activation."""
        terms = [term for term in sums.terms if not term.is_matrix]
        if matrices := tuple(term for term in sums.terms if term.is_matrix and term.nodes.size):
            terms += self.fire(Sums(matrices, np.zeros(sums.size))).terms
        rows = np.tile(np.arange(sums.size), len(terms))
        nodes = np.array([term.nodes for term in terms], int).ravel()
        weights = np.array([term.weights for term in terms]).ravel()
        return self.link(rows, nodes, weights, sums.bias, activations, name)

    def link(
        self,
        rows: Ints,
        nodes: Ints,
        weights: Floats,
        bias: Floats,
        activations: Sequence[str],
        name: str | None = None,
    ) -> Sums:
        """Make loose neurons from links. Links between the same two nodes are added up."""
        real = nodes != _NO_NODE
        span = self.inputs.size + self._neuron_count + 1
        keys, positions = np.unique(rows[real] * span + nodes[real], return_inverse=True)
        totals = np.bincount(positions, weights[real]).astype(np.float64)
        return self._add(_Group(name, activations, bias, keys % span, totals, keys // span))

    def finish(
        self,
        builder: Builder,
        outputs: Sequence[Sums],
        output_names: Sequence[str] | None = None,
    ) -> Network:
        """The network, with the builder's inputs if it has any, or else `x1...`."""
        nodes = self._output_nodes(outputs)
        builder.inputs = builder.inputs or numbered("x", self.inputs.size)
        builder.outputs = output_names or numbered("y", len(nodes))
        named = dict(zip(nodes, builder.outputs, strict=True))
        taken = {name.partition(".")[0] for name in (*builder.inputs, *builder.outputs)}
        names, hidden = list(builder.inputs), 0
        for group in self._groups:
            own = range(len(names), len(names) + len(group.bias))
            name = group.name
            if name is None and not all(node in named for node in own):
                name = f"h{(hidden := hidden + 1)}"
            while name is not None and name in taken:
                name += "_"
            names += [named.get(node, f"{name}.{node - own.start + 1}") for node in own]
            _build(builder, group, name, names[own.start :], names)
        return builder.build()

    def _output_nodes(self, outputs: Sequence[Sums]) -> list[int]:
        """A neuron of its own for each output."""
        found: dict[int, None] = {}
        for sums in outputs:
            plain = sums.plain_nodes
            nodes = [] if plain is None else plain.tolist()
            free = {node for node in nodes if node >= self.inputs.size and node not in found}
            if len(free) < sums.size:
                nodes = self.fire(sums).terms[0].nodes.tolist()
            found.update(dict.fromkeys(nodes))
        return list(found)

    def _matrix(self, sums: Sums) -> tuple[Ints, Floats]:
        """All the terms as one matrix, with its sources in file order."""
        nodes = np.concatenate([np.zeros(0, int), *(term.nodes for term in sums.terms)])
        sources = np.unique(nodes[nodes != _NO_NODE])
        if len(sums.terms) == 1 and sums.terms[0].is_matrix and np.array_equal(nodes, sources):
            return sources, sums.terms[0].weights
        if not len(sources):
            sources = self.inputs.terms[0].nodes[:1]  # a layer needs a source
        limits.LINKS.check(self._link_count + sums.size * len(sources))
        matrix = np.zeros((len(sources), sums.size))
        for term in sums.terms:
            real = np.flatnonzero(term.nodes != _NO_NODE)
            columns = np.searchsorted(sources, term.nodes[real])
            np.add.at(matrix, columns if term.is_matrix else (columns, real), term.weights.T[real])
        return sources, matrix.T

    def _add(self, group: _Group) -> Sums:
        first = self.inputs.size + self._neuron_count
        self._neuron_count += len(group.bias)
        self._link_count += group.weights.size
        limits.NEURONS.check(self._neuron_count)
        limits.LINKS.check(self._link_count)
        if not (np.isfinite(group.weights).all() and np.isfinite(group.bias).all()):
            raise Error("a weight or bias is not a finite number")
        if len(group.bias):
            self._groups.append(group)
        return Sums.of(np.arange(first, first + len(group.bias)))


def _build(
    builder: Builder, group: _Group, name: str | None, own: list[str], names: list[str]
) -> None:
    sources = [names[node] for node in group.sources.tolist()]
    if group.rows is None:
        builder.add_layer(
            len(own),
            name=name,
            names=own,
            activation=group.activations[0],
            weights=group.weights,
            bias=group.bias + 0.0,  # which turns -0 into 0
            sources=sources,
        )
        return
    for neuron, activation, bias in zip(own, group.activations, group.bias.tolist(), strict=True):
        builder.add_neuron(neuron, activation, bias + 0.0)
    for source, row, weight in zip(
        sources, group.rows.tolist(), group.weights.tolist(), strict=True
    ):
        builder.add_link(source, own[row], weight)
