"""Multiplying by powers of ten in twice float64's precision, to go between decimals and floats."""

from functools import cache

import numpy as np

from nncalc.arrays import Floats, Ints

LARGEST_POWER = 270  # leaves room for 19 digits, and for the low halves, within float64's range


@cache
def _powers() -> tuple[Floats, Floats]:
    """Each power of ten as its nearest float, and what that leaves over."""
    highs, lows = [], []
    for power in range(-LARGEST_POWER, LARGEST_POWER + 1):
        top, bottom = (10**power, 1) if power >= 0 else (1, 10**-power)
        highs.append(top / bottom)
        near_top, near_bottom = highs[-1].as_integer_ratio()
        lows.append((top * near_bottom - near_top * bottom) / (bottom * near_bottom))
    return np.array(highs), np.array(lows)


def power_of_ten(powers: Ints) -> Floats:
    return _powers()[0].take(powers + LARGEST_POWER, mode="clip")


def times_power_of_ten(values: Floats, powers: Ints) -> tuple[Floats, Floats]:
    """The rounded products, and what is missing from them (Dekker's exact product)."""
    scales, scale_rests = (table.take(powers + LARGEST_POWER, mode="clip") for table in _powers())
    products = values * scales
    (a, b), (c, d) = _halves(values), _halves(scales)
    return products, (a * c - products) + a * d + b * c + b * d + values * scale_rests


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
