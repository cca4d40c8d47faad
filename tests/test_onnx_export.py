import numpy as np
import onnx
import pytest
from exported import (
    FORMULAS,
    OFF_A_JUMP,
    ON_A_JUMP,
    assert_close,
    gates,
    graphs,
    rows_for,
    side_by_side,
    through_onnx,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator

import nncalc
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.formats.yaml_writer import yaml_lines
from nncalc.formula.functions import ACTIVATIONS

both_types = pytest.mark.parametrize("dtype", ["float64", "float32"])


def back(network, folder, dtype):
    nncalc.save(network, folder / "back.onnx", dtype)
    return nncalc.load(folder / "back.onnx")


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_function_runs_in_onnx_runtime(tmp_path, formula):
    network = side_by_side([formula])
    rows = rows_for(network)
    assert_close(through_onnx(network, rows, tmp_path), network.fire(rows), "float32")


def test_every_function_in_float64(tmp_path):
    # ONNX's own evaluator has every operator in float64, though its erf is a float32 one.
    network = side_by_side([text for text in FORMULAS if "erf" not in text and "gelu" not in text])
    nncalc.save(network, tmp_path / "net.onnx", "float64")
    onnx.checker.check_model(tmp_path / "net.onnx", full_check=True)
    rows = rows_for(network)
    with np.errstate(all="ignore"):
        [actual] = ReferenceEvaluator(str(tmp_path / "net.onnx")).run(None, {"input": rows})
    assert_close(actual, network.fire(rows))


@settings(max_examples=60)
@given(graphs())
def test_any_graph_runs_and_reads_back(tmp_path_factory, network):
    folder, rows = tmp_path_factory.mktemp("onnx"), rows_for(network, 5)
    assert_close(through_onnx(network, rows, folder), network.fire(rows), "float32")
    again = back(network, folder, "float64")
    assert (again.inputs, again.outputs) == (network.inputs, network.outputs)
    assert_close(parse_yaml("".join(yaml_lines(again))).fire(rows), network.fire(rows))


@both_types
def test_noise_decides_no_jump(tmp_path, dtype):
    network, expected = gates(ON_A_JUMP + OFF_A_JUMP)
    assert through_onnx(network, [[1, 1]], tmp_path, dtype)[0].tolist() == expected.tolist()
    assert back(network, tmp_path, dtype).fire([1, 1]).tolist() == expected.tolist()


def test_softmax_of_large_sums(tmp_path):
    network = parse_yaml(
        "{inputs: 1, layers: [{activation: softmax, weights: [[1], [1], [1]], bias: [-1, 0, 1]}]}"
    )
    actual = through_onnx(network, [[1001], [-1001]], tmp_path)
    np.testing.assert_allclose(actual, [[0.090031, 0.244728, 0.665241]] * 2, atol=6e-7)


def test_versions_and_shapes(tmp_path):
    nncalc.save(side_by_side(["relu", "tanh"]), tmp_path / "net.onnx")
    model = onnx.load(tmp_path / "net.onnx")
    assert (model.ir_version, [each.version for each in model.opset_import]) == (8, [17])
    ports = [port.type.tensor_type for port in (*model.graph.input, *model.graph.output)]
    shapes = [[axis.dim_param or axis.dim_value for axis in port.shape.dim] for port in ports]
    assert shapes == [["batch", 3], ["batch", 6]]
    assert {port.elem_type for port in ports} == {onnx.TensorProto.FLOAT}


@both_types
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_a_built_in_activation_reads_back_by_name(tmp_path, name, dtype):
    network = side_by_side([name])
    again = back(network, tmp_path, dtype)
    assert {activation.text for activation in again.activations} == {name}
    assert again.weights.tolist() == network.weights.tolist()  # the decimals as they were typed
    assert again.biases.tolist() == network.biases.tolist()


@both_types
def test_every_function_reads_back(tmp_path, dtype):
    network = side_by_side(FORMULAS)
    rows = rows_for(network)
    assert_close(back(network, tmp_path, dtype).fire(rows), network.fire(rows), dtype)


_TAME = [
    "tanh",
    "sin",
    "gelu",
    "selu",
    "leaky_relu",
    "silu",
    "hard_sigmoid",
    "gaussian",
    "abs",
    "-",
]
formulas = st.recursive(
    st.sampled_from(["x", "x", "2", "0", "-0.5", "pi"]),
    lambda inner: st.one_of(
        st.builds("{}({})".format, st.sampled_from(_TAME), inner),
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*<"), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max", "leaky_relu"]), inner, inner),
        st.builds("({}) / (1 + ({})^2)".format, inner, inner),
        st.builds("where({}, {}, {})".format, inner, inner, inner),
    ),
    max_leaves=10,
)


@given(formulas)
def test_any_formula_reads_back(tmp_path_factory, formula):
    network = side_by_side([formula])
    rows = rows_for(network)
    again = back(network, tmp_path_factory.mktemp("onnx"), "float64")
    assert_close(again.fire(rows), network.fire(rows))


@pytest.mark.parametrize(
    "formula", ["gelu(" * 30 + "x" + ")" * 30, "x * (" + "+".join(["sin(x)"] * 150) + ")"]
)
def test_a_long_formula_reads_back(tmp_path, formula):
    network = side_by_side([formula])
    rows = rows_for(network)
    assert_close(back(network, tmp_path, "float64").fire(rows), network.fire(rows))


def test_names_travel_with_the_model(tmp_path):
    network = parse_yaml(
        "{name: größe, description: A test., inputs: [h1, 'a,\"b'], layers:"
        " [{weights: [[1, 2]], activation: relu}, {names: [h2.1, x1], weights: [[1], [2]]}]}"
    )
    again = back(network, tmp_path, "float32")
    assert (again.name, again.description) == ("größe", "A test.")
    assert (again.inputs, again.outputs) == (("h1", 'a,"b'), ("h2.1", "x1"))


@pytest.mark.parametrize("file", ["net.onnx", "net.c"])
@pytest.mark.parametrize(
    ("activation", "weight", "size"),
    [("x", 1e39, "1e+39"), ("step", 1e-50, "1e-50"), ("x * 1e-60", 1, "1e-60")],
)
def test_numbers_that_float32_cannot_hold(tmp_path, file, activation, weight, size):
    network, _ = gates([(activation, [weight, 0], 0, None)])
    with pytest.raises(nncalc.Error) as caught:
        nncalc.save(network, tmp_path / file, "float32")
    assert f"'y0' has a number of size {size}" in str(caught.value)
    assert "--dtype float64" in str(caught.value)
    assert not list(tmp_path.iterdir())
