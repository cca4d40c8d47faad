"""The loss over some rows, and its derivatives, as a function of the numbers being trained."""

from collections.abc import Iterator

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.engine.backward import Gradients
from nncalc.engine.forward import Trace
from nncalc.engine.losses import Loss
from nncalc.network import Network

_CELLS_PER_CHUNK = 1 << 17
_NARROWEST_CHUNK = 128


class Model:
    """A network whose *parameters* can change: its weights, then its biases unless frozen."""

    def __init__(self, network: Network, loss: Loss, freeze_biases: bool) -> None:
        plan = self.plan = network.plan
        self.network = network
        self.loss = loss
        self.links = len(network.weights)
        self.size = self.links + (0 if freeze_biases else len(network.biases))
        self.chunk = max(_NARROWEST_CHUNK, _CELLS_PER_CHUNK // plan.height)
        """The most rows that go through at once."""
        self._cells = plan.cells.copy()

        self.free: Ints = np.concatenate([plan.link_cells, plan.bias_cells])[: self.size]
        """The cell of each parameter. No other changes, so those that are no link stay zero."""
        self._workspaces: dict[int, Gradients] = {}
        self._loaded: Floats | None = None

    def parameters(self) -> Floats:
        """The network's own, with nan for each missing weight."""
        return self.plan.cells.take(self.free)

    def trained(self, parameters: Floats) -> Network:
        weights, biases = np.split(parameters, [self.links])
        return self.network.with_parameters(weights, biases if len(biases) else self.network.biases)

    def set(self, parameters: Floats) -> None:
        self._cells[self.free] = parameters

    def fire(self, inputs: Floats) -> Gradients:
        """Run a chunk, with a column for each vector. The result is good until the next call."""
        width = inputs.shape[1]
        gradients = self._workspaces.get(width)
        if gradients is None:
            trace = Trace(self.plan, width, keep_sums=True, cells=self._cells)
            gradients = self._workspaces[width] = Gradients(trace)
        if inputs is not self._loaded:
            gradients.trace.inputs[...] = self._loaded = inputs
        gradients.trace.run()
        return gradients

    def descent(self, inputs: Floats, targets: Floats) -> tuple[float, Floats]:
        """A chunk's loss and gradient."""
        gradients = self.fire(inputs)
        return self.loss.backward(gradients, targets), gradients.by_cell.take(self.free)

    def ends(self) -> tuple[Ints, Ints]:
        """For each parameter, the table's row that it multiplies and the row that it adds to."""
        network, row_of = self.network, self.plan.row_of
        neurons = row_of[len(network.inputs) :]
        ones = np.full_like(neurons, self.plan.input_count)
        return (
            np.concatenate([row_of[network.sources], ones])[: self.size],
            np.concatenate([row_of[network.targets], neurons])[: self.size],
        )


class Objective:
    """A model's loss, averaged over these rows. The caller silences numpy's warnings."""

    def __init__(self, model: Model, inputs: Floats, targets: Floats) -> None:
        self.model = model
        self.rows = len(inputs)
        count = -(-self.rows // model.chunk)
        width = -(-self.rows // count)
        self._chunks = [
            (inputs[start : start + width].T.copy(), targets[start : start + width].T.copy())
            for start in range(0, self.rows, width)
        ]

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        self.model.set(parameters)
        if len(self._chunks) == 1:
            return self.model.descent(*self._chunks[0])
        total, gradient = 0.0, np.zeros_like(parameters)
        for inputs, targets in self._chunks:
            loss, part = self.model.descent(inputs, targets)
            share = targets.shape[1] / self.rows
            total += share * loss
            gradient += share * part
        return total, gradient

    def by_row(self, parameters: Floats) -> Floats:
        """The loss of each row."""
        terms = self.model.loss.terms
        return np.concatenate([terms(*chunk).sum(axis=0) for chunk in self._fired(parameters)])

    def loss(self, parameters: Floats) -> float:
        return float(self.by_row(parameters).sum() / self.rows)

    def linearized(self, parameters: Floats) -> tuple[Floats, Floats]:
        """For the mean squared error: half its gradient, and half its Gauss-Newton matrix."""
        outputs, (sources, neurons) = self.model.plan.output_rows, self.model.ends()
        gradient, matrix = np.zeros_like(parameters), np.zeros((len(parameters),) * 2)
        for gradients, targets in self._fired(parameters):
            values = gradients.trace.values
            for row, wanted in zip(outputs, targets, strict=True):
                gradients.clear()
                gradients.by_value[row] = 1.0
                gradients.run()
                jacobian = gradients.by_sum.take(neurons, 0)
                jacobian *= values.take(sources, 0)
                gradient += jacobian @ (values[row] - wanted)
                matrix += jacobian @ jacobian.T
        count = self.rows * len(outputs)
        return gradient / count, matrix / count

    def _fired(self, parameters: Floats) -> Iterator[tuple[Gradients, Floats]]:
        self.model.set(parameters)
        for inputs, targets in self._chunks:
            yield self.model.fire(inputs), targets
