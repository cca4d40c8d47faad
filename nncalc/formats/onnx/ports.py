"""A model's inputs and outputs: their shapes, their names, and which of them are only labels."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from nncalc.errors import Error, quoted
from nncalc.formats.onnx.algebra import Array
from nncalc.formats.onnx.protos import ModelProto, NodeProto, TensorProto, ValueInfoProto
from nncalc.formats.onnx.tensors import FLOATS

FREE = -1
_RELABELLING = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "ArrayFeatureExtractor")
_KEEPING_ORDER = ("Identity", "Cast", "ZipMap", "Softmax", "LogSoftmax", "Sigmoid")


def input_shape(model: ModelProto, port: ValueInfoProto) -> list[int]:
    """The sizes of an input's axes, of which the first may be `FREE`."""
    tensor, about = port.type.tensor_type, f"the input {quoted(str(port.name))}"
    if not tensor.HasField("shape"):
        raise Error(f"{about} is not a tensor of known shape; export the model with its shapes")
    if tensor.elem_type not in FLOATS:
        users = {node.op_type for node in model.graph.node if port.name in node.input}
        if tensor.elem_type == TensorProto.STRING or users - {"Cast", "Shape"}:
            raise Error(f"{about} does not hold floating-point numbers")
    shape = [
        axis.dim_value if axis.HasField("dim_value") and axis.dim_value >= 0 else FREE
        for axis in tensor.shape.dim
    ]
    if shape[:1] == [0] and len(shape) > 1:  # some exporters' way to write a free size
        shape[0] = FREE
    if FREE in shape[1:]:
        raise Error(f"{about} has an axis of free size after its first; export it with fixed sizes")
    return shape


def value_outputs(model: ModelProto) -> list[str]:
    """The outputs, less a classifier's label, which `--label` works out from the others."""
    makers = {name: node for node in model.graph.node for name in node.output}
    names = [port.name for port in model.graph.output]
    scores = {each for name in names for each in _trail(makers, name, _KEEPING_ORDER)}

    def is_label(name: str) -> bool:
        if model.producer_name == "skl2onnx" and name in ("label", "output_label", "class_labels"):
            return len(names) > 1
        maker = makers.get(_trail(makers, name, _RELABELLING)[-1])
        return maker is not None and maker.op_type == "ArgMax" and scores >= set(maker.input)

    return [name for name in names if not is_label(name)]


def _trail(makers: Mapping[str, NodeProto], name: str, through: Sequence[str]) -> list[str]:
    """A tensor and those that it was made from, back through these operators."""
    trail = {name: None}
    while (maker := makers.get(name)) and maker.op_type in through and maker.input:
        name = maker.input[-1 if maker.op_type == "ArrayFeatureExtractor" else 0]
        if name in trail:
            break
        trail[name] = None
    return list(trail)


def class_names(model: ModelProto, initializers: Mapping[str, Array]) -> list[str]:
    for node in model.graph.node:
        for labels in node.attribute:
            if str(labels.name).startswith("classlabels_"):
                texts = [each.decode(errors="replace") for each in labels.strings]
                return texts or list(map(str, labels.ints))
    chosen = {name for node in model.graph.node if node.op_type == "ArgMax" for name in node.output}
    for node in model.graph.node:
        is_lookup = node.op_type == "ArrayFeatureExtractor" and chosen & set(node.input)
        if is_lookup and node.input[0] in initializers:
            return [str(label) for label in initializers[node.input[0]].ravel()]
    return []


def stored_names(model: ModelProto, key: str) -> list[str]:
    """The names that nncalc's own export keeps."""
    with suppress(ValueError, RecursionError):
        names = json.loads(metadata(model, key) or "[]")
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return names
    return []


def metadata(model: ModelProto, key: str) -> str | None:
    return next((str(entry.value) for entry in model.metadata_props if entry.key == key), None)


def first_fitting(count: int, taken: Sequence[str], *choices: Sequence[str]) -> Sequence[str]:
    """The first list that has a fresh name for each of `count` values, if any has."""
    for names in choices:
        if len(names) == len(set(names) - {"", *taken}) == count:
            return names
    return []
