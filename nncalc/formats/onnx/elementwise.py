"""Operators that work on each element alone: activations, arithmetic and scaling."""

from functools import reduce

import numpy as np

from nncalc.errors import Error, quoted
from nncalc.formats.onnx.algebra import Array, Signal, Tensor
from nncalc.formats.onnx.node import Node, Rule
from nncalc.formats.onnx.protos import TensorProto
from nncalc.formats.onnx.tensors import FLOATS
from nncalc.formula.functions import FUNCTIONS
from nncalc.numerals import spell

_PRIMITIVES = {function.onnx: function.name for function in FUNCTIONS.values()}
_PRIMITIVES |= {"Sum": "add", "Mean": "add"}
_NO_LIMIT = 3.4e38  # Clip's default is float32's largest value

# Each formula has the operator's attributes, with their defaults, in braces.
_FORMULAS: dict[str, tuple[str, dict[str, float]]] = {
    "LeakyRelu": ("leaky_relu(x, {alpha})", {"alpha": 0.01}),
    "HardSigmoid": ("clip({alpha} * x + {beta}, 0, 1)", {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": ("x * hard_sigmoid(x)", {}),
    "Celu": ("{alpha} * elu(x / {alpha})", {"alpha": 1}),
    "Mish": ("x * tanh(softplus(x))", {}),
    "Swish": ("x * sigmoid({alpha} * x)", {"alpha": 1}),
    "ThresholdedRelu": ("where(x > {alpha}, x, 0)", {"alpha": 1}),
    "Shrink": (
        "where(x < -{lambd}, x + {bias}, where(x > {lambd}, x - {bias}, 0))",
        {"lambd": 0.5, "bias": 0},
    ),
    "Binarizer": ("x > {threshold}", {"threshold": 0}),
    "Reciprocal": ("1 / x", {}),
    "Tan": ("sin(x) / cos(x)", {}),
    "Sinh": ("tanh(x) * (exp(x) + exp(-x)) / 2", {}),
    "Cosh": ("(exp(x) + exp(-x)) / 2", {}),
    "Not": ("x == 0", {}),
}
_TANH_GELU = "0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x^3)))"
_COMPARISONS = {
    "Greater": ("positive", 1),
    "GreaterOrEqual": ("step", 1),
    "Less": ("positive", -1),
    "LessOrEqual": ("step", -1),
    "Equal": ("zero", 1),
}


def _formula(node: Node) -> Tensor:
    text, defaults = _FORMULAS[node.operator]
    numbers = {name: f"({spell(node.get(name, value))})" for name, value in defaults.items()}
    return node.algebra.formula(text.format(**numbers), node.x)


def _operands(node: Node) -> list[Tensor]:
    """The inputs. Before opset 7 the second was lined up with the first at `axis`."""
    operands = node.inputs
    if node.get("broadcast") and node.get("axis") is not None:
        spare = len(node.x.shape) - node.axis(node.get("axis")) - len(operands[1].shape)
        shape = operands[1].shape + (1,) * spare
        operands[1] = node.algebra.rearranged(operands[1], lambda array: array.reshape(shape))
    return operands


def _primitive(node: Node) -> Tensor:
    function, operands = _PRIMITIVES[node.operator], _operands(node)
    count = len(FUNCTIONS[function].slopes)
    if node.operator in ("Sum", "Mean", "Min", "Max"):
        total = reduce(lambda left, right: node.algebra.apply(function, left, right), operands)
        if node.operator == "Mean":
            return node.algebra.apply("divide", total, np.array(float(len(operands))))
        return total
    if len(operands) != count:
        raise Error(f"it has {len(operands)} inputs, not {count}")
    result = node.algebra.apply(function, *operands)
    if all(isinstance(each, np.ndarray) and each.dtype.kind in "iu" for each in operands):
        return np.asarray(result).astype(np.int64)  # sizes, which divide without a remainder
    return result


def _compare(node: Node) -> Tensor:
    function, order = _COMPARISONS[node.operator]
    larger, smaller = _operands(node)[::order]
    return node.algebra.apply(function, node.algebra.apply("subtract", larger, smaller))


def _logic(node: Node) -> Tensor:
    apply, (left, right) = node.algebra.apply, _operands(node)
    if node.operator == "Xor":
        return apply("abs", apply("subtract", left, right))
    return apply("min" if node.operator == "And" else "max", left, right)


def _elu(node: Node) -> Tensor:
    is_selu = node.operator == "Selu"
    alpha = node.get("alpha", 1.6732632423543772 if is_selu else 1)
    gamma = node.get("gamma", 1.0507009873554805) if is_selu else 1
    if is_selu and node.opset < 6:
        alpha, gamma = node.get("alpha", 1.6732), node.get("gamma", 1.0507)
    text = f"{spell(gamma)} * relu(x) + {spell(gamma * alpha)} * elu(min(x, 0))"
    return node.algebra.formula("elu" if alpha == gamma == 1 else text, node.x)


def _gelu(node: Node) -> Tensor:
    kind = node.get("approximate", "none")
    if kind not in ("none", "tanh"):
        raise Error(f"it has the unknown approximation {quoted(str(kind))}")
    return node.algebra.formula("gelu" if kind == "none" else _TANH_GELU, node.x)


def _prelu(node: Node) -> Tensor:
    apply, slopes = node.algebra.apply, node.constant(1)
    if node.opset < 7 and slopes.ndim == 1:
        slopes = _by_channel(slopes, node.x)
    below = apply("multiply", slopes, apply("min", node.x, np.array(0.0)))
    return apply("add", apply("relu", node.x), below)


def _clip(node: Node) -> Tensor:
    result = node.x
    for position, name, function, sign in (1, "min", "max", -1), (2, "max", "min", 1):
        limit = node.input(position) if node.has(position) else node.get(name, sign * np.inf)
        if isinstance(limit, Signal):
            result = node.algebra.apply(function, result, limit)
        elif np.any(sign * limit < _NO_LIMIT):
            result = node.algebra.apply(function, result, np.asarray(limit))
    return result


def _cast(node: Node) -> Tensor:
    tensor, to = node.x, node.get("to")
    if node.operator == "CastLike":
        like = node.input(1)
        is_whole = isinstance(like, np.ndarray) and like.dtype.kind in "iu"
        to = TensorProto.INT64 if is_whole else TensorProto.DOUBLE
    kind = TensorProto.DataType.Name(to) if isinstance(to, int) else str(to)
    if isinstance(tensor, Signal):
        is_truth = tensor.expression.function in ("step", "positive", "zero")
        if TensorProto.DataType.Value(kind) in FLOATS or (is_truth and kind != "STRING"):
            return tensor
    elif TensorProto.DataType.Value(kind) in FLOATS:
        return tensor.astype(np.float64)
    elif "INT" in kind:
        return tensor.astype(np.int64)
    if kind == "BOOL":
        return node.algebra.formula("x != 0", tensor)
    raise Error(f"it rounds values to {kind}")


def _dropout(node: Node) -> Tensor:
    if node.has(2) and node.constant(2).any():
        raise Error("it is in training mode, and so random; export the model in evaluation mode")
    return node.x


def _batch_normalization(node: Node) -> Tensor:
    if node.get("training_mode") or node.output_count > 1:
        raise Error("it is in training mode; export the model in evaluation mode")
    scale, bias, mean, variance = (
        _by_channel(node.constant(position), node.x) for position in range(1, 5)
    )
    factor = scale / np.sqrt(variance + node.get("epsilon", 1e-5))
    apply = node.algebra.apply
    return apply("add", apply("multiply", node.x, factor), bias - mean * factor)


def _scaler(node: Node) -> Tensor:
    centred = node.algebra.apply("subtract", node.x, np.array(node.get("offset", 0.0)))
    return node.algebra.apply("multiply", centred, np.array(node.get("scale", 1.0)))


def _imputer(node: Node) -> Tensor:
    if not np.isnan(node.get("replaced_value_float", 0.0)):
        raise Error("it replaces a number, not NaN")
    return node.x  # nncalc takes no missing values


def _by_channel(values: Array, tensor: Tensor) -> Array:
    """The values, lined up with the tensor's second axis."""
    return values.reshape(values.shape + (1,) * (len(tensor.shape) - 1 - values.ndim))


RULES: dict[str, Rule] = {
    **dict.fromkeys(_PRIMITIVES, _primitive),
    **dict.fromkeys(_FORMULAS, _formula),
    **dict.fromkeys(_COMPARISONS, _compare),
    **dict.fromkeys(("And", "Or", "Xor"), _logic),
    **dict.fromkeys(("Elu", "Selu"), _elu),
    **dict.fromkeys(("Cast", "CastLike"), _cast),
    "Gelu": _gelu,
    "PRelu": _prelu,
    "Clip": _clip,
    "Dropout": _dropout,
    "BatchNormalization": _batch_normalization,
    "Scaler": _scaler,
    "Imputer": _imputer,
}
