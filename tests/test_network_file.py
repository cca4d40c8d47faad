import json
import re

import numpy as np
import pytest
import yaml
from conftest import NETWORKS
from hypothesis import given
from hypothesis import strategies as st

import nncalc
from nncalc.builder import Builder
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.formats.yaml_writer import yaml_lines

ROW = "[0.125, 0.25, 0.5, 1.000000000000]"


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("{inputs: 2, layers: [{weights: [[-1, 0.5]]}]}", [2, 2], [-1]),
        ("{inputs: 3, layers: [{weights: [[1e-3, 1.0e3, -.5]]}]}", [1, 1, 1], [999.501]),
        ("{inputs: 3, layers: [{weights: [[010, +2, '−1.']]}]}", [1, 1, 1], [11]),
        (
            "{inputs: [x], neurons: {k: {activation: sigmoid}, y: , z: {bias: 3}},"
            " links: [[x, y, 1], [k, y, 2]]}",
            [1],
            [2, 3],
        ),
        (
            "{inputs: [on, off, no, 010, 8, null], neurons: {1: {}}, links: [[on, 1, 1],"
            " [off, 1, 2], [no, 1, 4], [010, 1, 8], [8, 1, 16], [null, 1, 32]]}",
            [1] * 6,
            [63],
        ),
        ("{inputs: 1, neurons: {y: {threshold: 2}}, links: [[x1, y, 1]]}", [5], [3]),
        ("{neurons: {y: {bias: 2}}}", [], [2]),
        (
            "{inputs: 1, layers: [{name: h, weights: [[1], [2]]}], neurons: {n: {}},"
            " links: [[h.1, n, 3], [n, h.2, 10]], outputs: [h, n]}",
            [1],
            [1, 32, 3],
        ),
        (
            "{inputs: 2, layers: [{from: [b, x2], weights: [[1, 10]], bias: 100},"
            " {name: b, from: x1, weights: [[2]]}]}",
            [1, 2],
            [122],
        ),
        (
            "inputs: 1\nneurons:\n  a: &n {activation: relu, bias: &b -1}\n  b: *n\n"
            "  c: {bias: 5, <<: *n}\n  d: {<<: [{bias: *b}, {bias: 9}]}\n"
            "links: [&l {from: x1, to: a, weight: 3}, {<<: *l, to: b},"
            " {<<: *l, to: c, weight: -9}]",
            [1],
            [2, 2, 0, -1],
        ),
        (
            f"inputs: 4\nlayers:\n- weights: [&r {ROW}, *r, *r, *r]\n  bias: *r",
            [8, 0, 0, 0],
            [1.125, 1.25, 1.5, 2],
        ),
        ("inputs: 2\nlayers:\n- weights:\n  - - 1\n    - &w 2\n  - [*w, 3,]", [1, 1], [3, 5]),
        (f"inputs: 4\nlayers:\n- weights: [\n# [1000000, 2000000, 3000000,\n{ROW}]", [8] * 4, [15]),
        (
            "inputs: 2\nlayers:\n- weights: [[\n# [1000000, 2000000, 3000000,\n1, 2]]",
            [1, 1],
            [3],
        ),
        (
            "inputs: [100000000, 200000000, 300000000]\nneurons: {5: }\n"
            "links: [[100000000, 5, 2.000000000000000]]",
            [1, 1, 1],
            [2],
        ),
        ("inputs:\xa01\nlayers:\n\xa0\xa0-\xa0weights: [[2]]", [1], [2]),
        ("---\ninputs: 1\nlayers: [{weights: [[2]]}]\n---\n", [1], [2]),
    ],
)
def test_the_file_means_what_it_says(text, inputs, expected):
    assert parse_yaml(text).fire(inputs) == pytest.approx(expected, abs=1e-12)


def test_a_list_of_numbers_in_a_description_stays_text():
    assert parse_yaml(f"description: see {ROW}\nneurons: {{y: }}").description == f"see {ROW}"


def test_a_long_chain_listed_backwards_needs_no_recursion():
    names = ["x", *(f"n{i}" for i in range(5000))]
    links = [[a, b, 1] for a, b in zip(names[-2::-1], names[::-1], strict=False)]
    text = json.dumps({"inputs": ["x"], "neurons": dict.fromkeys(names[:0:-1]), "links": links})
    assert parse_yaml(text).fire([0.25]).tolist() == [0.25]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff", "\ufeff\ufeff"])
def test_editors_line_endings_and_marks_change_nothing(write, newline, start):
    text = start + (NETWORKS / "neuron.yaml").read_text("utf-8").replace("\n", newline)
    assert nncalc.load(write("net.yaml", text.rstrip())).fire().tolist() == [0.2]


HEAD = "inputs: [a, b]\nneurons:\n  y: {}\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEAD + "  h: {bais: 1}", "4:7: unknown key 'bais'; did you mean 'bias'?"),
        (HEAD + "  h: {activation: sigmod}", "4:19: unknown activation 'sigmod'; did you mean"),
        (HEAD + "  y: {}", "4:3: 'y' is given twice, first on line 3"),
        (HEAD + "  a: {}", "4:3: the name 'a' is given twice, first on line 1"),
        (HEAD + "  h: {bias: 1, threshold: 1}", "4:3: give a bias or a threshold, not both"),
        (HEAD + "  h: {activation: max(x, 0.2 * x)}", "4:19: YAML splits this formula"),
        (HEAD + "  h: {activation: softmax}", "4:19: softmax spans a layer"),
        (HEAD + "  h: {bias:1}", "4:7: unknown key 'bias:1'; put a space after the colon"),
        (HEAD + "  h: {bias: 0,5}", "4:15: unknown key '5'; write a decimal point"),
        (HEAD + "  h: relu", "4:6: expected a neuron with keys"),
        (HEAD + "\th: {}", "indent with spaces, not tabs"),
        (HEAD + "links: [[a, y, 1]", "not valid YAML"),
        (HEAD + "links: [[a, yy, 1]]", "4:13: unknown name 'yy'; did you mean 'y'?"),
        (HEAD + "links: [[y, a, 1]]", "4:9: the link from 'y' to 'a' leads into an input"),
        (HEAD + "links: [[y, y, 1]]", "4:9: a cycle: y -> y"),
        (HEAD + "links:\n- [a, y, 1]\n- [a, y, 2]", "6:3: the link from 'a' to 'y' is given twice"),
        (HEAD + "links: [[a, y, 0,5]]", "4:9: a link is [from, to, weight]"),
        (HEAD + "links: [{from: a, weight: 1}]", "4:9: a link needs `from` and `to`"),
        (HEAD + "links: [{from: a, to: y, weight: }]", "a number is missing"),
        *(
            (HEAD + f"links: [[a, y, {weight}]]", f"4:16: '{weight}' is")
            for weight in ("yes", "1:30", "1_0", ".nan", ".inf", "0x10", "1e999", "\u0661")
        ),
        (HEAD + "outputs: [a]", "4:11: 'a' is an input"),
        (HEAD + "outputs: [y, y]", "the output 'y' is given twice"),
        (HEAD + "activation: relu", "4:1: unknown key 'activation'"),
        (HEAD + "version: 2", "4:10: this file has version 2"),
        (HEAD + "name: !!python/object/apply:os.system [true]", "4:7: the YAML tag"),
        (HEAD + "name: *nowhere", "4:7: no anchor &nowhere"),
        (HEAD + "---\n" + HEAD, "5:1: a second document"),
        (HEAD + "layers: [{weights: [[1, 2], [3]]}]", "4:29: this row has 1 weight"),
        (HEAD + "layers: [{weights: [[1, 2, 3]]}]", "4:10: the layer has 2 sources"),
        (HEAD + "layers: [{weights: [1, 2]}]", "4:21: expected a row of weights"),
        (HEAD + "layers: [{weights: [[1, 2]], bias: [1, 2]}]", "`weights` says 1, `bias` says 2"),
        (HEAD + "layers: [{activation: relu}]", "4:10: a layer needs `weights`, `size` or `names`"),
        (HEAD + "layers: [{weights: [[1.00000000000000000000000, 2 3]]}]", "4:49: '2 3' is not"),
        (HEAD + "layers: [{name: h, size: 1}]\nlinks: [[a, h.1, 1]]", "5:9: the link from 'a'"),
        (HEAD + "layers: [{name: h, size: 1}]\nlinks: [[h, y, 1]]", "5:10: 'h' is a layer"),
        (
            HEAD + "layers: [{name: h, size: 2, activation: softmax}]\nlinks: [[y, h.1, 1]]",
            "5:9: the link from 'y' to 'h.1' leads into a softmax layer",
        ),
        (
            HEAD + "layers: [{name: h, size: 1, from: y}, {size: 1}]\nlinks: [[layer2.1, y, 1]]",
            "5:9: a cycle: y -> h.1 -> layer2.1 -> y",
        ),
        ("", "1:1: the file is empty"),
        ("inputs: 2", "has no neurons"),
        ("0 1\n1 0", "1:1: expected a network"),
        ("name: a\x07", "1:8: a control character"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, expected):
    with pytest.raises(nncalc.Error, match=re.escape(expected)):
        parse_yaml(text)


def test_several_mistakes_are_reported_together_with_their_lines(run, write):
    text = "inputs: [größe]\nneurons:\n  ü: {activation: sigmod, bais: 1}\nlinks: [[gröse, ü, 1]]"
    write("net.yaml", text)
    result = run("fire", "net.yaml", 1)
    assert (result.status, result.out) == (2, "")
    assert re.findall(r"^net.yaml:(\d+:\d+):", result.err, re.M) == ["3:19", "3:27", "4:10"]
    assert "\n    links: [[gröse, ü, 1]]\n             ^\n" in result.err


def test_a_file_that_is_not_utf8_says_so(write):
    with pytest.raises(nncalc.Error, match=r"net.yaml:2:13: this is not UTF-8"):
        nncalc.load(write("net.yaml", "inputs: 1\nneurons: {größe: }".encode("cp1252")))


names = st.text(st.characters(codec="utf-8"), min_size=1, max_size=5) | st.sampled_from(
    ["on", "null", "010", "<<", "a: b", "1e3", "~", "x" * 1100]
)
floats = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def networks(draw):
    pool = draw(st.lists(names, min_size=9, max_size=9, unique=True))
    builder = Builder()
    builder.description = draw(st.none() | names)
    builder.inputs = earlier = pool[:2]
    builder.stored = draw(st.none() | st.tuples(floats, floats))
    for name, *others in (pool[2:4], pool[4:6], pool[6:]):
        sources = draw(st.lists(st.sampled_from(earlier), min_size=1, max_size=3, unique=True))
        activation = draw(st.sampled_from(["ReLU", "max(x, 0.2 * x)", "x > 0"]))
        is_trained = draw(st.integers(0, 5)) > 0
        if draw(st.booleans()):
            count = len(others) * len(sources)
            weights = np.array(draw(st.lists(floats, min_size=count, max_size=count)))
            builder.add_layer(
                len(others),
                name=draw(st.sampled_from([name, None])),
                names=others,
                activation=activation,
                weights=weights.reshape(len(others), -1) if is_trained else None,
                bias=np.array([draw(floats) for _ in others]),
                sources=sources,
            )
            earlier = [*earlier, *others]
        else:
            builder.add_neuron(name, activation, draw(floats), threshold=draw(st.booleans()))
            for source in sources:
                builder.add_link(source, name, draw(floats) if is_trained else np.nan)
            earlier = [*earlier, name]
    builder.outputs = draw(st.none() | st.permutations(earlier[2:]))
    return builder.build()


def everything_about(network):
    arrays = network.weights, network.biases, network.sources, network.targets, network.stored
    return (
        (network.names, network.outputs, network.thresholds, network.description),
        [activation.text for activation in network.activations],
        [(layer.name, layer.nodes, layer.links) for layer in network.layers],
        [array is None or array.tobytes() for array in arrays],
    )


@given(networks())
def test_a_saved_network_reads_back_to_the_same_bits(network):
    text = "".join(yaml_lines(network))
    assert everything_about(parse_yaml(text)) == everything_about(network)
    assert set(yaml.safe_load(text)) >= {"version", "inputs"}


SAMPLES = [path.read_text("utf-8") for path in sorted(NETWORKS.glob("*.yaml"))]
SAMPLES.append(
    f"inputs: 4\nlayers:\n- &l {{weights: [&r {ROW}, *r, *r, *r]}}\n- {{<<: *l, bias: *r}}"
)
pieces = st.sampled_from(
    [*"[]{},:-#&*!|>?'\"\n\t 01e.\\", "<<: ", "&a ", "*a", ROW, "size: 2", "from: ", "[]", "{}"]
)


@st.composite
def damaged_files(draw):
    text = re.sub(r"(?m)^#.*\n", "", draw(st.sampled_from(SAMPLES)))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.integers(0, 8)) :]
    return text


@given(damaged_files() | st.text(st.characters(codec="utf-8"), max_size=30))
def test_any_text_is_an_error_or_what_pyyaml_sees_in_it(text):
    try:
        network = parse_yaml(text)
    except nncalc.Error as error:
        assert str(error).startswith("<text>")
        return
    if "<<" not in text:
        strings = next(yaml.load_all(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        plain = re.sub(r"(?m)(?<=: )''$", "", yaml.safe_dump(strings, sort_keys=False))
        assert everything_about(network) == everything_about(parse_yaml(plain))
