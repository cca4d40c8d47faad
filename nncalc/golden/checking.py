"""Checks one network, or another program's output, against a golden file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import NamedTuple

from nncalc.errors import Error, Place, counted, listed, unknown
from nncalc.golden.batches import Batch, Opener, fire_batch, read_batches, stored_batch
from nncalc.golden.cases import Case
from nncalc.golden.comparison import DECIMALS, Comparison, Tolerance, compare
from nncalc.golden.pins import Pins, find_pins
from nncalc.network import Network
from nncalc.parallel import ordered_map
from nncalc.results import block_rows
from nncalc.rows.reader import RowReader


class Mismatch(Error):
    """The check fails, for a reason other than a value that differs."""


class Verdict(NamedTuple):
    comparison: Comparison
    mismatch: str | None = None


def check_network(
    network: Network, case: Case, opener: Opener, tolerance: Tolerance | None, jobs: int
) -> Verdict:
    if os.path.exists(case.golden):
        network.require_trained()
    golden, pins = _open_golden(network, case, opener)
    own_inputs = None if case.inputs else pins.inputs_in_order(network)
    pinned = pins.neurons if own_inputs else pins.inputs | pins.neurons
    names, size = list(pinned), block_rows(network, len(pins.neurons))
    rows = network.plan.rows(names)

    pairs: Iterable[tuple[Batch, Batch]]
    if own_inputs:
        both = _failing(read_batches(golden, size, [*own_inputs, *pinned.values()]))
        pairs = (_split(batch, len(own_inputs)) for batch in both)
    else:
        expected = _failing(read_batches(golden, size, list(pinned.values())))
        if case.inputs:
            inputs = read_batches(opener.inputs(case.inputs, network), size)
            pairs = _paired(inputs, expected, case.inputs, case.golden)
        else:
            pairs = _paired([stored_batch(network)], expected, "the stored values", case.golden)
    file = case.golden if own_inputs else case.inputs or case.network

    def judge(pair: tuple[Batch, Batch]) -> Comparison:
        inputs, expected = pair
        return compare(
            expected.values,
            fire_batch(network, inputs, file, rows),
            names,
            expected.lines,
            tolerance,
            lambda: fire_batch(network, inputs, file, rows, DECIMALS),
        )

    return _verdict(ordered_map(judge, pairs, jobs))


def check_output(
    network: Network, case: Case, path: str, opener: Opener, tolerance: Tolerance | None
) -> Verdict:
    """Check what another program printed, in the network's place."""
    golden, pins = _open_golden(network, case, opener)
    source = opener.source(path)
    with _as_mismatch():
        actual = opener.results(source, network)
        theirs = _pins(network, actual)
    given, pinned = theirs.inputs | theirs.neurons, pins.inputs | pins.neurons
    names = [name for name in pinned if name in given]
    missing = [name for name in pins.neurons if name not in given]
    if len(missing) == len(pins.neurons) or set(missing) & set(network.outputs):
        raise Mismatch(f"the golden file pins {listed(missing)}, which {actual.name} lacks")
    if missing:
        opener.notes.append(f"{actual.name}: hidden neurons are not checked: {listed(missing)}")

    size = block_rows(network, len(names))
    pairs = _paired(
        _failing(read_batches(actual, size, [given[name] for name in names])),
        _failing(read_batches(golden, size, [pinned[name] for name in names])),
        actual.name,
        case.golden,
    )
    return _verdict(compare(e.values, a.values, names, e.lines, tolerance) for a, e in pairs)


def _open_golden(network: Network, case: Case, opener: Opener) -> tuple[RowReader, Pins]:
    if not os.path.exists(case.golden):
        raise Mismatch("there is no golden file; write one with --update", Place(case.golden))
    source = opener.source(case.golden)
    with _as_mismatch():
        golden = opener.results(source, network)
        pins = _pins(network, golden)
    if unpinned := [name for name in network.outputs if name not in pins.neurons]:
        opener.notes.append(f"{case.golden}: outputs that it does not pin: {listed(unpinned)}")
    return golden, pins


def _pins(network: Network, reader: RowReader) -> Pins:
    layout, place = reader.layout, Place(reader.name)
    if layout is None or not layout.first_row:
        raise Error("it has no rows, so there is nothing to compare", place)
    if layout.header is None and (count := layout.filled_width) != len(network.outputs):
        raise Error(
            f"it has {counted(count, 'column')}, but the network has "
            f"{counted(len(network.outputs), 'output')} ({listed(network.outputs)}); "
            "other columns need a header, which `fire --format csv` prints",
            place,
        )
    pins = find_pins(network, layout, reader.name)
    if layout.header and pins.strays:
        raise Error(unknown("neuron", layout.header[pins.strays[0]], network.neurons), place)
    if not pins.neurons:
        raise Error("its header names no neuron, so there is nothing to compare", place)
    return pins


def _split(batch: Batch, inputs: int) -> tuple[Batch, Batch]:
    values = batch.values
    return batch._replace(values=values[:, :inputs]), batch._replace(values=values[:, inputs:])


def _paired(
    given: Iterable[Batch], expected: Iterable[Batch], name: str, golden: str
) -> Iterator[tuple[Batch, Batch]]:
    """The rows that both have, and then a mismatch if one has more."""
    given_rows = expected_rows = 0
    for one, other in zip_longest(given, expected):
        given_rows += len(one.lines) if one else 0
        expected_rows += len(other.lines) if other else 0
        if one and other:
            common = min(len(one.lines), len(other.lines))
            yield one.part(0, common), other.part(0, common)
    if given_rows != expected_rows:
        counts = counted(expected_rows, "row"), counted(given_rows, "row")
        raise Mismatch(f"it has {counts[0]}, against {counts[1]} from {name}", Place(golden))


def _verdict(comparisons: Iterable[Comparison]) -> Verdict:
    total = Comparison()
    try:
        for comparison in comparisons:
            total = total.followed_by(comparison)
    except Mismatch as mismatch:
        return Verdict(total, str(mismatch))
    return Verdict(total)


def _failing(batches: Iterator[Batch]) -> Iterator[Batch]:
    with _as_mismatch():
        yield from batches


@contextmanager
def _as_mismatch() -> Iterator[None]:
    """Results that cannot be read, such as a nan, fail the check: they are not the user's slip."""
    try:
        yield
    except Error as error:
        raise Mismatch(error.message, error.place) from None
