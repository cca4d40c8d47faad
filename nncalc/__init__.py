"""A calculator for small neural networks.

net = nncalc.load("xor.yaml")
net.fire([0, 1])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nncalc.errors import Error

if TYPE_CHECKING:
    from nncalc.formats import load, save
    from nncalc.network import Network
    from nncalc.training.run import train

__version__ = "0.1.0"
__all__ = ["Error", "Network", "load", "save", "train"]

# Imported on use, so that the command can set numpy up before numpy loads.
_HOMES = {"Network": "network", "load": "formats", "save": "formats", "train": "training.run"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'nncalc' has no attribute {name!r}")
        return getattr(import_module(f"nncalc.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
