import subprocess
from itertools import pairwise

import numpy as np
import pytest
from exported import (
    FORMULAS,
    OFF_A_JUMP,
    ON_A_JUMP,
    STRICT,
    assert_close,
    c_program,
    compiler,
    gates,
    graphs,
    rows_for,
    side_by_side,
    through_c,
)
from hypothesis import given, settings

import nncalc
from nncalc.builder import Builder
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.formula import parse_activation
from nncalc.formula.functions import FUNCTIONS

both_types = pytest.mark.parametrize("dtype", ["float64", "float32"])
SUM = "{inputs: [a, b], layers: [{names: [y], weights: [[1, 1]]}]}"


def test_the_cases_use_every_function():
    terms = [term for text in FORMULAS for term in getattr(parse_activation(text), "terms", ())]
    assert {term.function for term in terms if not isinstance(term, float)} == set(FUNCTIONS)


@both_types
@pytest.mark.parametrize("size", [1, 7])
def test_every_function(tmp_path, dtype, size):
    network = side_by_side(FORMULAS, size)
    rows = rows_for(network)
    assert_close(through_c(network, rows, tmp_path, dtype), network.fire(rows), dtype)


@settings(max_examples=15)
@given(graphs())
def test_any_graph(tmp_path_factory, network):
    rows = rows_for(network, 5 if network.inputs else 1)
    assert_close(through_c(network, rows, tmp_path_factory.mktemp("c")), network.fire(rows))


@both_types
@pytest.mark.parametrize("form", ["lines", "layers", "tables"])
def test_noise_decides_no_jump(tmp_path, dtype, form):
    cases = (ON_A_JUMP + OFF_A_JUMP) * (10 if form == "tables" else 1)
    network, expected = gates(cases, as_layers=form == "layers")
    assert through_c(network, [[1, 1]], tmp_path, dtype)[0].tolist() == expected.tolist()
    assert ("follow(" in (tmp_path / "net.c").read_text()) == (form == "tables")


def test_a_real_difference_in_the_tenth_digit_counts(tmp_path):
    network, expected = gates([("x > 0", [1.0000000001, -1], 0, 1)])
    assert through_c(network, [[1, 1]], tmp_path)[0] == expected


@both_types
def test_large_sums_do_not_overflow(tmp_path, dtype):
    network = parse_yaml(
        "inputs: 1\nlayers:\n"
        "- {activation: softmax, weights: [[1], [1], [1]], bias: [-1, 0, 1]}\n"
        + "".join(
            f"- {{activation: {name}, weights: [[1]], from: x1}}\n"
            for name in ("sigmoid", "tanh", "softplus")
        )
    )
    shares = [0.090031, 0.244728, 0.665241]
    expected = [[*shares, 1, 1, 1001], [*shares, 0, -1, 0]]
    actual = through_c(network, [[1001], [-1001]], tmp_path, dtype)
    np.testing.assert_allclose(actual, expected, atol=6e-7)


def test_tanh_keeps_its_digits_near_zero(tmp_path):
    network = parse_yaml("{inputs: 1, layers: [{activation: tanh, weights: [[1]]}]}")
    rows = np.geomspace(1e-20, 30, 200)[:, None]
    np.testing.assert_allclose(through_c(network, rows, tmp_path), np.tanh(rows), rtol=1e-14)


def test_small_weights_and_awkward_names(tmp_path):
    network = parse_yaml(r"""
        name: "*/ #error /*"
        description: "ends in a backslash \\\n??/\n\u202e größe $name {sum}"
        inputs: [a-b, a_b, int, "*/"]
        layers:
          - {name: "/*/", weights: [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]}
        neurons: {"value??/": {}, "{0}\n": {activation: "x\n+ 0"}}
        links: [[a-b, "value??/", 1.2345678e-7]]
        outputs: ["value??/"]
    """)  # noqa: E501
    [[value]] = through_c(network, [[1e7, 0, 0, 0]], tmp_path)
    assert f"{value:.6f}" == "1.234568"


@pytest.mark.parametrize(
    ("stem", "function"),
    [("my net-2", "my_net_2_fire"), ("3x", "net_3x_fire"), ("int", "int_fire")],
)
def test_the_function_is_named_after_the_file(tmp_path, stem, function):
    c_program(parse_yaml(SUM), tmp_path, name=stem)
    assert (
        f"void {function}(const double *in, double *out);" in (tmp_path / f"{stem}.h").read_text()
    )


def test_two_networks_link_into_a_cpp_program(tmp_path, write):
    nncalc.save(parse_yaml(SUM), tmp_path / "sum.c")
    nncalc.save(side_by_side(["step", "softmax"], 9), tmp_path / "other.c", "float32")
    write(
        "main.cpp",
        '#include "sum.h"\n#include "sum.h"\n#include "other.h"\n'
        "int main() {\n"
        "  double v[SUM_INPUTS] = {3, 4}; sum_fire(v, v);\n"
        "  float in[OTHER_INPUTS] = {}, out[OTHER_OUTPUTS]; other_fire(in, out);\n"
        "  return static_cast<int>(v[0]);\n}\n",
    )
    # One is built as C and one as C++, as build systems do both.
    subprocess.run([compiler("cc"), *STRICT, "-c", "sum.c"], cwd=tmp_path, check=True)
    line = [compiler("c++"), *STRICT, "main.cpp", "sum.o", "-x", "c++", "other.c", "-o", "main"]
    subprocess.run(line, cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "main").returncode == 7


def test_there_is_no_state_and_no_allocation(tmp_path):
    nncalc.save(side_by_side(["relu", "step"], 9), tmp_path / "net.c")
    line = [compiler("cc"), "-O2", "-fno-stack-protector", "-c", "net.c"]
    subprocess.run(line, cwd=tmp_path, check=True)
    symbols = subprocess.check_output([compiler("nm"), "net.o"], cwd=tmp_path, text=True)
    kinds = [line.split()[-2:] for line in symbols.splitlines()]
    assert not [name for kind, name in kinds if kind in "bBdDC" or "alloc" in name]
    assert [name.lstrip("_") for kind, name in kinds if kind == "T"] == ["net_fire"]


def test_a_hundred_thousand_weights_are_a_few_loops(tmp_path):
    random, builder = np.random.default_rng(0), Builder()
    builder.inputs = [f"x{number}" for number in range(301)]
    for sources, size in pairwise([301, 302, 31]):
        builder.add_layer(size, activation="tanh", weights=random.normal(0, 0.1, (size, sources)))
    network = builder.build()
    rows = rows_for(network, 3)
    assert_close(through_c(network, rows, tmp_path), network.fire(rows))
    body = (tmp_path / "net.c").read_text().split("void net_fire")[1].split("#ifdef")[0]
    assert body.count("\n") < 30


def test_a_chain_of_five_thousand(tmp_path):
    builder = Builder()
    builder.inputs = ["n0"]
    for number in range(5000, 0, -1):
        builder.add_neuron(f"n{number}", bias=1)
        builder.add_link(f"n{number - 1}", f"n{number}", 1)
    assert through_c(builder.build(), [[0.5]], tmp_path).tolist() == [[5000.5]]


def test_a_layer_with_no_sources(tmp_path):
    network = parse_yaml("{layers: [{activation: softmax, weights: [[], []], bias: 3}]}")
    assert through_c(network, [], tmp_path).tolist() == [[0.5, 0.5]]


def test_the_program_reads_rows_and_stops_at_a_bad_one(tmp_path):
    program = c_program(parse_yaml(SUM), tmp_path)

    def fed(text):
        done = subprocess.run(program, input=text.encode(), capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    assert fed("# a b\r\n\n 1\t2 # three\r\n0.1 0.2") == (0, "3\n0.30000000000000004\n", "")
    assert fed("") == (0, "", "")
    assert fed("1 2\n3\n4 5 6\n") == (2, "3\n", "<stdin>:2: too few values; a row has 2\n")
    assert fed("4 5 6\n") == (2, "", "<stdin>:1: too many values; a row has 2\n")
    for bad in "1,2", "1 nan", "1 2x", "1 1e999", "1 " + "0" * 600, "1 2\0":
        assert fed(bad) == (2, "", "<stdin>:1: expected finite numbers with spaces between them\n")


def test_someone_elses_header_is_kept(tmp_path, write):
    header = write("net.h", "int mine(void);\n")
    with pytest.raises(nncalc.Error, match=r"net\.h: nncalc did not write this header"):
        nncalc.save(parse_yaml(SUM), tmp_path / "net.c")
    assert (header.read_text(), list(tmp_path.iterdir())) == ("int mine(void);\n", [header])


def test_neither_file_is_written_unless_both_are(tmp_path):
    (tmp_path / "net.h").mkdir()
    with pytest.raises(nncalc.Error, match="cannot write"):
        nncalc.save(parse_yaml(SUM), tmp_path / "net.c")
    assert [path.name for path in tmp_path.iterdir()] == ["net.h"]


def test_a_name_that_cannot_be_included(tmp_path):
    with pytest.raises(nncalc.Error, match="cannot #include"):
        nncalc.save(parse_yaml(SUM), tmp_path / 'a"b.c')
