"""Operators that mix elements. All but softmax come down to a matrix."""

import math
from collections.abc import Sequence

import numpy as np

from nncalc import limits
from nncalc.arrays import Ints
from nncalc.errors import Error, quoted
from nncalc.formats.onnx.algebra import Algebra, Array, Signal, Tensor, check_size
from nncalc.formats.onnx.node import Node, Rule


def _product(algebra: Algebra, left: Tensor, right: Tensor) -> Tensor:
    """numpy's `left @ right`."""
    if isinstance(right, Signal):
        if isinstance(left, Signal):
            raise Error("it multiplies two values that depend on the inputs")
        if len(right.shape) == 1 or left.ndim == 1:
            return _product(algebra, _swapped(algebra, right), _swapped(algebra, left))
        return _swapped(algebra, _product(algebra, _swapped(algebra, right), left.mT))
    if left.shape[-1] != right.shape[-2 if right.ndim > 1 else 0]:
        raise Error(f"the shapes {list(left.shape)} and {list(right.shape)} do not fit")
    if math.prod(right.shape[:-2]) != 1:
        raise Error("it has a stack of matrices as its weights")
    leading = (1,) * (right.ndim - max(len(left.shape), 2))
    shape = (*leading, *left.shape[:-1], *right.shape[1:][-1:])
    matrix = right.reshape(right.shape[-2:]).astype(np.float64, copy=False)
    check_size(shape)
    if not isinstance(left, Signal):
        return np.reshape(left @ matrix, shape)
    rows = math.prod(left.shape[:-1])
    check_size([rows, rows, matrix.size])
    limits.NEURONS.check(math.prod(shape))
    weights: Array = np.atleast_2d(matrix.T)
    if rows != 1:
        weights = np.kron(np.eye(rows), weights)
    return algebra.mixed(left, weights, shape)


def _swapped(algebra: Algebra, tensor: Tensor) -> Tensor:
    return algebra.rearranged(tensor, lambda array: array.mT if array.ndim > 1 else array)


def _matmul(node: Node) -> Tensor:
    return _product(node.algebra, node.x, node.input(1))


def _gemm(node: Node) -> Tensor:
    algebra, left, right = node.algebra, node.x, node.input(1)
    if node.opset < 29:  # old exporters count on further axes being flattened
        left = algebra.rearranged(left, lambda a: a.reshape(len(a), math.prod(a.shape[1:])))
    left = _swapped(algebra, left) if node.get("transA") else left
    right = _swapped(algebra, right) if node.get("transB") else right
    result = _times(algebra, _product(algebra, left, right), node.get("alpha", 1.0))
    if node.has(2) and node.get("beta") != 0:
        return algebra.apply("add", result, _times(algebra, node.input(2), node.get("beta", 1.0)))
    return result


def _times(algebra: Algebra, tensor: Tensor, factor: float) -> Tensor:
    return tensor if factor == 1 else algebra.apply("multiply", tensor, np.array(factor))


def _linear_model(node: Node) -> Tensor | Sequence[Tensor | None]:
    algebra, transform = node.algebra, node.get("post_transform", "NONE")
    weights = np.reshape(node.get("coefficients"), (-1, node.x.shape[-1]))
    product = _product(algebra, node.x, weights.T)
    scores = algebra.apply("add", product, np.array(node.get("intercepts", 0.0)))
    if node.operator == "LinearRegressor" and transform == "NONE":
        return scores
    if node.operator == "LinearRegressor" or transform not in ("NONE", "LOGISTIC", "SOFTMAX"):
        raise Error(f"it has the post_transform {quoted(transform)}")
    if len(weights) == 1:
        raise Error("it has one row of coefficients for two classes, where one for each is needed")
    if transform == "SOFTMAX":
        scores = algebra.softmax(scores, _groups(scores, [len(scores.shape) - 1]), "softmax")
    return [None, algebra.formula("sigmoid", scores) if transform == "LOGISTIC" else scores]


def _normalizer(node: Node) -> Tensor:
    shares = node.x
    if node.get("norm") == "L1" and isinstance(shares, Signal) and shares.adds_up_to_one:
        return shares
    raise Error("it divides by a value that depends on the inputs")


def _conv(node: Node) -> Tensor:
    """A convolution as the dense layer that it equals."""
    signal, kernels = node.x, node.constant(1)
    if not isinstance(signal, Signal) or signal.shape[0] != 1 or kernels.ndim != len(signal.shape):
        raise Error(f"the shapes {list(signal.shape)} and {list(kernels.shape)} do not fit")
    count, groups = len(kernels), node.get("group", 1)
    if kernels.shape[1] * groups != signal.shape[1] or count % groups:
        raise Error(f"its kernels do not fit {signal.shape[1]} channels")
    windows, sizes = _windows(node, kernels.shape[2:], count)
    windows = windows.reshape(groups, -1, windows.shape[-1])  # group, tap, place
    places = windows.shape[-1]
    matrix = np.zeros((count, places, signal.size + 1))  # the last column takes the padding
    for index, kernel in enumerate(kernels):
        taps = windows[index // (count // groups)]
        matrix[index, np.arange(places), taps] = kernel.reshape(-1, 1)
    result = node.algebra.mixed(
        signal, matrix[..., :-1].reshape(-1, signal.size), (1, count, *sizes)
    )
    if node.has(2):
        return node.algebra.apply("add", result, node.constant(2).reshape(-1, *[1] * len(sizes)))
    return result


def _windows(node: Node, kernel: tuple[int, ...], count: int) -> tuple[Ints, list[int]]:
    """The element under each tap at each place, or -1 on padding; and the result's sizes."""
    lengths, rank = node.x.shape[2:], len(kernel)
    strides, dilations = (np.array(node.get(key, [1] * rank)) for key in ("strides", "dilations"))
    spans = (np.array(kernel) - 1) * dilations + 1
    pads = np.reshape(node.get("pads", [0] * 2 * rank), (2, rank))
    if (padding := node.get("auto_pad", "NOTSET")).startswith("SAME"):
        total = np.maximum((-(-np.array(lengths) // strides) - 1) * strides + spans - lengths, 0)
        pads = np.array([total // 2, total - total // 2])[:: 1 if padding == "SAME_UPPER" else -1]
    padded = pads.sum(axis=0) + lengths
    sizes: list[int] = ((padded - spans) // strides + 1).tolist()
    check_size([node.x.shape[1], *padded])
    check_size([count, *sizes, node.x.size])
    check_size([node.x.shape[1], *sizes, *kernel])
    positions = np.arange(node.x.size).reshape(node.x.shape[1:])
    positions = np.pad(positions, [(0, 0), *pads.T], constant_values=-1)
    axes = tuple(range(1, rank + 1))
    view = np.lib.stride_tricks.sliding_window_view(positions, tuple(spans), axes)
    view = view[:, *(slice(None, None, step) for step in (*strides, *dilations))]
    return np.moveaxis(view, axes, range(-rank, 0)).reshape(-1, math.prod(sizes)), sizes


def _groups(tensor: Tensor, axes: list[int]) -> Ints:
    """The tensor's positions, with a row for each set that differs only along these axes."""
    positions = np.arange(tensor.size).reshape(tensor.shape)
    size = math.prod(tensor.shape[axis] for axis in axes)
    return np.moveaxis(positions, axes, range(-len(axes), 0)).reshape(-1, size)


def _softmax(node: Node) -> Tensor:
    axis = node.mixing_axis(
        node.get("axis", -1 if node.opset >= 13 else min(1, len(node.x.shape) - 1))
    )
    axes = [axis] if node.opset >= 13 else list(range(axis, len(node.x.shape)))
    name = "softmax" if node.operator == "Softmax" else "log_softmax"
    return node.algebra.softmax(node.x, _groups(node.x, axes), name)


def _reduce(node: Node) -> Tensor:
    tensor, given = node.x, node.integers(1, "axes")
    if not given and node.get("noop_with_empty_axes") and node.operator != "ReduceL2":
        return tensor
    axes = [node.mixing_axis(axis) for axis in given or range(len(tensor.shape))]
    keeps = node.get("keepdims", 1)
    shape = [1 if a in axes else n for a, n in enumerate(tensor.shape) if keeps or a not in axes]
    groups = _groups(tensor, axes)
    if node.operator == "ReduceL2":  # as in weight normalisation
        tensor = node.algebra.formula("x^2", tensor)
    weight = 1 / groups.shape[1] if node.operator == "ReduceMean" else 1
    if isinstance(tensor, Signal):
        check_size([len(groups), tensor.size])
        matrix: Array = np.zeros((len(groups), tensor.size))
        np.put_along_axis(matrix, groups, weight, axis=1)
        tensor = node.algebra.mixed(tensor, matrix, shape)
    else:
        tensor = np.reshape(tensor.ravel()[groups].sum(axis=1) * weight, shape)
    return node.algebra.formula("sqrt(x)", tensor) if node.operator == "ReduceL2" else tensor


RULES: dict[str, Rule] = {
    **dict.fromkeys(("Softmax", "LogSoftmax"), _softmax),
    **dict.fromkeys(("ReduceSum", "ReduceMean", "ReduceL2"), _reduce),
    **dict.fromkeys(("LinearRegressor", "LinearClassifier"), _linear_model),
    "MatMul": _matmul,
    "Gemm": _gemm,
    "Conv": _conv,
    "Normalizer": _normalizer,
}
