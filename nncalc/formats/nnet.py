"""The .nnet format of ACAS Xu: ReLU layers, with limits and scaling on the way in and out."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from nncalc import limits
from nncalc.arrays import Floats
from nncalc.builder import Builder
from nncalc.errors import Error, Place, counted
from nncalc.files import read_text
from nncalc.formats.draft import Draft
from nncalc.network import Network
from nncalc.numerals import parse_number, spell
from nncalc.problems import Problems

_LINE = re.compile(r"^[ \t]*+(?!//)\S.*", re.MULTILINE)
_FIELD = re.compile(r"[^,\s]+|(?:^|(?<=,))(?=\s*,)")
_NO_LIMIT = 3.4e38  # writers give float32's largest value for an input that has none


@np.errstate(all="ignore")
def read_nnet(path: str) -> Network:
    lines = _Lines(path)
    sizes = _sizes(lines)
    inputs = sizes[0]
    lines.skip("the unused flag")
    lows = lines.scaling("the input minima", inputs, endless=True)
    highs = lines.scaling("the input maxima", inputs, endless=True)
    if lows is not None and highs is not None and (lows > highs).any():
        raise lines.error(
            f"the maximum of input {(lows > highs).argmax() + 1} is below its minimum"
        )
    means = lines.scaling("the means", inputs + 1)
    ranges = lines.scaling("the ranges", inputs + 1)
    if inputs == 1 and (lows is None) != (highs is None):
        # For one input a lone 0 is a real limit, unless both limits are left out that way.
        lows, highs = (np.zeros(1) if limit is None else limit for limit in (lows, highs))
    means = np.zeros(inputs + 1) if means is None else means
    ranges = np.ones(inputs + 1) if ranges is None else ranges
    if not ranges[:-1].all():
        raise lines.error(f"the range of input {np.abs(ranges).argmin() + 1} is 0")

    draft = Draft(inputs)
    values = draft.inputs
    clips = list(map(_clip, _listed(lows, -math.inf, inputs), _listed(highs, math.inf, inputs)))
    if set(clips) != {"identity"}:
        values = draft.fire_each(values, clips, "clipped")
    values = values.scaled(1 / ranges[:-1], -means[:-1] / ranges[:-1])
    for layer, (sources, size) in enumerate(pairwise(sizes), 1):
        weights = [lines.numbers(f"weights of layer {layer}", sources) for _ in range(size)]
        biases = [lines.numbers(f"a bias of layer {layer}", 1) for _ in range(size)]
        values = draft.mix(values, np.array(weights)).scaled(offset=np.concatenate(biases))
        if layer < len(sizes) - 1:
            values = draft.fire(values, "relu")
    lines.expect_end()
    return draft.finish(Builder(Problems(path)), [values.scaled(ranges[-1], means[-1])])


def _sizes(lines: "_Lines") -> list[int]:
    """The number of inputs, then of neurons in each layer."""
    layers = lines.counts("the number of layers")[0]
    sizes = lines.counts("the layer sizes")[: layers + 1]  # some files have one to spare
    if len(sizes) <= layers:
        raise lines.error(f"expected {layers + 1:,} layer sizes, not {len(sizes):,}")
    limits.INPUTS.check(sizes[0], lines.place())
    limits.NEURONS.check(sum(sizes[1:]), lines.place())
    limits.LINKS.check(sum(map(math.prod, pairwise(sizes))), lines.place())
    return sizes


def _listed(limit: Floats | None, otherwise: float, count: int) -> list[float]:
    return [otherwise] * count if limit is None else limit.tolist()


def _clip(low: float, high: float) -> str:
    if low <= -_NO_LIMIT:
        return "identity" if high >= _NO_LIMIT else f"min(x, {spell(high)})"
    return f"max(x, {spell(low)})" if high >= _NO_LIMIT else f"clip(x, {spell(low)}, {spell(high)})"


class _Lines:
    """The lines that are neither blank nor comments, as numbers."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._text = read_text(path)
        self._lines: Iterator[re.Match[str]] = _LINE.finditer(self._text)
        self._at = 0

    def place(self, column: int = 0) -> Place:
        return Place.within(self._path, self._text, self._at + column)

    def error(self, message: str) -> Error:
        return Error(message, self.place())

    def skip(self, what: str) -> str:
        line = next(self._lines, None)
        if line is None:
            self._at = len(self._text.rstrip())
            raise self.error(f"the file ends where there should be {what}")
        self._at = line.start()
        return line[0]

    def expect_end(self) -> None:
        if line := next(self._lines, None):
            self._at = line.start()
            raise self.error("there are more lines than the layer sizes call for")

    def numbers(self, what: str, count: int | None = None, *, endless: bool = False) -> Floats:
        values = self._parse(self.skip(what), what, endless)
        if count is not None:
            self._expect(what, count, values)
        return values

    def counts(self, what: str) -> list[int]:
        values = self.numbers(what)
        if not len(values) or (values < 1).any() or (values % 1).any():
            raise self.error(f"{what}: expected whole numbers from 1 up")
        return list(map(int, values))

    def scaling(self, what: str, count: int, *, endless: bool = False) -> Floats | None:
        """A line of limits, means or ranges. A lone 0 means that there are none."""
        values = self.numbers(what, endless=endless)
        if values.tolist() == [0]:
            return None
        self._expect(what, count, values)
        return values

    def _expect(self, what: str, count: int, values: Floats) -> None:
        if len(values) != count:
            raise self.error(f"{what}: expected {counted(count, 'number')}, not {len(values):,}")

    def _parse(self, line: str, what: str, endless: bool) -> Floats:
        line = line.rstrip(", \t")
        if line.isascii() and "_" not in line:
            with suppress(ValueError):
                quick = np.array(line.split(","), np.float64)
                if np.isfinite(quick).all():
                    return quick
        values = []
        for field in _FIELD.finditer(line):
            is_endless = endless and field[0].lower().lstrip("+-") in ("inf", "infinity")
            try:
                values.append(float(field[0]) if is_endless else parse_number(field[0]))
            except Error as error:
                raise Error(f"{what}: {error.message}", self.place(field.start())) from None
        return np.array(values)
