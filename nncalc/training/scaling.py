"""Training in standard units, on any graph, with the result folded back into raw ones.

Each node has a shift and a scale, and the scaled network works with (value - shift) / scale. An
input is scaled by its column, and an output by its targets if it is linear or a ramp such as ReLU.
Weights and biases take up the difference, so both networks are the same function.
"""

from dataclasses import replace

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.formula.activation import Call, Formula
from nncalc.network import Network

_CONSTANT = 1e-14  # a column that varies by less than this share of its size is float noise


class Scaling:
    def __init__(self, network: Network, inputs: Floats, targets: Floats, shifts: bool) -> None:
        """Without `shifts` nothing is centred, as when biases cannot move."""
        self._network = network
        self._inputs = count = len(network.inputs)
        self._outputs: Ints = np.array([network.node[name] for name in network.outputs])
        self._shift, self._scale = np.zeros(len(network.names)), np.ones(len(network.names))
        self._idle = np.zeros(len(network.names), bool)
        for node, column in enumerate(inputs.T):
            self._measure(node, column, shifts)
        self._activations = list(network.activations)
        for node, column in zip(self._outputs.tolist(), targets.T, strict=True):
            activation = network.activations[node - count]
            if isinstance(activation, Formula) and _is_ramp(activation):
                self._measure(node, column, shifts)
                units = self._shift[node], self._scale[node]
                self._activations[node - count] = _in_units(activation, *map(float, units))
        self.target_scales = self._scale[self._outputs]
        self.idle_links = (self._idle & (np.arange(len(self._idle)) < count))[network.sources]
        """The links from constant inputs, about which the data says nothing."""

    def inputs(self, raw: Floats) -> Floats:
        return self._standard(raw, slice(self._inputs))

    def targets(self, raw: Floats) -> Floats:
        return self._standard(raw, self._outputs)

    def scaled(self) -> Network:
        """The network in standard units. Missing weights stay missing."""
        scaled = self._converted(self._network, self._shift, self._scale)
        return replace(scaled, activations=tuple(self._activations))

    def raw(self, scaled: Network) -> Network:
        return self._converted(scaled, -self._shift / self._scale, 1 / self._scale)

    def _measure(self, node: int, column: Floats, shifts: bool) -> None:
        size = np.abs(column).max() or 1.0
        shares = column / size  # whose squares can neither overflow nor vanish
        mean = shares.mean() if shifts else 0.0
        spread = np.sqrt(np.square(shares - mean).mean())
        self._idle[node] = spread < _CONSTANT
        self._shift[node] = mean * size
        self._scale[node] = size if self._idle[node] else spread * size

    def _standard(self, raw: Floats, nodes: Ints | slice) -> Floats:
        standard = raw - self._shift[nodes]
        standard /= self._scale[nodes]
        return standard

    def _converted(self, network: Network, shift: Floats, scale: Floats) -> Network:
        sources, targets, neurons = network.sources, network.targets, slice(self._inputs, None)
        carried = np.nan_to_num(network.weights) * shift[sources]
        offsets = np.bincount(targets, carried, len(shift)) - shift
        return self._network.with_parameters(
            network.weights * scale[sources] / scale[targets],
            (network.biases + offsets[neurons]) / scale[neurons],
        )


def _is_ramp(formula: Formula) -> bool:
    """Whether large sums give values of about their own size."""
    sums, values = np.array([[1e3, 1e6]]), np.empty((1, 2))
    with np.errstate(all="ignore"):
        formula.apply(sums, values)
    return bool(((values > sums / 10) & (values < sums * 10)).all())


def _in_units(formula: Formula, shift: float, scale: float) -> Formula:
    """(formula(scale × x + shift) - shift) / scale."""
    if not formula.terms:
        return formula
    terms: list[Call | float] = [scale, shift, Call("multiply", (0, 1)), Call("add", (3, 2))]
    for term in formula.terms:  # its x is now result 4
        if isinstance(term, Call):
            term = Call(term.function, tuple(result + 4 for result in term.arguments))
        terms.append(term)
    terms += Call("subtract", (len(terms), 2)), Call("divide", (len(terms) + 1, 1))
    return Formula(formula.text, terms)
