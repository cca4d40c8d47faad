"""What the columns of a golden file, or of another program's output, stand for."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nncalc.errors import Error, Place
from nncalc.network import Network
from nncalc.rows.columns import matches
from nncalc.rows.layout import Layout, is_number
from nncalc.rows.writer import PREDICTED

_SIX_DECIMALS = re.compile(r"-?[0-9]+[.,][0-9]{6}")


class Pins(NamedTuple):
    inputs: dict[str, int]
    """The column of each input that has one."""
    neurons: dict[str, int]
    strays: list[int]
    """Columns that look like results but name no neuron. Any others are kept fields."""

    def inputs_in_order(self, network: Network) -> list[int] | None:
        """The inputs' columns, if the file carries them all."""
        is_whole = self.inputs and len(self.inputs) == len(network.inputs)
        return [self.inputs[name] for name in network.inputs] if is_whole else None


def find_pins(network: Network, layout: Layout, file: str) -> Pins:
    """Without a header, the columns are taken for the outputs, however many there are."""
    header = layout.header
    if header is None:
        return Pins({}, {name: column for column, name in enumerate(network.outputs)}, [])
    found = zip(network.names, matches(network.names, header), strict=True)
    named = {name: columns[0] for name, columns in found if columns}
    inputs = {name: named[name] for name in network.inputs if name in named}
    neurons = {name: column for name, column in named.items() if name not in inputs}
    # `fire --keep` renames a result that clashes with a kept column, and puts all results last.
    renamed = {
        name.removesuffix(PREDICTED): column
        for column, name in enumerate(header)
        if name not in network.node and name.removesuffix(PREDICTED) in neurons
    }
    known = {*named.values(), *renamed.values()}
    last_input = max(inputs.values(), default=-1)
    first_row = [*layout.first_row, *[""] * len(header)]
    unknown = [column for column in range(last_input + 1, len(header)) if column not in known]
    last = layout.filled_width - 1
    if last in unknown and header[last].startswith("label") and first_row[last] in network.outputs:
        raise Error("a golden file pins numbers, not labels; write it without --label", Place(file))
    # Results have six decimals, which tells them from most kept columns that come between.
    pinned = neurons | renamed
    is_result: Callable[[str], object] = is_number
    if inputs and pinned and all(_SIX_DECIMALS.fullmatch(first_row[i]) for i in pinned.values()):
        is_result = _SIX_DECIMALS.fullmatch
    strays = [i for i in unknown if is_result(first_row[i]) or (header[i] and not inputs)]
    by_column = sorted(pinned.items(), key=lambda item: item[1])
    return Pins(inputs, dict(by_column), strays)
