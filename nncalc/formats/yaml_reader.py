"""The network file: which keys there are, and what each one means."""

import re
from collections.abc import Callable
from typing import Any

from yaml import MappingStartEvent, ScalarEvent, SequenceStartEvent

from nncalc import limits
from nncalc.arrays import Floats
from nncalc.builder import UNTRAINED, Builder, Located
from nncalc.errors import Error, quoted, unknown
from nncalc.files import read_text
from nncalc.formats.yaml_document import Document, Event, is_null
from nncalc.formats.yaml_numbers import NumberReaders
from nncalc.graph import numbered
from nncalc.network import Network
from nncalc.problems import Problems

VERSION = 1

Fields = dict[Any, Any]
Reader = Callable[[Event], Any]


def read_yaml(path: str) -> Network:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, file: str = "<text>") -> Network:
    text = text.lstrip("\ufeff")  # the parser would skip it without counting it
    if "\xa0" in text:  # pasting from a web page turns the spaces that YAML needs into these
        text = re.sub(r"(?m)(?:^|(?<=[-:,]))[ \xa0]+", lambda gap: " " * len(gap[0]), text)
    reader = NetworkReader(text, file, fold=True)
    try:
        reader.read()
    except Error as error:
        if isinstance(error, limits.TooLarge) or not reader.document.misfolded:
            raise
    if reader.document.misfolded:
        reader = NetworkReader(text, file, fold=False)
        reader.read()
    return reader.builder.build()


class NetworkReader:
    def __init__(self, text: str, file: str, *, fold: bool) -> None:
        self._problems = Problems(file, text)
        self.builder = Builder(self._problems)
        self.document = Document(text, self._problems, fold=fold)
        self._numbers = NumberReaders(self.document, text, self._problems)
        self._names_read = {limits.INPUTS: 0, limits.NEURONS: 0}
        self._links_at: int | None = None

        words, number = self.document.text, self._numbers.number
        self.keys: dict[str, dict[str, Reader]] = {
            "network": {
                "version": self._version,
                "name": words,
                "description": words,
                "inputs": self._inputs,
                "neurons": self._neurons,
                "layers": self._layers,
                "links": self._links,
                "outputs": self._names,
            },
            "neuron": {"activation": words, "bias": number, "threshold": number},
            "link": {"from": words, "to": words, "weight": number},
            "layer": {
                "name": words,
                "names": self._names,
                "size": self._numbers.count,
                "from": self._names,
                "activation": words,
                "weights": self._numbers.matrix,
                "bias": self._biases,
            },
        }

    def read(self) -> None:
        fields = self.document.read_root(self._network)
        builder = self.builder
        builder.name, builder.description = fields.get("name"), fields.get("description")
        builder.inputs, builder.stored = fields.get("inputs", ((), None))
        builder.outputs = fields.get("outputs")
        for key in fields:
            if key == "neurons":
                for name, neuron in fields[key].items():
                    self._add_neuron(name, neuron)
            elif key == "layers":
                self._add_layers(fields[key])

    def _fields(self, event: Event, kind: str, reader: Callable[[Event], Fields]) -> Fields:
        """A mapping with known keys."""
        document, keys = self.document, self.keys[kind]
        if type(event) is not MappingStartEvent:
            document.expect(event, MappingStartEvent, f"a {kind} with keys ({', '.join(keys)})")
            return {}
        strays: list[Located] = []

        def read_value(key: Located, value: Event) -> Any:
            if key not in keys:
                strays.append(key)
            return document.read(value, keys.get(key, document.skip))

        fields: Fields = document.entries(event, read_value, reader)
        if strays:
            self._report_strays(strays, fields, kind)
        return fields

    def _report_strays(self, strays: list[Located], fields: Fields, kind: str) -> None:
        formula = fields.get("activation") or ""
        if formula.count("(") > formula.count(")"):
            message = 'YAML splits this formula at its comma; quote it, as in "max(x, 0.2 * x)"'
            self._problems.add(message, fields.pop("activation").at)
            return
        for key in strays:
            if key.isdecimal():
                message = f"unknown key {quoted(key)}; write a decimal point, not a comma"
            elif ":" in key:
                message = f"unknown key {quoted(key)}; put a space after the colon"
            else:
                message = unknown("key", key, self.keys[kind])
            self._problems.add(message, key.at)

    def _network(self, event: Event) -> Fields:
        return self._fields(event, "network", self._network)

    def _version(self, event: Event) -> None:
        version, at = self._numbers.number(event), self.document.at(event)
        if version > VERSION:
            message = f"this file has version {event.value}, and nncalc reads version {VERSION}"
            raise Error(f"{message}; upgrade nncalc", self._problems.place(at))
        if version != VERSION:
            self._problems.add(f"the version must be {VERSION}", at)

    def _names(self, event: Event) -> list[Located]:
        """A list of names, or one name alone."""
        document = self.document
        if type(event) is ScalarEvent:
            return [document.text(event)]
        names: list[Located] = []
        if document.expect(event, SequenceStartEvent, "a list of names"):
            for item in document.items(event):
                names.append(document.read(item, document.text))
                self._problems.check(limits.NEURONS, len(names) // 2, names[-1].at)
            if not names:
                self._problems.add("this list needs at least one name", document.at(event))
        return names

    def _named(self, event: Event, value: Reader, reader: Reader, limit: limits.Limit) -> Fields:
        """A mapping from names to values."""

        def read_value(name: Located, first: Event) -> Any:
            self._names_read[limit] += 1
            self._problems.check(limit, self._names_read[limit], name.at)
            return self.document.read(first, value)

        before = self._names_read[limit]
        entries = self.document.entries(event, read_value, reader)
        self._names_read[limit] = max(self._names_read[limit], before + len(entries))
        self._problems.check(limit, self._names_read[limit], self.document.at(event))
        return entries

    def _inputs(self, event: Event) -> tuple[list[Any], list[float] | None]:
        if type(event) is MappingStartEvent:
            stored = self._stored(event)
            return list(stored), list(stored.values())
        if type(event) is SequenceStartEvent:
            return self._names(event), None
        if not re.fullmatch(r"\+?[0-9]+", event.value):
            self.document.expect(event, SequenceStartEvent, "a list such as [a, b], or a count")
            self._problems.raise_if_any()
        count = self._numbers.count(event)
        self._problems.check(limits.INPUTS, count, self.document.at(event))
        return numbered("x", count), None

    def _stored(self, event: Event) -> Fields:
        if not self.document.expect(event, MappingStartEvent, "names with values"):
            return {}
        return self._named(event, self._numbers.number, self._stored, limits.INPUTS)

    def _neurons(self, event: Event) -> Fields:
        wanted = "a mapping of names, as in `y: {activation: relu}`"
        if is_null(event) or not self.document.expect(event, MappingStartEvent, wanted):
            return {}
        return self._named(event, self._neuron, self._neurons, limits.NEURONS)

    def _neuron(self, event: Event) -> Fields:
        return {} if is_null(event) else self._fields(event, "neuron", self._neuron)

    def _add_neuron(self, name: Located, fields: Fields) -> None:
        threshold = "threshold" in fields
        if threshold and "bias" in fields:
            self._problems.add("give a bias or a threshold, not both: bias = -threshold", name.at)
        bias = -fields["threshold"] if threshold else fields.get("bias", 0.0)
        activation = fields.get("activation", "identity")
        self.builder.add_neuron(name, activation, bias, threshold=threshold)

    def _links(self, event: Event) -> None:
        """Links go straight to the builder, which holds millions of them in little memory."""
        document = self.document
        if self._links_at is not None:
            self._problems.add_repeat("`links`", document.at(event), self._links_at)
        self._links_at = document.at(event)
        if is_null(event) or not document.expect(event, SequenceStartEvent, "a list of links"):
            return
        for item in document.items(event):
            mistakes, at = len(self._problems), document.at(item)
            link = document.read(item, self._link)
            if "from" in link and "to" in link:
                self.builder.add_link(link["from"], link["to"], link.get("weight", UNTRAINED), at)
            elif len(self._problems) == mistakes:
                self._problems.add("a link needs `from` and `to`", at)

    def _link(self, event: Event) -> Fields:
        if type(event) is not SequenceStartEvent:
            return self._fields(event, "link", self._link)
        document, link = self.document, {}
        keys = iter(self.keys["link"].items())
        for item in document.items(event):
            key, reader = next(keys, ("more", document.skip))
            link[key] = document.read(item, reader)
        if "more" in link:
            message = (
                "a link is [from, to, weight], and a weight takes a decimal point, not a comma"
            )
            self._problems.add(message, document.at(event))
        return link

    def _layers(self, event: Event) -> list[tuple[Fields, int]]:
        document = self.document
        layers: list[tuple[Fields, int]] = []
        if not is_null(event) and document.expect(event, SequenceStartEvent, "a list of layers"):
            for item in document.items(event):
                layers.append((document.read(item, self._layer), document.at(item)))
                self._problems.check(limits.NEURONS, len(layers), layers[-1][1])
        return layers

    def _layer(self, event: Event) -> Fields:
        return self._fields(event, "layer", self._layer)

    def _biases(self, event: Event) -> Floats | float:
        is_list = type(event) is SequenceStartEvent
        return self._numbers.row(event) if is_list else self._numbers.number(event)

    def _add_layers(self, layers: list[tuple[Fields, int]]) -> None:
        sizes = [self._layer_size(fields, at) for fields, at in layers]
        if None in sizes:
            self._problems.raise_if_any()  # what hangs on those layers would only add noise
        for (fields, at), size in zip(layers, sizes, strict=True):
            self.builder.add_layer(
                size or 0,
                name=fields.get("name"),
                names=fields.get("names"),
                activation=fields.get("activation", "identity"),
                weights=fields.get("weights"),
                bias=fields.get("bias", 0.0),
                sources=fields.get("from"),
                at=at,
            )

    def _layer_size(self, fields: Fields, at: int) -> int | None:
        sizes = {
            key: fields[key] if key == "size" else len(fields[key])
            for key in ("size", "names", "weights", "bias")
            if fields.get(key) is not None and not isinstance(fields[key], float)
        }
        distinct = set(sizes.values())
        if len(distinct) > 1:
            counts = ", ".join(f"`{key}` says {size:,}" for key, size in sizes.items())
            self._problems.add(f"how many neurons has this layer? {counts}", at)
        elif distinct == {0}:
            self._problems.add("a layer needs at least one neuron", at)
        elif distinct and list(sizes) != ["bias"]:
            return int(distinct.pop())
        elif not self._problems:
            self._problems.add("a layer needs `weights`, `size` or `names`", at)
        return None
