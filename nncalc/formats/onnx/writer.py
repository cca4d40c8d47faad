"""ONNX out: a Gemm and an activation for each stage."""

import json
from bisect import bisect_right
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from nncalc import __version__
from nncalc.arrays import Ints
from nncalc.files import replacing
from nncalc.formats.exporting import DENOISED, SIZE, SUM, Export, Program, Stage
from nncalc.formats.onnx import INPUT_NAMES, NAME, OUTPUT_NAMES, PAPER_RULE
from nncalc.formula import Softmax
from nncalc.formula.functions import Function
from nncalc.network import Network

# Old enough for any runtime still in use, whatever the version of the onnx package.
_IR_VERSION, _OPSET = 8, 17
_INPUT, _OUTPUT = "input", "output"

# Attributes are float32, so a float64 export spells these activations out.
_FLOAT32_OPERATORS: dict[str | None, tuple[str, dict[str, float]]] = {
    "leaky_relu": ("LeakyRelu", {"alpha": 0.01}),
    "selu": ("Selu", {}),
    "hard_sigmoid": ("HardSigmoid", {"alpha": 1 / 6, "beta": 0.5}),
}


def write_onnx(network: Network, path: str, dtype: str) -> None:
    writer = _Writer(Export(network, dtype))
    graph = helper.make_graph(
        writer.nodes,
        network.name or "network",
        [helper.make_tensor_value_info(_INPUT, writer.type, ["batch", len(network.inputs)])],
        [helper.make_tensor_value_info(_OUTPUT, writer.type, ["batch", len(network.outputs)])],
        writer.initializers,
    )
    model = helper.make_model(
        graph,
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="nncalc",
        producer_version=__version__,
        doc_string=network.description or "",
    )
    metadata = {INPUT_NAMES: json.dumps(network.inputs), OUTPUT_NAMES: json.dumps(network.outputs)}
    helper.set_model_props(model, metadata | ({NAME: network.name} if network.name else {}))
    with replacing(path) as file:
        file.write(model.SerializeToString())


class _Writer:
    def __init__(self, export: Export) -> None:
        self._dtype = export.dtype
        self.type = helper.np_dtype_to_tensor_dtype(np.dtype(export.dtype))
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self._number = cache(lambda value: self._constant("number", value))
        self._program = cache(lambda formula: Program(formula, export.dtype))
        # Each tensor of values, with the positions that it holds.
        self._tensors = [(_INPUT, range(len(export.network.inputs)))]
        for stage in export.stages:
            self._tensors.append((self._stage(stage), stage.positions))
        result = self._gathered(export.outputs)
        if result != self.nodes[-1].output[0]:
            self._node("Identity", result)
        self.nodes[-1].output[0] = _OUTPUT

    def _stage(self, stage: Stage) -> str:
        sources, weights = stage.sources, stage.weights
        if not len(sources):  # zeros times an input, to have a row for each of the batch's
            sources = np.array(self._tensors[0][1][:1], int)
            weights = np.zeros((len(stage.bias), len(sources)))
        values = self._gathered(sources) if len(sources) else _INPUT
        terms = values, self._constant("weights", weights), self._constant("bias", stage.bias)
        sums = self._node("Gemm", *terms, transB=1)

        activation = stage.activation
        if isinstance(activation, Softmax):
            return self._node("LogSoftmax" if activation.logarithmic else "Softmax", sums, axis=1)
        if self._dtype == "float32" and activation.name in _FLOAT32_OPERATORS:
            operator, attributes = _FLOAT32_OPERATORS[activation.name]
            return self._node(operator, sums, **attributes)
        program = self._program(activation)
        if isinstance(program.result, float):
            zeros = self._node("Mul", sums, self._number(0.0))
            return self._node("Add", zeros, self._number(program.result))
        results = {SUM: sums}
        if SIZE in program.needed:
            results[SIZE] = self._node("Gemm", *(self._node("Abs", t) for t in terms), transB=1)
        for number, function, arguments in program.calls:
            names = [results[a] if isinstance(a, int) else self._number(a) for a in arguments]
            results[number] = self._call(function, *names)
        return results[program.result]

    def _call(self, function: Function, first: str, *others: str) -> str:
        if function is DENOISED:
            is_noise = self._node("Less", self._node("Abs", first), *others)
            return self._node("Where", is_noise, self._number(0.0), first, doc_string=PAPER_RULE)
        if function.onnx == "Where":
            return self._node("Where", self._node("Equal", first, self._number(0.0)), *others[::-1])
        if function.onnx in ("Greater", "GreaterOrEqual", "Equal"):
            truth = self._node(function.onnx, first, self._number(0.0))
            return self._node("Cast", truth, to=self.type)
        return self._node(function.onnx, first, *others)

    def _gathered(self, positions: Ints) -> str:
        """A tensor of the values at these positions."""

        def holder(position: int) -> int:
            return bisect_right(self._tensors, position, key=lambda each: each[1].start) - 1

        pieces = []
        for index, run in groupby(positions.tolist(), holder):
            (tensor, held), wanted = self._tensors[index], list(run)
            if len(wanted) != len(held) or wanted != list(held):
                columns = self._constant("columns", np.array(wanted) - held.start, "int64")
                tensor = self._node("Gather", tensor, columns, axis=1)
            pieces.append(tensor)
        return pieces[0] if len(pieces) == 1 else self._node("Concat", *pieces, axis=1)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes) + 1}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def _constant(self, kind: str, values: Any, dtype: str | None = None) -> str:
        name = f"{kind}_{len(self.initializers) + 1}"
        with np.errstate(all="ignore"):
            array = np.array(values, dtype or self._dtype)
        self.initializers.append(numpy_helper.from_array(array, name))
        return name
