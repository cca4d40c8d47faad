"""Every combination of the inputs' values, a block at a time, with steps exact in decimal."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, RowError, concerning, listed, quoted
from nncalc.network import Network
from nncalc.numerals import parse_number, spell
from nncalc.results import by_input

_WHOLE_FLOATS = 2**53
_ENDLESS = 2**128  # no run gets this far, so a count may stop here


class Listed(NamedTuple):
    values: Floats

    @property
    def size(self) -> int:
        return len(self.values)

    def take(self, first: int, count: int) -> Floats:
        """So many values from position `first`, starting again after the last."""
        return self.values.take(_positions(first, count, self.size))


class Stepped(NamedTuple):
    """(start + position × step) / scale. One division of whole numbers rounds as typing does."""

    start: int
    step: int
    scale: int
    size: int

    def take(self, first: int, count: int) -> Floats:
        positions = _positions(first, count, self.size)
        if max(abs(self.start) + abs(self.step) * self.size, self.scale) > _WHOLE_FLOATS:
            positions = positions.astype(object)  # Python's integers have no limit
        return np.asarray((self.start + positions * self.step) / self.scale, np.float64)


def _positions(first: int, count: int, size: int) -> Ints:
    first %= size
    positions: Ints = np.arange(count, dtype=np.int64 if size < _WHOLE_FLOATS else object) + first
    return positions % size if first + count > size else positions


class Grid:
    """The rows of a sweep, numbered from 0. The last input varies fastest."""

    def __init__(self, network: Network, arguments: Sequence[str]) -> None:
        """`arguments` are as typed: `a=0,1` or `a=-1:1:0.5`. Other inputs take 0 and 1."""
        self._axes: list[Listed | Stepped] = [Listed(np.array([0.0, 1.0]))] * len(network.inputs)
        self._first_row = np.zeros(len(network.inputs))
        for name, text in by_input(network, arguments).items():
            with concerning(f"input {quoted(name)}"):
                self._axes[network.node[name]] = axis = _axis(text)
            self._first_row[network.node[name]] = axis.take(0, 1)[0]
        self.size = 1
        for axis in self._axes:
            self.size = min(self.size * axis.size, _ENDLESS)

    def rows(self, start: int, most: int) -> Floats:
        """Up to `most` rows, from row `start`."""
        count = min(most, self.size - start)
        last = start + count - 1
        columns = np.repeat(self._first_row[:, np.newaxis], count, axis=1)
        stride = 1  # the number of rows for which a value holds
        for column, axis in zip(columns[::-1], reversed(self._axes), strict=True):
            if stride > last:
                break
            values = axis.take(start // stride, last // stride - start // stride + 1)
            if stride > 1:
                runs = np.full(len(values), min(stride, count))
                runs[0] = min(stride - start % stride, count)
                runs[-1] = count - runs[:-1].sum()
                values = values.repeat(runs)
            column[...] = values
            stride *= axis.size
        return columns.T


def located(error: RowError, network: Network, inputs: Floats) -> Error:
    """The error for one of these rows, which has no line to name, so its values name it."""
    pairs = zip(network.inputs, inputs[error.row], strict=True)
    point = listed(f"{name}={spell(value)}" for name, value in pairs)
    return Error(f"at {point}: {error.message}" if point else error.message)


def _axis(text: str) -> Listed | Stepped:
    if ":" not in text:
        return Listed(np.array([parse_number(item) for item in text.split(",")]))
    if text.count(":") != 2 or "," in text:
        raise Error(
            f"{quoted(text)} is neither start:stop:step, as in -1:1:0.5, nor a list, as in 0,1"
        )
    start, stop, step = (Fraction(spell(parse_number(part))) for part in text.split(":"))
    if not step:
        raise Error(f"the step of {quoted(text)} is zero")
    if (stop - start) / step < 0:
        raise Error(f"the steps of {quoted(text)} lead away from its stop; change the step's sign")
    scale = math.lcm(start.denominator, step.denominator)
    return Stepped(int(start * scale), int(step * scale), scale, (stop - start) // step + 1)
