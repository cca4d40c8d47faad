"""Past a limit, a refusal. Memory is capped, so nothing may be expanded before it is counted."""

import os
import sys

import pytest
from conftest import NETWORKS

from nncalc import Error, limits
from nncalc.formats.yaml_reader import parse_yaml

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def repeated(first, alias, count):
    return f"[{first}{f', {alias}' * (count - 1)}]"


ROW = repeated("1", "1", 2000)
MATRIX = repeated(f"&r {ROW}", "*r", 2000)
NAMES = str([f"x{number}" for number in range(1, 5001)])
TOO_LARGE = {
    "input count": ("inputs: 99999999999999999999999", "1,000,000 neurons"),
    "size": ("inputs: 1\nlayers: [{size: 1000001}]", "1,000,000 neurons"),
    "sizes": ("inputs: 1\nlayers: [{size: 5000}, {size: 5000}]", "20,000,000 links"),
    "aliased size": (f"layers: {repeated('&l {size: 1000}', '*l', 1001)}", "1,000,000 neurons"),
    "aliased rows": (
        f"inputs: 2000\nlayers: [{{weights: {repeated(f'&r {ROW}', '*r', 100_000)}}}]",
        "20,000,000 links",
    ),
    "aliased weights": (
        f"inputs: 2000\nlayers: {repeated(f'{{weights: &w {MATRIX}}}', '{weights: *w}', 400)}",
        "20,000,000 links",
    ),
    "merged layers": (
        f"inputs: 2000\nlayers: {repeated(f'&l {{weights: {MATRIX}}}', '{<<: *l}', 400)}",
        "20,000,000 links",
    ),
    "aliased sources": (
        f"inputs: 5000\nlayers: {repeated(f'&l {{size: 1, from: {NAMES}}}', '*l', 100_000)}",
        "20,000,000 links",
    ),
    "aliased names": (
        f"inputs: &a {NAMES}\nlayers:\n" + "- {from: *a, weights: [[1]]}\n" * 5000,
        "20,000,000 links",
    ),
    "lists": ("inputs: " + "[" * 100_000, "nesting 32 deep"),
    "mappings": ("name: " + "{a: " * 40 + "1" + "}" * 40, "nesting 32 deep"),
    "merges": ("{<<: " * 100_000, "nesting 32 deep"),
    "formula": (f"neurons: {{y: {{activation: {'x+' * 1000}x}}}}", "a formula of 2,000 characters"),
}


@pytest.mark.parametrize(("text", "limit"), TOO_LARGE.values(), ids=list(TOO_LARGE))
def test_a_network_past_a_limit_is_refused(run, write, text, limit):
    result = run("fire", write("net.yaml", text), preexec_fn=cap_memory)
    assert result.status == 2
    assert limit in result.err


def test_a_billion_laughs_are_never_expanded(run, write):
    lines = [f"k{n}: &a{n} {repeated(f'*a{n - 1}', f'*a{n - 1}', 10)}" for n in range(1, 12)]
    text = "\n".join(["k0: &a0 [x]", *lines, "inputs: *a11"])
    assert run("fire", write("net.yaml", text), preexec_fn=cap_memory).status == 2


def test_a_huge_file_is_refused_unread(run, write):
    path = write("net.yaml", "")
    os.truncate(path, (512 << 20) + 1)
    assert "a network file of 512 MB" in run("fire", path, preexec_fn=cap_memory).err


@pytest.mark.parametrize(
    "start",
    [
        "layers: [{weights: [[" + "1, " * 30 + "1], ",
        "layers:\n- weights:\n  -\n" + "    - 1\n" * 5000,
        "links: [" + "[a, b, 1], " * 31,
    ],
)
def test_weights_are_refused_as_soon_as_their_count_passes_the_limit(monkeypatch, start):
    monkeypatch.setattr(limits, "LINKS", limits.LINKS._replace(most=30))
    with pytest.raises(Error, match="20,000,000 links"):
        parse_yaml(start + " " * 2000 + "\n}}} the rest is never parsed")


def test_a_long_line_is_refused_after_the_rows_before_it(run):
    def fire(padding):
        rows = b"0 1\n0" + b" " * padding + b"1\n"
        return run("fire", NETWORKS / "neuron.yaml", stdin=rows, preexec_fn=cap_memory)

    result = fire(16 << 20)
    assert (result.status, result.out) == (2, "  0.200000\n")
    assert result.err == "<stdin>:2: too large: the limit is an input line of 16 MB\n"
    assert fire(1 << 20).out == "  0.200000\n" * 2


def test_a_line_without_end_is_refused(run):
    result = run("fire", NETWORKS / "neuron.yaml", "-i", "/dev/zero", preexec_fn=cap_memory)
    assert "an input line of 16 MB" in result.err
