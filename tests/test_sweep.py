import json
import subprocess
from decimal import Decimal
from itertools import product

import numpy as np
import pytest
from conftest import COMMAND, NETWORKS
from hypothesis import given
from hypothesis import strategies as st

from nncalc.builder import Builder
from nncalc.sweep import Grid

XOR = NETWORKS / "xor.yaml"
COPY = "inputs: [x]\nlayers: [{names: [y], weights: [[1]]}]"


def grid(count, *arguments):
    builder = Builder()
    builder.inputs = [f"x{number}" for number in range(count)]
    builder.add_neuron("y")
    return Grid(builder.build(), arguments)


def test_the_truth_table(run):
    rows = (0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)
    assert run("sweep", XOR) == (
        0,
        "".join(f"{a:10.6f} {b:10.6f} {y:10.6f}\n" for a, b, y in rows),
        "",
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--format csv --printf %g", "x1,x2,y\n1,0,1\n1,1,0\n"),
        ("--format csv --printf %g --all", "x1,x2,either,both,y\n1,0,1,0,1\n1,1,1,1,0\n"),
        ("--printf %.1f --neuron both", "1.0 0.0 0.0\n1.0 1.0 1.0\n"),
        ("--format json", '{"x1": 1.0, "x2": 0.0, "y": 1.0}\n{"x1": 1.0, "x2": 1.0, "y": 0.0}\n'),
    ],
)
def test_the_output_options_of_fire(options, expected, run):
    assert run("sweep", XOR, "x1=1", *options.split()).out == expected


def test_a_table_and_labels(run):
    out = run(
        "sweep", NETWORKS / "softmax.yaml", "width=0", "length=0,3", "--label", "--format", "table"
    ).out
    rows = [line.replace("│", "").split() for line in out.splitlines() if "│" in line]
    assert [row[-1] for row in rows] == ["label", "small", "large"]


def test_a_result_never_takes_an_inputs_name(run, write):
    path = write("net.yaml", "inputs: [label]\nlayers: [{names: [a, b], weights: [[0], [1]]}]")
    out = run("sweep", path, "label=1", "--label", "--format", "json").out
    assert json.loads(out) == {"label": 1, "label_predicted": "b"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ("0.3:-0.3:-0.3", [0.3, 0, -0.3]),
        ("0:1:0.3", [0, 0.3, 0.6, 0.9]),
        ("2:2:1", [2]),
        ("1e-30:3e-30:1e-30", [1e-30, 2e-30, 3e-30]),
        ("-1e308:1e308:1e308", [-1e308, 0, 1e308]),
        ("0:1:1e300", [0]),
        ("3,-1e-3,3", [3, -0.001, 3]),
    ],
)
def test_steps_are_exact_and_ends_included(values, expected):
    assert grid(1, f"x0={values}").rows(0, 100)[:, 0].tolist() == expected


def test_a_step_lands_on_a_threshold(run, write):
    path = write("net.yaml", "inputs: [x]\nlayers: [{activation: x > 0.3, weights: [[1]]}]")
    assert (
        run("sweep", path, "x=0.1:0.4:0.1", "--printf", "%g").out == "0.1 0\n0.2 0\n0.3 0\n0.4 1\n"
    )


def test_inputs_round_by_the_paper_rule_too(run, write):
    out = run("sweep", write("net.yaml", COPY), "x=0.005:9.995:0.01", "--printf", "%.2f").out
    evens = [round(Decimal(n) / 1000, 2) for n in range(5, 10_000, 10)]
    assert out.splitlines() == [f"{each} {each}" for each in evens]


RANGES = st.tuples(
    st.integers(-(10**6), 10**6),
    st.integers(-999, 999).filter(bool),
    st.integers(1, 6),
    st.integers(-30, 20),
)


@given(st.lists(RANGES, max_size=4), st.integers(1, 50))
def test_blocks_of_any_size_make_the_product_of_the_decimals(ranges, most):
    arguments, axes = [], []
    for number, (start, step, count, power) in enumerate(ranges):
        arguments.append(
            f"x{number}={start}e{power}:{start + (count - 1) * step}e{power}:{step}e{power}"
        )
        axes.append([float(f"{start + i * step}e{power}") for i in range(count)])
    sweep = grid(len(ranges), *arguments)
    rows = np.concatenate([sweep.rows(start, most) for start in range(0, sweep.size, most)])
    assert rows.tolist() == list(map(list, product(*axes)))


def test_rows_far_into_an_endless_sweep():
    start = 2**100 - 2
    rows = ["".join(str(int(bit)) for bit in row) for row in grid(784).rows(start, 4)]
    assert rows == [f"{number:0784b}" for number in range(start, start + 4)]


@pytest.mark.parametrize("arguments", [[], ["x70=0:1e30:1e-30"]])
def test_a_sweep_too_large_to_finish_streams(arguments, write):
    path = write("net.yaml", f"inputs: 70\nlayers: [{{weights: [{[1] * 70}]}}]")
    line = [*COMMAND, "sweep", path, *arguments, "--printf", "%g"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        rows = [process.stdout.readline().split() for _ in range(20_000)]
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, b"")
    assert float(rows[-1][-1]) == (19_999e-30 if arguments else (19_999).bit_count())


def test_workers_keep_the_order(run, write):
    out = run("sweep", write("net.yaml", COPY), "x=1:300000:1", "--printf", "%.0f", "--jobs", 3).out
    assert out == "".join(f"{n} {n}\n" for n in range(1, 300_001))


def test_rows_before_an_undefined_one_are_printed(run, write):
    path = write("net.yaml", "inputs: [x]\nlayers: [{names: [y], activation: 1/x, weights: [[1]]}]")
    status, out, err = run("sweep", path, "x=-2:2:1", "--printf", "%g")
    assert (status, out) == (2, "-2 -0.5\n-1 -1\n")
    assert "at x=0: neuron 'y' is undefined" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x3=1", "unknown input 'x3'"),
        ("y=1", "unknown input 'y'"),
        ("0,1", "expected an input's name"),
        ("x1=0 x1=1", "'x1' is given twice"),
        ("x1=", "input 'x1': a number is missing"),
        ("x1=0,one", "input 'x1': 'one' is not a number"),
        ("x1=0:inf:1", "'inf' is not a number"),
        ("x1=0:1", "'0:1' is neither start:stop:step"),
        ("x1=0:1:0", "the step of '0:1:0' is zero"),
        ("x1=1:0:0.5", "lead away from its stop"),
    ],
)
def test_errors_name_the_cause(arguments, message, run):
    status, out, err = run("sweep", XOR, *arguments.split())
    assert (status, out) == (2, "")
    assert message in err
