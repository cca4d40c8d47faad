"""The network that users hold: a graph that fires."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from nncalc.arrays import Floats
from nncalc.engine.firing import Engine
from nncalc.engine.plan import Plan
from nncalc.errors import Error, RowError, counted, listed
from nncalc.graph import Graph
from nncalc.parallel import available_cores

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MOST_THREADS = 4  # each needs Python's lock between numpy calls


class Network(Graph):
    """An immutable, picklable network. `inputs`, `neurons` and `outputs` are names."""

    def fire(self, values: "ArrayLike | None" = None) -> Floats:
        """The outputs: a 1-D array for one vector, a row each for a 2-D array of vectors.

        With no argument, the stored input values are fired.
        """
        inputs = numbers(self.stored_values() if values is None else values)
        if inputs.shape == self._vector_shape:
            return self.engine.vector(inputs)
        if inputs.shape[1:] != self._vector_shape:
            raise Error(
                f"expected {self.describe_inputs()} or a 2-D array with a row of them each, "
                f"not an array of shape {inputs.shape}"
            )
        require_in_order(values, self.inputs)
        try:
            return self.engine.values(inputs, threads=min(available_cores(), _MOST_THREADS))
        except RowError as error:
            raise Error(f"row {error.row + 1} (index {error.row}): {error}") from None

    def stored_values(self) -> Floats:
        if self.stored is None:
            raise Error(f"no input values are stored; give {self.describe_inputs()}", self.place)
        return self.stored

    def describe_inputs(self) -> str:
        return f"{counted(len(self.inputs), 'value')} ({listed(self.inputs)})"

    def with_parameters(self, weights: Floats, biases: Floats) -> Self:
        """The same graph with other weights, one for each link, and biases, one for each neuron."""
        return replace(self, weights=weights.copy(), biases=biases.copy())

    @cached_property
    def plan(self) -> Plan:
        return Plan(self)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.plan)

    @cached_property
    def _vector_shape(self) -> tuple[int]:
        return (len(self.inputs),)


def require_in_order(values: object, names: tuple[str, ...]) -> None:
    """Refuse a data frame that has these names in another order."""
    headings = tuple(map(str, getattr(values, "columns", ())))
    if headings and headings != names and sorted(headings) == sorted(names):
        raise Error(
            f"values are taken by position, but the columns are {listed(headings)}; "
            f"put them in the order {listed(names)}"
        )


def numbers(values: "ArrayLike") -> Floats:
    """A caller's values as a float64 array."""
    try:
        array = np.asarray(values)
        if hasattr(values, "recordmask"):  # a masked value is missing, whatever lies under it
            array = np.where(np.ma.array(values).mask, np.nan, array)
        if array.dtype.kind == "c":
            raise TypeError("they are complex")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise Error(f"the values must be real numbers in rows of one length: {error}") from None
