"""The choices that a run can be given, and which of them go together."""

import math
from typing import NamedTuple

from nncalc.errors import Error, unknown

DEFAULTS = {"gd": (0.1, 1000), "adam": (0.001, 1000), "perceptron": (0.1, 100)}
"""Each book method's rate and epochs."""

_TAKEN_BY = {
    "rate": ("gd", "adam", "perceptron"),
    "epochs": ("gd", "adam", "perceptron"),
    "batch": ("gd", "adam"),
    "momentum": ("gd",),
}


class Settings(NamedTuple):
    method: str | None = None
    loss: str | None = None
    rate: float | None = None
    epochs: int | None = None
    batch: int | None = None
    momentum: float | None = None
    freeze_biases: bool = False
    seed: int = 0

    def check(self) -> None:
        if self.method is not None and self.method not in DEFAULTS:
            raise Error(unknown("method", str(self.method), DEFAULTS))
        for name, methods in _TAKEN_BY.items():
            if getattr(self, name) is not None and self.method not in methods:
                reason = "" if self.method else "; without a method, nncalc chooses for itself"
                raise Error(f"--{name} needs --method {' or '.join(methods)}{reason}")
        if self.method == "perceptron" and self.loss:
            raise Error("the perceptron rule has no loss; leave out --loss")
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise Error(f"--rate must be a number above 0, such as 0.1, not {self.rate}")
        if self.momentum is not None and not 0 <= self.momentum < 1:
            raise Error(f"--momentum must be at least 0 and below 1, not {self.momentum}")
        for name, least in (("epochs", 1), ("batch", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and not (hasattr(value, "__index__") and value >= least):
                raise Error(f"--{name} must be a whole number of at least {least}, not {value}")
