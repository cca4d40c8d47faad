"""The record of a run, kept as it goes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from nncalc.arrays import Floats
from nncalc.network import Network


@dataclass
class History:
    method: str = ""
    """`gd`, `adam`, `perceptron`, `L-BFGS` or `Levenberg-Marquardt`."""
    loss: str = ""
    """What `losses` measures, such as `mse`."""
    losses: list[float] = field(default_factory=list, repr=False)
    """One for each epoch, on the rows being fitted."""
    planned: int | None = None
    """The most epochs that there will be, if that is known."""
    remark: str = ""
    """How the run went, in words."""


Watch: TypeAlias = Callable[[History], None]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. It carries the best network so far."""

    def __init__(self, network: Network, history: History) -> None:
        super().__init__()
        self.network = network
        self.history = history


class Journal:
    """Where a method notes each epoch, and leaves its best work in case it is interrupted."""

    def __init__(self, watch: Watch | None) -> None:
        self.history = History()
        self.best: Floats | None = None
        """Parameters that nothing changes afterwards."""
        self.unit = 1.0
        """Turns the losses that are noted into the user's units."""
        self._watch = watch

    def epoch(self, loss: float) -> None:
        self.history.losses.append(loss * self.unit)
        if self._watch:
            self._watch(self.history)
