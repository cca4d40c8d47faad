"""The plan for large tables: Adam on shuffled minibatches, while rows held back improve."""

import math
from operator import itemgetter

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import counted
from nncalc.training.objective import Objective
from nncalc.training.optimizers import Adam
from nncalc.training.search import Search

_MOST_HELD = 10_000
_SAMPLE = 1000
_MOST_EPOCHS = 200
_PROGRESS = 0.998  # an epoch should bring the loss below this share of the lowest so far
_HALVINGS = 4


def fit_in_minibatches(search: Search, start: Floats, groups: Ints) -> Floats:
    count = int(groups.max()) + 1
    is_held = search.random.permutation(count)[groups] < min(count / 10, _MOST_HELD)
    held, rows = search.objective(is_held), np.flatnonzero(~is_held)
    best, least = _run(search, rows, held, start, math.inf)

    def restart(start: Floats) -> tuple[Floats, float]:
        return min((best, least), _run(search, rows, held, start, least), key=itemgetter(1))

    if search.has_given_weights and search.is_poor(least):
        best, least = restart(search.drawn(1.0))
    if search.may_miss_detail(least):
        sample = search.objective(search.random.permutation(rows)[:_SAMPLE])
        found = search.descend(sample, search.sharp(), search.slight_decay, precisely=True)
        best, least = restart(found.parameters)
    search.require_finite(least)
    search.journal.history.remark = f"minibatches, stopped by {counted(held.rows, 'row')} held back"
    return _polished(search, rows, held, best, least)


def _run(
    search: Search, rows: Ints, held: Objective, start: Floats, record: float
) -> tuple[Floats, float]:
    """The best parameters from one start, and their loss. `record` is that of earlier starts."""
    search.journal.history.method = "adam"
    best, least = start, float(np.fmin(held.loss(start), math.inf))
    # Steps are shorter for neurons with many links, and for given weights that are nearly right.
    fan_in = np.bincount(search.model.network.targets).max()
    adam = Adam(0.01 * math.sqrt(min(1, 32 / fan_in) * min(1, 100 * least / search.unit)))
    parameters, was_idle, halvings = start.copy(), False, 0
    for _ in range(_MOST_EPOCHS):
        average = _epoch(search, search.random.permutation(rows), parameters, adam, least)
        loss = held.loss(average)
        is_idle = not loss < _PROGRESS * least
        if loss < least:
            best, least = average, loss
        if least < record:
            search.journal.best = best
        if is_idle and was_idle:
            parameters, adam, halvings = best.copy(), Adam(adam.rate / 2), halvings + 1
        if halvings == _HALVINGS:
            break
        was_idle = is_idle
    return best, least


def _epoch(search: Search, rows: Ints, parameters: Floats, adam: Adam, noise: float) -> Floats:
    """Move the parameters in place. Their average on the way is better than any one of them."""
    model = search.model
    size = int(np.clip(len(rows) // 100, 32, 512))
    batches = rows[: len(rows) // size * size].reshape(-1, size)
    pull = search.decays * (0.5 * search.decay_for(noise) / len(rows))
    total, average = 0.0, np.zeros_like(parameters)
    for batch in batches:
        model.set(parameters)
        inputs, targets = search.inputs.take(batch, 0), search.targets.take(batch, 0)
        loss, gradient = model.descent(inputs.T, targets.T)
        gradient += pull * parameters
        parameters -= adam.step(gradient)
        total += loss
        average += parameters
    search.journal.epoch(total / len(batches))
    return average / len(batches)


def _polished(search: Search, rows: Ints, held: Objective, best: Floats, least: float) -> Floats:
    """Adam's steps are too rough for exact data, so a small network is finished on a sample."""
    count = min(search.marquardt_rows(), _MOST_HELD)
    if not search.is_nearly_exact(least) or count < 5 * len(best):
        return best
    sample = search.objective(search.random.permutation(rows)[:count])
    point = search.descend(sample, best, search.decay_for(least) / 100, precisely=True)
    if held.loss(point.parameters) < least:
        return point.parameters
    search.journal.history.method = "adam"
    return best
