"""A model's stored tensors as arrays."""

import math
import os

import numpy as np

from nncalc import limits
from nncalc.errors import Error, quoted
from nncalc.files import open_to_read
from nncalc.formats.onnx.algebra import Array, check_size
from nncalc.formats.onnx.protos import ModelProto, TensorProto

FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
# Each type as raw bytes, and the field that holds it otherwise.
_STORAGE: dict[int, tuple[str, str]] = {
    TensorProto.FLOAT: ("<f4", "float_data"),
    TensorProto.DOUBLE: ("<f8", "double_data"),
    TensorProto.FLOAT16: ("<u2", "int32_data"),
    TensorProto.BFLOAT16: ("<u2", "int32_data"),
    TensorProto.BOOL: ("u1", "int32_data"),
    TensorProto.INT8: ("i1", "int32_data"),
    TensorProto.UINT8: ("u1", "int32_data"),
    TensorProto.INT16: ("<i2", "int32_data"),
    TensorProto.UINT16: ("<u2", "int32_data"),
    TensorProto.INT32: ("<i4", "int32_data"),
    TensorProto.INT64: ("<i8", "int64_data"),
}
_TYPED_DIGITS = 6  # every decimal of so many digits comes back from a float32


def shortest(value: float) -> float:
    """The decimal that a float32 stands for: 0.01, not 0.009999999776."""
    return float(str(np.float32(value)))


class Tensors:
    def __init__(self, model: ModelProto, path: str) -> None:
        self._folder = os.path.dirname(path)
        self._bytes = 0
        graph = model.graph
        if graph.sparse_initializer:
            raise Error("sparse initializers cannot be converted; export dense weights")
        self.initializers = {tensor.name: self.read(tensor) for tensor in graph.initializer}
        # Weights that were all typed as short decimals get them back, as the paper rule needs.
        typed = {}
        for tensor in graph.initializer:
            if tensor.data_type == TensorProto.FLOAT and tensor.dims:
                if (decimals := _decimals(self.initializers[tensor.name])) is None:
                    return
                typed[tensor.name] = decimals
        self.initializers |= typed

    def read(self, tensor: TensorProto) -> Array:
        """The values, with every kind of float widened to float64."""
        about = f"the tensor {quoted(str(tensor.name))}"
        if tensor.data_type == TensorProto.STRING:
            return np.array([each.decode(errors="replace") for each in tensor.string_data], object)
        if tensor.data_type not in _STORAGE:
            raise Error(f"{about} is quantised, or holds some other unusual type of number")
        check_size(tensor.dims)
        dtype, field = _STORAGE[tensor.data_type]
        self._bytes += (length := abs(math.prod(tensor.dims)) * np.dtype(dtype).itemsize)
        limits.FILE_BYTES.check(self._bytes)
        try:
            if tensor.data_location == TensorProto.EXTERNAL:
                array = np.frombuffer(self._external(tensor, length), dtype)
            elif tensor.HasField("raw_data"):
                array = np.frombuffer(tensor.raw_data, dtype)
            else:
                array = np.array(getattr(tensor, field)).astype(dtype)
            array = array.reshape(tuple(tensor.dims))
        except (ValueError, TypeError) as error:
            raise Error(f"{about} is damaged: {error}") from None
        if tensor.data_type == TensorProto.FLOAT16:
            array = array.view("<f2")
        elif tensor.data_type == TensorProto.BFLOAT16:  # the upper half of a float32
            array = np.asarray(array.astype(np.uint32) << 16).view(np.float32)
        elif tensor.data_type == TensorProto.FLOAT and not tensor.dims:
            return np.array(shortest(float(array)))
        return array.astype(np.float64 if tensor.data_type in FLOATS else np.int64)

    def _external(self, tensor: TensorProto, length: int) -> bytes:
        where = {entry.key: entry.value for entry in tensor.external_data}
        location = where.get("location", "")
        path, folder = os.path.join(self._folder, location), os.path.realpath(self._folder)
        about = f"its weights are in {quoted(location)}"
        if not os.path.realpath(path).startswith(os.path.join(folder, "")):
            raise Error(f"{about}, outside the model's folder; they are read only from there")
        if not os.path.isfile(path):
            raise Error(f"{about}, which is missing; put that file beside the model")
        offset = int(where.get("offset", 0))
        if not 0 <= offset <= os.path.getsize(path) - length:
            raise Error(f"{about}, which is cut short")
        with open_to_read(path) as file:
            file.seek(offset)
            return file.read(int(min(length, int(where.get("length", length)))))


def _decimals(values: Array) -> Array | None:
    """The short decimals that these float32 values stand for, if all of them do."""
    for sample in values.ravel()[:64], values:
        digits = _TYPED_DIGITS - 1 - np.floor(np.log10(np.abs(np.where(sample, sample, 1))))
        up, down = 10 ** np.maximum(digits, 0), 10 ** np.maximum(-digits, 0)
        decimals: Array = np.rint(sample * up / down) * down / up
        if not np.array_equal(decimals.astype(np.float32), sample):
            return None
    return decimals
