import json

import pytest

import nncalc

# What neat-python 2.0.0 gives at -13, -0.3, 0, 0.5 and 13.
RECORDED = {
    "sigmoid": [8.75651076e-27, 0.182425524, 0.5, 0.92414182, 1],
    "tanh": [-1, -0.635148952, 0, 0.84828364, 1],
    "sin": [0.304810621, -0.997494987, 0, 0.598472144, -0.304810621],
    "gauss": [7.90276278e-26, 0.637628152, 1, 0.286504797, 7.90276278e-26],
    "relu": [0, 0, 0, 0.5, 13],
    "elu": [-0.99999774, -0.259181779, 0, 0.5, 13],
    "lelu": [-0.065, -0.0015, 0, 0.5, 13],
    "selu": [-1.75809537, -0.455667315, 0, 0.525350494, 13.6591128],
    "softplus": [0, 0.0402826556, 0.138629436, 0.515777947, 12],
    "identity": [-13, -0.3, 0, 0.5, 13],
    "clamped": [-1, -0.3, 0, 0.5, 1],
    "inv": [-0.0769230769, -3.33333333, 0, 2, 0.0769230769],
    "log": [-16.1180957, -16.1180957, -16.1180957, -0.693147181, 2.56494936],
    "exp": [2.26032941e-06, 0.740818221, 1, 1.64872127, 442413.392],
    "abs": [13, 0.3, 0, 0.5, 13],
    "hat": [0, 0.7, 1, 0.5, 0],
    "square": [169, 0.09, 0, 0.25, 169],
    "cube": [-2197, -0.027, 0, 0.125, 2197],
}


def node(key, activation="identity", aggregation="sum", bias=0, response=1, custom=False):
    return {
        "id": key,
        "activation": {"name": activation, "custom": custom},
        "aggregation": {"name": aggregation, "custom": False},
        "bias": bias,
        "response": response,
    }


def export(nodes, links, inputs=(-1,), outputs=(0,), **more):
    return json.dumps(
        {
            "format_version": "1.0",
            "network_type": "feedforward",
            "topology": {"input_keys": inputs, "output_keys": outputs},
            "nodes": nodes + [node(key, aggregation="none") for key in inputs],
            "connections": [
                {"from": source, "to": target, "weight": weight, "enabled": not disabled}
                for source, target, weight, *disabled in links
            ],
            **more,
        },
        indent=1,
    )


@pytest.fixture
def load(write):
    return lambda text: nncalc.load(write("net.json", text))


@pytest.mark.parametrize("name", RECORDED)
def test_activations_are_neat_pythons(load, name):
    outputs = load(export([node(0, name)], [(-1, 0, 1)])).fire([[-13], [-0.3], [0], [0.5], [13]])
    assert outputs[:, 0] == pytest.approx(RECORDED[name], rel=1e-8, abs=1e-15)


def test_response_scales_the_sum_but_not_the_bias(load):
    network = load(export([node(0, "sigmoid", bias=0.1, response=2)], [(-1, 0, 0.25)]))
    assert f"{network.fire([1])[0]:.6f}" == "0.952574"


def test_keys_give_the_order(load):
    nodes = [node(0), node(1), node(7, bias=5)]
    links = [(-1, 0, 1), (-2, 1, 10), (7, 1, 1), (0, 7, 3, "disabled"), (0, 1, 100)]
    network = load(export(nodes, links, inputs=[-2, -1], outputs=[1, 2, 0]))
    assert (network.inputs, network.outputs) == (("x1", "x2"), ("y1", "y2", "y3"))
    assert network.fire([2, 3]).tolist() == [325, 0, 3]  # output 2 is never reached


@pytest.mark.parametrize(
    ("aggregation", "links", "expected"),
    [("mean", 3, 15), ("median", 2, 7), ("max", 1, 3), ("min", 0, 1), ("product", 0, 3)],
)
def test_aggregations_that_are_sums(load, aggregation, links, expected):
    nodes = [node(0, aggregation=aggregation, bias=1, response=2)]
    inputs = [-1, -2, -3]
    network = load(export(nodes, [(key, 0, 1) for key in inputs[:links]], inputs))
    assert network.fire([1, 5, 15])[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            export([node(0, aggregation="max")], [(-1, 0, 1), (-2, 0, 1)], [-1, -2]),
            "node 0: the aggregation 'max' is not a weighted sum",
        ),
        (export([node(0, "relu", custom=True)], []), "node 0: the activation 'relu' is a custom"),
        (export([node(0, "Gaus")], []), "unknown activation 'Gaus'; did you mean 'gauss'?"),
        (export([node(0)], [], network_type="ctrnn"), "a 'ctrnn' network keeps state"),
        (export([node(0)], [], format_version="2.0"), "format_version '2.0'"),
        (export([node(0), node(4)], [(0, 4, 1), (4, 0, 1)]), "a cycle: h4 -> y1 -> h4"),
        (export([node(0)], [(9, 0, 1)]), "uses node 9, which is not among the nodes"),
        (export([node(0)], [(0, -1, 1)]), "leads into an input"),
        (export([node(0), node(0)], []), "'y1' is given twice"),
        (export([node(0)], [(-1, 0, 1)] * 2), "is given twice"),
        (export([node(0)], [(-1, 0, float("nan"))]), "a finite number as 'weight'"),
        (export([node(0, bias=10**400)], []), "a finite number as 'bias'"),
        (export([node(0)], [], topology=None), "expected an object as 'topology'"),
        (export([node(0)], [], outputs=["0"]), "output_keys must be whole numbers"),
        ('{"name": "a package"}', "has no network_type"),
        ('{\n "a" 1}', "net.json:2:6: this is not JSON"),
        ("[" * 100_000, "nesting 32 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(load, text, message):
    with pytest.raises(nncalc.Error, match=r"net\.json") as caught:
        load(text)
    assert message in str(caught.value)
