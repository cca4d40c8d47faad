"""How well a network does on some rows, beside a guess that ignores the inputs."""

from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error, RowError
from nncalc.network import Network
from nncalc.training.checks import is_flat
from nncalc.training.classes import class_indices


class Score(NamedTuple):
    measure: str
    """`accuracy`, as a share of the rows, or `mse`, the mean over rows and outputs."""
    value: float
    constant: float
    """The same for the best constant guess that the training rows suggest."""


class Scorer:
    """Chooses its measures, and its constant guesses, by the training rows' targets."""

    def __init__(self, network: Network, targets: Floats) -> None:
        self._network = network
        self._mean = targets.mean(axis=0)
        self._classes = class_indices(network, targets)
        low, high = targets.min(), targets.max()
        is_binary = low in (-1, 0) and high == 1 and ((targets == low) | (targets == high)).all()
        self._middle = (low + high) / 2 if is_binary else None

    @np.errstate(all="ignore")
    def scores(self, inputs: Floats, targets: Floats) -> list[Score]:
        try:
            return self._scores(inputs, targets)
        except RowError as error:
            raise Error(f"the trained network fails on row {error.row + 1:,}: {error}") from None

    def _scores(self, inputs: Floats, targets: Floats) -> list[Score]:
        network = self._network
        if self._classes is not None:
            wanted, commonest = targets.argmax(axis=1), np.bincount(self._classes).argmax()
            right = network.engine.winners(inputs) == wanted
            return [Score("accuracy", right.mean(), (wanted == commonest).mean())]

        scores = []
        guesses = network.engine.values(inputs), self._mean
        if (middle := self._middle) is not None:
            shares = [
                ((each > middle) == (targets > middle)).all(axis=1).mean() for each in guesses
            ]
            scores.append(Score("accuracy", *shares))
        if not scores or not all(map(is_flat, set(network.output_activations))):
            scores.append(Score("mse", *(np.square(each - targets).mean() for each in guesses)))
        return scores
