"""Gradient descent and Adam as the books give them: no scaling, shuffling or early stop."""

import math

import numpy as np

from nncalc.arrays import Floats
from nncalc.errors import Error
from nncalc.training.history import Journal
from nncalc.training.objective import Model, Objective
from nncalc.training.optimizers import Adam, Momentum

_BLOWN_UP = 10  # times the loss at the start, or that of answering 0


def fit_by_gradients(
    model: Model,
    inputs: Floats,
    targets: Floats,
    optimizer: Momentum | Adam,
    epochs: int,
    batch: int | None,
    journal: Journal,
) -> Floats:
    """An epoch's loss is the mean over its rows, each as it was before its own update."""
    everything = Objective(model, inputs, targets)
    parameters = model.parameters()
    first = everything.loss(parameters)
    if not math.isfinite(first):
        raise Error(
            "at the starting weights some neuron overflows or is undefined on these rows; "
            "scale the inputs, or leave out --method, which scales them for you"
        )

    def diverged(how: str) -> Error:
        return Error(
            f"training diverged: {how}; try --rate {optimizer.rate / 10:g}, "
            "or leave out --method, which scales the data and needs no rate"
        )

    count, size = len(inputs), batch or len(inputs)
    lowest = math.inf
    for epoch in range(1, epochs + 1):
        if size >= count:
            scored = parameters
            total, gradient = everything(parameters)
            parameters = parameters - optimizer.step(gradient)
        else:
            total = 0.0
            for start in range(0, count, size):
                rows = slice(start, start + size)
                model.set(parameters)
                loss, gradient = model.descent(inputs[rows].T, targets[rows].T)
                scored = parameters = parameters - optimizer.step(gradient)
                total += loss * min(size, count - start) / count
        if not math.isfinite(total):
            raise diverged(f"the loss overflowed in epoch {epoch:,}")
        if total < lowest:
            lowest, journal.best = total, scored
        journal.epoch(total)

    last = everything.loss(parameters)
    bound = _BLOWN_UP * max(first, float(np.square(targets).sum() / count))
    if not last <= bound or not np.isfinite(parameters).all():
        raise diverged(f"the loss rose from {first:.6g} to {last:.6g}")
    return parameters
