"""ONNX in: run the model's operators on algebra instead of numbers."""

import math
from collections import ChainMap, Counter
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from nncalc import limits
from nncalc.builder import Builder
from nncalc.errors import Error, listed, printable, quoted
from nncalc.files import read_bytes
from nncalc.formats.draft import Draft
from nncalc.formats.onnx import (
    INPUT_NAMES,
    NAME,
    OUTPUT_NAMES,
    PAPER_RULE,
    elementwise,
    mixing,
    ports,
    shaping,
)
from nncalc.formats.onnx.algebra import Algebra, Signal, Tensor, footprint
from nncalc.formats.onnx.node import Node, across_rows
from nncalc.formats.onnx.protos import AttributeProto, GraphProto, ModelProto, NodeProto
from nncalc.formats.onnx.tensors import Tensors, shortest
from nncalc.graph import numbered
from nncalc.network import Network
from nncalc.problems import Problems

RULES = {**elementwise.RULES, **shaping.RULES, **mixing.RULES}
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_QUANTISING = ("Quantize", "Dequantize", "QLinear", "Integer", "NBits")
_MOST_COPIES = 4  # of the largest network's weights, held at once on the way

Scope = MutableMapping[str, Tensor]


@np.errstate(all="ignore")
def read_onnx(path: str) -> Network:
    model = _parse(path)
    outputs = ports.value_outputs(model)
    _refuse_unknown(_needed(model.graph, outputs))
    tensors = Tensors(model, path)
    inputs = [port for port in model.graph.input if port.name not in tensors.initializers]
    shapes = {port.name: ports.input_shape(model, port) for port in inputs}
    run, results = _run(model, tensors, shapes, outputs)
    sums = [run.algebra.sums(result) for result in results]

    # Several tensors of one value each are named for what they hold, like columns.
    input_columns = list(map(str, shapes)) if len(shapes) > 1 else []
    output_columns = [
        name for name in map(str, outputs) if len(outputs) > 1 and name.isidentifier()
    ]
    draft, builder = run.algebra.draft, Builder(Problems(path))
    count = sum(each.size for each in sums)
    if not count:
        raise Error("the model has no outputs")
    stored_inputs = ports.stored_names(model, INPUT_NAMES)
    stored_outputs = ports.stored_names(model, OUTPUT_NAMES)
    taken = stored_outputs or numbered("y", count)
    builder.inputs = ports.first_fitting(
        draft.inputs.size, taken, stored_inputs, input_columns
    ) or numbered("x", draft.inputs.size)
    builder.name = ports.metadata(model, NAME)
    builder.description = str(model.doc_string) or None
    classes = ports.class_names(model, tensors.initializers)
    names = ports.first_fitting(count, builder.inputs, stored_outputs, classes, output_columns)
    return draft.finish(builder, sums, names)


def _parse(path: str) -> ModelProto:
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

    data = read_bytes(path)
    if data.startswith(b"version https://git-lfs"):
        raise Error("this is a Git LFS pointer, not the model; run `git lfs pull`")
    with suppress(DecodeError):
        model: ModelProto = ModelProto.FromString(data)
        if model.graph.output and (model.opset_import or model.ir_version < 3):
            return model
    raise Error("this is not an ONNX model, or it is damaged or cut short")


def _run(
    model: ModelProto, tensors: Tensors, shapes: dict[str, list[int]], outputs: list[str]
) -> tuple["_Run", list[Tensor]]:
    """Run one row of a batch, or else, if the first axis is no batch, the whole of each input."""
    firsts = {shape[0] if len(shape) > 1 else 1 for shape in shapes.values()}
    if len(firsts) == 1 and (first := firsts.pop()) > 1:
        with suppress(Error):
            rows = {name: [1, *shape[1:]] for name, shape in shapes.items()}
            run = _Run(model, tensors, rows, batch=first)
            return run, run.graph(model.graph, outputs, run.scope)
    is_free = any(ports.FREE in shape for shape in shapes.values())
    run = _Run(model, tensors, shapes, batch=0 if is_free else None)
    return run, run.graph(model.graph, outputs, run.scope)


class _Run:
    def __init__(
        self, model: ModelProto, tensors: Tensors, shapes: dict[str, list[int]], batch: int | None
    ) -> None:
        self._tensors = tensors
        self._batch = batch
        self._held = 0
        """How many numbers are in the tensors that are made and still needed."""
        versions = [each.version for each in model.opset_import if each.domain in _DOMAINS[:2]]
        self._opset = max(versions, default=1)
        fixed = {name: [1 if n == ports.FREE else n for n in shapes[name]] for name in shapes}
        draft = Draft(sum(map(math.prod, fixed.values())))
        self.algebra = Algebra(draft)
        self.scope: Scope = dict(tensors.initializers)
        start = 0
        for name, shape in fixed.items():
            positions = np.arange(start, start := start + math.prod(shape))
            self.scope[name] = Signal.of(draft.inputs.take(positions), shape)

    def graph(self, graph: GraphProto, outputs: Sequence[str], scope: Scope) -> list[Tensor]:
        nodes = _needed(graph, outputs)
        uses = Counter([*outputs, *(name for node in nodes for name in _uses(node))])
        footprints: dict[str, int] = {}
        for node in nodes:
            with _converting(node):
                results = dict(zip(node.output, self._node(node, scope), strict=False))
                for name in (name for name in node.output if name and uses[name]):
                    if (result := results.get(name)) is None:
                        raise Error(f"its output {quoted(str(name))} cannot be had")
                    scope[name], footprints[name] = result, footprint(result)
                    self._held += footprints[name]
            for name in _uses(node):
                uses[name] -= 1
                if not uses[name] and name in footprints:
                    self._held -= footprints.pop(name)
                    del scope[name]
            limits.LINKS.check(self._held // _MOST_COPIES)
        return [_find(scope, name) for name in outputs]

    def _node(self, proto: NodeProto, scope: Scope) -> Sequence[Tensor | None]:
        if _is_paper_rule(proto):
            return [_find(scope, proto.input[2])]
        node = Node(
            proto.op_type,
            [_find(scope, name) if name else None for name in proto.input],
            {each.name: self._attribute(each) for each in proto.attribute},
            sum(map(bool, proto.output)),
            self._opset,
            self.algebra,
            self._batch,
        )
        if node.operator == "If":  # PyTorch asks whether an axis has size 1 before it drops it
            branch = node.attributes["then_branch" if node.constant(0).all() else "else_branch"]
            _refuse_unknown(branch.node)
            own: Scope = {each.name: self._tensors.read(each) for each in branch.initializer}
            return self.graph(branch, [port.name for port in branch.output], ChainMap(own, scope))
        if self._batch and node.operator in (*elementwise.RULES, "Concat"):
            node.keep_one_row()
        result = RULES[node.operator](node)
        results = [result] if isinstance(result, Signal | np.ndarray) else result
        signals = [each for each in results if isinstance(each, Signal)]
        if self._batch and any(signal.shape[:1] not in ((), (1,)) for signal in signals):
            raise across_rows()
        return results

    def _attribute(self, attribute: AttributeProto) -> Any:
        match attribute.type:
            case AttributeProto.INT:
                return attribute.i
            case AttributeProto.INTS:
                return list(attribute.ints)
            case AttributeProto.FLOAT:
                return shortest(attribute.f)
            case AttributeProto.FLOATS:
                return list(attribute.floats)
            case AttributeProto.STRING:
                return attribute.s.decode(errors="replace")
            case AttributeProto.STRINGS:
                return list(attribute.strings)
            case AttributeProto.TENSOR:
                return self._tensors.read(attribute.t)
            case AttributeProto.GRAPH:
                return attribute.g
        raise Error(f"its attribute {quoted(str(attribute.name))} is sparse or of an unknown kind")


@contextmanager
def _converting(node: NodeProto) -> Iterator[None]:
    """Name the node in an error. numpy's own complaints come from shapes that do not fit."""
    try:
        yield
    except limits.TooLarge:
        raise
    except Error as error:
        raise Error(f"{_described(node)}: {error.message}") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        reason = printable(str(error))
        raise Error(f"{_described(node)}: it does not fit its inputs ({reason})") from None


def _find(scope: Scope, name: str) -> Tensor:
    if name not in scope:
        raise Error(
            f"the tensor {quoted(str(name))} is used before it is made, "
            "so the model has a cycle or is damaged"
        )
    return scope[name]


def _is_paper_rule(node: NodeProto) -> bool:
    """Whether an export of nncalc's applies the rule here, as the engine will do by itself."""
    return bool(node.op_type == "Where" and node.doc_string == PAPER_RULE)


def _uses(node: NodeProto) -> Iterator[str]:
    yield from node.input[2:] if _is_paper_rule(node) else node.input
    for attribute in node.attribute:
        yield from (port.name for port in attribute.g.output)
        for inner in attribute.g.node:
            yield from _uses(inner)


def _needed(graph: GraphProto, outputs: Sequence[str]) -> list[NodeProto]:
    """The nodes that the outputs depend on, in order."""
    wanted, nodes = set(outputs), []
    for node in reversed(graph.node):
        if not wanted.isdisjoint(filter(None, node.output)):
            wanted.update(_uses(node))
            nodes.append(node)
    return nodes[::-1]


def _refuse_unknown(nodes: Sequence[NodeProto]) -> None:
    unknown = dict.fromkeys(
        str(node.op_type) if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
        for node in nodes
        if node.domain not in _DOMAINS or node.op_type not in (*RULES, "If")
    )
    if not unknown:
        return
    reason = "nncalc holds weighted sums and activations, and nothing else"
    if any(word in name for name in unknown for word in _QUANTISING):
        reason = "the model is quantised; convert the floating-point original"
    elif "ArgMax" in unknown:
        reason = "export the scores too, and use --label"
    plural = "s" * (len(unknown) > 1)
    raise Error(f"cannot convert the operator{plural} {listed(unknown)}: {reason}")


def _described(node: NodeProto) -> str:
    name = node.name or next(iter(node.output), "")
    return f"cannot convert {node.op_type} {quoted(str(name))}"
