"""What the engine asks of an activation, answered for formulas and for softmax.

Arrays hold one row for each neuron and one column for each vector. Callers silence numpy's
warnings: a value that overflows or is undefined comes out as inf or nan, for them to find.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from nncalc.arrays import Floats
from nncalc.formula.functions import DEFINITIONS, FUNCTIONS, Function, Operand
from nncalc.formula.noise import denoised, finite_or_zero

T = TypeVar("T")


class Call(NamedTuple):
    """A function applied to earlier results of a formula, where result 0 is `x`."""

    function: str
    arguments: tuple[int, ...]


class _Tracked(NamedTuple):
    """A value with its slope in `x` and its size. None stands for zero, or not asked for."""

    value: Operand
    slope: Operand = None
    size: Operand = None


class _Bound(NamedTuple):
    constant: float | None
    size: Any


class Formula:
    """A function of `x`, as a list of numbers and calls of which the last is the result."""

    def __init__(self, text: str, terms: Sequence[Call | float], name: str | None = None) -> None:
        self.text = text
        """As the user typed it."""
        self.name = name
        """The built-in activation that it is, if any, under its main name."""
        self.terms = tuple(terms)
        calls = [term for term in terms if isinstance(term, Call)]
        self._call_count = len(calls)
        self.jumps = any(FUNCTIONS[call.function].jumps for call in calls)
        self.has_edges = any(map(self._meets_an_edge, calls))
        self.primitive: Function | None = None
        """The function that is the whole formula, if one is."""
        self.apply: Callable[[Floats, Floats], object] = self._apply
        """`apply(sums, out)` in plain floats. The two may be the same array."""
        if len(terms) == len(calls) == 1 and calls[0].arguments == (0,):
            self.primitive = FUNCTIONS[calls[0].function]
            self.apply = self.primitive.value

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.text, self.terms, self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def fold(self, x: T, number: Callable[[float], T], call: Callable[[Function, list[T]], T]) -> T:
        """Work the formula out in any terms: arrays, slopes, lines of C, ONNX nodes."""
        results = [x]
        for term in self.terms:
            if isinstance(term, Call):
                results.append(call(FUNCTIONS[term.function], [results[i] for i in term.arguments]))
            else:
                results.append(number(term))
        return results[-1]

    def apply_watching(self, sums: Floats, out: Floats, watch: Callable[[Floats], None]) -> None:
        """Like `apply`, and show `watch` each argument whose zero is an edge."""

        def call(function: Function, arguments: list[Operand]) -> Operand:
            if function.edge is not None:
                watch(np.broadcast_to(arguments[function.edge], sums.shape))
            return function.value(*arguments)

        out[...] = self.fold(sums, _number, call)

    def on_paper(self, sums: Floats, sizes: Floats) -> tuple[Operand, Operand]:
        """The values with each edge decided by the paper rule, and the sizes they pass on."""
        result = self._track(_Tracked(sums, size=sizes))
        return result.value, 0.0 if result.size is None else result.size

    def bound(self, sizes: Floats) -> tuple[Operand, float]:
        """The most that sums of these sizes can pass on, and the largest size at any edge."""
        if self.name in DEFINITIONS and (gain := DEFINITIONS[self.name].gain):
            return gain * sizes, 0.0
        at_edges = [0.0]

        def call(function: Function, arguments: list[_Bound]) -> _Bound:
            if function.edge is not None:
                at_edges.append(np.max(arguments[function.edge].size))
            first, last = arguments[0], arguments[-1]
            if function.name == "multiply" and (first.constant or last.constant):
                return _Bound(None, first.size * last.size)
            if function.name == "divide" and last.constant:
                return _Bound(None, first.size / last.size)
            if function.steepest in (0, math.inf):
                return _Bound(None, function.steepest or 1.0)  # a jump's value may become a term
            return _Bound(None, function.steepest * sum(argument.size for argument in arguments))

        result = self.fold(_Bound(None, sizes), lambda number: _Bound(number, abs(number)), call)
        return result.size, float(np.max(at_edges))

    def slope(self, sums: Floats, sizes: Floats | None = None) -> Operand:
        """The derivative. With `sizes`, the paper rule picks the side of a kink at 0 or an edge."""
        x = sums if sizes is None else denoised(sums, sizes)
        slope = self._track(_Tracked(x, 1.0, sizes)).slope
        return 0.0 if slope is None else slope

    def pull(
        self, gradient: Floats, sums: Floats, values: Floats, sizes: Floats | None = None
    ) -> Operand:
        """dLoss/dSum from dLoss/dValue."""
        if not self.terms:
            return gradient
        if self.primitive and sizes is None and not self.has_edges:
            return gradient * self.primitive.slopes[0](values, sums)
        return _chained(gradient, self.slope(sums, sizes))

    def _apply(self, sums: Floats, out: Floats) -> None:
        left = self._call_count

        def call(function: Function, arguments: list[Operand]) -> Operand:
            nonlocal left
            left -= 1
            return function.value(*arguments, out=None if left else out)

        if (result := self.fold(sums, _number, call)) is not out:
            out[...] = result

    def _track(self, x: _Tracked) -> _Tracked:
        return self.fold(x, lambda number: _Tracked(np.float64(number)), _tracked_call)

    def _meets_an_edge(self, call: Call) -> bool:
        edge = FUNCTIONS[call.function].edge
        if edge is None:
            return False
        argument = call.arguments[edge]
        term = self.terms[argument - 1] if argument else None
        return not isinstance(term, float) or term == 0


def _number(number: float) -> Operand:
    return np.float64(number)


def _tracked_call(function: Function, arguments: list[_Tracked]) -> _Tracked:
    values = [argument.value for argument in arguments]
    edge = function.edge
    if edge is not None and arguments[edge].size is not None:
        values[edge] = denoised(values[edge], arguments[edge].size)
    value = function.value(*values)
    if edge is not None and not np.isfinite(np.sum(values[edge]) + np.sum(value)):
        # nan is on neither side of a jump, and 1/0 must not live on as an inf that tanh can tame.
        is_pole = np.isinf(value) & (values[edge] == 0) & (not function.jumps)
        value = np.where(np.isnan(values[edge]) | is_pole, np.nan, value)
    if function.steepest == 0:
        return _Tracked(value)

    slope = size = None
    for argument, partial_slope in zip(arguments, function.slopes, strict=True):
        own_size = argument.size
        if own_size is None and function.name in ("add", "subtract"):
            own_size = np.abs(argument.value)  # a term, like a bias
        if own_size is None and argument.slope is None:
            continue
        partial = partial_slope(value, *values)
        if argument.slope is not None:
            slope = _plus(slope, _chained(partial, argument.slope))
        if own_size is not None:
            size = _plus(size, finite_or_zero(np.abs(partial) * own_size))
    return _Tracked(value, slope, size)


def _plus(total: Operand, term: Operand) -> Operand:
    return term if total is None else total + term


def _chained(outer: Operand, inner: Operand) -> Operand:
    """The chain rule, where a zero wins over the inf or nan of a branch that is not taken."""
    product = np.multiply(outer, inner, dtype=np.float64)
    if np.isnan(np.sum(product)):
        return np.where((outer == 0) | (inner == 0), 0.0, product)
    return product


class Softmax(NamedTuple):
    """`softmax` or `log_softmax`: the one activation that spans the neurons of a layer."""

    text: str
    name: str
    jumps: bool = False
    has_edges: bool = False

    @property
    def logarithmic(self) -> bool:
        return self.name == "log_softmax"

    def apply(self, sums: Floats, out: Floats) -> None:
        np.subtract(sums, sums.max(axis=0), out)
        if self.logarithmic:
            out -= np.log(np.exp(out).sum(axis=0))
        else:
            out /= np.exp(out, out).sum(axis=0)

    def on_paper(self, sums: Floats, sizes: Floats) -> tuple[Operand, Operand]:
        values = np.empty_like(sums)
        self.apply(sums, values)
        shares = self._shares(values)
        passed = sizes + (shares * sizes).sum(axis=0)
        return values, passed if self.logarithmic else shares * passed

    def bound(self, sizes: Floats) -> tuple[Operand, float]:
        return sizes + sizes.max(), 0.0

    def pull(
        self, gradient: Floats, sums: Floats, values: Floats, sizes: Floats | None = None
    ) -> Operand:
        weighted = gradient if self.logarithmic else gradient * values
        return weighted - self._shares(values) * weighted.sum(axis=0)

    def _shares(self, values: Floats) -> Floats:
        return np.exp(values) if self.logarithmic else values


Activation: TypeAlias = Formula | Softmax
