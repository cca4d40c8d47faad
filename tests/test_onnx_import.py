"""Models are written in ONNX's text syntax, and ONNX Runtime says what each should give."""

import math
import re

import numpy as np
import onnx
import pytest
from conftest import ROOT
from exported import assert_close, runtime
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

import nncalc
from nncalc.formats.onnx.reader import RULES
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.formats.yaml_writer import yaml_lines


def model(body, inputs="float[N, 3] x", outputs="y", opset=17, **tensors):
    """`w2x3` in the body is a random tensor of that shape; `p3` is a positive one."""
    parsed = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": {opset}, "ai.onnx.ml": 1]>'
        f"g ({inputs}) => ({outputs}) {{ {body.replace(';', ' ')} }}"
    )
    random = np.random.default_rng(0)
    for name in dict.fromkeys(re.findall(r"\b[wp]\d[\dx]*[a-c]?\b", body)):
        values = random.normal(0, 0.7, list(map(int, re.findall(r"\d+", name))))
        tensors[name] = np.abs(values) + 0.1 if name[0] == "p" else values
    for name, values in tensors.items():
        array = np.array(values)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        parsed.graph.initializer.append(numpy_helper.from_array(array, name))
    return parsed


@pytest.fixture
def load(write):
    return lambda made: nncalc.load(write("model.onnx", made.SerializeToString()))


@pytest.fixture
def agreed(load):
    """The imported network, once it has matched ONNX Runtime, directly and through YAML."""

    def agreed(made):
        network, session = load(made), runtime(made)
        shapes = {
            port.name: [size if isinstance(size, int) else 1 for size in port.shape]
            for port in session.get_inputs()
        }
        random = np.random.default_rng(2)
        for each in network, parse_yaml("".join(yaml_lines(network))):
            for _ in range(8):
                feed = {n: random.normal(0, 2, s).astype(np.float32) for n, s in shapes.items()}
                expected = np.concatenate([out.ravel() for out in session.run(None, feed)])
                row = np.concatenate([values.ravel() for values in feed.values()])
                assert_close(each.fire(row), expected, "float32")
        return network

    return agreed


def layers(network):
    first = [layer.nodes.start - len(network.inputs) for layer in network.layers]
    assert sum(len(layer.nodes) for layer in network.layers) == len(network.neurons)
    return [network.activations[neuron].text for neuron in first]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [("transB=1", [11, 23]), ("transB=1, alpha=2.0, beta=0.5", [7, 16]), ("transB=0", [11, 22])],
)
def test_gemm_attributes(load, attributes, expected):
    tensors = {"B": [[1.0, 2], [3, 4]], "C": [10.0, 20]}
    made = model(f"y = Gemm<{attributes}>(x, B, C)", "float[1, 2] x", **tensors)
    assert load(made).fire([1, 0]).tolist() == expected


@pytest.mark.parametrize(
    ("opset", "shape", "expected"), [(6, "1, 2, 1", [21]), (29, "1, 2, 2", [21, 43])]
)
def test_gemm_on_more_than_two_axes(load, opset, shape, expected):
    network = load(model("y = Gemm(x, B)", f"float[{shape}] x", opset=opset, B=[[1.0], [10]]))
    assert network.fire([1, 2, 3, 4][: len(network.inputs)]).tolist() == expected


def test_hard_sigmoid_is_not_pytorchs(load):
    network = load(model("y = HardSigmoid(x)", "float[1, 1] x"))
    assert f"{network.fire([1])[0]:.6f}" == "0.700000"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("y = Relu(s)", "relu"),
        ("y = Sigmoid(s)", "sigmoid"),
        ("y = Tanh(s)", "tanh"),
        ("y = Softplus(s)", "softplus"),
        ("y = Softsign(s)", "softsign"),
        ("y = Sign(s)", "sign"),
        ("y = Elu(s)", "elu"),
        ("y = Selu(s)", "selu"),
        ("y = Selu<alpha=1.67326319, gamma=1.05070102>(s)", "selu"),
        ("y = Gelu(s)", "gelu"),
        ("y = LeakyRelu(s)", "leaky_relu"),
        ("y = LeakyRelu<alpha=0.2>(s)", "leaky_relu(x, 0.2)"),
        ("y = PRelu(s, half)", "leaky_relu(x, 0.5)"),
        ("y = HardSigmoid<alpha=0.16666667>(s)", "hard_sigmoid"),
        ("y = HardSigmoid(s)", "clip(x, 0, 1)"),
        ("y = HardSwish(s)", "x * hard_sigmoid(x)"),
        ("y = Mish(s)", "x * tanh(softplus(x))"),
        ("y = Clip(s, zero)", "relu"),
        ("y = Clip(s, zero, one)", "clip(x, 0, 1)"),
        ('y = Clip(s, "", one)', "min(x, 1)"),
        ("y = Softmax(s)", "softmax"),
        ("y = LogSoftmax(s)", "log_softmax"),
        ("y = Dropout(s)", "identity"),
        ("a = Sigmoid(s); y = Mul(a, s)", "silu"),
        ("a = Div(s, root); b = Erf(a); c = Add(b, one); d = Mul(s, c); y = Mul(d, half)", "gelu"),
        ("a = Mul(s, half); b = Sub(one, a); y = Relu(b)", "relu"),
        ("a = Greater(s, half); y = Cast<to=1>(a)", "x > 0"),
        ("y = BatchNormalization(s, w4a, w4b, w4c, p4)", "identity"),
        ("a = BatchNormalization<epsilon=0.5>(s, w4a, w4b, w4c, p4); y = Tanh(a)", "tanh"),
    ],
)
def test_a_dense_layer_and_its_activation_make_one_layer(agreed, body, text):
    numbers = {"zero": 0.0, "one": 1.0, "half": 0.5, "root": math.sqrt(2)}
    made = model(f"m = MatMul(x, w3x4); s = Add(m, w4); {body}", opset=20, **numbers)
    assert layers(agreed(made)) == [text]


@pytest.mark.parametrize(
    "operator",
    [
        *("Abs", "Neg", "Exp", "Sin", "Cos", "Erf", "Sinh", "Cosh", "Celu<alpha=0.7>", "Shrink"),
        *("Elu<alpha=0.3>", "Selu<alpha=2.0, gamma=3.0>", 'Gelu<approximate="tanh">'),
        *("HardSigmoid<alpha=0.3, beta=0.1>", "ThresholdedRelu", "ThresholdedRelu<alpha=-0.5>"),
        *("Shrink<lambd=1.5, bias=0.2>", "LeakyRelu<alpha=-2.0>", "Identity", "Softmax", "Relu"),
        "ai.onnx.ml.Binarizer<threshold=0.5>",
        "ai.onnx.ml.Scaler<offset=[1.0, 2.0, 3.0], scale=[0.5, 2.0, -1.0]>",
        "ai.onnx.ml.LinearRegressor<coefficients=[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], targets=2>",
    ],
)
def test_an_operator_straight_on_the_inputs(agreed, operator):
    agreed(model(f"y = {operator}(x)", opset=20))


@pytest.mark.parametrize(
    "body",
    [
        "a = Sigmoid(x); b = Log(a); c = Neg(b); d = Sqrt(c); e = Add(d, p3); y = Reciprocal(e)",
        "a = Tanh(x); y = Tan(a)",
        "y = PRelu(x, w3)",
        "y = Max(x, w3, w3a)",
        "y = Pow(p3, x)",
        "a = Tanh(x); b = Add(a, p3); c = Exp(b); y = Div(w3, c)",
        "a = Greater(x, one); b = Tanh(x); y = Where(a, b, w3a)",
        "a = MatMul(x, w3x3); b = Tanh(x); c = Min(a, b); d = Max(a, b); y = Mean(c, d, d)",
        "a = MatMul(x, w3x3); b = Less(a, x); y = Cast<to=1>(b)",
        "a = Less(x, one); b = LessOrEqual(one, x); c = Or(a, b); d = Not(a); e = Xor(c, d);"
        "f = And(e, c); y = Cast<to=1>(f)",
        "a = MatMul(x, w3x3); b = Relu(a); y = Sum(a, b, x, w3)",
        "a = MatMul(x, w3x1); y = Sub(x, a)",
        "a = MatMul(x, w3x4); b = Relu(a); c = Concat<axis=1>(x, b, a, x); y = MatMul(c, w14x2)",
        "a = MatMul(x, w3x4); b, c = Split<axis=-1>(a); d = Softplus(c); y = Concat<axis=1>(d, b)",
        "a = MatMul(x, w3x4); b = Tanh(a); y = Gather<axis=1>(b, picks)",
        "y = Slice(x, last, first, second, last)",
        "a = ReduceMean<axes=[1]>(x); b = Sub(x, a); y = ReduceSum<keepdims=0>(b, last)",
        "a = ReduceL2<axes=[0]>(w3x2); b = Div(w3x2, a); y = MatMul(x, b)",
        "a = Transpose(x); y = MatMul(w2x3, a)",
        "a = Transpose(x); y = Gemm<transA=1>(a, w3x2, w1)",
        "y = Gemm<transB=1, alpha=0.5>(w2x3, x, w2x1)",
        "y = MatMul(x, w3)",
        "a = Unsqueeze(x, last); b = MatMul(a, w1x2); c = Softmax<axis=1>(b); y = Flatten(c)",
        "a = Unsqueeze(x, last); b = Mul(a, w2); c = Transpose<perm=[0, 2, 1]>(b); y = Relu(c)",
        "a = Shape<end=1>(x); b = Concat<axis=0>(a, last, second); c = Reshape(x, b);"
        "d = Squeeze(c, last); y = MatMul(d, w3x2)",
        "a = Shape(x); b = ConstantOfShape<value=float[1] {2}>(a); c = Expand(w3, a);"
        "d = Concat<axis=1>(b, x, c); y = Tile(d, twice)",
        "a = Softmax(x); y = Log(a)",
        "a = Shape(x); b = ReduceProd(a); c = Reshape(x, b); y = MatMul(w2x3, c)",
        "a = Constant<value_floats=[1.0, 2.0, 4.0]>(); b = CastLike(a, x); y = Div(x, b)",
        "a = Relu(x); b = BatchNormalization(a, w3a, w3b, w3c, p3); y = Gemm(b, w3x2)",
        "unused = Floor(x); y = Identity(x)",
    ],
)
def test_wiring(agreed, body):
    numbers = {"last": [-1], "first": [-9], "second": [1], "twice": [1, 2], "picks": [3, 0, 0]}
    agreed(model(body, one=1.0, **numbers))


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (9, "y = Clip<min=-1.0>(x)"),
        (9, "y = Clip<min=-1.0, max=3.4028235e38>(x)"),
        (9, "y = Slice<starts=[1], ends=[99], axes=[2]>(x)"),
        (11, "a = Unsqueeze<axes=[1, -1]>(x); y = Squeeze<axes=[1]>(a)"),
        (11, "a, y = Split<axis=2, split=[1, 2]>(x)"),
        (11, "y = Softmax(x)"),
        (13, "y = Softmax(x)"),
        (13, "y = LogSoftmax<axis=1>(x)"),
        (13, "y = BatchNormalization(x, w2a, w2b, w2c, p2)"),
        (13, "y = MatMul(x, w3x4)"),
        (13, "y = MatMul(w4x2, x)"),
        (13, "y = MatMul(w2, x)"),
        (18, "a, y = Split<axis=2, num_outputs=2>(x)"),
    ],
)
def test_opsets_and_tensors_with_more_axes(agreed, opset, body):
    agreed(model(body, "float[N, 2, 3] x", opset=opset))


def test_opset_6_broadcasts_at_an_axis(load):
    made = model("y = Add<broadcast=1, axis=1>(x, b)", "float[1, 2, 2] x", opset=6, b=[10.0, 20])
    assert load(made).fire([1, 2, 3, 4]).tolist() == [11, 12, 23, 24]


@pytest.mark.parametrize(
    ("shape", "conv"),
    [
        ("1, 1, 1, 4", "Conv(x, w5x1x1x4, w5)"),
        ("N, 4, 1, 1", "Conv(x, w5x4x1x1)"),
        ("1, 4, 7", "Conv<group=2, strides=[2], pads=[2, 1], dilations=[2]>(x, w6x2x3, w6)"),
        ("1, 2, 4, 5", 'Conv<auto_pad="SAME_LOWER", strides=[1, 2]>(x, w3x2x2x2)'),
        ("1, 2, 4, 5", 'Conv<auto_pad="SAME_UPPER">(x, w3x2x2x3)'),
    ],
)
def test_a_convolution_is_a_layer(agreed, shape, conv):
    assert layers(agreed(model(f"a = {conv}; y = Relu(a)", f"float[{shape}] x"))) == ["relu"]


def test_scaling_is_folded_and_linear_layers_are_kept(agreed):
    body = (
        "a = Sub(x, w3); b = Div(a, p3); c = MatMul(b, w3x1); d = MatMul(c, w1x4); e = Relu(d);"
        "f = BatchNormalization(e, w4a, w4b, w4c, p4); g = Gemm(f, w4x2); y = Mul(g, w2)"
    )
    network = agreed(model(body))
    assert layers(network) == ["identity", "relu", "identity"]
    assert (network.inputs, network.outputs) == (("x1", "x2", "x3"), ("y1", "y2"))


@pytest.mark.parametrize(
    "block",
    [
        "a{0} = MatMul(h{0}, w3x3); b{0} = Tanh(a{0}); h{1} = Add(h{0}, b{0})",
        "a{0} = Tanh(h{0}); b{0} = MatMul(a{0}, w3x3); h{1} = Sub(h{0}, b{0})",
        "a{0} = MatMul(h{0}, w3x3); b{0} = Add(a{0}, h{0}); h{1} = Tanh(b{0})",
        "h{1} = Tanh(h{0})",
    ],
)
def test_a_deep_model_grows_in_step_with_its_depth(agreed, load, block):
    def deep(depth):
        body = ";".join(block.format(number, number + 1) for number in range(depth))
        return model(body, "float[N, 3] h0", f"h{depth}")

    agreed(deep(6))
    assert len(load(deep(400)).weights) < 50 * 400


def test_several_inputs_and_outputs_in_order(agreed):
    body = "c = Concat<axis=1>(b, a); p = MatMul(c, w3x2); q = Tanh(p)"
    network = agreed(model(body, "float[N, 2] a, float[N, 1] b", "q, p, b"))
    assert (len(network.inputs), network.outputs[-1]) == (3, "y5")


def test_tensors_of_one_value_each_give_their_names(agreed):
    body = "cost = Add(age, size); risk = Sigmoid(cost)"
    network = agreed(model(body, "float[N, 1] age, float[N, 1] size", "risk, cost"))
    assert (network.inputs, network.outputs) == (("age", "size"), ("risk", "cost"))


def test_a_fixed_batch_is_still_a_batch(load):
    body = "a = Reshape(x, shape); b = Add(a, ones); y = Gemm(b, w6x2)"
    made = model(body, "float[4, 2, 3] x", shape=[4, 6], ones=np.ones((4, 6)))
    rows = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    [expected] = runtime(made).run(None, {"x": rows})
    assert_close(load(made).fire(rows.reshape(4, 6)), expected, "float32")


@pytest.mark.parametrize(
    "body",
    [
        "y = MatMul(w2x4, x)",
        "y = Softmax<axis=0>(x)",
        "y = Add(x, w4x3)",
        "a = Reshape(x, flat); y = Softmax(a)",
        "a = Transpose(x); y = Softmax(a)",
        "y = ReduceSum(x)",
    ],
)
def test_a_first_axis_that_is_no_batch(agreed, body):
    assert len(agreed(model(body, "float[4, 3] x", flat=[1, -1])).inputs) == 12


def test_a_branch_on_a_shape(agreed):
    body = (
        "a = MatMul(x, w3x1); s = Shape<start=1>(a); c = Equal(s, one);"
        "y = If(c) <then_branch = t () => (float[N] u) { u = Squeeze(a, one) },"
        "else_branch = e () => (float[N] v) { v = ReduceSum<keepdims=0>(x, one) }>"
    )
    assert len(agreed(model(body, one=[1])).outputs) == 1


@pytest.mark.parametrize(
    ("labels", "names"), [("[3, 7]", ("3", "7")), ('["no", "x"]', ("no", "x"))]
)
def test_a_classifier_gives_its_probabilities_by_class(load, labels, names):
    kind = "strings" if '"' in labels else "int64s"
    body = (
        "s = MatMul(x, w); p = Sigmoid(s); q = Sub(one, p); both = Concat<axis=1>(q, p);"
        "best = ArgMax<axis=1>(both); label = ai.onnx.ml.ArrayFeatureExtractor(classes, best);"
        f"shares = ai.onnx.ml.ZipMap<classlabels_{kind}={labels}>(both)"
    )
    made = model(body, "float[N, 1] x", "label, shares", w=[[1.0]], one=1.0, classes=[3, 7])
    network = load(made)
    assert network.outputs == names
    assert_close(network.fire([math.log(3)]), [0.25, 0.75])


def test_a_logistic_regression(load):
    body = (
        "label, s = ai.onnx.ml.LinearClassifier<coefficients=[0.0, 1.0], intercepts=[0.0, 1.0],"
        'classlabels_ints=[4, 5], post_transform="SOFTMAX">(x);'
        'y = ai.onnx.ml.Normalizer<norm="L1">(s)'
    )
    network = load(model(body, "float[N, 1] x"))
    assert (network.outputs, layers(network)) == (("4", "5"), ["softmax"])
    assert_close(network.fire([math.log(3) - 1]), [0.25, 0.75])
    with pytest.raises(nncalc.Error, match="its output 'label' cannot be had"):
        load(model(body, "float[N, 1] x", "label"))


def test_trained_weights_keep_their_bits(load):
    made = model("y = MatMul(x, w3x4)")
    stored = numpy_helper.to_array(made.graph.initializer[0])
    assert load(made).weights.tolist() == stored.T.ravel().tolist()


@pytest.mark.parametrize("kind", ["FLOAT16", "BFLOAT16", "DOUBLE", "FLOAT"])
def test_weights_of_any_float_type_listed_among_the_inputs(load, kind):
    made = model("y = MatMul(x, w)", "float[1, 2] x, float[2, 1] w")
    made.graph.initializer.append(
        helper.make_tensor("w", getattr(TensorProto, kind), [2, 1], [0.5, -2])
    )
    assert load(made).fire([1, 1]).tolist() == [-1.5]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Floor(x); y = LSTM(a, w3, w3)", "the operators Floor, LSTM"),
        ("y = LayerNormalization(x, w3)", "the operator LayerNormalization"),
        ("y = com.example.Relu(x)", "the operator com.example.Relu"),
        ("a = DequantizeLinear(w3x3, w1); y = MatMul(x, a)", "DequantizeLinear: .* quantised"),
        ("y = ArgMax<axis=1>(x)", "ArgMax: .* --label"),
        ("a = MatMul(x, w3x3); y = Mul(a, x)", "Mul 'y': it joins two values"),
        ("a = Transpose(x); y = MatMul(x, a)", "MatMul 'y': it multiplies two values"),
        ('y = ai.onnx.ml.Normalizer<norm="L1">(x)', "it divides by a value that depends"),
        ("y = ai.onnx.ml.Imputer<imputed_value_floats=[1.0]>(x)", "it replaces a number"),
        ("y = Cast<to=7>(x)", "Cast 'y': it rounds values to INT64"),
        ("y = Dropout(x, w1, on)", "Dropout 'y': it is in training mode"),
        ("y = BatchNormalization<training_mode=1>(x, w3, w3, w3, p3)", "training mode"),
        ("y = Softmax<axis=0>(x)", "across the rows of a batch"),
        ("y = ReduceMean(x)", "across the rows of a batch"),
        ("y = MatMul(x, w4x2)", r"the shapes \[1, 3\] and \[4, 2\] do not fit"),
        ("y = Add(x, w4)", "Add 'y': it does not fit its inputs"),
        ("y = Gemm(x)", "its input 2 is missing"),
        ("y = Reshape(w3, x)", "its input 2 depends on the model's inputs"),
        ("a = Add(x, y); y = Relu(a)", "'y' is used before it is made, so the model has a cycle"),
        ("y = MatMul(x, nans)", "not a finite number"),
        ("y = ConstantOfShape(huge)", "the limit is 20,000,000 links"),
        ("a = Reshape(x, column); y = Expand(a, huge)", "the limit is 1,000,000 neurons"),
    ],
)
def test_refusals_name_the_cause(load, body, message):
    tensors = {"on": True, "nans": [math.nan] * 3, "huge": [10**6, 10**6], "column": [3, 1, 1]}
    with pytest.raises(nncalc.Error, match=rf"model\.onnx: .*{message}"):
        load(model(body, **tensors))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("float[N, T, 3] x", "an axis of free size after its first"),
        ("float[N] x", "across the rows of a batch"),
        ("float[] x", "not a tensor of known shape"),
        ("int64[N, 3] x", "does not hold floating-point numbers"),
        ("float[1, 100000, 100000] x", "the limit is 1,000,000 neurons"),
        ("float[1, 100000] x", "the limit is 20,000,000 links"),
    ],
)
def test_inputs_that_cannot_be_had(load, inputs, message):
    with pytest.raises(nncalc.Error, match=message):
        load(model("y = Softmax(x)", inputs))


def test_a_small_file_cannot_fill_memory(load):
    copies = [f"c{number}" for number in range(1000)]
    body = "big = Expand(w1, shape);" + ";".join(f"{name} = Identity(big)" for name in copies)
    with pytest.raises(nncalc.Error, match="the limit is 20,000,000 links"):
        load(model(f"{body}; y = Sum(x, {', '.join(copies)})", shape=[4000, 4000]))


@pytest.fixture
def external(tmp_path):
    """Saves y = 2a + 3b in a folder of its own, with its weights said to be at `location`."""

    def external(location, **more):
        made = model("y = MatMul(x, w)", "float[1, 2] x")
        tensor = made.graph.initializer.add(name="w", dims=[2, 1], data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": location, "offset": 4, **more}.items():
            tensor.external_data.add(key=key, value=str(value))
        (tmp_path / "model/model.onnx").write_bytes(made.SerializeToString())
        return nncalc.load(tmp_path / "model/model.onnx")

    (tmp_path / "model").mkdir()
    for place in "model/w.data", "w.data":
        (tmp_path / place).write_bytes(np.array([9, 2, 3], "<f4").tobytes())
    return external


def test_weights_beside_the_model(external):
    assert external("w.data", length=8).fire([1, 10]).tolist() == [32]


def test_weights_elsewhere_are_not_read(tmp_path, external):
    (tmp_path / "model/link").symlink_to(tmp_path / "w.data")
    for location in "../w.data", tmp_path / "w.data", "link":
        with pytest.raises(nncalc.Error, match="outside the model's folder"):
            external(location)


def test_weights_that_are_missing_or_cut_short(external):
    with pytest.raises(nncalc.Error, match=r"'gone\.data', which is missing"):
        external("gone.data")
    with pytest.raises(nncalc.Error, match="cut short"):
        external("w.data", offset=8)


def test_the_manual_lists_every_operator():
    table = (ROOT / "docs/convert.md").read_text().split("| kind | operators |")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == {*RULES, "If"}


def test_files_that_are_no_models(write):
    for content in b"", b"inputs: 2\n", model("y = Relu(x)").SerializeToString()[:-9]:
        with pytest.raises(nncalc.Error, match="not an ONNX model"):
            nncalc.load(write("bad.onnx", content))
    with pytest.raises(nncalc.Error, match="git lfs pull"):
        nncalc.load(write("bad.onnx", "version https://git-lfs.github.com/spec/v1\n"))


SOUND = model(
    "a = Reshape(x, shape); b = Conv<pads=[0, 1]>(a, w2x1x3); c = Flatten(b);"
    "d = Elu<alpha=0.5>(c); e = Gemm<transB=1>(d, w2x4, w2);"
    "f = Concat<axis=1>(e, x); y = Softmax(f)",
    shape=[0, 1, 3],
).SerializeToString()


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), max_size=2))
def test_a_damaged_model_loads_or_is_refused(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "damaged.onnx"
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(SOUND)))
    try:
        network = nncalc.load(path)
    except nncalc.Error as error:
        assert changes
        assert str(error).startswith(f"{path}: ")
    else:
        assert parse_yaml("".join(yaml_lines(network))).outputs == network.outputs
