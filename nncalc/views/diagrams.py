"""A network as a diagram: what its boxes and arrows say, and that in DOT and Mermaid.

Nodes get made-up ids, so that no name can be read as syntax.
"""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nncalc.errors import counted, listed, printable
from nncalc.structure import Bundle, Part, Structure
from nncalc.views.arithmetic import exactly
from nncalc.views.figures import COLOURS

POSITIVE, NEGATIVE, NEUTRAL = COLOURS[0], COLOURS[1], "#777777"
_FILLS = {"input": "#F2F2F2", "hidden": "#FFFFFF", "output": "#FFF3C4"}
_LONGEST_NUMBER = 7


class Box(NamedTuple):
    lines: list[str]
    column: int
    kind: str
    """input, hidden or output."""
    is_idle: bool

    @property
    def fill(self) -> str:
        return _FILLS[self.kind]


class Arrow(NamedTuple):
    source: int
    target: int
    label: str
    colour: str
    width: float
    """In points. It grows with the size of the weight."""

    @property
    def is_dashed(self) -> bool:
        """So that the sign shows without colour too."""
        return self.colour == NEGATIVE


class Diagram:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._largest = float(np.fmax.reduce(np.abs(structure.graph.weights), initial=0))
        self.title = printable(structure.graph.name or "")
        self.boxes = list(map(self._box, structure.parts))
        self.arrows = list(map(self._arrow, structure.bundles))

    def _box(self, part: Part) -> Box:
        graph = self._structure.graph
        lines = [printable(part.name)]
        if self._structure.collapsed:
            lines.append(counted(len(part.nodes), "neuron" if part.column else "input"))
        if part.column:
            lines.append(listed(part.activations, 3))
            bias = graph.biases[part.nodes[0] - len(graph.inputs)]
            if len(part.nodes) == 1 and part.name in graph.thresholds:
                lines.append(f"threshold {_short(-bias)}")
            elif len(part.nodes) == 1 and bias:
                lines.append(f"bias {_short(bias)}")
        kind = "output" if part.is_output else "hidden" if part.column else "input"
        return Box(lines, part.column, kind, part.is_idle)

    def _arrow(self, bundle: Bundle) -> Arrow:
        source, target, weights = bundle
        if any(len(self._structure.parts[end].nodes) > 1 for end in (source, target)):
            return Arrow(source, target, counted(len(weights), "link"), NEUTRAL, 1.8)
        if not (weight := float(weights[0])) or math.isnan(weight):
            return Arrow(source, target, "?" if weight else "0", NEUTRAL, 0.8)
        width = round(0.6 + 1.9 * (abs(weight) / self._largest), 1)
        return Arrow(source, target, _short(weight), POSITIVE if weight > 0 else NEGATIVE, width)


def _short(number: float) -> str:
    """As typed, unless it has the many digits that training leaves."""
    return text if len(text := exactly(number)) <= _LONGEST_NUMBER else f"{number:.4g}"


def as_dot(diagram: Diagram) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        escaped = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in lines)
        return '"' + r"\n".join(escaped) + '"'

    yield "digraph {"
    yield "  rankdir=LR;"
    yield "  ranksep=0.9;"
    if diagram.title:
        yield f"  label={quoted(diagram.title)};"
    yield '  node [shape=box, style="rounded,filled", fontname="sans-serif"];'
    yield '  edge [fontname="sans-serif", fontsize=11];'
    for number, box in enumerate(diagram.boxes):
        idle = ', style="rounded,filled,dashed"' * box.is_idle
        yield f'  n{number} [label={quoted(*box.lines)}, fillcolor="{box.fill}"{idle}];'
    for _, column in groupby(enumerate(diagram.boxes), lambda item: item[1].column):
        yield f"  {{rank=same; {' '.join(f'n{number};' for number, _ in column)}}}"
    for arrow in diagram.arrows:
        looks = (
            f'color="{arrow.colour}", penwidth={arrow.width}{", style=dashed" * arrow.is_dashed}'
        )
        yield f"  n{arrow.source} -> n{arrow.target} [label={quoted(arrow.label)}, {looks}];"
    yield "}"


def as_mermaid(diagram: Diagram) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        """Mermaid reads labels as Markdown and HTML, so all but plain text goes by its code."""
        unsafe = r"[^\w ,.?…-]|_|^ | $|^-(?![\d.])|(?<=\d)\.(?!\d)"
        escaped = (re.sub(unsafe, lambda match: f"#{ord(match[0])};", line) for line in lines)
        return '"' + "<br>".join(escaped) + '"'

    yield "flowchart LR"
    for number, box in enumerate(diagram.boxes):
        yield f"  n{number}({quoted(*box.lines)}):::{box.kind}Node"
    for arrow in diagram.arrows:
        line = "-.->" if arrow.is_dashed else "-->"
        yield f"  n{arrow.source} {line}|{quoted(arrow.label)}| n{arrow.target}"
    for kind in dict.fromkeys(box.kind for box in diagram.boxes):
        yield f"  classDef {kind}Node fill:{_FILLS[kind]},stroke:#333333,color:#000000"
    for number, box in enumerate(diagram.boxes):
        if box.is_idle:
            yield f"  style n{number} stroke-dasharray:4"
    for colour in (POSITIVE, NEGATIVE, NEUTRAL):
        if numbers := [str(i) for i, arrow in enumerate(diagram.arrows) if arrow.colour == colour]:
            yield f"  linkStyle {','.join(numbers)} stroke:{colour},stroke-width:2px"
