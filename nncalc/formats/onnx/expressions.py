"""Formulas pieced together from a model's operators, and written as a person would write them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from nncalc.formula import Formula, parse_activation
from nncalc.formula.functions import ACTIVATIONS, DEFINITIONS
from nncalc.numerals import spell

_COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(6)
_INFIX = {
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
}
_COMPARISONS = {"positive": ">", "step": ">=", "zero": "=="}
_PLAIN_NAMES = {"x": "identity", "max(x, 0)": "relu", "max(0, x)": "relu"}
_NOT_FINITE = {"-inf": "log(0)", "inf": "-log(0)", "nan": "log(-1)"}
_FLOAT32_ROUNDING = 1.2e-7
_PARAMETER = 12345.0  # in a pattern, stands for any number

# How exporters spell what they have no operator for, besides nncalc's own definitions.
_SPELLINGS = (
    ("gelu", "x * (1 + erf(x / 1.4142135623730951)) * 0.5"),
    ("gelu", "x * (0.5 * (1 + erf(x / 1.4142135623730951)))"),
    ("gelu", "0.5 * x * (1 + erf(x / 1.4142135623730951))"),
    ("softplus", "where(x > 20, x, softplus(x))"),  # apart by far less than float32 can show
    ("softsign", "x / (1 + abs(x))"),
    ("hard_sigmoid", "clip(0.16666666666666666 * x + 0.5, 0, 1)"),
)


@dataclass(frozen=True, eq=False)
class Expression:
    """Two are the same if their text is."""

    text: str
    function: str = ""
    arguments: tuple["Expression", ...] = ()
    value: float | None = None
    binding: int = _ATOM
    nesting: int = 0

    @property
    def activation(self) -> str:
        """The text, or a built-in activation's plain name."""
        if self.text in _PLAIN_NAMES:
            return _PLAIN_NAMES[self.text]
        is_plain = self.function in ACTIVATIONS and self.arguments == (X,)
        return self.function if is_plain else self.text

    def peeled(self) -> tuple[float, float, "Expression"]:
        """A factor, an offset and the simplest formula that gives this at factor × x + offset."""
        factor, offset, core = 1.0, 0.0, self
        while len(users := [part for part in core._parts() if X in part.arguments]) == 1:
            if (line := _line(users[0])) is None:
                break
            factor, offset = line[0] * factor, line[0] * offset + line[1]
            rebuilt = {users[0].text: X}
            for part in core._parts():
                if part.arguments and part.text not in rebuilt:
                    arguments = (rebuilt.get(each.text, each) for each in part.arguments)
                    rebuilt[part.text] = call(part.function, *arguments)
            core = rebuilt[core.text]
        return factor, offset, core

    def _parts(self) -> Iterator["Expression"]:
        """Each distinct part, after its own parts."""
        done: set[str] = set()
        waiting = [self]
        while waiting:
            if undone := [each for each in waiting[-1].arguments if each.text not in done]:
                waiting += undone
            elif (part := waiting.pop()).text not in done:
                done.add(part.text)
                yield part


X = Expression("x")


def number(value: float) -> Expression:
    if not math.isfinite(value):  # as a limit, or in a branch that is not taken
        return Expression(_NOT_FINITE[str(value)], value=value, binding=_SIGNED, nesting=2)
    return Expression(spell(value + 0.0), value=value, binding=_SIGNED if value < 0 else _ATOM)


def call(function: str, *arguments: Expression) -> Expression:
    """A function of the arguments, under a built-in activation's name if it spells one."""
    if function == "subtract" and arguments[1].value == 0:
        return arguments[0]
    if function == "multiply" and arguments[0].value == 1:
        return arguments[1]
    if function == "where" and arguments[0].function == "zero":
        return call(function, arguments[0].arguments[0], arguments[2], arguments[1])
    written = _written(function, arguments)
    for name, pattern in _patterns():
        if pattern.function == function and (found := _match(pattern, written, {})):
            given = [found[key] for key in "xa" if key in found]
            is_default = len(given) == 2 and given[1].value == DEFINITIONS[name].default
            return _written(name, tuple(given[:1] if is_default else given))
    return written


def _written(function: str, arguments: tuple[Expression, ...]) -> Expression:
    nestings = [0]

    def shown(part: Expression, binding: int = _COMPARISON, deeper: bool = False) -> str:
        needs_brackets = part.binding < binding
        nestings.append(part.nesting + needs_brackets + deeper)
        return f"({part.text})" if needs_brackets else part.text

    first, last = arguments[0], arguments[-1]
    is_difference = first.function == "subtract"
    if function == "multiply" and first.text == last.text:
        text, binding = f"{shown(first, _ATOM)}^2", _POWER
    elif function in _INFIX:
        sign, binding = _INFIX[function]
        text = f"{shown(first, binding)} {sign} {shown(last, binding + 1)}"
    elif function == "power":
        text, binding = f"{shown(first, _ATOM)}^{shown(last, _SIGNED, True)}", _POWER
    elif function == "negative":
        text, binding = f"-{shown(first, _SIGNED, True)}", _SIGNED
    elif function in _COMPARISONS and (is_difference or function != "step"):
        left, right = first.arguments if is_difference else (first, number(0))
        text = f"{shown(left, _SUM)} {_COMPARISONS[function]} {shown(right, _SUM)}"
        binding = _COMPARISON
    elif function == first.function == first.text[:3] and function in ("min", "max"):
        text, binding = f"{shown(first)[:-1]}, {shown(last, deeper=True)})", _ATOM
    else:
        name, parts = function, arguments
        if function == "min" and first.function == "max":
            name, parts = "clip", (*first.arguments, last)
        text, binding = f"{name}({', '.join(shown(each, deeper=True) for each in parts)})", _ATOM
    return Expression(text, function, arguments, None, binding, max(nestings))


@cache
def _patterns() -> list[tuple[str, Expression]]:
    own = [
        (name, f"{name}(x)" if default is None else f"{name}(x, {_PARAMETER})")
        for name, (_, default, _) in DEFINITIONS.items()
    ]
    patterns = []
    for name, text in (*own, *_SPELLINGS):
        formula = parse_activation(text)
        assert isinstance(formula, Formula)
        pattern = formula.fold(X, number, lambda each, parts: _written(each.name, tuple(parts)))
        patterns.append((name, pattern))
    return patterns


def _match(
    pattern: Expression, actual: Expression, found: dict[str, Expression]
) -> dict[str, Expression] | None:
    """What the pattern's `x` and `a` stand for, if it fits."""
    if pattern is X:
        return found | {"x": actual} if found.get("x", actual).text == actual.text else None
    if pattern.value is not None:
        if actual.value is not None and pattern.value == _PARAMETER:
            return found | {"a": actual}
        is_close = actual.value is not None and math.isclose(
            actual.value, pattern.value, rel_tol=_FLOAT32_ROUNDING
        )
        return found if is_close else None
    if pattern.function != actual.function:
        return None
    commutes = pattern.function in ("add", "multiply", "min", "max")
    for arguments in (actual.arguments, actual.arguments[::-1])[: 1 + commutes]:
        so_far: dict[str, Expression] | None = found
        for wanted, given in zip(pattern.arguments, arguments, strict=True):
            so_far = None if so_far is None else _match(wanted, given, so_far)
        if so_far is not None:
            return so_far
    return None


def _line(part: Expression) -> tuple[float, float] | None:
    """The slope and the value at 0, if the part is x with a number in one linear operation."""
    if part.function == "negative":
        return -1.0, 0.0
    x_is_first = part.arguments[0] is X
    constant = part.arguments[-1 if x_is_first else 0].value
    if constant is None:
        return None
    if part.function == "divide":
        return (1 / constant, 0.0) if x_is_first and constant else None
    subtracted = (1.0, -constant) if x_is_first else (-1.0, constant)
    lines = {"add": (1.0, constant), "subtract": subtracted, "multiply": (constant, 0.0)}
    return lines.get(part.function)
