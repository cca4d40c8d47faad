"""Writes tests/pytorch_runs.json: PyTorch's float64 weights after 100 steps of each book method.

The network is 2 inputs, 3 hidden neurons, and 2 outputs that read both the inputs and the layer.
"""

import json
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

RUNS = {
    "gd": ("tanh", "identity", {"method": "gd", "rate": 0.1}),
    "momentum": ("relu", "identity", {"method": "gd", "rate": 0.05, "momentum": 0.9}),
    "adam": ("sigmoid", "identity", {"method": "adam", "rate": 0.01}),
    "minibatches": ("tanh", "identity", {"method": "gd", "momentum": 0.5, "batch": 4}),
    "softmax": ("tanh", "softmax", {"method": "adam", "rate": 0.001}),
    "binary": ("tanh", "sigmoid", {"method": "gd", "rate": 0.5, "loss": "cross-entropy"}),
    "frozen": ("tanh", "sigmoid", {"method": "adam", "rate": 0.02, "freeze_biases": True}),
}
random = np.random.default_rng(0)
START = [random.uniform(-1, 1, shape).round(2).tolist() for shape in ((3, 2), 3, (2, 5), 2)]
X = random.uniform(-2, 2, (6, 2)).round(2).tolist()
Y = np.eye(2)[[0, 1, 1, 0, 1, 0]].tolist()


def run(hidden, last, options):
    torch.set_default_dtype(torch.float64)
    w1, b1, w2, b2 = parameters = [torch.tensor(each, requires_grad=True) for each in START]
    free = [w1, w2] if options.get("freeze_biases") else parameters
    rate, size = options.get("rate", 0.1), options.get("batch", len(X))
    if options["method"] == "adam":
        optimizer = torch.optim.Adam(free, rate)
    else:
        optimizer = torch.optim.SGD(free, rate, options.get("momentum", 0))
    batches = list(zip(torch.tensor(X).split(size), torch.tensor(Y).split(size), strict=True))
    epochs = 100 // len(batches)
    for x, y in batches * epochs:
        sums = torch.cat([x, getattr(torch, hidden)(x @ w1.T + b1)], 1) @ w2.T + b2
        if last == "softmax":
            loss = functional.cross_entropy(sums, y)
        elif "loss" in options:
            loss = functional.binary_cross_entropy_with_logits(sums, y, reduction="sum") / len(x)
        else:
            loss = functional.mse_loss(sums.sigmoid() if last == "sigmoid" else sums, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return {
        "activations": [hidden, last],
        "options": {**options, "epochs": epochs},
        "weights": torch.cat([w1.ravel(), w2.ravel()]).tolist(),
        "biases": torch.cat([b1, b2]).tolist(),
    }


if __name__ == "__main__":
    record = {"pytorch": torch.__version__, "start": START, "x": X, "y": Y}
    record |= {name: run(*arguments) for name, arguments in RUNS.items()}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    path = Path(__file__).parents[1] / "pytorch_runs.json"
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
