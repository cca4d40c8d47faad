"""ONNX's message classes, without the rest of its package.

`import onnx` takes several times as long as a whole command, and reading needs none of it.
"""

import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

from nncalc import extras

__all__ = [
    "AttributeProto",
    "GraphProto",
    "ModelProto",
    "NodeProto",
    "TensorProto",
    "ValueInfoProto",
]

_MESSAGES = "onnx.onnx_ml_pb2"


def _messages() -> ModuleType:
    with suppress(ImportError):
        package = None if "onnx" in sys.modules else find_spec("onnx")
        folders = package and package.submodule_search_locations
        spec = PathFinder.find_spec(_MESSAGES, folders) if folders else None
        if spec and spec.loader:
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            return sys.modules.setdefault(_MESSAGES, module)  # where a later import will find it
    extras.require("onnx", "onnx", "reading an .onnx file")
    return import_module("onnx")


if TYPE_CHECKING:
    from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto
else:
    _module = _messages()
    globals().update({name: getattr(_module, name) for name in __all__})
