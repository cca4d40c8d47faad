"""A model's stored tensors as arrays."""

import math
import os

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from nncalc import limits
from nncalc.errors import Error, quoted
from nncalc.files import open_to_read
from nncalc.formats.onnx.algebra import Array, check_size

FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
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
        check_size(tensor.dims)
        try:
            if min(tensor.dims, default=0) < 0:
                raise ValueError("it has a negative size")
            item = helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
            self._bytes += (length := math.prod(tensor.dims) * item)
            limits.FILE_BYTES.check(self._bytes)
            if tensor.data_location == TensorProto.EXTERNAL:
                data = self._external(tensor, length)
                tensor = TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=data)
            array = numpy_helper.to_array(tensor)
        except (ValueError, TypeError, KeyError) as error:
            raise Error(f"the tensor {quoted(str(tensor.name))} is damaged: {error}") from None
        if tensor.data_type == TensorProto.FLOAT and not tensor.dims:
            return np.array(shortest(float(array)))
        return array.astype(np.float64) if tensor.data_type in FLOATS else array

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
