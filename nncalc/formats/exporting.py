"""What the C and ONNX exports share: a network as stages, and a formula as a list of calls."""

from typing import NamedTuple, TypeAlias

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.errors import Error, quoted
from nncalc.formula import Activation, Formula
from nncalc.formula.functions import FUNCTIONS, Function
from nncalc.formula.noise import NOISE
from nncalc.graph import Layer
from nncalc.network import Network
from nncalc.numerals import spell

TOLERANCES = {"float64": NOISE, "float32": 2.0**-21}
"""A sum within this share of the size of its own terms counts as zero at a jump."""

DENOISED = Function(
    "denoised",
    lambda value, noise: np.where(np.abs(value) < noise, 0.0, value),
    (),
    "fabs{f}({0}) < {1} ? 0 : {0}",
    "Where",
)


class Stage(NamedTuple):
    """One step of the plan. Values have *positions*: the inputs, then the stages in order."""

    activation: Activation
    positions: range
    sources: Ints
    weights: Floats
    """A row for each neuron and a column for each source."""
    is_link: Flags
    bias: Floats
    layer: Layer | None


class Export:
    """A trained network, in firing order, whose numbers are known to fit the type."""

    def __init__(self, network: Network, dtype: str) -> None:
        network.require_trained()
        self.network, self.dtype = network, dtype
        plan = network.plan
        nodes = np.argsort(plan.row_of)
        self.names = [network.names[node] for node in nodes.tolist()]
        """The name at each position."""
        position_of_row = np.zeros(plan.height, int)
        position_of_row[plan.row_of[nodes]] = np.arange(len(nodes))
        self.outputs: Ints = position_of_row[plan.output_rows]

        is_link = np.zeros(len(plan.cells), bool)
        is_link[plan.link_cells] = True
        layers = {layer.nodes.start: layer for layer in network.layers}
        self.stages: list[Stage] = []
        for step in plan.steps:
            links = is_link[step.cells].reshape(step.shape)
            used = links.any(axis=0)
            first = int(position_of_row[step.rows.start])
            positions = range(first, first + step.shape[0])
            layer = layers.get(int(nodes[first]))
            self.stages.append(
                Stage(
                    step.activation,
                    positions,
                    position_of_row[step.sources][used],
                    step.matrix(plan.cells)[:, used],
                    links[:, used],
                    network.biases[nodes[first : positions.stop] - plan.input_count],
                    layer if layer and len(layer.nodes) == len(positions) else None,
                )
            )
        if dtype == "float32":
            for stage in self.stages:
                self._require_float32(stage)

    def _require_float32(self, stage: Stage) -> None:
        least, most = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)
        largest = np.maximum(np.abs(stage.weights).max(axis=1, initial=0), np.abs(stage.bias))
        # A weight that rounds to 0 is only rounding, unless a jump would have magnified it.
        unfit = (largest > most) | (stage.activation.jumps & (largest > 0) & (largest < least))
        terms = stage.activation.terms if isinstance(stage.activation, Formula) else ()
        numbers = [n for n in terms if isinstance(n, float) and n and not least <= abs(n) <= most]
        if numbers or unfit.any():
            name = self.names[stage.positions[unfit.argmax()]]
            number = spell(numbers[0] if numbers else largest[unfit.argmax()])
            raise Error(
                f"neuron {quoted(name)} has a number of size {number}, which float32 cannot "
                "hold; use --dtype float64",
                self.network.place,
            )


Value: TypeAlias = int | float
"""A float is a constant. An int is `SUM`, `SIZE` or the result of a call."""
SUM, SIZE = 0, 1


class _Noisy(NamedTuple):
    value: Value
    noise: Value | None = None


class Program:
    """A formula as calls, in order, with the paper rule written in.

    At each edge, an argument that is nearer to zero than its noise is made zero. Noise starts as
    a share of `SIZE`, the sum of the neuron's terms without their signs.
    """

    @np.errstate(all="ignore")
    def __init__(self, formula: Formula, dtype: str) -> None:
        self._tolerance = TOLERANCES[dtype]
        self._calls: list[tuple[str, tuple[Value, ...]]] = []
        x = _Noisy(SUM, self._call("multiply", self._tolerance, SIZE))
        self.result = formula.fold(x, _Noisy, self._noisy_call).value

        self.needed = {self.result} if isinstance(self.result, int) else set()
        self.calls: list[tuple[int, Function, tuple[Value, ...]]] = []
        """Each call that is needed, with the number that its result goes by."""
        for number, (name, arguments) in reversed(list(enumerate(self._calls, SIZE + 1))):
            if number in self.needed:
                self.needed.update(each for each in arguments if isinstance(each, int))
                self.calls.append((number, FUNCTIONS.get(name, DENOISED), arguments))
        self.calls.reverse()

    def _call(self, name: str, *arguments: Value) -> Value:
        if all(isinstance(each, float) for each in arguments):
            return float(FUNCTIONS.get(name, DENOISED).value(*map(np.array, arguments)))
        self._calls.append((name, arguments))
        return SIZE + len(self._calls)

    def _noisy_call(self, function: Function, arguments: list[_Noisy]) -> _Noisy:
        call, name, edge = self._call, function.name, function.edge
        values = [argument.value for argument in arguments]
        if edge is not None and (noise := arguments[edge].noise) is not None:
            values[edge] = call(DENOISED.name, values[edge], noise)
        result = call(name, *values)
        if function.steepest == 0:
            return _Noisy(result)
        if name == "where":
            branches = (0.0 if each.noise is None else each.noise for each in arguments[1:])
            return _Noisy(result, call(name, values[0], *branches))

        total = None
        for index, (value, noise) in enumerate(arguments):
            if name in ("add", "subtract"):
                if noise is None:  # a term, like a bias
                    noise = call("multiply", self._tolerance, call("abs", value))
            elif noise is not None:  # how far the result moves when the argument moves so far
                nudged = [*values[:index], call("add", values[index], noise), *values[index + 1 :]]
                noise = call("abs", call("subtract", call(name, *nudged), result))
            if noise is not None:
                total = noise if total is None else call("add", total, noise)
        return _Noisy(result, total)
