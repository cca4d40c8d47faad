"""The working as text, Markdown or JSON."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import click
import numpy as np
from rich.cells import cell_len

from nncalc.engine import paper
from nncalc.explain import Backward, Forward, Sized, Update
from nncalc.rows.printf import NumberFormat
from nncalc.rows.writer import JSON
from nncalc.views.arithmetic import padded, wrapped
from nncalc.views.working.backward import BackwardLines
from nncalc.views.working.forward import ForwardLines
from nncalc.views.working.lines import Line, Style

_WIDEST_NAME, _WIDEST_LABEL = 12, 20


class Section(NamedTuple):
    title: str
    rule: str
    """What its lines work out, in symbols."""
    lines: list[Line]


def sections(
    forward: Forward, backward: Backward | None, update: Update | None, style: Style
) -> Iterator[Section]:
    ahead = ForwardLines(forward, style)
    if forward.network.inputs:
        yield Section("Inputs", "", list(ahead.inputs()))
    yield Section("Forward pass", "", list(ahead.lines()))
    if backward:
        back = BackwardLines(backward, ahead, style)
        loss = backward.loss
        yield Section("Loss", f"{loss.name} = {loss.formula}", list(back.loss_lines()))
        rule = "delta = ∂loss/∂sum; gradient = delta × the link's input"
        yield Section("Backward pass", rule, list(back.lines()))
        if update:
            yield Section("Update", "new = old - rate × gradient", list(back.update_lines(update)))


def as_text(sections: Iterable[Section], width: int, bold: bool) -> Iterator[str]:
    for number, (title, rule, lines) in enumerate(sections):
        heading = click.style(title, bold=True) if bold else title
        yield "\n" * bool(number) + heading + (rule and f": {rule}")
        margin = _widest((line.subject for line in lines), _WIDEST_NAME)
        for subject, group in groupby(lines, lambda line: line.subject):
            block = list(group)
            labels = (line.quantity for line in block if line.result)
            label_width = _widest(labels, _WIDEST_LABEL)
            lead = f"  {padded(subject, margin)}  " if subject else "  "
            if cell_len(subject) > margin:
                yield lead.rstrip()
                lead = " " * (margin + 4)
            for line in block:
                yield from _equation(lead + padded(line.quantity, label_width), line, width)
                lead = " " * cell_len(lead)


def _widest(labels: Iterable[str], most: int) -> int:
    """The width of a column. Labels wider than `most` stick out of it."""
    return max((width for width in map(cell_len, labels) if width <= most), default=0)


def _equation(start: str, line: Line, width: int) -> Iterator[str]:
    if not line.result or cell_len(start) > width // 2:
        yield start.rstrip()
        start = " " * (_WIDEST_NAME + 4)
    *above, last = *line.stages[:-1], " = ".join([*line.stages[-1:], line.result])
    for text in (*above, last) if line.result else ():
        yield from wrapped(f"{start} = ", text, cell_len(start) + 3, width)
        start = " " * cell_len(start)


def as_markdown(sections: Iterable[Section]) -> Iterator[str]:
    for number, (title, rule, lines) in enumerate(sections):
        yield "\n" * bool(number) + f"### {title}\n"
        if rule:
            yield f"{_escaped(rule)}\n"
        has_working = any(line.stages for line in lines)
        yield "| neuron | quantity | working | result |" if has_working else "| name | value |"
        yield "|---|---|---|--:|" if has_working else "|---|--:|"
        for subject, quantity, stages, result in lines:
            cells = [subject, quantity, " = ".join(stages), result]
            yield f"| {' | '.join(map(_escaped, cells if has_working else cells[1::2]))} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)


def as_json(
    forward: Forward, backward: Backward | None, update: Update | None, numbers: NumberFormat
) -> str:
    network = forward.network
    neurons = slice(len(network.inputs), None)

    @np.errstate(all="ignore")
    def written(sized: Sized) -> list[str]:
        return list(map(numbers.text, paper.shown(*sized, numbers.decimals).tolist()))

    def objects(columns: dict[str, list[str]]) -> Iterator[str]:
        pattern = "{" + ", ".join(f'"{key}": %s' for key in columns) + "}"
        return map(pattern.__mod__, zip(*columns.values(), strict=True))

    names = np.array(list(map(JSON.quote, network.names)), object)
    of_neurons = {"sum": written(forward.sums.at(neurons))}
    of_neurons["value"] = written(forward.values.at(neurons))
    of_links = {"from": names[network.sources].tolist(), "to": names[network.targets].tolist()}
    of_links["weight"] = list(map(repr, network.weights.tolist()))
    loss = ""
    if backward:
        of_neurons["delta"] = written(backward.deltas.at(neurons))
        of_links["gradient"] = written(backward.gradients)
        loss = f'"loss": {written(backward.shares.total())[0]}, '
    if update:
        of_neurons["updated_bias"] = written(update.biases)
        of_links["updated"] = written(update.weights)
    entries = dict(zip(network.neurons, objects(of_neurons), strict=True))
    in_order = ", ".join(f"{JSON.quote(name)}: {entries[name]}" for name in network.firing_order)
    return f'{{"neurons": {{{in_order}}}, {loss}"links": [{", ".join(objects(of_links))}]}}'
