"""What the tests of both exports share: the cases, and ways to run an export for real."""

import io
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import strategies as st

import nncalc
from nncalc.builder import Builder
from nncalc.formula.functions import ACTIVATIONS

STRICT = ["-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wdouble-promotion", "-Wshadow"]

FORMULAS = [
    *ACTIVATIONS,
    *("exp(x)", "log(abs(x) + 1)", "sqrt(abs(x))", "sin(x)", "cos(x)", "erf(x)", "-x", "2^x"),
    *("min(x, 0.5)", "max(x, 0.2 * x)", "clip(x, -1, 2)", "x^3 - x / 4", "1 / (1 + x^2)", "3"),
    *("x > 0", "x <= 0.5", "x == 0", "x != 0", "where(x > 0, sqrt(x), -2)", "-(-x) - -1"),
    *("leaky_relu(x, 0.2)", "sigmoid(4.9 * x)", "gelu(selu(x)) + pi", "where(x > 99, log(0), x)"),
]

# Each is one neuron whose argument is exactly on a jump when all its inputs are 1.
ON_A_JUMP = [
    ("step", [0.1, 0.7], -0.8, 1),
    ("step", [0.1, 0.2], -0.3, 1),
    ("x > 0", [0.1, 0.7], -0.8, 0),
    ("x > 0", [0.1, 0.2], -0.3, 0),
    ("x > 0.3", [0.1, 0.2], 0, 0),
    ("x >= 0.8", [0.1, 0.7], 0, 1),
    ("10 * x > 3", [0.1, 0.2], 0, 0),
    ("10 * x >= 8", [0.1, 0.7], 0, 1),
    ("abs(x) > 0", [0.1, 0.2], -0.3, 0),
    ("x^2 == 0.09", [0.1, 0.2], 0, 1),
    ("sign", [0.1, 0.6], -0.7, 0),
    ("bipolar", [0.1, 0.7], -0.8, 1),
    ("where(x, 5, 7)", [0.1, 0.2], -0.3, 7),
    ("sqrt(x)", [0.1, 0.7], -0.8, 0),
    ("step", [1e-20, 7e-20], -8e-20, 1),
]
# ... and each of these is truly off it.
OFF_A_JUMP = [
    ("step", [1e-20, 1e-20], -3e-20, 0),
    ("x > 0", [1e-20, 1e-20], 0, 1),
    ("x > 0", [0.5, 0.50001], -1, 1),
    ("sigmoid(x) > 0", [-6, -6], 0, 1),
]


def gates(cases, *, as_layers=False):
    """A network with an output for each case. As layers, there are 12 copies of each."""
    builder = Builder()
    builder.inputs = ["a", "b"]
    for number, (activation, weights, bias, _) in enumerate(cases):
        if as_layers:
            rows = np.array([weights] * 12, float)
            builder.add_layer(12, activation=activation, weights=rows, bias=bias, sources="ab")
        else:
            builder.add_neuron(f"y{number}", activation, bias)
            builder.add_link("a", f"y{number}", weights[0])
            builder.add_link("b", f"y{number}", weights[1])
    return builder.build(), np.repeat([case[3] for case in cases], 12 if as_layers else 1)


def side_by_side(formulas, size=3):
    """A layer for each formula, all fed by the same three inputs."""
    random, builder = np.random.default_rng(0), Builder()
    builder.inputs = ["a", "b", "c"]
    for formula in formulas:
        weights, bias = random.normal(size=(size, 3)).round(2), random.normal(size=size).round(2)
        builder.add_layer(size, activation=formula, weights=weights, bias=bias, sources="abc")
    return builder.build()


def rows_for(network, count=20):
    return np.random.default_rng(1).uniform(-1.5, 1.5, (count, len(network.inputs))).round(5)


@st.composite
def graphs(draw):
    """Layers and loose neurons, linked anyhow, with any of them as outputs in any order."""
    random, builder = np.random.default_rng(draw(st.integers(0, 1 << 20))), Builder()
    names = [f"x{number}" for number in range(draw(st.integers(0, 9)))]
    builder.inputs = list(names)
    activations = ["identity", "relu", "tanh", "silu", "leaky_relu", "sin(2 * x)"]

    def some(choices, least):
        count = random.integers(least, len(choices) + 1)
        return random.permutation(choices)[:count].tolist()

    for part in range(draw(st.integers(1, 7))):
        if names and draw(st.booleans()):
            sources, size = some(names, 1), draw(st.integers(1, 11))
            builder.add_layer(
                size,
                name=f"l{part}",
                activation=draw(st.sampled_from([*activations, "softmax", "log_softmax"])),
                weights=random.normal(0, 0.5, (size, len(sources))),
                bias=random.normal(size=size),
                sources=sources,
            )
            names += [f"l{part}.{number + 1}" for number in range(size)]
        else:
            builder.add_neuron(f"n{part}", draw(st.sampled_from(activations)), random.normal())
            for source in some(names, 0):
                builder.add_link(source, f"n{part}", random.normal(0, 0.5))
            names.append(f"n{part}")
    builder.outputs = some(names[len(builder.inputs) :], 1)
    return builder.build()


def assert_close(actual, expected, dtype="float64"):
    tolerance = 1e-12 if dtype == "float64" else 2e-5
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def compiler(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return name


def c_program(network, folder, dtype=None, name="net"):
    nncalc.save(network, folder / f"{name}.c", dtype)
    line = [compiler("cc"), "-std=c99", *STRICT, "-DNNCALC_MAIN", f"{name}.c", "-o", "net", "-lm"]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return folder / "net"


def through_c(network, rows, folder, dtype=None):
    text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    printed = subprocess.check_output(c_program(network, folder, dtype), input=text, text=True)
    return np.loadtxt(io.StringIO(printed), ndmin=2)


def runtime(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def through_onnx(network, rows, folder, dtype="float32"):
    nncalc.save(network, folder / "net.onnx", dtype)
    model = onnx.load(folder / "net.onnx")
    onnx.checker.check_model(model, full_check=True)
    return runtime(model).run(None, {"input": np.array(rows, dtype)})[0]
