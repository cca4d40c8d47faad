"""Operators that move elements about, and the constants that tell them how."""

from collections.abc import Callable

import numpy as np

from nncalc.formats.onnx.algebra import Array, Signal, Tensor, check_size
from nncalc.formats.onnx.node import Node, Rule, across_rows


def _moved(node: Node, rearrange: Callable[[Array], Array]) -> Tensor:
    return node.algebra.rearranged(node.x, rearrange)


def _constant(node: Node) -> Tensor:
    [value] = node.attributes.values()
    return np.asarray(value)


def _constant_of_shape(node: Node) -> Tensor:
    shape = node.integers(0, "") or []
    check_size(shape)
    return np.broadcast_to(np.reshape(node.get("value", 0.0), ()), shape)


def _shape(node: Node) -> Tensor:
    shape = np.array(node.x.shape, np.int64)
    if node.batch and isinstance(node.x, Signal):
        shape[:1] = node.batch
    if node.operator == "Size":
        return np.array(shape.prod())
    return shape[node.get("start") : node.get("end")]


def _product_of_sizes(node: Node) -> Tensor:
    axes = tuple(node.integers(1, "axes") or ()) or None
    return np.asarray(node.constant(0).prod(axes, keepdims=bool(node.get("keepdims", 1))))


def _reshape(node: Node) -> Tensor:
    shape = node.integers(1, "shape") or []
    if node.batch and isinstance(node.x, Signal):
        if not shape or shape[0] not in (node.batch, 0, -1):
            raise across_rows()
        shape[0] = -1 if shape[0] == -1 else 1
    if not node.get("allowzero"):
        shape = [size or node.x.shape[axis] for axis, size in enumerate(shape)]
    return _moved(node, lambda array: array.reshape(shape))


def _flatten(node: Node) -> Tensor:
    axis, shape = node.get("axis", 1), node.x.shape
    rows = np.prod(shape if axis == len(shape) else shape[: node.axis(axis)], dtype=int)
    return _moved(node, lambda array: array.reshape(rows, -1))


def _squeeze(node: Node) -> Tensor:
    axes = node.integers(1, "axes")
    return _moved(node, lambda array: array.squeeze(tuple(map(node.axis, axes)) if axes else None))


def _unsqueeze(node: Node) -> Tensor:
    axes = node.integers(1, "axes") or []
    rank = len(node.x.shape) + len(axes)
    return _moved(node, lambda array: np.expand_dims(array, [node.axis(a, rank) for a in axes]))


def _transpose(node: Node) -> Tensor:
    order = node.get("perm") or range(len(node.x.shape))[::-1]
    for position, axis in enumerate(order):
        if axis != position:
            node.axis(axis)
    return _moved(node, lambda array: array.transpose(order))


def _expand(node: Node) -> Tensor:
    sizes = node.integers(1, "shape") or []
    if node.batch and isinstance(node.x, Signal) and sizes[:1] == [node.batch]:
        sizes[0] = 1
    shape = np.broadcast_shapes(node.x.shape, tuple(sizes))
    return _moved(node, lambda array: np.broadcast_to(array, shape))


def _tile(node: Node) -> Tensor:
    repeats = node.integers(1, "") or []
    check_size([node.x.size, *repeats])
    return _moved(node, lambda array: np.tile(array, repeats))


def _concat(node: Node) -> Tensor:
    return node.algebra.joined(node.inputs, node.axis(node.get("axis", 1)))


def _split(node: Node) -> list[Tensor]:
    axis = node.axis(node.get("axis", 0))
    length = node.x.shape[axis]
    even = -(-length // node.output_count)
    sizes = node.integers(1, "split") or [even] * node.output_count
    pieces = np.split(np.arange(length), np.cumsum(sizes)[:-1])
    return [_taken(node, piece, axis) for piece in pieces]


def _slice(node: Node) -> Tensor:
    starts, ends = node.integers(1, "starts") or [], node.integers(2, "ends") or []
    axes = node.integers(3, "axes") or range(len(starts))
    steps = node.integers(4, "steps") or [1] * len(starts)
    slices = [slice(None)] * len(node.x.shape)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        length = node.x.shape[axis]
        if start != 0 or step != 1 or end < max(length, node.batch or 0):
            slices[node.axis(axis)] = slice(max(start, -length), end, step)
    return _moved(node, lambda array: array[tuple(slices)])


def _gather(node: Node) -> Tensor:
    if node.operator == "Gather":
        return _taken(node, node.constant(1), node.axis(node.get("axis", 0)))
    return _taken(node, node.constant(1).ravel(), node.axis(-1))


def _taken(node: Node, positions: Array, axis: int) -> Tensor:
    check_size([node.x.size // max(node.x.shape[axis], 1), positions.size])
    return _moved(node, lambda array: array.take(positions.astype(np.int64), axis))


RULES: dict[str, Rule] = {
    **dict.fromkeys(("Identity", "ZipMap"), lambda node: node.x),
    **dict.fromkeys(("Shape", "Size"), _shape),
    **dict.fromkeys(("Gather", "ArrayFeatureExtractor"), _gather),
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "ReduceProd": _product_of_sizes,
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Transpose": _transpose,
    "Expand": _expand,
    "Tile": _tile,
    "Concat": _concat,
    "Split": _split,
    "Slice": _slice,
}
