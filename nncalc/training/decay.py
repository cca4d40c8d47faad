"""The usual plan: less and less weight decay, for as long as that helps rows that are held back.

Noisy data stops early, with small weights. Exact data goes on to almost none, and the way there
avoids most poor minima. A poor fit gets a second try from a sharp start. Last, all the rows are
fitted with the decay that did best.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.training.search import Search

_FOLDS = 5
_ROWS_TO_JUDGE_BY = 80
_MOST_STAGES = 24
_MOST_IDLE_STAGES = 4
_SMALL = 150  # parameters
_EXACT = 1e-5  # of the targets' variance
_NOISY, _TREND = 3e-3, 0.6  # likewise
_STUCK = 0.9  # a quarter of the decay should lower the loss to less than this share


class _Fold:
    """A network that is fitted to most rows, and judged on the rest."""

    def __init__(self, search: Search, is_held: Flags, start: Floats) -> None:
        self._search = search
        self._fitted, self._held = search.objective(~is_held), search.objective(is_held)
        self.parameters = start
        self.loss = math.inf

    def advance(self, decay: float, shake: float, precisely: bool, is_logged: bool) -> Floats:
        """Go on from where it was, and give the loss of each row that is held back."""
        search = self._search
        start = self.parameters + search.drawn(shake)  # wakes neurons that decay has silenced
        descend = partial(search.descend, self._fitted, is_logged=is_logged)
        point = descend(start, decay, precisely)
        if not precisely and not point.loss < _STUCK * self.loss:
            fresh = descend(search.drawn(), decay, precisely)
            point = fresh if fresh.cost < point.cost else point
        self.parameters, self.loss = point.parameters, point.loss
        return self._held.by_row(point.parameters)


class _Stage(NamedTuple):
    decay: float
    parameters: Floats
    fitted: float
    held: float
    """The mean loss of the rows held back, as `fitted` is of the others."""
    by_row: Floats

    def lead(self, other: "_Stage") -> float:
        """By how many standard errors it does better on the rows that are held back."""
        if self.held < other.held / 2:
            return math.inf
        gains = other.by_row[: len(self.by_row)] - self.by_row
        return float(gains.mean() * math.sqrt(len(gains)) / gains.std())


def _parts(search: Search, groups: Ints) -> Ints:
    """Each run of five groups gives one to each fold, at random, or a wave could keep step."""
    blocks = groups // _FOLDS
    turns: Ints = search.random.integers(_FOLDS, size=int(blocks.max()) + 1)
    return (groups + turns[blocks]) % _FOLDS


def is_noisy_trend(search: Search, start: Floats, groups: Ints) -> bool:
    """Whether a smooth fit misses its own rows, yet foretells others better than an exact fit."""
    parts = _parts(search, groups)
    smooth = _follow(search, start, parts, search.decay_for(search.unit), precisely=False)
    if not (smooth.fitted > _NOISY * search.unit and smooth.held < _TREND * search.unit):
        return False
    folds = [_Fold(search, parts == part, start) for part in range(_FOLDS)]
    _stage(folds, search.slight_decay / 30, 0.0, precisely=True)  # so that no neuron saturates
    return _stage(folds, 0.0, 0.0, precisely=True).held > 1.5 * smooth.held


def fit_with_decay(search: Search, start: Floats, groups: Ints) -> Floats:
    parts = _parts(search, groups)
    everything = search.objective()
    given = everything.loss(start)
    best = _follow(search, start, parts, search.decay_for(given), search.is_nearly_exact(given))
    if search.may_miss_detail(best.held):
        precisely = len(start) <= _SMALL
        other = _follow(search, search.sharp(), parts, search.slight_decay, precisely, rival=best)
        best = other if other.lead(best) > 1 else best
    search.journal.best = best.parameters

    precisely = search.is_nearly_exact(best.held)
    point = search.descend(everything, best.parameters, best.decay, precisely)
    search.require_finite(point.loss)
    decay = best.decay / everything.rows
    search.journal.history.remark = f"weight decay {decay:.2g}, chosen on rows held back"
    return point.parameters


def _follow(
    search: Search,
    start: Floats,
    parts: Ints,
    decay: float,
    precisely: bool,
    rival: _Stage | None = None,
) -> _Stage:
    """The best stage on the way down from this decay, if it starts out ahead of any `rival`."""
    count = min(_FOLDS, math.ceil(_FOLDS * _ROWS_TO_JUDGE_BY / len(parts)))
    folds = [_Fold(search, parts == part, start) for part in range(count)]
    best = last = _stage(folds, decay, 0.0, precisely)
    if rival and not best.lead(rival) > 0:
        return best
    idle = 0
    for _ in range(_MOST_STAGES):
        if best.held < search.floor or idle == _MOST_IDLE_STAGES:
            break
        is_exact = last.held < _EXACT * search.unit
        decay = min(last.decay / (16 if is_exact else 4), search.decay_for(last.held))
        if is_exact:
            del folds[1:]  # with no noise, a few rows are enough to judge by
        shake = 0.1 * math.sqrt(np.fmin(1.0, last.held / search.unit))
        stage = _stage(folds, decay, shake, precisely or search.is_nearly_exact(last.held))
        lead, has_learnt = stage.lead(best), stage.fitted < _STUCK * last.fitted
        is_overfitted = has_learnt and stage.held > 1.2 * stage.fitted
        if lead > 0.3:  # more decay is the safer guess, so less must be ahead by a margin
            best, idle, search.journal.best = stage, 0, stage.parameters
        elif is_overfitted and (lead < -1 or idle):
            break
        else:
            idle += 1
        if is_exact and stage.held > last.held / 1.5:
            break
        last = stage
    return best


def _stage(folds: list[_Fold], decay: float, shake: float, precisely: bool) -> _Stage:
    """The first fold is the one that goes on to be finished. The others only help to judge."""
    by_row = np.concatenate([f.advance(decay, shake, precisely, f is folds[0]) for f in folds])
    fitted = sum(fold.loss for fold in folds) / len(folds)
    held = float(np.fmin(by_row.mean(), math.inf))  # nan would compare as neither better nor worse
    return _Stage(decay, folds[0].parameters, fitted, held, by_row)
