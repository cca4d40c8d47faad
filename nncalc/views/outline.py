"""A network's structure as text: its neurons, its links and its decision boundaries."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.table import Table

from nncalc.arrays import Floats, Ints
from nncalc.boundary import Switch, switch_of
from nncalc.errors import counted, listed, printable
from nncalc.formula.noise import denoised
from nncalc.graph import Graph
from nncalc.structure import Part, Structure
from nncalc.views.arithmetic import bracketed, exactly, padded, weight_text, weighted_sum, wrapped
from nncalc.views.tables import console, print_table

_MOST_BOUNDARIES = 8
_LONGEST_BOUNDARY = 100


def print_outline(structure: Structure) -> None:
    width = console().width
    print(*_heading(structure, width), "", sep="\n")
    print(f"{'Layers' if structure.collapsed else 'Neurons'}, in firing order")
    print_table(_layer_table(structure) if structure.collapsed else _neuron_table(structure))
    blocks = _links(structure, width), _idle(structure, width), *_boundaries(structure, width)
    for lines in filter(None, map(list, blocks)):
        print("", *lines, sep="\n")


def _heading(structure: Structure, width: int) -> Iterator[str]:
    graph = structure.graph
    counts = map(len, (graph.inputs, graph.neurons, graph.weights))
    summary = ", ".join(map(counted, counts, ("input", "neuron", "link")))
    if untrained := int(np.isnan(graph.weights).sum()):
        summary += f" ({untrained:,} untrained)"
    yield f"{printable(graph.name or graph.file or 'network')}: {summary}"
    yield from map(printable, textwrap.wrap(graph.description or "", width))
    inputs: Sequence[str] = graph.inputs
    if graph.stored is not None:
        inputs = [f"{name}={exactly(x)}" for name, x in zip(inputs, graph.stored, strict=True)]
    for title, names in (("inputs: ", inputs), ("outputs:", graph.outputs)):
        yield from wrapped(f"{title} ", _listed(structure, names) or "none", 9, width)


def _listed(structure: Structure, names: Sequence[str]) -> str:
    return listed(names) if structure.collapsed else listed(names, len(names))


def _table(*headings: str) -> Table:
    table = Table(box=box.ROUNDED)
    for heading in headings:
        if heading in ("depth", "neurons", "bias", "threshold"):
            table.add_column(heading, justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold")
    return table


def _neuron_table(structure: Structure) -> Table:
    graph = structure.graph
    table = _table("depth", "neuron", "activation", "bias", *["threshold"] * bool(graph.thresholds))
    for part in structure.parts[len(graph.inputs) :]:
        bias = graph.biases[part.nodes[0] - len(graph.inputs)]
        offsets = ["", exactly(-bias)] if part.name in graph.thresholds else [exactly(bias)]
        cells = str(part.column), printable(part.name), listed(part.activations), *offsets
        table.add_row(*cells, style=_style(part))
    return table


def _layer_table(structure: Structure) -> Table:
    graph = structure.graph
    table = _table("depth", "layer", "neurons", "activation")
    for part in structure.parts[bool(graph.inputs) :]:
        depths = graph.depths[part.nodes - len(graph.inputs)]
        depth = "-".join(map(str, dict.fromkeys([depths.min(), depths.max()])))
        cells = depth, printable(part.name), f"{len(part.nodes):,}", listed(part.activations, 3)
        table.add_row(*cells, style=_style(part))
    return table


def _style(part: Part) -> str | None:
    return "bold" if part.is_output else "dim" if part.is_idle else None


def _links(structure: Structure, width: int) -> Iterator[str]:
    names = [printable(part.name) for part in structure.parts]
    margin = min(20, max((cell_len(names[each.target]) for each in structure.bundles), default=0))
    if structure.bundles:
        yield "Links (--expand lists each one)" if structure.collapsed else "Links"
    for target, group in groupby(structure.bundles, lambda bundle: bundle.target):
        start, bundles = f"  {padded(names[target], margin)} ← ", list(group)
        if structure.collapsed:
            yield from (f"{start}{names[each.source]}: {_range(each.weights)}" for each in bundles)
        else:
            weights = (weight_text(each.weights[0]) for each in bundles)
            text = weighted_sum(weights, (names[each.source] for each in bundles))
            yield from wrapped(start, text, margin + 5, width)


def _range(weights: Floats) -> str:
    links, trained = counted(len(weights), "link"), weights[~np.isnan(weights)] + 0.0
    if not len(trained):
        return f"{links}, untrained"
    ends = dict.fromkeys(f"{end:.4g}" for end in (trained.min(), trained.max()))
    return f"{links}, weight{'s' * (len(weights) > 1)} {' to '.join(ends)}"


def _idle(structure: Structure, width: int) -> Iterator[str]:
    if names := [structure.graph.names[node] for node in np.flatnonzero(structure.is_idle)]:
        yield from wrapped("Cannot reach an output: ", _listed(structure, names), 2, width)


def _boundaries(structure: Structure, width: int) -> Iterator[Iterator[str]]:
    """One for each output that decides on the inputs alone."""
    graph = structure.graph
    if structure.collapsed and len(graph.outputs) > _MOST_BOUNDARIES:
        return
    for name in graph.outputs:
        neuron = graph.node[name] - len(graph.inputs)
        if graph.depths[neuron] == 1 and (switch := switch_of(graph.activations[neuron])):
            links = np.flatnonzero((graph.targets == graph.node[name]) & (graph.weights != 0))
            is_too_long = structure.collapsed and len(links) > _LONGEST_BOUNDARY
            if len(links) and not is_too_long and np.isfinite(graph.weights[links]).all():
                yield _boundary(graph, name, links, switch, width)


def _boundary(graph: Graph, name: str, links: Ints, switch: Switch, width: int) -> Iterator[str]:
    weights, bias = graph.weights[links], graph.biases[graph.node[name] - len(graph.inputs)]
    sources = [printable(graph.names[source]) for source in graph.sources[links]]
    left = weighted_sum(map(exactly, weights), sources)
    right = float(denoised(switch.at - bias, np.abs(bias)))
    right_text = f"{right:.14g}" if switch.at else exactly(right)
    name = printable(name)
    equations = [f"{left} = {right_text}"]
    if len(links) <= 2:
        equations += _solved(weights, sources, right)

    high = max(switch.below, switch.above)
    is_closed = switch.jumps and switch.on == high
    relation = ("><", "≥≤")[is_closed][switch.above < switch.below]
    value = f"= {high:.14g}" if switch.jumps else f"> {switch.level:.14g}"
    equations.append(f"{name} {value} where {left} {relation} {right_text}")
    yield f"Decision boundary of {name}"
    for equation in dict.fromkeys(equations):
        yield from wrapped("  ", equation, 4, width)


@np.errstate(all="ignore")
def _solved(weights: Floats, names: list[str], right: float) -> list[str]:
    """The equation of a point or a line, solved for its last input."""
    numbers = np.array([*-weights[:-1], right]) / weights[-1] + 0.0
    if not np.isfinite(numbers).all():
        return []
    *slopes, offset = texts = [f"{number:.6g}" for number in numbers]
    side = weighted_sum(slopes, names[:-1]) or offset
    if slopes and offset != "0":
        side += f" + {bracketed(offset)}"
    is_exact = np.allclose(np.array(texts, float), numbers, rtol=1e-14, atol=0)
    return [f"{names[-1]} {'=' if is_exact else '≈'} {side}"]
