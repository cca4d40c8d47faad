import json
import os
import re

import pytest
from conftest import NETWORKS

import nncalc.cli

NEURON, XOR, SOFTMAX = (NETWORKS / f"{name}.yaml" for name in ("neuron", "xor", "softmax"))
SUM = "inputs: [a, b]\nlayers: [{names: [y], weights: [[1, 1]]}]"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "  0.200000\n"),
        (["-1", "0.5"], " -0.200000\n"),
        (["-.5e1", "-1e-1"], " -1.520000\n"),
        (["a1=2", "a0=1"], "  0.700000\n"),
        (["a0=1"], "  0.500000\n"),
        (["1,5", "0", "--decimal-comma"], "  0.450000\n"),
        (["--format", "csv"], "a2\n0.200000\n"),
        (["--format", "json"], '{"a2": 0.2}\n'),
        (["--format", "json", "--printf", "%+9.2f%%"], '{"a2": 0.20}\n'),
        (["--printf", "%.3f"], "0.200\n"),
        (["--printf", "<%.1e%%>"], "<2.0e-01%>\n"),
        (["--format", "csv", "--printf", '%.1f, "m"'], 'a2\n"0.2, ""m"""\n'),
    ],
)
def test_one_vector(run, arguments, expected):
    assert run("fire", NEURON, *arguments) == (0, expected, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1"], "got 1 value, but the network takes 2 values (a0, a1)"),
        (["1", "nan"], "input 'a1': 'nan' is not a number"),
        (["a00=1"], "did you mean 'a0'"),
        (["a0=1", "a0=2"], "given twice"),
        (["a0=1", "2"], "all the values by name"),
        (["--fromat", "csv"], "did you mean '--format'"),
        (["--neuron", "a22"], "did you mean 'a2'"),
        (["--label"], "two or more outputs"),
        (["--all", "--neuron", "a2"], "only one of"),
        (["--printf", "%d"], "one f, e or g conversion"),
        (["--jobs", "0"], "--jobs"),
        (["-i", "nowhere"], "nowhere: cannot read it"),
        (["-i", "."], ".: cannot read it"),
        (["-i", "-", "--encoding", "hex"], "unknown encoding"),
        (["1", "2", "--keep"], "work on rows"),
    ],
)
def test_bad_usage_is_status_2_and_says_why(run, arguments, message):
    result = run("fire", NEURON, *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_an_untrained_network_is_refused(run, write):
    result = run("fire", write("net.yaml", "inputs: 1\nlayers: [{size: 2}]"), 1)
    assert result.status == 2
    assert "untrained" in result.err and "nncalc train" in result.err


def test_where_the_values_come_from(run, write):
    rows, empty = write("rows", "1 0\n"), write("empty", "")
    assert run("fire", NEURON, 1, 1, stdin="1 0\n").out == "  0.500000\n"
    assert run("fire", NEURON, "-i", rows, stdin="1 1\n").out == "  0.300000\n"
    assert run("fire", NEURON, stdin="1 0\n") == (0, "  0.300000\n", "")
    piped = run("fire", NEURON, stdin="")
    assert piped.out == "  0.200000\n" and "stored values" in piped.err
    assert run("fire", XOR, stdin="") == run("fire", XOR) == (0, "", "")
    for arguments in (["-i", "-"], ["-i", empty], ["--keep"], ["--columns", "1-2"]):
        assert run("fire", NEURON, *arguments, stdin="") == (0, "", "")
    assert run("fire", NEURON, stdin="\n") == (0, "", "")
    with open(empty) as file:
        assert run("fire", NEURON, stdin=file) == (0, "", "")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--all", "--printf", "%g"], "1 0 1\n1 1 0\n"),
        (["--neuron", "y", "--neuron", "both", "--printf", "%g"], "1 0\n0 1\n"),
        (["--all", "--format", "csv", "--printf", "%g"], "either,both,y\n1,0,1\n1,1,0\n"),
        (["--neuron", "both", "--format", "json"], '{"both": 0.0}\n{"both": 1.0}\n'),
    ],
)
def test_choosing_neurons(run, arguments, expected):
    assert run("fire", XOR, *arguments, stdin="0 1\n1 1\n") == (0, expected, "")


def test_labels(run):
    rows = "1 2\n-1 2\n0 2\n"
    assert run("fire", SOFTMAX, "--label", stdin=rows).out == "large\nsmall\nsmall\n"
    assert run("fire", SOFTMAX, "--label", "--format", "csv", 1, 2).out == "label\nlarge\n"
    assert run("fire", SOFTMAX, "--label", "--format", "json").out == '{"label": "large"}\n'


@pytest.mark.parametrize(
    ("rows", "arguments", "expected"),
    [
        ("1.50 +2\n", [], "1.50 +2   3.500000\n"),
        ("1.50 +2 # note\r\n", [], "1.50 +2   3.500000\n"),
        ("1,2\n", [], "a,b,y\n1,2,3.000000\n"),
        ("a,b,\r\n1,2,\r\n", [], "a,b,y\n1,2,3.000000\n"),
        (
            'id,B,a,Y\r\n"0,""7""\nx",2,1,\r\n',
            [],
            'id,B,a,Y,y_predicted\n"0,""7""\nx",2,1,,3.000000\n',
        ),
        ("id;a;b\n007;1,5;2\n", [], "id;a;b;y\n007;1,5;2;3,500000\n"),
        ("id\ta\tb\nx y\t1\t2\n", [], "id\ta\tb\ty\nx y\t1\t2\t3.000000\n"),
        ("id;a;b\nx;1,5;2\n", ["--format", "csv"], 'id,a,b,y\nx,"1,5",2,3.500000\n'),
        ("id,a,b\nx,1,2\n", ["--format", "plain"], "x 1 2   3.000000\n"),
        (
            'id,a,b\n"%""ü",1,2\n',
            ["--format", "json"],
            '{"id": "%\\"ü", "a": "1", "b": "2", "y": 3.0}\n',
        ),
        ("x,1,2\n", ["--columns", "2-3"], "column1,a,b,y\nx,1,2,3.000000\n"),
        ("id,a,b\n#7,1,2\n", [], "id,a,b,y\n#7,1,2,3.000000\n"),
        ("id,a,b\n", [], "id,a,b,y\n"),
    ],
)
def test_keep_puts_each_rows_own_fields_first(run, write, rows, arguments, expected):
    assert run("fire", write("sum.yaml", SUM), "--keep", *arguments, stdin=rows) == (
        0,
        expected,
        "",
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_rows_in_another_encoding_come_out_as_utf8(run, write, encoding):
    rows, network = "größe,a,b\né,1,2\n".encode(encoding), write("sum.yaml", SUM)
    assert "--encoding" in run("fire", network, stdin=rows).err
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = run("fire", network, "--keep", "--encoding", encoding, stdin=rows, env=ascii_only)
    assert result.out == "größe,a,b,y\né,1,2,3.000000\n"


def test_keep_lets_no_field_slip_under_a_results_heading(run, write):
    result = run("fire", write("sum.yaml", SUM), "--keep", stdin="a,b,\n1,2,\n3,4,note\n")
    assert (result.status, result.out) == (2, "a,b,y\n1,2,3.000000\n")
    assert "name its column" in result.err


def test_keep_gives_csv_for_one_headed_column(run):
    assert run("fire", NETWORKS / "skip.yaml", "--keep", stdin="x\n2\n").out == "x,y\n2,0.750000\n"


def test_a_ragged_row_stops_the_run(run, write):
    result = run("fire", write("sum.yaml", SUM), stdin="1 2\n3\n4 5 6\n")
    assert (result.status, result.out) == (2, "  3.000000\n")
    assert result.err.startswith("<stdin>:2:")


def test_activations_do_not_overflow(run, write):
    neurons = "{s: {activation: sigmoid}, t: {activation: tanh}, p: {activation: softplus}}"
    text = f"inputs: [x]\nneurons: {neurons}\nlinks: [[x, s, 1], [x, t, 1], [x, p, 1]]"
    result = run("fire", write("net.yaml", text), "--printf", "%g", stdin="-1000\n1000\n")
    assert result == (0, "0 -1 0\n1 1 1000\n", "")


def test_softmax_does_not_overflow(run, write):
    text = "inputs: 1\nlayers: [{activation: softmax, weights: [[1], [1], [1]], bias: [0, 1, 2]}]"
    result = run("fire", write("net.yaml", text), stdin="1000\n-1002\n")
    assert result == (0, "  0.090031   0.244728   0.665241\n" * 2, "")


@pytest.mark.parametrize("format", ["plain", "csv", "json", "table"])
def test_zero_has_no_minus_sign(run, write, format):
    network = write("net.yaml", "inputs: 1\nlayers: [{activation: -x, weights: [[1]]}]")
    result = run("fire", network, "--format", format, stdin="0\n1e-9\n")
    assert "0.0" in result.out and "-0.0" not in result.out


@pytest.mark.parametrize(
    ("activation", "bad", "message"),
    [
        ("log(x)", "-1", "neuron 'h' is undefined: log(x) has no finite value at x = -10"),
        ("sqrt(x) > 1", "-1", "neuron 'h' is undefined"),
        ("exp(x)", "100", "neuron 'h' overflows"),
        ("tanh", "1e308", "the sum of neuron 'h' overflows"),
    ],
)
@pytest.mark.parametrize("good_rows", [1, 150_000])
def test_an_undefined_value_names_its_row_and_neuron(
    run, write, activation, bad, message, good_rows
):
    layers = f"[{{names: h, activation: '{activation}', weights: [[10]]}}, {{weights: [[0]]}}]"
    rows = "# x\n" + "1\n" * good_rows + f"{bad}\n1\n"
    result = run("fire", write("net.yaml", f"inputs: 1\nlayers: {layers}"), stdin=rows)
    assert (result.status, result.out.count("\n")) == (2, good_rows)
    assert result.err.startswith(f"<stdin>:{good_rows + 2}:1: {message}")


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("width", [80, 20])
def test_a_table_cuts_no_digit_and_eats_no_name(run, write, rows, width):
    names = ["[b]", ":smile:", "\x1b[2J", *(f"y{i}" for i in range(9))]
    layer = {"names": names, "weights": [[-123.456789]] * 12}
    network = write("net.yaml", json.dumps({"inputs": 1, "layers": [layer]}))
    environment = os.environ | {"COLUMNS": str(width)}
    out = run("fire", network, "--format", "table", stdin="1\n" * rows, env=environment).out
    assert out.count("-123.456789") == (24 if rows == 1 else 12 * rows)
    assert "[b]" in out and "\x1b" not in out
    if width == 80:
        assert ":smile:" in out and max(map(len, out.splitlines())) <= 80


def test_the_table_of_one_vector_shows_sum_activation_and_value(run):
    out = run("fire", NETWORKS / "logistic.yaml", "--format", "table").out
    assert re.search(r"a2 .* 0\.200000 .* logistic .* 0\.549834", out)


def test_version_help_and_completion(run):
    assert run("--version").out == f"nncalc {nncalc.__version__}\n"
    for command in ([], *([name] for name in nncalc.cli.COMMANDS)):
        assert "Example" in run(*command, "--help").out
    assert "did you mean 'fire'" in run("fier").err
    asking = {"_NNCALC_COMPLETE": "bash_complete", "COMP_WORDS": "nncalc fire x --la"}
    assert run(env=os.environ | asking | {"COMP_CWORD": "3"}).out == "plain,--label\n"
