"""The lines of the forward pass."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from nncalc.errors import printable
from nncalc.explain import Forward, typed
from nncalc.formula import Activation, Softmax
from nncalc.structure import only_neurons
from nncalc.views.arithmetic import bracketed, exactly, product
from nncalc.views.working.lines import Line, Links, Style


class ForwardLines:
    def __init__(self, forward: Forward, style: Style) -> None:
        self._forward, self._style = forward, style
        self._network = network = forward.network
        self.names = list(map(printable, network.names))
        self.sums = style.written(forward.sums)
        self.values = style.written(forward.values)
        self.values[: len(network.inputs)] = map(exactly, forward.trace.inputs[:, 0])
        self.into = Links(network.targets, len(self.names))
        chosen = set(only_neurons(network, style.neurons) or network.neurons)
        self.nodes = [network.node[name] for name in network.firing_order if name in chosen]
        self.softmax_layers = {
            node: layer.nodes
            for layer in network.layers
            if isinstance(self.activation(layer.nodes.start), Softmax)
            for node in layer.nodes
        }

    def activation(self, node: int) -> Activation:
        return self._network.activations[node - len(self._network.inputs)]

    def bias(self, node: int) -> float:
        return float(self._network.biases[node - len(self._network.inputs)])

    def is_threshold(self, node: int) -> bool:
        return self._network.names[node] in self._network.thresholds

    def inputs(self) -> Iterator[Line]:
        count = len(self._network.inputs)
        shown = count if count <= self._style.most_terms + 1 else self._style.most_terms
        for node in range(shown):
            yield Line("", self.names[node], [], self.values[node])
        if count > shown:
            yield Line("", f"[{count - shown:,} more]", [], "")

    def lines(self) -> Iterator[Line]:
        for layer, group in groupby(self.nodes, self.softmax_layers.get):
            if layer:
                yield from self._softmax(layer, list(group))
                continue
            for node in group:
                yield self._sum(node)
                stage = _applied(self.activation(node), self.sums[node])
                yield Line(self.names[node], "value", [stage], self.values[node])

    def _sum(self, node: int) -> Line:
        links = self.into[node]
        weights, sources = self._network.weights[links], self._network.sources[links]
        spellings = self._style.terms(
            self._forward.products(links),
            lambda i: f"{bracketed(exactly(weights[i]))}×{self.names[sources[i]]}",
            lambda i: product(exactly(weights[i]), self.values[sources[i]]),
        )
        bias = self.bias(node)
        sign, number = ("-", -bias) if self.is_threshold(node) else ("+", bias)
        ending = f" {sign} {bracketed(exactly(number))}" if bias else ""
        stages = [" + ".join(terms) + ending for terms in spellings] if len(links) else ["bias"]
        return Line(self.names[node], "sum", stages, self.sums[node])

    def _softmax(self, layer: range, nodes: list[int]) -> Iterator[Line]:
        yield from map(self._sum, nodes)
        sums = self._forward.sums.values[layer]
        top = layer[int(sums.argmax())]
        # Far from zero, the powers are written relative to the largest, which cancels.
        shift = sums.max() if abs(sums.max()) > 10 else 0.0
        with np.errstate(over="ignore"):
            powers = np.exp(sums - shift)

        def exponent(node: int) -> str:
            return f"{self.sums[node]} - {bracketed(self.sums[top])}" if shift else self.sums[node]

        (terms,) = self._style.terms(typed(powers), lambda i: f"exp({exponent(layer[i])})")
        (total,) = self._style.written(typed(powers).total())
        yield Line("", "total", [" + ".join(terms)], total)
        is_log = self.activation(top).name == "log_softmax"
        for node in nodes:
            power = exponent(node)
            stage = f"{power} - ln({total})" if is_log else f"exp({power}) / {total}"
            yield Line(self.names[node], "value", [stage], self.values[node])


def _applied(formula: Activation, x: str) -> str:
    """The formula with a number in the place of x."""
    text = printable(" ".join(formula.text.split()))
    if formula.name:
        return f"{text}({x})"
    text = re.sub(r"(?i)(?<=[(,])( ?)x(?= ?[,)])", lambda match: match[1] + x, text)
    text = re.sub(r"(?i)\bx\b", lambda _: bracketed(x), text)
    outside_brackets = text
    while (shorter := re.sub(r"\([^()]*\)", "", outside_brackets)) != outside_brackets:
        outside_brackets = shorter
    return f"({text})" if re.search("[<=>]", outside_brackets) else text
