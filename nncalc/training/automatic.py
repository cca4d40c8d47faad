"""Training with nothing to tune: one of three plans, chosen by the look of the data."""

import math

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.errors import counted
from nncalc.training.decay import fit_with_decay, is_noisy_trend
from nncalc.training.minibatches import fit_in_minibatches
from nncalc.training.optimizers import Point
from nncalc.training.search import Search

_SMALL_TABLE = 12
_FEWEST_TO_JUDGE = 6
_MOST_BIT_PATTERNS = 64
_MOST_LEVELS = 4
_MANY_ROWS = 5000
_MANY_PRODUCTS = 3e7
_MOST_STARTS = 40
_MOST_TWINS = 8


def fit_automatically(search: Search, targets: Floats) -> Floats:
    """The parameters, given the `targets` in their own units."""
    start, kinds = search.start(), _kinds(search)
    rows, distinct = len(kinds), int(kinds.max()) + 1
    if _is_exact_table(search.inputs, targets, distinct):
        return _fit_whole(search, start)
    if distinct <= _SMALL_TABLE and not _are_measurements(search, start, targets, kinds):
        return _fit_whole(search, start)
    groups = _groups(search, kinds)
    if rows > _MANY_ROWS or (rows > _MANY_ROWS / 5 and rows * len(start) > _MANY_PRODUCTS):
        return fit_in_minibatches(search, start, groups)
    return fit_with_decay(search, start, groups)


def _kinds(search: Search) -> Ints:
    """A number for each row, from 0, that only rows with the same inputs share.

    The numbers follow the targets, so that one from each few makes a fair sample.
    """
    keys = np.zeros(len(search.inputs))
    for column in search.inputs.T:
        keys += search.random.normal() * column
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    grades = search.targets[firsts] @ np.arange(1, search.targets.shape[1] + 1)
    numbers: Ints = np.argsort(np.argsort(grades, kind="stable"))[kinds]
    return numbers


def _groups(search: Search, kinds: Ints) -> Ints:
    """Numbers the rows that are held back together.

    A row says nothing of unseen ones if its twin was fitted. But inputs that come up again and
    again will come up in use too, so those rows are parted.
    """
    is_common = np.bincount(kinds)[kinds] > _MOST_TWINS
    keys = kinds + is_common * search.random.uniform(size=len(kinds))
    return np.unique(keys, return_inverse=True)[1]


def _is_exact_table(inputs: Floats, targets: Floats, distinct: int) -> bool:
    """Whether whole numbers are given for every combination of inputs, or for a few bit patterns.

    Such a table is there to be learnt by heart, and no row of it need follow from the others.
    """
    if len(inputs) > _MANY_ROWS or (targets % 1).any():
        return False
    levels = (1 + np.count_nonzero(np.diff(np.sort(inputs, axis=0), axis=0), axis=0)).tolist()
    is_complete = max(levels) <= _MOST_LEVELS and math.prod(levels) == distinct
    return is_complete or (max(levels) <= 2 and distinct <= _MOST_BIT_PATTERNS)


def _are_measurements(search: Search, start: Floats, targets: Floats, kinds: Ints) -> bool:
    """Whether a small table's targets scatter about a trend, which an exact fit would lose."""
    if len(kinds) > _MANY_ROWS or min(kinds.max() + 1, len(np.unique(targets))) < _FEWEST_TO_JUDGE:
        return False
    gaps = (np.diff(np.unique(column)) for column in search.inputs.T)
    if not (targets % 1).any() and all(np.allclose(each, each[:1]) for each in gaps):
        return False  # whole numbers at even steps are a table to look up, such as of |x|
    return is_noisy_trend(search, start, _groups(search, kinds))


def _fit_whole(search: Search, start: Floats) -> Floats:
    objective = search.objective()
    most = int(np.clip(_MANY_PRODUCTS / 10 / (objective.rows * len(start)), 2, _MOST_STARTS))
    best, starts = Point(start, math.inf, math.inf), 0
    while starts < most and best.loss > 1e-7 * search.unit:
        # A little decay at first keeps neurons from saturating before they have found a use.
        decay = 1e-4 * search.decay_for(objective.loss(start))
        point = search.descend(objective, start, decay, precisely=True)
        point = search.descend(objective, point.parameters, 0.0, precisely=True, effort=4)
        if point.loss < best.loss * (1 - 1e-6):
            best, search.journal.best = point, point.parameters
        start, starts = search.drawn(), starts + 1
    search.require_finite(best.loss)
    tries = f", best of {counted(starts, 'start')}" if starts > 1 else ""
    search.journal.history.remark = f"a small table, fitted whole{tries}"
    return best.parameters
