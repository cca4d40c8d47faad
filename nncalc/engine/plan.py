"""A graph as a short list of matrix products.

Values live in one table with a row for each node and a column for each vector. The rows are laid
out step by step, and a row of ones follows the inputs and each step, so that a bias is one more
column of a step's matrix.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.formula import Activation
from nncalc.graph import Graph

# Loose neurons share a matrix in groups no larger than this, which bounds the zeros in it.
_LOOSE_PER_STEP = 8


class Step(NamedTuple):
    """Neurons that fire together: `table[rows] = activation(matrix @ table[sources])`."""

    activation: Activation
    rows: slice
    sources: slice | Ints
    shape: tuple[int, int]
    cells: slice
    """Where its matrix lies among the plan's cells."""
    reads_neurons: bool
    """Whether any source is a neuron, rather than an input."""

    def matrix(self, cells: Floats) -> Floats:
        return cells[self.cells].reshape(self.shape)


class Plan:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.input_count = inputs = len(graph.inputs)
        order, starts = _group(graph)
        counts = np.diff(starts, append=len(order))
        step_of = np.empty_like(order)
        step_of[order] = np.repeat(np.arange(len(starts)), counts)

        self.height = len(graph.names) + len(starts) + 1
        """The number of rows in the table."""
        self.row_of: Ints = np.arange(len(graph.names))
        """The row of each node."""
        self.row_of[inputs + order] = inputs + 1 + np.arange(len(order)) + step_of[order]
        self.output_rows = self.rows(graph.outputs)
        first_rows = self.row_of[inputs + order[starts]]
        ones = np.concatenate([[inputs], first_rows + counts])

        bundles = list(_bundles(graph, step_of))
        link_steps = np.concatenate([bundle.steps for bundle in bundles])
        link_sources = np.concatenate([bundle.sources for bundle in bundles])
        sources, columns = _sources(self.row_of[link_sources], link_steps, ones)
        widths = np.array([width for _, width in sources])
        ends = np.cumsum(counts * widths)
        within_step = self.row_of[inputs:] - first_rows[step_of]
        neuron_cells = (ends - counts * widths)[step_of] + within_step * widths[step_of]

        self.link_cells: Ints = neuron_cells[graph.targets - inputs]
        """The cell that holds each link's weight."""
        for bundle in bundles:
            own, columns = columns[: len(bundle.steps)], columns[len(bundle.steps) :]
            self.link_cells[bundle.links].reshape(bundle.repeats, len(own))[...] += own
        self.bias_cells: Ints = neuron_cells + widths[step_of] - 1
        self.cells: Floats = np.zeros(ends[-1])
        """All the steps' matrices, end to end."""
        self.cells[self.link_cells] = graph.weights
        self.cells[self.bias_cells] = graph.biases

        reads_neurons = np.zeros(len(starts), bool)
        reads_neurons[link_steps[link_sources >= inputs]] = True
        self.steps = [
            Step(
                graph.activations[neuron],
                slice(row, row + count),
                rows,
                (count, width),
                slice(end - count * width, end),
                reads,
            )
            for neuron, row, count, (rows, width), end, reads in zip(
                order[starts].tolist(),
                first_rows.tolist(),
                counts.tolist(),
                sources,
                ends.tolist(),
                reads_neurons.tolist(),
                strict=True,
            )
        ]
        self.has_edges = any(step.activation.has_edges for step in self.steps)

    def rows(self, names: tuple[str, ...] | list[str]) -> Ints:
        """The table's rows for these inputs or neurons."""
        return self.row_of[[self.graph.node[name] for name in names]]


class _Bundle(NamedTuple):
    """Links that repeat for several neurons of one step, given once."""

    links: slice
    repeats: int
    steps: Ints
    sources: Ints


def _bundles(graph: Graph, step_of: Ints) -> Iterator[_Bundle]:
    inputs = len(graph.inputs)
    for layer in graph.layers:
        steps = step_of[layer.nodes.start - inputs : layer.nodes.stop - inputs]
        repeats = len(steps) if (steps == steps[0]).all() else 1
        once = slice(layer.links.start, layer.links.start + math.prod(layer.shape) // repeats)
        yield _Bundle(
            layer.links, repeats, step_of[graph.targets[once] - inputs], graph.sources[once]
        )
    loose = graph.loose_links
    yield _Bundle(loose, 1, step_of[graph.targets[loose] - inputs], graph.sources[loose])


def _group(graph: Graph) -> tuple[Ints, Ints]:
    """The neurons in the order of their rows, and where in that order each step starts."""
    inputs = len(graph.inputs)
    kinds: dict[Activation, int] = {}
    kind = np.array([kinds.setdefault(activation, len(kinds)) for activation in graph.activations])
    layer_of = np.full(len(kind), -1)
    for index, layer in enumerate(graph.layers):
        layer_of[layer.nodes.start - inputs : layer.nodes.stop - inputs] = index
    layer_of[graph.targets[graph.loose_links] - inputs] = -1

    keys = np.array([kind, layer_of, graph.depths])
    order = np.lexsort(keys)
    opens_group = np.diff(keys[:, order], prepend=-2).any(axis=0)
    position = np.arange(len(order))
    within_group = position - np.maximum.accumulate(position * opens_group)
    is_full = (layer_of[order] < 0) & (within_group % _LOOSE_PER_STEP == 0)
    return order, np.flatnonzero(opens_group | is_full)


def _sources(
    link_rows: Ints, link_steps: Ints, ones: Ints
) -> tuple[list[tuple[slice | Ints, int]], Ints]:
    """Each step's source rows with their count, and each link's column in its step's matrix."""
    height = ones[-1] + 1
    pairs, pair_of_link = np.unique(link_steps * height + link_rows, return_inverse=True)
    steps, rows = np.divmod(pairs, height)
    bounds = np.searchsorted(steps, np.arange(len(ones))).tolist()
    next_ones = ones[np.searchsorted(ones, rows)]
    columns = np.empty_like(rows)
    sources: list[tuple[slice | Ints, int]] = []
    for start, stop in pairwise(bounds):
        count = stop - start
        first, last = (int(rows[start]), int(next_ones[stop - 1])) if count else (int(ones[0]),) * 2
        if last - first <= 2 * count:
            # Multiplying a few unused rows by zero is quicker than copying the used ones.
            sources.append((slice(first, last + 1), last + 1 - first))
            columns[start:stop] = rows[start:stop] - first
        else:
            sources.append((np.append(rows[start:stop], last), count + 1))
            columns[start:stop] = np.arange(count)
    return sources, columns[pair_of_link]
