import json

import pytest
import yaml
from conftest import NETWORKS, ROOT
from jsonschema import Draft7Validator

from nncalc import Error
from nncalc.formats.yaml_reader import NetworkReader, parse_yaml
from nncalc.formula.functions import ACTIVATIONS, ALIASES

SCHEMA = json.loads((ROOT / "nncalc/formats/network.schema.json").read_text("utf-8"))


def test_the_command_prints_a_valid_schema(run):
    assert json.loads(run("schema").out) == SCHEMA
    Draft7Validator.check_schema(SCHEMA)


def test_the_schema_has_the_loaders_keys_and_activations():
    parts = SCHEMA["definitions"] | {"network": SCHEMA}
    for kind, keys in NetworkReader("", "", fold=False).keys.items():
        assert parts[kind]["properties"].keys() == keys.keys()
    assert parts["activation"]["anyOf"][0]["enum"] == [*ACTIVATIONS, *ALIASES]


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text("utf-8") for path in sorted(NETWORKS.glob("*.yaml"))),
        "{version: 1, inputs: [on, 1], neurons: {y: }, links: [[1, y], [on, y, 1e-3]], outputs: y}",
        "{inputs: 2, layers: [{size: 2, activation: ReLU}, {names: y, from: layer1, bias: 1}]}",
        "{neurons: {y: {activation: x}, z: {activation: 'x > 0'}}, links: , layers: }",
        "{inputs: 1}",
        "{version: 2, neurons: {y: }}",
        "{neurons: {y: {bais: 1}}}",
        "{neurons: {y: {bias: yes}}}",
        "{neurons: {y: {bias: 1, threshold: 1}}}",
        "{neurons: {y: {activation: sigmod}}}",
        "{neurons: [y]}",
        "{inputs: [a, a], neurons: {y: }}",
        "{inputs: 1, neurons: {y: }, links: [[x1]]}",
        "{inputs: 1, neurons: {y: }, links: [{from: x1}]}",
        "{inputs: 1, layers: [{name: h}]}",
        "{inputs: 1, layers: [{size: 0}]}",
        "{inputs: 1, layers: [{weights: [1]}]}",
    ],
)
def test_the_schema_and_the_loader_agree(text):
    if Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text)):
        assert parse_yaml(text).outputs
    else:
        with pytest.raises(Error):
            parse_yaml(text)
