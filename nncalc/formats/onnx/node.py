"""One operator's inputs and attributes, as its rule sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from nncalc.errors import Error
from nncalc.formats.onnx.algebra import Algebra, Array, Signal, Tensor


@dataclass
class Node:
    operator: str
    given: list[Tensor | None]
    """None where an optional input is left out."""
    attributes: dict[str, Any]
    output_count: int
    opset: int
    algebra: Algebra
    batch: int | None
    """How many rows the model takes, if its first axis counts them, or 0 for any number.

    The tensors here hold one row.
    """

    @property
    def x(self) -> Tensor:
        return self.input(0)

    @property
    def inputs(self) -> list[Tensor]:
        return [self.input(position) for position in range(len(self.given))]

    def has(self, position: int) -> bool:
        return position < len(self.given) and self.given[position] is not None

    def input(self, position: int) -> Tensor:
        tensor = self.given[position] if self.has(position) else None
        if tensor is None:
            raise Error(f"its input {position + 1} is missing")
        return tensor

    def constant(self, position: int) -> Array:
        tensor = self.input(position)
        if isinstance(tensor, Signal):
            raise Error(f"its input {position + 1} depends on the model's inputs")
        return tensor

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def integers(self, position: int, name: str) -> list[int] | None:
        """A setting that old opsets have as an attribute, and new ones as an input."""
        values = self.constant(position) if self.has(position) else self.get(name)
        return None if values is None else [int(value) for value in np.ravel(values)]

    def keep_one_row(self) -> None:
        """Cut down each constant that repeats itself for every row of the batch."""
        ranks = {len(each.shape) for each in self.given if isinstance(each, Signal)}
        for position, each in enumerate(self.given):
            is_rows = isinstance(each, np.ndarray) and each.shape[:1] == (self.batch,)
            if is_rows and (rows := np.asarray(each)).ndim in ranks and (rows == rows[0]).all():
                self.given[position] = rows[:1]

    def axis(self, axis: int, rank: int | None = None) -> int:
        """An axis of the first input that the operator works along, counted from 0."""
        rank = len(self.x.shape) if rank is None else rank
        if not -rank <= axis < rank:
            raise Error(f"a tensor with {rank} axes has no axis {axis}")
        if self.batch and axis % rank == 0 and any(isinstance(x, Signal) for x in self.given):
            raise across_rows()
        return axis % rank

    def mixing_axis(self, axis: int) -> int:
        """Like `axis`, for an operator whose result would depend on the other rows of a batch."""
        axis = self.axis(axis)
        if self.batch == 0 and axis == 0 and self.x.shape[0] == 1 and isinstance(self.x, Signal):
            raise across_rows()
        return axis


Rule: TypeAlias = Callable[[Node], Tensor | Sequence[Tensor | None]]
"""An operator's output, or a list of them with None for one that cannot be had."""


def across_rows() -> Error:
    return Error("it works across the rows of a batch, and nncalc fires each row alone")
