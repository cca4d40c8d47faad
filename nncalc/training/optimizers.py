"""Ways downhill. None knows about networks, and none decides when enough is enough.

`lbfgs` and `marquardt` minimize loss + Σ decay × parameter², with a decay for each parameter.
They yield each point that they reach, the start included, and end when they find no lower one.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Floats
from nncalc.training.objective import Objective

_MEMORY = 16
_MOST_TRIALS = 25


class Point(NamedTuple):
    parameters: Floats
    loss: float
    cost: float
    """The loss and the decay's penalty together."""


class Momentum:
    """Gradient descent: v = momentum × v + gradient, then w -= rate × v."""

    def __init__(self, rate: float, momentum: float) -> None:
        self.rate = rate
        self._momentum = momentum
        self._velocity: Floats | float = 0.0

    def step(self, gradient: Floats) -> Floats:
        """What to take from the parameters."""
        if self._momentum:
            gradient = self._velocity = self._momentum * self._velocity + gradient
        return self.rate * gradient


class Adam:
    """Kingma and Ba's method, with their constants."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._count = 0
        self._mean: Floats | float = 0.0
        self._square: Floats | float = 0.0

    def step(self, gradient: Floats) -> Floats:
        self._count += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        unbias = math.sqrt(1 - 0.999**self._count)
        rate = self.rate * unbias / (1 - 0.9**self._count)
        step: Floats = rate * self._mean / (np.sqrt(self._square) + 1e-8 * unbias)
        return step


def lbfgs(objective: Objective, start: Floats, decay: Floats) -> Iterator[Point]:
    """Limited-memory BFGS, with a line search for the weak Wolfe conditions."""

    def visit(parameters: Floats) -> tuple[Point, Floats]:
        loss, gradient = objective(parameters)
        pull = decay * parameters
        gradient += 2 * pull
        return Point(parameters, loss, loss + float(pull.dot(parameters))), gradient

    point, gradient = visit(start)
    curvature = _Curvature(len(start), 1 / max(1.0, math.sqrt(gradient.dot(gradient))))
    while True:
        yield point
        direction = curvature.solve(gradient)
        slope = gradient.dot(direction)
        if not 0 < slope < math.inf:
            return
        found, short, long, length = None, 0.0, math.inf, 1.0
        for _ in range(_MOST_TRIALS):
            trial, its_gradient = visit(point.parameters - length * direction)
            if not trial.cost < point.cost - 1e-4 * length * slope:
                long = length
            else:
                found, short = (trial, its_gradient), length
                if its_gradient.dot(direction) <= 0.9 * slope:
                    break
            length = 4 * short if long == math.inf else short + 0.35 * (long - short)
        if found is None:
            return
        curvature.learn(found[0].parameters - point.parameters, found[1] - gradient)
        point, gradient = found


class _Curvature:
    """The last few steps S and changes of gradient Y, as an inverse Hessian.

    This is Byrd, Nocedal and Schnabel's compact form, which needs a few matrix products where the
    usual two loops need dozens of calls. It keeps the inverse of R, the upper triangle of S Yᵀ.
    """

    def __init__(self, size: int, scale: float) -> None:
        self._steps, self._changes = np.zeros((2, _MEMORY, size))
        self._inverse = np.zeros((_MEMORY, _MEMORY))
        self._diagonal = np.zeros(_MEMORY)
        self._scale = scale
        self._oldest = 0

    def learn(self, step: Floats, change: Floats) -> None:
        product = step.dot(change)
        if product > 0:
            slot, self._oldest = self._oldest, (self._oldest + 1) % _MEMORY
            self._steps[slot], self._changes[slot], self._diagonal[slot] = step, change, product
            self._inverse[slot] = 0.0
            self._inverse[:, slot] = self._inverse.dot(self._steps.dot(change)) / -product
            self._inverse[slot, slot] = 1 / product
            self._scale = product / change.dot(change)

    def solve(self, gradient: Floats) -> Floats:
        first = self._inverse.dot(self._steps.dot(gradient))
        rest = self._scale * (gradient - first.dot(self._changes))
        second = (self._diagonal * first - self._changes.dot(rest)).dot(self._inverse)
        direction: Floats = rest + second.dot(self._steps)
        return direction


def marquardt(objective: Objective, start: Floats, decay: Floats) -> Iterator[Point]:
    """Levenberg-Marquardt, for the mean squared error."""

    def visit(parameters: Floats) -> Point:
        loss = objective.loss(parameters)
        return Point(parameters, loss, loss + float(decay.dot(parameters * parameters)))

    point = visit(start)
    damping = 0.1 * point.cost + 1e-30
    while True:
        yield point
        gradient, matrix = objective.linearized(point.parameters)
        gradient += decay * point.parameters
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
        undamped = diagonal + decay
        damping = max(damping, 1e-14 * undamped.max())  # or the matrix could be singular
        for _ in range(_MOST_TRIALS):
            diagonal[...] = undamped + damping
            trial = visit(point.parameters - np.linalg.solve(matrix, gradient))
            if trial.cost < point.cost:
                break
            damping *= 4
        else:
            return
        point, damping = trial, damping / 3
