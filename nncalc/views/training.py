"""Training as text: its progress, the perceptron's table, and the closing report."""

import math
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np

from nncalc.errors import counted
from nncalc.network import Network
from nncalc.training.history import History
from nncalc.training.perceptron import Visit
from nncalc.training.scores import Score

if TYPE_CHECKING:
    from rich import progress

_SECONDS_PER_UPDATE = 0.05


class Progress:
    """Logs epochs to stderr, with a bar under them if that is a terminal."""

    def __init__(self, log_every: int | None) -> None:
        """Without `log_every`, a run of known length logs about ten lines. 0 logs none."""
        self._log_every = log_every
        self._bar = _bar() if sys.stderr.isatty() else None
        self._next_update = 0.0

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, history: History) -> None:
        epoch, every = len(history.losses), self._log_every
        if every is None:
            every = self._log_every = _usual_interval(history)
        if every and (epoch % every == 0 or epoch in (1, history.planned)):
            line = f"epoch {epoch:>{len(str(history.planned or 1000))}}: {_loss(history)}"
            if self._bar:
                self._bar.console.print(line)
            else:
                print(line, file=sys.stderr)
        if self._bar and (now := time.monotonic()) >= self._next_update:
            self._next_update = now + _SECONDS_PER_UPDATE
            self._bar.update(
                self._bar.task_ids[0],
                description=history.method,
                completed=epoch,
                total=history.planned,
                loss=_loss(history),
            )


def _usual_interval(history: History) -> int:
    return -(-(history.planned or 0) // 10)


def _loss(history: History) -> str:
    return f"{history.loss} {history.losses[-1]:.6g}"


def _bar() -> "progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        "epoch {task.completed:,}",
        "{task.fields[loss]}",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("starting", total=None, loss="")
    return bar


class PerceptronTable:
    """The table that students fill in: a line for each row, with the weights after it."""

    def __init__(self, network: Network, freeze_biases: bool) -> None:
        names, outputs = network.names, network.outputs

        def heading(word: str, name: str) -> str:
            return f"{word} {name}" if len(outputs) > 1 else word

        self._headings = ["epoch", *network.inputs]
        for word in ("target", "sum", "output", "error"):
            self._headings += [heading(word, name) for name in outputs]
        for source, target in zip(network.sources, network.targets, strict=True):
            self._headings.append(f"w {names[source]}" + f"→{names[target]}" * (len(outputs) > 1))
        self._signs = [1] * len(network.weights)
        for name in () if freeze_biases else network.neurons:
            is_threshold = name in network.thresholds
            self._headings.append(heading("threshold" if is_threshold else "bias", name))
            self._signs.append(-1 if is_threshold else 1)
        self._lines: list[list[str]] = []

    def add(self, visit: Visit) -> None:
        epoch, inputs, targets, sums, outputs, parameters = visit
        parts = [[epoch], inputs, targets, sums, outputs, targets - outputs]
        numbers = np.concatenate([*parts, parameters * self._signs]) + 0.0
        self._lines.append([f"{number:.12g}" for number in numbers.tolist()])

    def text(self) -> str:
        from nncalc.views.tables import RowTable

        table = RowTable(self._headings, [False] * len(self._headings))
        return table.add(list(map(list, zip(*self._lines, strict=True)))) + table.close()


def method_line(history: History) -> str:
    return f"method: {history.method}, {counted(len(history.losses), 'epoch')}, {history.remark}"


def score_lines(role: str, rows: int, scores: list[Score]) -> Iterator[str]:
    for measure, value, constant in scores:
        if measure == "accuracy":
            own, guess = _percent(value), _percent(constant)
        else:
            own, guess = f"{value:.6g} (rmse {math.sqrt(value):.4g})", f"{constant:.6g}"
        yield f"{role}, {counted(rows, 'row')}: {measure} {own}; a constant guess gets {guess}"


def _percent(share: float) -> str:
    """Only a perfect score reads 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
