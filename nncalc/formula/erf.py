"""The error function over arrays, which numpy lacks: a short Taylor series around grid points."""

import math
from functools import cache

import numpy as np

from nncalc.arrays import Floats

_POINTS_PER_UNIT = 256
_REACH = 6  # erf(6) is 1 to the last bit
_DEGREE = 5


@cache
def _coefficients() -> list[Floats]:
    """Taylor coefficients, highest first. Derivatives of erf are Hermite polynomials × e^-x²."""
    grid = np.arange(_REACH * _POINTS_PER_UNIT + 1) / _POINTS_PER_UNIT
    terms = [np.array([math.erf(point) for point in grid])]
    previous, derivative = np.zeros_like(grid), 2 / math.sqrt(math.pi) * np.exp(-grid * grid)
    for order in range(1, _DEGREE + 1):
        terms.append(derivative / math.factorial(order))
        previous, derivative = derivative, -2 * (grid * derivative + (order - 1) * previous)
    return terms[::-1]


def erf(x: Floats, out: Floats | None = None) -> Floats:
    distance = np.minimum(np.abs(x), _REACH)
    point = np.rint(distance * _POINTS_PER_UNIT)
    offset = distance - point / _POINTS_PER_UNIT
    index = point.astype(np.intp)
    highest, *others = _coefficients()
    total = highest.take(index, mode="clip")
    for coefficients in others:
        total *= offset
        total += coefficients.take(index, mode="clip")
    result: Floats = np.copysign(total, x, out=out)
    return result
