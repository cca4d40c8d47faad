"""What to work out for each vector: the outputs, other neurons, or the winning output's name."""

from collections.abc import Mapping, Sequence

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, concerning, counted, listed, quoted, unknown
from nncalc.network import Network
from nncalc.numerals import parse_number

_VALUES_PER_BLOCK = 1 << 16
_PRODUCTS_PER_BLOCK = 1 << 28


class Selection:
    def __init__(self, network: Network, neurons: Sequence[str] = (), label: bool = False) -> None:
        """The outputs, unless `neurons` names others or layers."""
        if label and len(network.outputs) < 2:
            message = "--label picks the largest of two or more outputs, but there is only one"
            raise Error(message, network.place)
        self.network = network
        self.labels = network.outputs if label else None
        self.neurons = list(dict.fromkeys(network.expand(neurons) or network.outputs))
        self.names = ["label"] if label else self.neurons
        """A heading for each column of results."""
        self._engine = network.engine
        self._rows = network.plan.rows(self.neurons)
        self.most_rows = block_rows(network, len(self.neurons))

    def fire(self, inputs: Floats, decimals: int | None) -> tuple[Floats, Ints | None]:
        """The numbers to print with so many decimals, and each row's label if that is wanted."""
        if self.labels:
            return np.empty((len(inputs), 0)), self._engine.winners(inputs)
        return self._engine.values(inputs, self._rows, decimals), None


def block_rows(network: Network, columns: int) -> int:
    """How many vectors make a block that is light on memory and soon done."""
    by_time = max(64, _PRODUCTS_PER_BLOCK // len(network.plan.cells))
    return max(1, min(_VALUES_PER_BLOCK // max(columns, len(network.inputs) // 4), by_time))


def vector_from(network: Network, arguments: Sequence[str]) -> Floats:
    """A vector as typed: `0 1`, or `a0=0 a1=1` with stored values for the rest, or nothing."""
    if not arguments:
        return network.stored_values()
    named = ["=" in argument for argument in arguments]
    if all(named):
        return _named_vector(network, by_input(network, arguments))
    if any(named):
        raise Error("give all the values by name, as in a=0 b=1, or all in order, as in 0 1")
    if len(arguments) != len(network.inputs):
        hint = "; put spaces between them" if any("," in each for each in arguments) else ""
        given = counted(len(arguments), "value")
        raise Error(f"got {given}, but the network takes {network.describe_inputs()}{hint}")
    return _named_vector(network, dict(zip(network.inputs, arguments, strict=True)))


def by_input(network: Network, arguments: Sequence[str]) -> dict[str, str]:
    """Arguments such as `x=1` as the text given for each input."""
    given = {}
    for argument in arguments:
        name, equals, text = argument.rpartition("=")
        if not equals:
            raise Error(f"expected an input's name, = and a value, not {quoted(argument)}")
        if network.node.get(name, len(network.inputs)) >= len(network.inputs):
            raise Error(unknown("input", name, network.inputs))
        if name in given:
            raise Error(f"input {quoted(name)} is given twice")
        given[name] = text
    return given


def _named_vector(network: Network, texts: Mapping[str, str]) -> Floats:
    if network.stored is None and (missing := [x for x in network.inputs if x not in texts]):
        raise Error(f"no value for {listed(missing)}; give one for each input")
    vector = np.zeros(len(network.inputs)) if network.stored is None else network.stored.copy()
    for name, text in texts.items():
        with concerning(f"input {quoted(name)}"):
            vector[network.node[name]] = parse_number(text)
    return vector
