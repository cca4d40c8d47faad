"""The paper rule: what is zero, or a tie, in exact decimals is not left to float noise.

The size of a neuron's sum is S = |bias| + Σ|w·a| + √Σ(w·P)², where each source passes on P, its
own S times its slope. Working S out costs several plain passes, so a `Screen` bounds it for a
whole batch, and only the vectors that come close to an edge or a tie are fired `on_paper`.
"""

from threading import Lock

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.engine.forward import Trace
from nncalc.engine.plan import Plan, Step
from nncalc.errors import RowError, printable, quoted
from nncalc.formula import Formula
from nncalc.formula.noise import NOISE, denoised, finite_or_zero
from nncalc.numerals import spell

_LAST_BITS = 2.0**-50
_WIDEST_TIE = 1 / 128  # of the last printed digit
_KEEP_WHOLE_NUMBERS = ("identity", "relu")
_NO_TIES_FROM = 2.0**45  # with more digits than this, a float is too coarse to hold a tie


def on_paper(plan: Plan, inputs: Floats) -> tuple[Trace, Floats]:
    """Fire each row of `inputs` by the paper rule: the trace, and the sizes it passes on."""
    trace = Trace(plan, len(inputs), keep_sums=True)
    trace.inputs[...] = inputs.T
    sizes = trace.sizes = np.zeros_like(trace.values)
    passed = np.zeros_like(trace.values)

    def activate(step: Step, sums: Floats, out: Floats) -> None:
        own, carried = _terms_of_step(plan, step, trace.values, passed)
        sizes[step.rows] = own + finite_or_zero(carried)
        out[...], passed[step.rows] = step.activation.on_paper(sums, sizes[step.rows])
        _forget_noise_of_whole_numbers(plan, step, trace.values, passed, own)

    with np.errstate(all="ignore"):
        trace.run(activate)
    _require_finite(trace)
    return trace, passed


def size_terms(matrix: Floats, values: Floats, passed: Floats | None) -> tuple[Floats, Floats]:
    """The two parts of S for `matrix @ values`: its own terms, and what the sources pass on."""
    own = np.abs(matrix).dot(np.abs(values))
    return own, np.zeros(1) if passed is None else np.sqrt(np.square(matrix).dot(np.square(passed)))


def _terms_of_step(plan: Plan, step: Step, values: Floats, passed: Floats) -> tuple[Floats, Floats]:
    from_neurons = passed[step.sources] if step.reads_neurons else None
    return size_terms(step.matrix(plan.cells), values[step.sources], from_neurons)


def _forget_noise_of_whole_numbers(
    plan: Plan, step: Step, values: Floats, passed: Floats, own: Floats
) -> None:
    """Whole numbers add and multiply exactly, so however they cancel they pass on no size."""
    matrix = step.matrix(plan.cells)
    if step.activation.name in _KEEP_WHOLE_NUMBERS and (matrix == np.rint(matrix)).all():
        sources = values[step.sources]
        is_noisy = (sources != np.rint(sources)) | (passed[step.sources] > 0)
        passed[step.rows] *= (np.abs(matrix).dot(is_noisy) > 0) | (own >= 2.0**53)


def _require_finite(trace: Trace) -> None:
    finite = np.isfinite(trace.values) & np.isfinite(trace.sums)
    if finite.all():
        return
    vector = int(finite.all(axis=0).argmin())
    row = finite[:, vector].argmin()
    graph = trace.plan.graph
    node = int((trace.plan.row_of == row).argmax())
    name, total = quoted(graph.names[node]), trace.sums[row, vector]
    if node < len(graph.inputs):
        message = f"input {name} is {trace.values[row, vector]}, not a finite number"
    elif not np.isfinite(total):
        message = f"the sum of neuron {name} overflows"
    else:
        formula = printable(graph.activations[node - len(graph.inputs)].text)
        fault = "is undefined" if np.isnan(trace.values[row, vector]) else "overflows"
        message = f"neuron {name} {fault}: {formula} has no finite value at x = {spell(total)}"
    raise RowError(message, row=vector)


class Screen:
    """Watches the plain pass over a batch, to say which vectors noise could have swayed."""

    def __init__(self, plan: Plan, vectors: int) -> None:
        self._plan = plan
        self._energies = np.zeros(plan.height)
        self._lock = Lock()
        self._clearance = np.full(vectors, np.inf)
        """How near each vector came to an edge; nan if it may have overflowed."""

    def run(self, trace: Trace, vectors: slice, safe_energy: float) -> None:
        clearance = self._clearance[vectors]

        def watch(arguments: Floats) -> None:
            np.minimum(clearance, np.abs(arguments).min(axis=0)[: len(clearance)], out=clearance)

        def activate(step: Step, sums: Floats, out: Floats) -> None:
            if isinstance(step.activation, Formula) and step.activation.has_edges:
                step.activation.apply_watching(sums, out, watch)
            else:
                step.activation.apply(sums, out)

        trace.run(activate if self._plan.has_edges else None)
        energies = np.vecdot(trace.values, trace.values)
        if energies.sum() < safe_energy:
            with self._lock:
                np.maximum(self._energies, energies, out=self._energies)
        else:
            clearance[...] = np.nan

    def overflowed(self) -> Flags:
        flags: Flags = np.isnan(self._clearance)
        return flags

    def bounds(self) -> tuple[Flags, Floats]:
        """The vectors in doubt, and for each row of the table the most size that it passes on."""
        largest = np.sqrt(self._energies) + 1e-150  # squares below that have underflowed
        passed = np.zeros(self._plan.height)
        at_edges = [0.0]
        for step in self._plan.steps:
            own, carried = _terms_of_step(self._plan, step, largest, passed)
            size, at_edge = step.activation.bound(own + carried)
            passed[step.rows] = np.fmin(size, 1e150)  # finite, so that a zero weight cancels it
            at_edges.append(at_edge)
        return ~(self._clearance > NOISE * np.max(at_edges)), passed


def tolerance(values: Floats, sizes: Floats) -> Floats:
    """How far noise may have moved values that pass on these sizes."""
    return NOISE * sizes + _LAST_BITS * np.abs(values)


def is_tie(values: Floats, sizes: Floats, decimals: int) -> Flags:
    """Which values lie, on paper, halfway between two numbers with so many decimals."""
    scale = np.float64(10) ** decimals
    scaled = values * scale
    largest = max(scaled.max(initial=0), -scaled.min(initial=0))
    scaled -= np.rint(scaled)
    from_whole = np.abs(scaled, scaled)
    widest = NOISE * np.max(sizes, initial=0) * scale + _LAST_BITS * largest
    ties: Flags = from_whole >= 0.5 - np.fmin(widest, _WIDEST_TIE)
    if ties.any():
        where = np.unravel_index(np.flatnonzero(ties), ties.shape)
        near = values[where]
        reach = tolerance(near, np.broadcast_to(sizes, values.shape)[where]) * scale
        ties[where] = (from_whole[where] >= 0.5 - reach) & (np.abs(near) * scale < _NO_TIES_FROM)
    return ties


@np.errstate(all="ignore")
def settled(values: Floats, sizes: Floats, decimals: int) -> Floats:
    """The values with each rounding tie moved to its even neighbour, ready for printf."""
    scale = np.float64(10) ** decimals
    ties = is_tie(np.atleast_1d(values), sizes, decimals).reshape(np.shape(values))
    return np.where(ties, np.rint(np.floor(values * scale) + 0.5) / scale, values)


def shown(sums: Floats, sizes: Floats, decimals: int | None) -> Floats:
    """Sums as a person would write them: zero if that is so on paper, and with ties settled."""
    return denoised(sums, sizes) if decimals is None else settled(sums, sizes, decimals)


def is_largest(values: Floats, sizes: Floats) -> Flags:
    """Which values are, on paper, as large as any other in their column."""
    reach = tolerance(values, sizes)
    flags: Flags = values + reach >= (values - reach).max(axis=0)
    return flags


def first_largest(values: Floats, sizes: Floats) -> Ints:
    winners: Ints = is_largest(values, sizes).argmax(axis=0)
    return winners
