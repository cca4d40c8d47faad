"""A network as YAML that a person can edit, and that reads back to the same bits."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.formats.yaml_reader import VERSION
from nncalc.graph import Graph, Layer, numbered
from nncalc.numerals import spell

_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w.]*")
_OTHER_TOOLS_GUESS = {"true", "false", "yes", "no", "on", "off", "null"}
_LONGEST_SIMPLE_KEY = 1000


def yaml_lines(graph: Graph) -> Iterator[str]:
    """The file's lines, each with its newline."""
    return (f"{line}\n" for line in _sections(graph))


def _sections(graph: Graph) -> Iterator[str]:
    yield f"version: {VERSION}"
    if graph.name is not None:
        yield f"name: {_text(graph.name)}"
    if graph.description is not None:
        yield f"description: {_text(graph.description)}"
    yield f"inputs: {_inputs(graph)}"

    inputs = len(graph.inputs)
    is_loose = np.arange(len(graph.names)) >= inputs
    for layer in graph.layers:
        is_loose[layer.nodes.start : layer.nodes.stop] = False
    loose = np.flatnonzero(is_loose).tolist()
    sections = [_neurons(graph, loose), _layers(graph)]
    for section in sections if is_loose[inputs] else reversed(sections):
        yield from section
    yield from _links(graph)

    feeds_nothing = np.bincount(graph.sources, minlength=len(graph.names))[inputs:] == 0
    if graph.outputs != tuple(graph.neurons[i] for i in np.flatnonzero(feeds_nothing)):
        yield f"outputs: {_nodes(graph, [graph.node[name] for name in graph.outputs])}"


def _inputs(graph: Graph) -> str:
    if graph.stored is not None and graph.inputs:
        pairs = zip(graph.inputs, graph.stored.tolist(), strict=True)
        return "{" + ", ".join(f"{_key(name)}: {spell(value)}" for name, value in pairs) + "}"
    if list(graph.inputs) == numbered("x", len(graph.inputs)):
        return str(len(graph.inputs))
    return _list(map(_text, graph.inputs))


def _neurons(graph: Graph, nodes: list[int]) -> Iterator[str]:
    if nodes:
        yield "neurons:"
    for node in nodes:
        name, neuron = graph.names[node], node - len(graph.inputs)
        fields = [f"activation: {_text(graph.activations[neuron].text)}"]
        bias = graph.biases[neuron]
        if name in graph.thresholds:
            fields.append(f"threshold: {spell(-bias)}")
        elif spell(bias) != "0":
            fields.append(f"bias: {spell(bias)}")
        entry = f"{{{', '.join(fields)}}}"
        key = _key(name)
        yield f"  {key}\n  : {entry}" if key.startswith("? ") else f"  {key}: {entry}"


def _layers(graph: Graph) -> Iterator[str]:
    if graph.layers:
        yield "layers:"
    before = range(len(graph.inputs))
    named = _named_layers(graph)
    for layer in graph.layers:
        for number, line in enumerate(_layer(graph, layer, before, named)):
            yield f"    {line}" if number else f"  - {line}"
        before = layer.nodes


def _layer(graph: Graph, layer: Layer, before: range, named: dict[int, Layer]) -> Iterator[str]:
    names = graph.names[layer.nodes.start : layer.nodes.stop]
    weights = graph.weights[layer.links].reshape(layer.shape)
    is_trained = not np.isnan(weights).any()
    if layer.name is not None:
        yield f"name: {_text(layer.name)}"
    if layer.name is None or list(names) != numbered(f"{layer.name}.", len(names)):
        yield f"names: {_list(map(_text, names))}"
    elif not is_trained:
        yield f"size: {len(names)}"
    if not np.array_equal(layer.sources, before):
        yield f"from: {_nodes(graph, layer.sources, named)}"

    first = layer.nodes.start - len(graph.inputs)
    yield f"activation: {_text(graph.activations[first].text)}"
    if is_trained:
        yield "weights:"
        yield from (f"  - {_numbers(row)}" for row in weights)
    biases = graph.biases[first : first + len(names)]
    if len(set(map(spell, biases.tolist()))) > 1:
        yield f"bias: {_numbers(biases)}"
    elif spell(biases[0]) != "0":
        yield f"bias: {spell(biases[0])}"


def _links(graph: Graph) -> Iterator[str]:
    loose = graph.loose_links
    if loose.start == loose.stop:
        return
    yield "links:"
    names = list(map(_text, graph.names))
    for source, target, weight in zip(
        graph.sources[loose], graph.targets[loose], graph.weights[loose], strict=True
    ):
        rest = "" if math.isnan(weight) else f", {spell(weight)}"
        yield f"  - [{names[source]}, {names[target]}{rest}]"


def _named_layers(graph: Graph) -> dict[int, Layer]:
    return {layer.nodes.start: layer for layer in graph.layers if layer.name is not None}


def _nodes(graph: Graph, nodes: Ints | list[int], named: dict[int, Layer] | None = None) -> str:
    """A list of names, with a layer's name in place of all its neurons."""
    named = _named_layers(graph) if named is None else named
    names, position = [], 0
    while position < len(nodes):
        name, count = graph.names[nodes[position]], 1
        layer = named.get(int(nodes[position]))
        if layer and np.array_equal(nodes[position : position + len(layer.nodes)], layer.nodes):
            name, count = str(layer.name), len(layer.nodes)
        names.append(_text(name))
        position += count
    return _list(names)


def _numbers(values: Floats) -> str:
    return _list(map(spell, values.tolist()))


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _key(name: str) -> str:
    text = _text(name)
    return f"? {text}" if len(text.encode()) > _LONGEST_SIMPLE_KEY else text


def _text(text: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(text) and text.lower() not in _OTHER_TOOLS_GUESS:
        return text
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(char: str) -> str:
    if char.isprintable():
        return f"\\{char}" if char in '"\\' else char
    return char.encode("unicode_escape").decode()
