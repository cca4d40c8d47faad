"""Telling float noise from a real difference.

A value's *size* is the scale of the terms that went into it. Rounding leaves it wrong by a few
2^-53 of that size, so anything within `NOISE` of the size counts as nothing.
"""

from typing import Any

import numpy as np

from nncalc.arrays import Floats

NOISE = 2.0**-46


def denoised(values: Floats, sizes: Floats) -> Floats:
    """The values, with those that are zero on paper made zero."""
    return np.where(np.abs(values) < NOISE * sizes, 0.0, values)


def finite_or_zero(sizes: Any) -> Any:
    """An endless size, as at the foot of `sqrt`, says nothing and must not swallow real values."""
    return sizes if np.isfinite(np.sum(sizes)) else np.where(np.isfinite(sizes), sizes, 0.0)
