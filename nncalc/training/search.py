"""What the automatic plans share: rows in standard units, random starts, and one descent."""

import math
from itertools import islice

import numpy as np

from nncalc.arrays import Flags, Floats, Ints
from nncalc.engine.losses import choose_loss
from nncalc.errors import Error
from nncalc.network import Network
from nncalc.training.history import Journal
from nncalc.training.objective import Model, Objective
from nncalc.training.optimizers import Point, lbfgs, marquardt
from nncalc.training.scaling import Scaling
from nncalc.training.starts import drawn_weights

_DECAY_FOR_SQUARES = 12.0
_DECAY_FOR_CLASSES = 2.0
_NEARLY_EXACT = 0.02  # of the targets' variance
_MARQUARDT_PRODUCTS = 3e8  # in one step
_BOLDNESS = 2.0
_SHARPNESS = 8.0
_FEW_INPUTS = 4
_POOR = 0.15  # of the loss of a constant guess


class Search:
    """Decay is given for the sum of the rows' losses, so more rows make it count for less."""

    def __init__(
        self,
        network: Network,
        inputs: Floats,
        targets: Floats,
        loss: str,
        freeze_biases: bool,
        random: np.random.Generator,
        journal: Journal,
    ) -> None:
        self._network = network
        self._scaling = Scaling(network, inputs, targets, shifts=not freeze_biases)
        self.inputs, self.targets = self._scaling.inputs(inputs), self._scaling.targets(targets)
        self.random, self.journal = random, journal
        self.has_given_weights = not np.isnan(network.weights).all()
        self.is_squares = loss != "cross-entropy"  # the other three differ only by a factor
        scaled = self._scaling.scaled()
        self.model = Model(
            scaled, choose_loss(scaled.plan, "mse" if self.is_squares else loss), freeze_biases
        )
        self.decays: Floats = np.where(np.arange(self.model.size) < self.model.links, 1.0, 0.0)
        """1 for each weight, and 0 for each bias."""
        self.unit = (float(self.targets.var(axis=0).mean()) or 1.0) if self.is_squares else 1.0
        """Roughly the loss of a constant guess."""
        self.floor = 1e-28 * self.unit if self.is_squares else 1e-8
        """A loss that there is no use in lowering."""
        self.slight_decay = self.decay_for(self.unit) / 300
        """So little that a sharp start stays sharp."""

        scales = set(self._scaling.target_scales.tolist())
        journal.history.loss = self.model.loss.name if len(scales) == 1 else "mse of scaled targets"
        journal.unit = float(np.square(scales.pop())) if len(scales) == 1 else 1.0

    def trained(self, parameters: Floats) -> Network:
        raw = self._scaling.raw(self.model.trained(parameters))
        is_frozen = self.model.size == self.model.links
        return raw.with_parameters(raw.weights, self._network.biases) if is_frozen else raw

    def start(self) -> Floats:
        """The given parameters. A neuron with neither weights nor a bias has both drawn."""
        network, given = self._network, self.model.parameters()
        has_weights = np.bincount(network.targets, ~np.isnan(network.weights), len(network.names))
        is_blank = (has_weights[len(network.inputs) :] == 0) & (network.biases == 0)
        is_missing = np.concatenate([np.isnan(network.weights), is_blank])[: len(given)]
        return np.where(is_missing, self.drawn(1.0), given)

    def drawn(self, size: float = _BOLDNESS) -> Floats:
        """Random parameters. By default they are large enough to leave a plateau behind."""
        weights = drawn_weights(self.model.network, self.random)
        weights[self._scaling.idle_links] = 0.0
        biases = self.random.uniform(-0.5, 0.5, self.model.size - self.model.links)
        return size * np.concatenate([weights, biases])

    def sharp(self) -> Floats:
        """Random parameters with which each neuron that reads the inputs bends sharply at a row."""
        network, parameters = self.model.network, self.drawn(1.0)
        weights, biases = np.split(parameters, [self.model.links])
        count = len(network.inputs)
        is_first = (network.sources < count) & np.isin(network.targets, network.sources)
        sources, neurons = network.sources[is_first], network.targets[is_first] - count
        weights[is_first] *= _SHARPNESS
        rows = self.random.integers(len(self.inputs), size=len(network.neurons))[neurons]
        if len(biases):
            np.subtract.at(biases, neurons, weights[is_first] * self.inputs[rows, sources])
        return parameters

    def is_poor(self, loss: float) -> bool:
        return not loss < _POOR * self.unit

    def may_miss_detail(self, loss: float) -> bool:
        """Whether a poor loss could be due to fine structure, such as a wave, rather than noise.

        A gentle start gets no gradient from that. Only few inputs can be sampled finely enough.
        """
        has_hidden = bool(self.model.network.depths.max() > 1)
        return has_hidden and self.inputs.shape[1] <= _FEW_INPUTS and self.is_poor(loss)

    def objective(self, rows: Ints | Flags | slice = slice(None)) -> Objective:
        return Objective(self.model, self.inputs[rows], self.targets[rows])

    def decay_for(self, loss: float) -> float:
        """The most decay that suits data whose noise is no more than this loss."""
        if not self.is_squares:
            return _DECAY_FOR_CLASSES
        return float(_DECAY_FOR_SQUARES * np.fmin(loss, self.unit) / self.targets.shape[1])

    def is_nearly_exact(self, loss: float) -> bool:
        """Whether precision is worth its price, which grows quickly with the network."""
        share = _NEARLY_EXACT * min(1, (100 / self.model.size) ** 2)
        return self.is_squares and loss < share * self.unit

    def marquardt_rows(self) -> int:
        """The most rows on which Levenberg-Marquardt is quick."""
        size = self.model.size
        rows = (_MARQUARDT_PRODUCTS / size**2 - size) / self.targets.shape[1]
        return int(rows) if self.is_squares else 0

    def descend(
        self,
        objective: Objective,
        start: Floats,
        decay: float,
        precisely: bool,
        effort: int = 1,
        is_logged: bool = True,
    ) -> Point:
        """Go downhill until progress is slow: `precisely` by Levenberg-Marquardt, if it can be."""
        if precisely and objective.rows <= self.marquardt_rows():
            name, method, most, window, gain = "Levenberg-Marquardt", marquardt, 60, 4, 0.01
        else:
            name, method, most, window, gain = "L-BFGS", lbfgs, 150, 8, 0.003
        self.journal.history.method = name
        points = method(objective, start, self.decays * (decay / objective.rows))
        is_first = self.journal.best is None
        costs: list[float] = []
        for point in islice(points, most * effort):
            if not math.isfinite(point.cost):
                break
            if is_first:
                self.journal.best = point.parameters
            if is_logged:
                self.journal.epoch(point.loss)
            costs.append(point.cost)
            is_slow = len(costs) > window and point.cost > (1 - gain / effort) * costs[-1 - window]
            if is_slow or point.cost < self.floor:
                break
        if costs:
            return point
        if np.abs(start).max() > 0.01:  # smaller weights may not overflow
            return self.descend(objective, start / 4, decay, precisely, effort, is_logged)
        return Point(start, math.inf, math.inf)

    def require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise Error(
                "training diverged: from every start, some neuron overflows or is undefined on "
                "these rows; use activations that are finite everywhere, or give weights that work"
            )
