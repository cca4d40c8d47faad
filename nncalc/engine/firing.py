"""Firing vectors: plainly and in cache-sized chunks, then on paper wherever there is doubt."""

import contextvars
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.engine import paper
from nncalc.engine.forward import SMALL_PRODUCT, STRIP_UNIT, Trace
from nncalc.engine.plan import Plan
from nncalc.errors import RowError

_VALUES_PER_STEP = 1 << 15  # enough to hide the cost of a numpy call, yet in the cache
_MOST_CELLS = 1 << 20
_NARROWEST_CHUNK = 192
_WIDEST_CHUNK = 8192
_CHUNKS_PER_THREAD = 8
_LANES = 96  # suits BLAS kernels, and keeps rows from falling a power of two apart in the cache

# Entering a copy of this context silences numpy in a tenth of the time that `errstate` takes.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")


class Engine:
    """Fires a trained graph. Safe to share between threads."""

    def __init__(self, plan: Plan) -> None:
        plan.graph.require_trained()
        self.plan = plan
        per_step = _VALUES_PER_STEP * len(plan.steps) // plan.height
        chunk = min(max(per_step, _NARROWEST_CHUNK), _WIDEST_CHUNK, _MOST_CELLS // plan.height)
        self._chunk = chunk // _LANES * _LANES or max(chunk, 1)
        # Larger products bring in BLAS's own threads, which ours would only fight.
        self._suits_threads = all(
            math.prod(step.shape) * STRIP_UNIT <= SMALL_PRODUCT for step in plan.steps
        )
        # While the squares of all values add up to less than this, no sum can have overflowed.
        self._safe_energy = 1e300 if max(plan.cells.max(), -plan.cells.min()) < 1e150 else 0.0
        self._idle_vectors: list[tuple[Trace, Floats, Floats]] = []
        self._idle_traces: dict[int, list[Trace]] = {}

    def vector(self, inputs: Floats) -> Floats:
        """The outputs for one vector."""
        if not self.plan.has_edges:
            try:
                trace, column, head = idle = self._idle_vectors.pop()
            except IndexError:
                trace = Trace(self.plan, 1)
                trace, column, head = idle = trace, trace.values[:, 0], trace.inputs[:, 0]
            head[...] = inputs
            quietly = _QUIET.copy().run
            quietly(trace.run)
            outputs = column[self.plan.output_rows]
            is_safe = quietly(column.dot, column) < self._safe_energy
            self._idle_vectors.append(idle)
            if is_safe:
                return outputs
        row: Floats = self.values(inputs[np.newaxis])[0]
        return row

    @np.errstate(all="ignore")
    def values(
        self,
        inputs: Floats,
        rows: Ints | None = None,
        decimals: int | None = None,
        threads: int = 1,
    ) -> Floats:
        """A row of values for each row of `inputs`: the outputs, or these `rows` of the plan.

        Give `decimals` if they will be printed with so many, to have rounding ties settled.
        """

        def has_tie(values: Floats, sizes: Floats) -> Flags:
            assert decimals is not None
            return np.asarray(paper.is_tie(values, sizes, decimals).any(axis=0))

        rows = self.plan.output_rows if rows is None else rows
        values, doubtful = self._screened(
            inputs, rows, None if decimals is None else has_tie, threads
        )
        for vectors, exact, sizes in self._on_paper(inputs, rows, doubtful):
            values[:, vectors] = (
                exact if decimals is None else paper.settled(exact, sizes, decimals)
            )
        return values.T

    @np.errstate(all="ignore")
    def winners(self, inputs: Floats) -> Ints:
        """For each row of `inputs`, which output is the largest. A tie goes to the first."""

        def has_tie(values: Floats, sizes: Floats) -> Flags:
            return np.asarray(paper.is_largest(values, sizes).sum(axis=0) > 1)

        rows = self.plan.output_rows
        values, doubtful = self._screened(inputs, rows, has_tie)
        winners: Ints = values.argmax(axis=0)
        for vectors, exact, sizes in self._on_paper(inputs, rows, doubtful):
            winners[vectors] = paper.first_largest(exact, sizes)
        return winners

    def _screened(
        self,
        inputs: Floats,
        rows: Ints,
        has_tie: Callable[[Floats, Floats], Flags] | None,
        threads: int = 1,
    ) -> tuple[Floats, Ints]:
        """Plain values, a column for each vector, and the vectors that must be fired on paper."""
        count = len(inputs)
        values = np.empty((len(rows), count))
        needs_bounds = has_tie is not None or self.plan.has_edges
        if needs_bounds and count < 16:
            return values, np.arange(count)

        screen = paper.Screen(self.plan, count)
        fire = partial(self._fire_chunks, inputs, rows, values, screen)
        starts = range(0, count, self._chunk)
        threads = min(threads, len(starts) // _CHUNKS_PER_THREAD) * self._suits_threads
        if threads > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fire, [iter(starts)] * threads))  # each takes the next chunk
        else:
            fire(starts)

        if not needs_bounds:
            return values, np.flatnonzero(screen.overflowed())
        doubtful, sizes = screen.bounds()
        if has_tie:
            doubtful |= has_tie(values, sizes[rows, np.newaxis])
        return values, np.flatnonzero(doubtful)

    @np.errstate(all="ignore")
    def _fire_chunks(
        self,
        inputs: Floats,
        rows: Ints,
        values: Floats,
        screen: paper.Screen,
        starts: Iterable[int],
    ) -> None:
        for start in starts:
            vectors = slice(start, start + self._chunk)
            chunk = inputs[vectors]
            count = len(chunk)
            trace = self._borrow(count)
            trace.inputs[:, :count] = chunk.T
            if count < self._chunk:
                trace.inputs[:, count:] = chunk[-1:].T
            screen.run(trace, vectors, self._safe_energy)
            values[:, vectors] = trace.values[rows, :count]
            self._idle_traces[trace.values.shape[1]].append(trace)

    def _borrow(self, count: int) -> Trace:
        """A trace at least so wide. There are few widths, so that traces can be used again."""
        grain = 1 << max(count.bit_length() - 3, 0)
        width = min(-(-count // grain) * grain, self._chunk)
        try:
            return self._idle_traces.setdefault(width, []).pop()
        except IndexError:
            return Trace(self.plan, width)

    def _on_paper(
        self, inputs: Floats, rows: Ints, doubtful: Ints
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        for start in range(0, len(doubtful), self._chunk):
            vectors = doubtful[start : start + self._chunk]
            try:
                trace, sizes = paper.on_paper(self.plan, inputs[vectors])
            except RowError as error:
                error.row = int(vectors[error.row])
                raise
            yield vectors, trace.values[rows], sizes[rows]
