"""The one table of functions. Firing, the backward pass and the exporters all read it."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nncalc.formula.erf import erf

Operand = Any  # an array or a numpy scalar: the two mix freely


class Function(NamedTuple):
    """A primitive. All else in a formula is defined through these."""

    name: str
    value: Callable[..., Operand]
    """`value(*arguments, out=None)`, where `out` may be one of the arguments."""
    slopes: tuple[Callable[..., Operand], ...]
    """One for each argument: `slope(value, *arguments)`. At a kink, the slope from the left."""
    c: str
    """A C expression in `{0}`, `{1}`...; `{f}` ends the name of a function from <math.h>."""
    onnx: str
    """The ONNX operator. One that compares has 0 as its second operand."""
    steepest: float = math.inf
    """A bound on every slope, where there is one."""
    edge: int | None = None
    """The argument at whose zero the function jumps or ends: there the paper rule decides."""
    jumps: bool = False


class Definition(NamedTuple):
    """A function written as a formula in `x` and, if it has a `default`, a parameter `a`."""

    formula: str
    default: float | None = None
    gain: float | None = None
    """A bound on the size that it passes on, where its terms alone do not show one."""


@lru_cache(maxsize=64)
def _zeros(shape: tuple[int, ...]) -> Operand:
    return np.zeros(shape)


def _relu(x: Operand, out: Operand = None) -> Operand:
    # numpy compares two arrays three times as fast as an array and a scalar.
    return np.maximum(x, _zeros(x.shape), out=out)


def _sigmoid(x: Operand, out: Operand = None) -> Operand:
    return np.reciprocal(np.add(np.exp(np.negative(x, out), out), _ONE, out), out)


def _softplus(x: Operand, out: Operand = None) -> Operand:
    return np.add(_relu(x), np.log1p(np.exp(-np.abs(x))), out)


def _elu(x: Operand, out: Operand = None) -> Operand:
    return np.add(_relu(x), np.expm1(np.minimum(x, _zeros(x.shape))), out)


def _softsign(x: Operand, out: Operand = None) -> Operand:
    return np.divide(x, 1 + np.abs(x), out)


def _where(condition: Operand, a: Operand, b: Operand, out: Operand = None) -> Operand:
    return np.positive(np.where(condition != 0, a, b), out)


def _jump(name: str, decide: Callable[[Operand], Operand], c: str, onnx: str) -> Function:
    def value(x: Operand, out: Operand = None) -> Operand:
        return np.positive(decide(x), out, dtype=np.float64)

    return Function(name, value, (lambda y, x: 0.0,), c, onnx, steepest=0, edge=0, jumps=True)


_ONE = np.ones(())

# fmt: off
FUNCTIONS = {function.name: function for function in (
    Function("add", np.add, (lambda y, a, b: 1.0, lambda y, a, b: 1.0),
             "{0} + {1}", "Add", steepest=1),
    Function("subtract", np.subtract, (lambda y, a, b: 1.0, lambda y, a, b: -1.0),
             "{0} - {1}", "Sub", steepest=1),
    Function("multiply", np.multiply, (lambda y, a, b: b, lambda y, a, b: a),
             "{0} * {1}", "Mul"),
    Function("divide", np.divide, (lambda y, a, b: 1 / b, lambda y, a, b: -y / b),
             "{0} / {1}", "Div", edge=1),
    Function("power", np.power,
             (lambda y, a, b: np.where(b == 0, 0.0, b * a ** (b - 1)),
              lambda y, a, b: np.where(y == 0, 0.0, y * np.log(a))),
             "pow{f}({0}, {1})", "Pow", edge=0),
    Function("negative", np.negative, (lambda y, x: -1.0,), "-{0}", "Neg", steepest=1),

    Function("exp", np.exp, (lambda y, x: y,), "exp{f}({0})", "Exp"),
    Function("log", np.log, (lambda y, x: 1 / x,), "log{f}({0})", "Log", edge=0),
    Function("sqrt", np.sqrt, (lambda y, x: 0.5 / y,), "sqrt{f}({0})", "Sqrt", edge=0),
    Function("sin", np.sin, (lambda y, x: np.cos(x),), "sin{f}({0})", "Sin", steepest=1),
    Function("cos", np.cos, (lambda y, x: -np.sin(x),), "cos{f}({0})", "Cos", steepest=1),
    Function("abs", np.abs, (lambda y, x: np.sign(x),), "fabs{f}({0})", "Abs", steepest=1),
    Function("erf", erf, (lambda y, x: 2 / math.sqrt(math.pi) * np.exp(-x * x),),
             "erf{f}({0})", "Erf", steepest=1.13),
    Function("min", np.minimum, (lambda y, a, b: a <= b, lambda y, a, b: a > b),
             "{1} < {0} ? {1} : {0}", "Min", steepest=1),
    Function("max", np.maximum, (lambda y, a, b: a > b, lambda y, a, b: a <= b),
             "{1} > {0} ? {1} : {0}", "Max", steepest=1),
    Function("where", _where,
             (lambda y, c, a, b: 0.0, lambda y, c, a, b: c != 0, lambda y, c, a, b: c == 0),
             "{0} != 0 ? {1} : {2}", "Where", steepest=1, edge=0, jumps=True),

    _jump("step", lambda x: x >= 0, "{0} >= 0", "GreaterOrEqual"),
    _jump("positive", lambda x: x > 0, "{0} > 0", "Greater"),
    _jump("zero", lambda x: x == 0, "{0} == 0", "Equal"),
    _jump("sign", np.sign, "({0} > 0) - ({0} < 0)", "Sign"),

    Function("sigmoid", _sigmoid, (lambda y, x: y * (1 - y),),
             "1 / (1 + exp{f}(-{0}))", "Sigmoid", steepest=0.25),
    # C's exp is several times as quick as its tanh, but would lose digits near 0.
    Function("tanh", np.tanh, (lambda y, x: 1 - y * y,),
             "fabs{f}({0}) < 0.03125{f} ? tanh{f}({0}) : 1 - 2 / (1 + exp{f}(2 * {0}))", "Tanh",
             steepest=1),
    Function("relu", _relu, (lambda y, x: x > 0,), "{0} < 0 ? 0 : {0}", "Relu", steepest=1),
    Function("elu", _elu, (lambda y, x: np.exp(np.minimum(x, 0)),),
             "{0} > 0 ? {0} : expm1{f}({0})", "Elu", steepest=1),
    Function("softplus", _softplus, (lambda y, x: _sigmoid(x),),
             "({0} > 0 ? {0} : 0) + log1p{f}(exp{f}(-fabs{f}({0})))", "Softplus", steepest=1),
    Function("softsign", _softsign, (lambda y, x: (1 + np.abs(x)) ** -2.0,),
             "{0} / (1 + fabs{f}({0}))", "Softsign", steepest=1),
)}
# fmt: on

DEFINITIONS = {
    "identity": Definition("x"),
    "bipolar": Definition("2 * step(x) - 1"),
    "bipolar_sigmoid": Definition("tanh(0.5 * x)"),
    "leaky_relu": Definition("relu(x) + a * min(x, 0)", default=0.01),
    "gaussian": Definition("exp(-x^2)", gain=0.9),
    "selu": Definition("1.0507009873554805 * relu(x) + 1.7580993408473768 * elu(min(x, 0))"),
    "gelu": Definition("0.5 * x * (1 + erf(0.7071067811865476 * x))", gain=1.8),
    "silu": Definition("x * sigmoid(x)", gain=1.3),
    "hard_sigmoid": Definition("clip(x / 6 + 0.5, 0, 1)"),
}

ALIASES = {"linear": "identity", "heaviside": "step", "logistic": "sigmoid"}

ACTIVATIONS = {
    "identity": "x",
    "step": "1 if x >= 0, else 0",
    "bipolar": "1 if x >= 0, else -1",
    "sign": "-1, 0 or 1",
    "sigmoid": "1 / (1 + e^-x)",
    "bipolar_sigmoid": "2 sigmoid(x) - 1",
    "tanh": "(e^x - e^-x) / (e^x + e^-x)",
    "relu": "max(x, 0)",
    "leaky_relu": "x if x > 0, else 0.01 x",
    "elu": "x if x > 0, else e^x - 1",
    "selu": "1.0507 (x if x > 0, else 1.6733 (e^x - 1))",
    "gelu": "x (1 + erf(x / sqrt(2))) / 2",
    "silu": "x sigmoid(x)",
    "softplus": "log(1 + e^x)",
    "softsign": "x / (1 + |x|)",
    "hard_sigmoid": "clip(x / 6 + 1/2, 0, 1)",
    "gaussian": "e^(-x^2)",
    "softmax": "e^x / sum of e^x over the layer",
    "log_softmax": "x - log(sum of e^x over the layer)",
}
"""The names that stand alone as an activation, each as a textbook writes it."""

MATHEMATICS = ("exp", "log", "sqrt", "sin", "cos", "abs", "erf", "min", "max", "clip", "where")
"""The other names that a formula may call."""
