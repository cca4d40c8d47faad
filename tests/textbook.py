"""Worked examples from books and courses, each credited under `after` and recomputed to 12 digits.

Numbers are decimal strings. In `exact`, `h` is a neuron's value, `h.net` its sum, `h.delta`
dLoss/dSum and `grad.a->b` a weight's gradient. `published` holds the digits that the source prints.
"""

import json
from pathlib import Path

EXAMPLES = {
    example["name"]: example
    for example in json.loads(Path(__file__).with_name("textbook.json").read_text())
}


def network_yaml(example):
    """The example's network file. Neurons marked softmax form one layer."""
    neurons, links = example["neurons"], example["links"]
    layer = [name for name, neuron in neurons.items() if neuron["activation"] == "softmax"]
    document = {
        "inputs": example["inputs"],
        "neurons": {name: neuron for name, neuron in neurons.items() if name not in layer},
        "links": [link for link in links if link[1] not in layer],
        "outputs": example["outputs"],
    }
    if layer:
        document["layers"] = [
            {
                "names": layer,
                "activation": "softmax",
                "from": [source for source, target, _ in links if target == layer[0]],
                "weights": [[w for _, target, w in links if target == name] for name in layer],
                "bias": [neurons[name]["bias"] for name in layer],
            }
        ]
    return json.dumps(document, indent=1)
