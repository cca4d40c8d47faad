"""Neurons that decide: where a threshold or sigmoid activation switches from low to high."""

from typing import NamedTuple, TypeAlias

import numpy as np

from nncalc.formula import Activation, Formula
from nncalc.formula.functions import Function

_RISING = ("step", "positive", "sign", "sigmoid", "tanh", "softsign", "erf")


class Switch(NamedTuple):
    """An activation that only rises or only falls, and turns over at the sum `at`."""

    at: float
    below: float
    on: float
    above: float
    """Its values at sums below, on and above that one. If it `jumps`, it takes no others."""
    jumps: bool

    @property
    def level(self) -> float:
        """The value that parts its low side from its high side."""
        return (self.below + self.above) / 2 if self.jumps else self.on


def switch_of(activation: Activation) -> Switch | None:
    """The switch of `step`, `sigmoid(4.9 * x)`, `x > 0.3` and their like."""
    if not isinstance(activation, Formula):
        return None
    with np.errstate(all="ignore"):
        x: _Shape = _Line(1.0, 0.0)
        shape: _Shape = activation.fold(x, lambda number: _Line(0.0, number), _call)
        at = 0.0 if activation.name == "hard_sigmoid" else shape
        if not isinstance(at, float) or not np.isfinite(at):
            return None
        sums = at + np.array([-1.0, 0.0, 1.0]) * max(1.0, abs(at))
        below, on, above = activation.on_paper(sums, np.abs(sums))[0].tolist()
    return Switch(at + 0.0, below, on, above, activation.jumps) if below != above else None


class _Line(NamedTuple):
    slope: float
    offset: float


_Shape: TypeAlias = _Line | float | None
"""A line in x, or the sum at which a switch turns over, or neither."""


def _call(function: Function, arguments: list[_Shape]) -> _Shape:
    name, first, last = function.name, arguments[0], arguments[-1]
    lines = [each for each in arguments if isinstance(each, _Line)]
    varying = [each for each in arguments if not isinstance(each, _Line) or each.slope]
    is_scaling = name == "multiply" or (name == "divide" and last not in varying)
    is_affine = name in ("add", "subtract", "negative") or (is_scaling and len(varying) == 1)
    if len(lines) == len(arguments) and (is_affine or not varying):
        offset = float(function.value(*(np.float64(line.offset) for line in lines)))
        slopes = [line.slope or line.offset * is_scaling for line in lines]
        return _Line(float(function.value(*slopes)) if varying else 0.0, offset)
    if is_affine and len(varying) == 1:
        return varying[0]
    if name == "where" and varying == [first] and isinstance(first, float):
        return first
    if name in _RISING and isinstance(first, _Line):
        return -first.offset / first.slope
    return None
