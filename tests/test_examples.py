"""Every file in networks/ and every textbook example is a test."""

from decimal import Decimal

import pytest
from conftest import NETWORKS
from textbook import EXAMPLES, network_yaml

import nncalc
from nncalc.engine.paper import on_paper
from nncalc.formats.yaml_reader import parse_yaml


@pytest.mark.parametrize("path", sorted(NETWORKS.glob("*.yaml")), ids=lambda path: path.stem)
def test_an_example_is_commented_and_prints_its_golden_file(run, path):
    assert path.read_text("utf-8").startswith("# ")
    if any(weight != weight for weight in nncalc.load(path).weights):
        assert "untrained" in run("fire", path).err
        return
    inputs = path.with_suffix(".in")
    result = run("fire", path, *(["-i", inputs] if inputs.exists() else []))
    assert result == (0, path.with_suffix(".golden").read_text(), "")


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=list(EXAMPLES))
def test_the_forward_values_of_a_textbook_example(example):
    network = parse_yaml(network_yaml(example))
    compared = 0
    for case in example.get("cases", [example]):
        inputs = nncalc.network.numbers([[float(case["inputs"][x]) for x in network.inputs]])
        trace, _ = on_paper(network.plan, inputs)
        found = {}
        for name, row in zip(network.neurons, network.plan.rows(network.neurons), strict=True):
            found |= {name: trace.values[row, 0], f"{name}.net": trace.sums[row, 0]}
        assert network.fire(inputs[0]) == pytest.approx([found[y] for y in network.outputs])
        for key in found.keys() & case["exact"].keys():
            assert found[key] == pytest.approx(float(case["exact"][key]), rel=1e-11, abs=1e-14)
            compared += 1
        for key in found.keys() & case.get("published", {}).keys():
            printed = Decimal(case["published"][key])
            assert Decimal(found[key]).quantize(printed) == printed
    assert compared or example["name"] == "negnevitsky_perceptron_and"  # it has training rows only
