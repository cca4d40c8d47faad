"""The JSON that neat-python exports. A node is activation(bias + response × aggregation)."""

import json
import math
from collections import Counter
from typing import Any, TypeVar

from nncalc import limits
from nncalc.builder import Builder
from nncalc.errors import Error, Place, quoted, unknown
from nncalc.files import read_text
from nncalc.graph import numbered
from nncalc.network import Network
from nncalc.problems import Problems

T = TypeVar("T")

# neat-python limits most arguments first. The limit is left out where it changes nothing.
_ACTIVATIONS = {
    "sigmoid": "sigmoid",
    "tanh": "tanh",
    "sin": "sin(clip(5 * x, -60, 60))",
    "gauss": "exp(-5 * x^2)",
    "relu": "relu",
    "elu": "elu",
    "lelu": "leaky_relu(x, 0.005)",
    "selu": "selu",
    "softplus": "0.2 * softplus(min(5 * x, 60))",
    "identity": "identity",
    "clamped": "clip(x, -1, 1)",
    "inv": "where(x, 1 / x, 0)",
    "log": "log(max(x, 1e-7))",
    "exp": "exp(clip(x, -60, 60))",
    "abs": "abs(x)",
    "hat": "relu(1 - abs(x))",
    "square": "x^2",
    "cube": "x^3",
}
_STEEPNESS = {"sigmoid": 5.0, "tanh": 2.5}  # goes into the weights and the bias
_AGGREGATIONS = ("sum", "mean", "product", "max", "min", "maxabs", "median")
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "a boolean"}


def read_neat(path: str) -> Network:
    document = _document(path)
    topology = _field(document, "topology", dict)
    inputs, outputs = (_keys(topology, name) for name in ("input_keys", "output_keys"))
    limits.INPUTS.check(len(inputs))
    builder = Builder(Problems(path))
    builder.inputs, builder.outputs = numbered("x", len(inputs)), numbered("y", len(outputs))
    names = dict(zip(inputs + outputs, [*builder.inputs, *builder.outputs], strict=True))
    if len(names) < len(inputs) + len(outputs):
        raise Error("a key is given twice among input_keys and output_keys")

    links = [
        (_field(link, "from", int), _field(link, "to", int), _number(link, "weight"))
        for link in _field(document, "connections", list)
        if _field(link, "enabled", bool)
    ]
    link_counts = Counter(target for _, target, _ in links)
    gains = dict.fromkeys(inputs, 1.0)
    # An export lists the nodes in firing order, and outputs read best at the end.
    input_keys, output_keys = set(inputs), set(outputs)
    nodes = [(_field(node, "id", int), node) for node in _field(document, "nodes", list)]
    for key, node in sorted(nodes, key=lambda pair: pair[0] in output_keys):
        if key not in input_keys:
            try:
                activation, gains[key], bias = _neuron(node, link_counts[key])
                builder.add_neuron(names.setdefault(key, f"h{key}"), activation, bias)
            except Error as error:
                raise type(error)(f"node {key}: {error.message}") from None
    for key in outputs:
        if key not in gains:  # neat-python leaves out an output that it cannot reach, at 0
            builder.add_neuron(names[key])
    for source, target, weight in links:
        if source not in names or target not in gains:
            missing = target if source in names else source
            raise Error(f"a connection uses node {missing}, which is not among the nodes")
        builder.add_link(names[source], names[target], weight * gains[target])
    return builder.build()


def _document(path: str) -> Any:
    text = read_text(path)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Error(f"this is not JSON: {error.msg}", Place.within(path, text, error.pos)) from None
    except RecursionError:
        raise limits.NESTING.refusal(None) from None
    except ValueError:
        raise Error("a number has too many digits") from None
    if not isinstance(document, dict) or "network_type" not in document:
        raise Error(
            "a .json network is one that neat-python exported, but this has no network_type; "
            "nncalc's own files end in .yaml"
        )
    if (kind := _field(document, "network_type", str)) != "feedforward":
        raise Error(f"a {quoted(kind)} network keeps state; only 'feedforward' can be converted")
    if (version := _field(document, "format_version", str)).partition(".")[0] != "1":
        raise Error(f"this file has format_version {quoted(version)}, and nncalc reads 1.x")
    return document


def _neuron(node: Any, links: int) -> tuple[str, float, float]:
    """The activation, the gain on each weight, and the bias."""
    name = _function(node, "activation", tuple(_ACTIVATIONS))
    gain, bias = _aggregation(node, links)
    steepness = _STEEPNESS.get(name, 1.0)
    return _ACTIVATIONS[name], steepness * gain, steepness * bias


def _aggregation(node: Any, links: int) -> tuple[float, float]:
    """The gain on each weight, and the bias, that make the node a plain sum."""
    name = _function(node, "aggregation", _AGGREGATIONS)
    response, bias = _number(node, "response"), _number(node, "bias")
    if name == "product" and not links:
        return response, bias + response
    if name == "sum" or links <= 1:
        return response, bias
    if name == "mean" or (name == "median" and links == 2):
        return response / links, bias
    raise Error(f"the aggregation {quoted(name)} is not a weighted sum, so it cannot be converted")


def _function(node: Any, role: str, known: tuple[str, ...]) -> str:
    function = _field(node, role, dict)
    name = _field(function, "name", str)
    if function.get("custom"):
        raise Error(f"the {role} {quoted(name)} is a custom one, whose code the file does not hold")
    if name not in known:
        raise Error(unknown(role, name, known))
    return name


def _keys(topology: Any, name: str) -> list[int]:
    keys: list[Any] = _field(topology, name, list)
    if any(type(key) is not int for key in keys):
        raise Error(f"{name} must be whole numbers")
    return keys


def _field(owner: Any, name: str, kind: type[T]) -> T:
    value = owner.get(name) if isinstance(owner, dict) else None
    if type(value) is not kind:
        raise Error(f"expected {_KINDS[kind]} as {name!r} in {quoted(json.dumps(owner))}")
    return value


def _number(owner: dict[str, Any], name: str) -> float:
    value: Any = owner.get(name)
    if type(value) not in (int, float) or not -math.inf < float(str(value)) < math.inf:
        raise Error(f"expected a finite number as {name!r} in {quoted(json.dumps(owner))}")
    return float(value)
