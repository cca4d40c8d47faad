"""The picture of a run: the loss by epoch, and beside it the fit."""

from typing import TYPE_CHECKING

import numpy as np

from nncalc.arrays import Floats, Ints
from nncalc.network import Network
from nncalc.training.classes import class_indices
from nncalc.training.examples import Examples
from nncalc.training.history import History
from nncalc.views.figures import COLOURS, figure_at, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 2000
_MOST_LABELS = 20


def draw_training(path: str, network: Network, history: History, examples: Examples) -> None:
    with figure_at(path, (9, 3.8)) as figure:
        left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
        _losses(left, history)
        classes = class_indices(network, examples.targets)
        if classes is not None:
            _confusion(right, network, examples.inputs, classes)
        else:
            every = -(-len(examples.inputs) // _MOST_POINTS)
            draw = _curves if len(network.inputs) == 1 else _against_targets
            draw(right, network, examples.inputs[::every], examples.targets[::every])


def _losses(axes: "Axes", history: History) -> None:
    from matplotlib.ticker import MaxNLocator, NullFormatter

    losses = history.losses
    marker = "o" if len(losses) <= 30 else ""
    axes.plot(range(1, len(losses) + 1), losses, color=COLOURS[0], marker=marker)
    if history.loss == "errors":
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    elif max(losses) > 100 * min(losses) > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")  # the usual labels are TeX, which is switched off
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set(title=f"Loss, by {history.method}", xlabel="epoch", ylabel=history.loss)
    axes.grid(alpha=0.3)


def _curves(axes: "Axes", network: Network, inputs: Floats, targets: Floats) -> None:
    grid = np.linspace(inputs.min(), inputs.max(), 400)[:, np.newaxis]
    curves = network.fire(grid)
    for index in range(len(network.outputs)):
        dots = axes.scatter(inputs, targets[:, index], 14, _colour(index), alpha=0.5, linewidths=0)
        colour = _colour(index + (len(network.outputs) == 1))
        (line,) = axes.plot(grid, curves[:, index], color=colour)
    axes.locator_params(axis="x", nbins=6)
    axes.legend([dots, line], ["data", "network"])
    names = shortened(", ".join(network.outputs))
    axes.set(title="Fit", xlabel=shortened(network.inputs[0]), ylabel=names)


def _against_targets(axes: "Axes", network: Network, inputs: Floats, targets: Floats) -> None:
    outputs = network.fire(inputs)
    dots = [
        axes.scatter(targets[:, i], outputs[:, i], 14, _colour(i), alpha=0.6, linewidths=0)
        for i in range(len(network.outputs))
    ]
    ends = [targets.min(), targets.max()]
    axes.plot(ends, ends, color="grey", linewidth=1, zorder=0)
    if len(dots) <= len(COLOURS):
        axes.legend(dots, list(map(shortened, network.outputs)))
    axes.set(title="Fit", xlabel="target", ylabel="network")


def _confusion(axes: "Axes", network: Network, inputs: Floats, classes: Ints) -> None:
    count = len(network.outputs)
    pairs = classes * count + network.engine.winners(inputs)
    counts = np.bincount(pairs, minlength=count * count).reshape(count, count)
    axes.imshow(counts, cmap="Blues", aspect="auto")
    if count <= _MOST_LABELS:
        names = [shortened(name, 18) for name in network.outputs]
        axes.set_xticks(range(count), names, rotation=45, ha="right")
        axes.set_yticks(range(count), names)
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", c=colour)
    axes.set(title="Fit, in rows", xlabel="network", ylabel="class")


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
