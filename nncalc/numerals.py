"""Numbers as people type them: finite decimals."""

import math
import re

from nncalc.errors import Error, quoted

UNSIGNED = r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_DECIMAL = re.compile(rf"[-+]?{UNSIGNED}")


def parse_number(text: str) -> float:
    """The value of a finite decimal such as `1e-3`, `-.5` or `010`."""
    plain = text.strip().replace("−", "-")
    if not _DECIMAL.fullmatch(plain):
        hint = "; write a decimal point" if re.fullmatch(r"[-+]?\d+,\d+", plain) else ""
        raise Error(f"{quoted(text)} is not a number{hint}" if plain else "a number is missing")
    value = float(plain)
    if not math.isfinite(value):
        raise Error(f"{quoted(text)} is too large for a float64")
    return value


def spell(value: float) -> str:
    """The shortest decimal that reads back to the same bits: `0.15`, `2`, `1e-07`."""
    return repr(float(value)).removesuffix(".0")
