"""Piecewise-linear networks in exact fractions: the paper that the tests compare with."""

import json
from decimal import ROUND_HALF_EVEN, Decimal, localcontext
from fractions import Fraction

ACTIVATIONS = {
    "identity": lambda x: x,
    "relu": lambda x: max(x, 0),
    "step": lambda x: Fraction(x >= 0),
    "bipolar": lambda x: Fraction(1 if x >= 0 else -1),
    "sign": lambda x: Fraction((x > 0) - (x < 0)),
    "abs(x)": abs,
    "x > 0": lambda x: Fraction(x > 0),
    "x > 0.3": lambda x: Fraction(x > Fraction("0.3")),
    "x <= -0.1": lambda x: Fraction(x <= Fraction("-0.1")),
    "x == 0.2": lambda x: Fraction(x == Fraction("0.2")),
    "leaky_relu(x, 0.5)": lambda x: x if x > 0 else x / 2,
    "clip(x, -0.3, 0.7)": lambda x: min(max(x, Fraction("-0.3")), Fraction("0.7")),
    "where(2 * x >= 0.6, x, -1)": lambda x: x if 2 * x >= Fraction("0.6") else Fraction(-1),
}


class PaperNetwork:
    """`neurons` maps each name, in firing order, to (activation, bias, {source: weight})."""

    def __init__(self, inputs, neurons, outputs):
        self.inputs, self.neurons, self.outputs = inputs, neurons, outputs

    @classmethod
    def layered(cls, random, shape, activations, decimals):
        def number():
            return f"{random.uniform(-1, 1):.{decimals}f}"

        inputs = sources = [f"x{i}" for i in range(shape[0])]
        neurons = {}
        for depth, (size, activation) in enumerate(zip(shape[1:], activations, strict=True)):
            names = [f"n{depth}_{i}" for i in range(size)]
            for name in names:
                neurons[name] = activation, number(), {source: number() for source in sources}
            sources = names
        return cls(inputs, neurons, sources)

    def yaml(self):
        return json.dumps(
            {
                "inputs": self.inputs,
                "neurons": {
                    n: {"activation": a, "bias": b} for n, (a, b, _) in self.neurons.items()
                },
                "links": [
                    [source, name, weight]
                    for name, (_, _, weights) in self.neurons.items()
                    for source, weight in weights.items()
                ],
                "outputs": self.outputs,
            }
        )

    def fire(self, row):
        values = dict(zip(self.inputs, map(Fraction, row), strict=True))
        for name, (activation, bias, weights) in self.neurons.items():
            total = Fraction(bias) + sum(Fraction(w) * values[s] for s, w in weights.items())
            values[name] = Fraction(ACTIVATIONS[activation](total))
        return [values[name] for name in self.outputs]

    def line(self, row, decimals=6):
        return " ".join(printed(value, decimals) for value in self.fire(row)) + "\n"


def printed(value, decimals=6):
    with localcontext(prec=100):
        exact = Decimal(value.numerator) / value.denominator
        return f"{exact.quantize(Decimal(10) ** -decimals, ROUND_HALF_EVEN):z10f}"
