"""Tensors as algebra.

A tensor is a constant array, or a `Signal`: a formula, still pending, of weighted sums of the
neurons so far. Neurons are made only when a formula meets an operation that mixes elements.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats, Ints
from nncalc.errors import Error
from nncalc.formats.draft import Draft, Sums
from nncalc.formats.onnx.expressions import Expression, X, call, number
from nncalc.formula import Formula, parse_activation
from nncalc.formula.functions import FUNCTIONS

Array: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]

_MOST_PENDING_TERMS = 2  # so that a long chain of residual links does not copy itself at each one


class _Origin:
    """Sums, and the neurons already made of them, by formula."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums
        self.fired: dict[str, Sums] = {}
        self.is_one_softmax = False


class Signal(NamedTuple):
    """A tensor that depends on the inputs: `expression` of each of the sums, in row-major order."""

    origin: _Origin
    shape: Shape
    expression: Expression = X

    @classmethod
    def of(cls, sums: Sums, shape: Sequence[int]) -> "Signal":
        return cls(_Origin(sums), tuple(shape))

    @property
    def size(self) -> int:
        return self.origin.sums.size

    @property
    def adds_up_to_one(self) -> bool:
        """Whether it is one row of shares, straight from a softmax."""
        return self.origin.is_one_softmax and self.expression is X and self.size == self.shape[-1]


Tensor: TypeAlias = Signal | Array


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array that no network within the limits could need."""
    limits.LINKS.check(math.prod(map(int, shape)))


def footprint(tensor: Tensor) -> int:
    """How many numbers it holds."""
    if isinstance(tensor, Signal):
        return tensor.size + sum(term.weights.size for term in tensor.origin.sums.terms)
    return tensor.size


class Algebra:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def sums(self, tensor: Tensor, *, light: bool = False) -> Sums:
        """The tensor as weighted sums, for which any pending formula is fired."""
        if not isinstance(tensor, Signal):
            limits.NEURONS.check(tensor.size)
            return Sums((), tensor.ravel().astype(np.float64))
        fired, text = tensor.origin.fired, tensor.expression.text
        if text not in fired:
            factor, offset, core = tensor.expression.peeled()
            sums = tensor.origin.sums.scaled(factor, offset)
            if core is X and (sums.is_light or not light):
                return sums
            fired[text] = self.draft.fire(sums, core.activation)
        return fired[text]

    def rearranged(self, tensor: Tensor, rearrange: Callable[[Array], Array]) -> Tensor:
        """The result of a numpy function that only moves, drops or repeats elements."""
        if not isinstance(tensor, Signal):
            result = np.asarray(rearrange(tensor))
            check_size(result.shape)
            return result
        positions = np.arange(tensor.size)
        moved = np.asarray(rearrange(positions.reshape(tensor.shape)))
        limits.NEURONS.check(moved.size)
        if np.array_equal(moved.ravel(), positions):
            return tensor._replace(shape=moved.shape)
        sums = self.sums(tensor, light=moved.size > tensor.size)
        return Signal.of(sums.take(moved.ravel()), moved.shape)

    def joined(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        sizes = [tensor.size for tensor in tensors]
        check_size([sum(sizes)])
        if not any(isinstance(tensor, Signal) for tensor in tensors):
            return np.concatenate([np.asarray(tensor) for tensor in tensors], axis)
        if len(tensors) == 1:
            return tensors[0]
        sums = self.draft.join([self.sums(tensor, light=True) for tensor in tensors])
        pieces = np.split(np.arange(sums.size), np.cumsum(sizes)[:-1])
        shaped = [piece.reshape(each.shape) for piece, each in zip(pieces, tensors, strict=True)]
        moved = np.concatenate(shaped, axis)
        return Signal.of(sums.take(moved.ravel()), moved.shape)

    def mixed(self, signal: Signal, matrix: Floats, shape: Sequence[int]) -> Signal:
        """A matrix, with a column for each element, times the signal."""
        return Signal.of(self.draft.mix(self.sums(signal, light=True), matrix), shape)

    def softmax(self, tensor: Tensor, groups: Ints, name: str) -> Signal:
        """Softmax over each row of `groups`, which holds positions in the tensor."""
        sums = self.sums(tensor)
        fired = self.draft.join([self.draft.fire(sums.take(group), name) for group in groups])
        result = Signal.of(fired.take(np.argsort(groups.ravel())), tensor.shape)
        result.origin.is_one_softmax = name == "softmax" and len(groups) == 1
        return result

    def formula(self, text: str, tensor: Tensor) -> Tensor:
        """A formula of each element."""
        parsed = parse_activation(text)
        assert isinstance(parsed, Formula)
        if isinstance(tensor, Signal) and _is_long(tensor.expression):
            tensor = Signal.of(self.sums(tensor), tensor.shape)
        return parsed.fold(tensor, np.array, lambda each, given: self.apply(each.name, *given))

    def apply(self, function: str, *operands: Tensor) -> Tensor:
        """One of the table's functions, element by element, with numpy's broadcasting."""
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        check_size(shape)
        if not any(isinstance(operand, Signal) for operand in operands):
            return np.asarray(FUNCTIONS[function].value(*operands))
        spread = [self.rearranged(each, lambda a: np.broadcast_to(a, shape)) for each in operands]
        origins = {each.origin for each in spread if isinstance(each, Signal)}
        if len(origins) == 1 and all(map(_is_uniform, operands)):
            expression = call(function, *(_element(each, 0) for each in spread))
            if _fits(expression):
                return Signal(origins.pop(), shape, expression)
        if (linear := self._linear(function, spread)) is not None:
            return Signal.of(linear, shape)

        signals = [each for each in spread if isinstance(each, Signal)]
        if len(signals) == 1:
            sums = self.sums(signals[0])
            fresh = Signal.of(sums, shape)
            spread = [fresh if each is signals[0] else each for each in spread]
            if all(map(_is_uniform, operands)):
                return self.apply(function, *spread)
        elif len(origins) == 1 and not all(map(_is_uniform, operands)):
            sums = signals[0].origin.sums
        elif function in ("min", "max"):
            excess = self.apply("relu", self.apply("subtract", *spread))
            if function == "min":
                return self.apply("subtract", spread[0], excess)
            return self.apply("add", spread[1], excess)
        else:
            raise Error("it joins two values that depend on the inputs, and not by a weighted sum")
        elements = (call(function, *(_element(e, i) for e in spread)) for i in range(sums.size))
        return Signal.of(self.draft.fire_each(sums, [e.activation for e in elements]), shape)

    def _linear(self, function: str, operands: list[Tensor]) -> Sums | None:
        first, last = operands[0], operands[-1]
        if function in ("add", "subtract"):
            sign = 1.0 if function == "add" else -1.0
            return self._addend(first).plus(self._addend(last).scaled(sign))
        if function == "multiply" and not isinstance(first, Signal):
            first, last = last, first
        if function in ("multiply", "divide") and not isinstance(last, Signal):
            factors = last.ravel().astype(np.float64)
            return self.sums(first).scaled(factors if function == "multiply" else 1 / factors)
        return None

    def _addend(self, tensor: Tensor) -> Sums:
        sums = self.sums(tensor)
        return self.sums(tensor, light=True) if len(sums.terms) > _MOST_PENDING_TERMS else sums


def _is_uniform(tensor: Tensor) -> bool:
    return isinstance(tensor, Signal) or len(np.unique(tensor)) == 1


def _element(tensor: Tensor, position: int) -> Expression:
    return tensor.expression if isinstance(tensor, Signal) else number(float(tensor.flat[position]))


def _fits(expression: Expression) -> bool:
    is_short = len(expression.text) <= limits.FORMULA_LENGTH.most
    return is_short and expression.nesting <= limits.NESTING.most


def _is_long(expression: Expression) -> bool:
    """Whether an activation that uses its argument several times might not fit on top of it."""
    too_long = len(expression.text) > limits.FORMULA_LENGTH.most // 5
    return too_long or expression.nesting > limits.NESTING.most - 4
