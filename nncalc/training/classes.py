"""Class names as outputs. A class is an output of its own name, or `LAYER.name` in its layer."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import Error, RowError, listed, nearest, quoted
from nncalc.network import Network
from nncalc.numerals import parse_number, spell
from nncalc.rows.columns import matches
from nncalc.rows.layout import is_number
from nncalc.training.checks import off_values

_MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "?"}


def class_name(text: str) -> str:
    """What a cell calls its class: `1`, `01` and `1.0` are the same one."""
    try:
        return spell(parse_number(text) + 0.0)
    except Error:
        return unicodedata.normalize("NFC", text.strip())


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING


def missing_class(text: str, row: int) -> RowError:
    what = f"{quoted(text)} marks a missing class" if text else "the class is missing"
    return RowError(f"{what}; fill it in or remove the row", row=row)


class Classes:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._names = list(network.outputs)
        self.layer = None
        """The name of the layer that the outputs make up, if they do."""
        for layer in network.layers:
            if (
                layer.name
                and network.names[layer.nodes.start : layer.nodes.stop] == network.outputs
            ):
                self.layer = layer.name
                self._names += [name.removeprefix(f"{layer.name}.") for name in network.outputs]
        self._spellings = list(dict.fromkeys(map(class_name, self._names)))
        self._output = {
            class_name(name): index % len(network.outputs)
            for index, name in reversed(list(enumerate(self._names)))
        }

    def find(self, text: str) -> int | None:
        """The output that a cell names, if need be apart from case."""
        if (name := class_name(text)) in self._output:
            return self._output[name]
        (found,) = matches([name], self._spellings)
        return self._output[self._spellings[found[0]]] if len(found) == 1 else None

    def indices(self, texts: Sequence[str]) -> Ints:
        """The output that each cell names."""
        found = {text: self.find(text) for text in dict.fromkeys(texts)}
        for text in (text for text, output in found.items() if output is None):
            if is_missing(text):
                raise missing_class(text, texts.index(text))
            raise RowError(self._unknown(text), row=texts.index(text))
        return np.array([found[text] for text in texts], np.int32)

    def targets(self, indices: Ints) -> Floats:
        """For each row, 1 at its class."""
        is_own = indices[:, np.newaxis] == np.arange(len(self._network.outputs))
        return np.where(is_own, 1.0, off_values(self._network))

    def _unknown(self, text: str) -> str:
        outputs = self._network.outputs
        # A number is no slip for a name that holds it: counting from 0, class 2 is y3, not y2.
        if not is_number(text) and (match := nearest(text, outputs)):
            return f"unknown class {quoted(text)}; did you mean {quoted(match)}?"
        return (
            f"unknown class {quoted(text)}: the outputs are {listed(outputs)}; mend the row, "
            "or make a network with an output for each class, with `nncalc new`"
        )


def lookalikes(names: Iterable[str]) -> list[list[str]]:
    """The groups of classes that differ only in case, spaces or stops."""
    groups: dict[str, list[str]] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".").replace(" ", "")
        groups.setdefault(plain, []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def require_two_classes(names: Iterable[str]) -> None:
    first, *others = names
    if not others:
        raise Error(
            f"every row has the class {quoted(first)}, so there is nothing to tell apart; "
            "add rows of another class"
        )


def class_indices(network: Network, targets: Floats) -> Ints | None:
    """Each row's class, if the targets mark one of several outputs with 1 and the rest as off."""
    if targets.shape[1] < 2:
        return None
    indices: Ints = targets.argmax(axis=1)
    return indices if np.array_equal(Classes(network).targets(indices), targets) else None
