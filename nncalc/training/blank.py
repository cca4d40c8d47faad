"""Untrained networks, of a given shape or to fit a table."""

from collections.abc import Sequence
from typing import NamedTuple

from nncalc import limits
from nncalc.builder import Builder
from nncalc.errors import Error, quoted
from nncalc.graph import numbered
from nncalc.network import Network
from nncalc.training.survey import Survey


class Design(NamedTuple):
    hidden: Sequence[int]
    activation: str
    output_activation: str | None


def of_shape(inputs: int, outputs: int, design: Design) -> Network:
    limits.INPUTS.check(inputs)
    limits.NEURONS.check(outputs)
    return _layered(numbered("x", inputs), numbered("y", outputs), None, design)


def fitting(survey: Survey, design: Design) -> Network:
    """Its names let `train` find the same columns again."""
    table = survey.table
    targets = [table.names[column] for column in survey.targets]
    if table.header:
        inputs = [table.names[column] for column in survey.inputs]
        _require_distinct([*inputs, *targets])
    else:
        inputs = numbered("x", len(survey.inputs))
        if survey.targets == list(range(len(inputs), len(inputs) + len(targets))):
            targets = ["class"] if survey.classes else numbered("y", len(targets))
    if survey.classes is None:
        return _layered(inputs, targets, None, design)

    design = design._replace(output_activation=design.output_activation or "softmax")
    layer = targets[0]
    if not set(survey.classes).isdisjoint(inputs):
        return _layered(inputs, [f"{layer}.{name}" for name in survey.classes], layer, design)
    return _layered(inputs, survey.classes, None if layer in survey.classes else layer, design)


def _layered(inputs: list[str], outputs: list[str], name: str | None, design: Design) -> Network:
    builder = Builder()
    builder.inputs = inputs
    taken = {each.partition(".")[0] for each in (*inputs, *outputs, name or "")}
    for number, size in enumerate(design.hidden, 1):
        hidden = f"h{number}" if len(design.hidden) > 1 else "h"
        while hidden in taken:
            hidden += "_"
        builder.add_layer(size, name=hidden, activation=design.activation)
    activation = design.output_activation or "identity"
    builder.add_layer(len(outputs), name=name, names=outputs, activation=activation)
    return builder.build()


def _require_distinct(headings: list[str]) -> None:
    seen = set()
    for heading in headings:
        if not heading:
            raise Error("a column that is picked has no heading; give it one")
        if heading in seen:
            raise Error(f"two columns are named {quoted(heading)}; rename one, or --ignore it")
        seen.add(heading)
