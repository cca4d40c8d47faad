"""FANN's floating-point networks, with their stored scaling applied on the way in and out."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats, Ints
from nncalc.builder import Builder
from nncalc.errors import Error, Place, counted, quoted
from nncalc.files import read_text
from nncalc.formats.draft import Draft, Sums, Term
from nncalc.formula.functions import ACTIVATIONS
from nncalc.network import Network
from nncalc.numerals import parse_number, spell
from nncalc.problems import Problems

_VERSIONS = ("FANN_FLO_2.0", "FANN_FLO_2.1")
_SETTING = re.compile(r"^[ \t]*+(\w++)[^=\n]*+=", re.MULTILINE)
_PUNCTUATION = str.maketrans("(),", "   ")
_PLAIN_NAMES = {"x": "identity"} | {f"{name}(x)": name for name in ACTIVATIONS}
_SUM_LIMIT = 150  # FANN holds steepness × sum within ± this / steepness
_SPARSEST_LAYER = 8  # a layer with fewer links than one in so many becomes loose neurons


class _Activation(NamedTuple):
    """`formula` at x = `factor` × steepness × sum."""

    formula: str
    factor: float = 1.0
    flat_from: float = np.inf
    """Beyond ± this x it no longer changes, so that a wider limit on the sum has no effect."""
    largest: float = 1.0


def _stepwise(scale: float, offset: float, low: str, middle: str) -> str:
    """FANN's straight pieces through six points of tanh, from the inner pair outwards."""
    points = [(0.0, 0.0), (0.549306154, 0.5), (1.47221935, 0.9), (2.64665294, 0.99)]
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(points)]
    starts = ["-0.549306154", middle, low]
    pieces = [
        f"{scale * (slope - outer):.10g} * clip({{x}}, {start}, {end})"
        for slope, outer, start, (end, _) in zip(
            slopes, [*slopes[1:], 0], starts, points[1:], strict=True
        )
    ]
    jumps = f"{spell(scale / 100)} * (({{x}} >= {points[-1][0]}) - ({{x}} < {low}))"
    return " + ".join([*pieces, jumps] + [spell(offset)] * bool(offset))


_ACTIVATIONS = {
    0: _Activation("{x}", largest=np.inf),
    1: _Activation("step({x})", flat_from=0),
    2: _Activation("bipolar({x})", flat_from=0),
    3: _Activation("sigmoid({x})", 2, flat_from=38),
    4: _Activation(_stepwise(0.5, 0.5, "-2.64665246", "-1.47221947"), flat_from=3),
    5: _Activation("tanh({x})", flat_from=19),
    6: _Activation(_stepwise(1, 0, "-2.64665294", "-1.47221935"), flat_from=3),
    7: _Activation("gaussian({x})", flat_from=7),
    8: _Activation("2 * gaussian({x}) - 1", flat_from=7),
    10: _Activation("0.5 * softsign({x}) + 0.5"),
    11: _Activation("softsign({x})"),
    12: _Activation("clip({x}, 0, 1)", flat_from=1),
    13: _Activation("clip({x}, -1, 1)", flat_from=1),
    14: _Activation("sin({x})"),
    15: _Activation("cos({x})"),
    16: _Activation("0.5 * sin({x}) + 0.5"),
    17: _Activation("0.5 * cos({x}) + 0.5"),
    18: _Activation("relu({x})", largest=np.inf),
    19: _Activation("leaky_relu({x})", largest=np.inf),
}


@np.errstate(all="ignore")
def read_fann(path: str) -> Network:
    settings = _Settings(path)
    sizes = settings.counts("layer_sizes", settings.counts("num_layers", 1)[0])
    if len(sizes) < 2 or sizes[0] < 2 or min(sizes) < 1:
        raise settings.error("layer_sizes", "a network needs inputs and outputs")
    limits.INPUTS.check(sizes[0] - 1)
    limits.NEURONS.check(sum(sizes[1:]) - len(sizes))
    is_shortcut = settings.counts("network_type", 1) == [1]
    neurons = _Neurons(settings, sizes)

    draft = Draft(sizes[0] - 1)
    factor, offset = _scaling(settings, "in", sizes[0] - 1)
    neurons.hold(np.arange(sizes[0] - 1), draft.inputs.scaled(factor, offset), np.inf)
    bounds = np.cumsum(sizes).tolist()
    for start, stop in pairwise(bounds):
        neurons.fire(draft, start, stop, is_last=stop == bounds[-1])
    count = sizes[-1] - (not is_shortcut)
    outputs = neurons.outputs(np.arange(bounds[-2], bounds[-2] + count))
    factor, offset = _scaling(settings, "out", count)
    return draft.finish(Builder(Problems(path)), [outputs.scaled(1 / factor, -offset / factor)])


def _scaling(settings: "_Settings", side: str, count: int) -> tuple[Floats, Floats]:
    """The factor and offset that take a raw value to the network's own scale."""
    if "scale_included" not in settings or settings.counts("scale_included", 1) == [0]:
        return np.ones(count), np.zeros(count)
    mean, deviation, new_min, factor = (
        settings.numbers(f"scale_{name}_{side}", count)
        for name in ("mean", "deviation", "new_min", "factor")
    )
    for name, values in ("deviation", deviation), ("factor", factor):
        if not values.all():
            raise settings.error(f"scale_{name}_{side}", "FANN would divide by this 0")
    return factor / deviation, (1 - mean / deviation) * factor + new_min


class _Neurons:
    """FANN's neurons, each held as factor × node + offset. One with no links is a bias: 1."""

    def __init__(self, settings: "_Settings", sizes: list[int]) -> None:
        self._settings = settings
        count = sum(sizes)
        links, self._codes, self._steepness = (
            settings.numbers("neurons", 3 * count).reshape(-1, 3).T
        )
        if (links < 0).any() or (links % 1).any() or links[: sizes[0]].any():
            raise settings.error("neurons", "a neuron has an impossible number of inputs")
        limits.LINKS.check(int(min(links.sum(), 1e18)) - count)
        self._links = links.astype(int)
        self._starts = np.cumsum([0, *self._links])
        self._sources, self._weights = (
            settings.numbers("connections", 2 * self._starts[-1]).reshape(-1, 2).T
        )
        self._nodes = np.zeros(count, int)
        self._factors, self._offsets = np.zeros(count), np.ones(count)
        self._largest = np.ones(count)
        self._linear_outputs: Sums | None = None

    def hold(self, neurons: Ints, values: Sums, largest: Floats | float) -> None:
        self._nodes[neurons], self._factors[neurons] = values.terms[0]
        self._offsets[neurons], self._largest[neurons] = values.bias, largest

    def outputs(self, neurons: Ints) -> Sums:
        if not len(neurons) or not self._links[neurons].all():
            raise self._settings.error("neurons", "an output has no inputs")
        if self._linear_outputs is None:
            return Sums.of(self._nodes[neurons])
        return self._linear_outputs.take(np.arange(len(neurons)))

    def fire(self, draft: Draft, start: int, stop: int, *, is_last: bool) -> None:
        """Add one of FANN's layers to the draft."""
        neurons = start + np.flatnonzero(self._links[start:stop])
        if not len(neurons):
            return
        links = slice(self._starts[start], self._starts[stop])
        rows = np.repeat(np.arange(len(neurons)), self._links[neurons])
        if ((self._sources[links] < 0) | (self._sources[links] % 1 != 0)).any():
            raise self._settings.error("connections", "a source is not a neuron's number")
        if self._sources[links].max() >= start:
            message = "a connection does not come from an earlier layer, which would be a cycle"
            raise self._settings.error("connections", message)
        sources, weights = self._sources[links].astype(int), self._weights[links]

        reach = np.bincount(rows, np.abs(weights) * self._largest[sources])
        formulas, gains, largest = zip(*map(self._activation, neurons.tolist(), reach), strict=True)
        weights = weights * np.array(gains)[rows]
        bias = np.bincount(rows, weights * self._offsets[sources]).astype(np.float64)
        is_real = self._factors[sources] != 0
        rows, nodes = rows[is_real], self._nodes[sources[is_real]]
        weights = (weights * self._factors[sources])[is_real]

        distinct, columns = np.unique(nodes, return_inverse=True)
        shape = len(neurons), len(distinct)
        if len(set(formulas)) > 1 or shape[0] * shape[1] > _SPARSEST_LAYER * len(nodes):
            values = draft.link(rows, nodes, weights, bias, formulas)
        else:
            matrix = np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1])
            sums = Sums((Term(distinct, matrix.reshape(shape).astype(np.float64)),), bias)
            if is_last and formulas[0] == "identity":
                self._linear_outputs = sums  # which can still take in the output scaling
                return
            values = draft.fire(sums, formulas[0])
        self.hold(neurons, values, np.array(largest))

    def _activation(self, neuron: int, reach: float) -> tuple[str, float, float]:
        """A neuron's formula, the gain on its sum, and a bound on its value."""
        code, steepness = self._codes[neuron], self._steepness[neuron]
        if code not in _ACTIVATIONS:
            name = "FANN_GAUSSIAN_STEPWISE" if code == 9 else spell(code)
            raise self._settings.error("neurons", f"FANN cannot run activation {name}")
        if steepness < 0:
            raise self._settings.error("neurons", "a steepness is negative")
        formula, factor, flat_from, largest = _ACTIVATIONS[code]
        gain, limit = factor * steepness, factor * _SUM_LIMIT / steepness
        if flat_from == 0 and steepness:
            gain = 1.0  # only the sign matters
        is_held = limit < flat_from and not gain * reach <= limit
        text = formula.format(x=f"clip(x, {spell(-limit)}, {spell(limit)})" if is_held else "x")
        text = _PLAIN_NAMES.get(text, text)
        return text, gain, float(np.fmin(limit, gain * reach)) if largest > 1 else largest


class _Settings:
    """The file's `name=numbers` lines."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._text = text = read_text(path)
        version = text[:100].strip().partition("\n")[0].strip()
        if version.startswith("FANN_FIX"):
            message = "this is a fixed-point FANN network, which rounds at every step"
            raise Error(f"{message}; convert the one that fann_save wrote", Place(path, 1, 1))
        if version not in _VERSIONS:
            message = f"expected a FANN network, which starts with {' or '.join(_VERSIONS)}"
            raise Error(f"{message}, not {quoted(version)}", Place(path, 1, 1))
        self._spans: dict[str, slice] = {}
        found = list(_SETTING.finditer(text))
        for setting, end in zip(found, [*(each.start() for each in found), None][1:], strict=True):
            if setting[1] in self._spans:
                raise self._error_at(setting.start(), f"{setting[1]} is given twice")
            self._spans[setting[1]] = slice(setting.end(), end)
        # FANN prints by the locale, and its separating commas have a space after them.
        if "learning_rate" in self and "," in text[self._spans["learning_rate"]]:
            self._text = re.sub(r",(?=[0-9])", ".", text)

    def __contains__(self, name: str) -> bool:
        return name in self._spans

    def error(self, name: str, message: str) -> Error:
        return self._error_at(self._spans[name].start, f"{name}: {message}")

    def numbers(self, name: str, count: int) -> Floats:
        if name not in self:
            raise Error(f"the setting {name} is missing; is the file cut short?")
        text = self._text[self._spans[name]]
        values = self._parse(name, text.translate(_PUNCTUATION))
        if len(values) != count:
            raise self.error(name, f"expected {counted(count, 'number')}, not {len(values):,}")
        if text.count("(") != text.count(")"):
            raise self.error(name, "a bracket is not closed; is the file cut short?")
        return values

    def counts(self, name: str, count: int) -> list[int]:
        values = self.numbers(name, count)
        if (values < 0).any() or (values % 1).any():
            raise self.error(name, "expected whole numbers")
        return list(map(int, values))

    def _parse(self, name: str, text: str) -> Floats:
        with suppress(ValueError):
            quick = np.fromstring(text, sep=" ") if text.strip() else np.zeros(0)
            if np.isfinite(quick).all():
                return quick
        values = []
        for field in re.finditer(r"\S+", text):
            try:
                values.append(parse_number(field[0]))
            except Error as error:
                at = self._spans[name].start + field.start()
                raise self._error_at(at, f"{name}: {error.message}") from None
        return np.array(values)

    def _error_at(self, at: int, message: str) -> Error:
        return Error(message, Place.within(self._path, self._text, at))
