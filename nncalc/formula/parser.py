"""Text to activation. A formula is parsed, never executed."""

import math
import re
from collections.abc import Callable
from functools import lru_cache, reduce

from nncalc import limits
from nncalc.errors import Error, counted, quoted, unknown
from nncalc.formula.activation import Activation, Call, Formula, Softmax
from nncalc.formula.functions import ACTIVATIONS, ALIASES, DEFINITIONS, FUNCTIONS, MATHEMATICS
from nncalc.numerals import UNSIGNED, parse_number

_TOKEN = re.compile(rf"{UNSIGNED}|\w+|\*\*|[<>=!]=|\S")
_CONSTANTS = {"pi": math.pi, "e": math.e}
_ACROSS_A_LAYER = ("softmax", "log_softmax")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_CALLABLE = (*ACTIVATIONS, *ALIASES, *MATHEMATICS)
_ARGUMENT_COUNTS = {
    "min": range(2, 1000),
    "max": range(2, 1000),
    "clip": range(3, 4),
    "where": range(3, 4),
    "leaky_relu": range(1, 3),
}


@lru_cache(maxsize=4096)
def parse_activation(text: str) -> Activation:
    """The activation that a built-in name or a formula in `x` stands for."""
    limits.FORMULA_LENGTH.check(len(text))
    word = text.strip().lower()
    name = ALIASES.get(word, word)
    if name in _ACROSS_A_LAYER:
        return Softmax(text, name)
    if word.isidentifier() and word not in (*_CALLABLE, *_CONSTANTS, "x"):
        raise Error(unknown("activation", text.strip(), (*ACTIVATIONS, *ALIASES)))
    terms = _Terms()
    built_in = name in ACTIVATIONS
    result = _Parser(f"{name}(x)" if built_in else text, terms, {"x": 0}).parse()
    return Formula(text, terms.ending_with(result), name if built_in else None)


class _Terms:
    """A formula being built. Each method returns the number of a result; 0 is `x`."""

    def __init__(self) -> None:
        self._numbers: dict[Call | str, int] = {}
        self._terms: list[Call | float] = []

    def number(self, value: float) -> int:
        return self._add(value)

    def call(self, function: str, *arguments: int) -> int:
        last = self._terms[arguments[-1] - 1] if arguments[-1] else None
        if function == "negative" and isinstance(last, float):
            return self.number(-last)
        if function == "power" and last == 2:
            return self.call("multiply", arguments[0], arguments[0])
        if function == "subtract" and last == 0:
            return arguments[0]
        return self._add(Call(function, arguments))

    def ending_with(self, result: int) -> list[Call | float]:
        """The terms that `result` needs, renumbered."""
        needed = {0, result}
        for number in range(result, 0, -1):
            term = self._terms[number - 1]
            if number in needed and isinstance(term, Call):
                needed.update(term.arguments)
        renumbered = {old: new for new, old in enumerate(sorted(needed))}
        return [
            Call(term.function, tuple(renumbered[old] for old in term.arguments))
            if isinstance(term, Call)
            else term
            for number, term in enumerate(self._terms, 1)
            if number in needed
        ]

    def _add(self, term: Call | float) -> int:
        key = term if isinstance(term, Call) else term.hex()
        if key not in self._numbers:
            self._terms.append(term)
            self._numbers[key] = len(self._terms)
        return self._numbers[key]


class _Parser:
    """Recursive descent, one method for each level of precedence, loosest first."""

    def __init__(self, text: str, terms: _Terms, variables: dict[str, int]) -> None:
        self._text = text
        self._tokens = ["", *reversed(_TOKEN.findall(text.replace("−", "-")))]
        self._terms = terms
        self._variables = variables
        self._depth = 0

    def parse(self) -> int:
        result = self._comparison()
        self._expect("")
        return result

    def _comparison(self) -> int:
        left = self._sum()
        if not (operator := self._take(*_COMPARISONS)):
            return left
        right = self._sum()
        if self._take(*_COMPARISONS):
            raise self._error("comparisons do not chain; write (0 < x) * (x < 1)")
        # Each comparison asks about the sign of a difference, so every jump lies at a zero.
        call = self._terms.call
        if operator in ("==", "!="):
            equal = call("zero", call("subtract", left, right))
            return equal if operator == "==" else call("zero", equal)
        larger, smaller = (left, right) if ">" in operator else (right, left)
        return call("step" if "=" in operator else "positive", call("subtract", larger, smaller))

    def _sum(self) -> int:
        return self._chain(self._product, {"+": "add", "-": "subtract"})

    def _product(self) -> int:
        return self._chain(self._signed, {"*": "multiply", "/": "divide"})

    def _signed(self) -> int:
        if not (sign := self._take("+", "-")):
            return self._power()
        operand = self._nested(self._signed)
        return self._terms.call("negative", operand) if sign == "-" else operand

    def _power(self) -> int:
        base = self._atom()
        if self._take("^", "**"):
            return self._terms.call("power", base, self._nested(self._signed))
        return base

    def _atom(self) -> int:
        if self._take("("):
            inner = self._nested(self._comparison)
            self._expect(")")
            return inner
        token = self._tokens.pop()
        word = token.lower()
        if re.fullmatch(UNSIGNED, token):
            return self._terms.number(parse_number(token))
        if word in self._variables:
            return self._variables[word]
        if word in _CONSTANTS:
            return self._terms.number(_CONSTANTS[word])
        if word in _CALLABLE:
            return self._function(ALIASES.get(word, word))
        if word.isidentifier():
            raise self._error(unknown("name", token, ("x", *_CONSTANTS, *_CALLABLE)))
        raise self._error(f"expected a number, x or a function, not {_shown(token)}")

    def _function(self, name: str) -> int:
        if name in _ACROSS_A_LAYER:
            raise self._error(f"{name} spans a layer, so it stands alone: activation: {name}")
        if not self._take("("):
            raise self._error(f"{name} is a function; write {name}(x)")
        arguments = [self._nested(self._comparison)]
        while self._take(","):
            arguments.append(self._nested(self._comparison))
        self._expect(")")
        counts = _ARGUMENT_COUNTS.get(name, range(1, 2))
        if len(arguments) not in counts:
            wanted = counted(min(counts[-1], max(counts.start, len(arguments))), "argument")
            raise self._error(f"{name} takes {wanted}, not {len(arguments)}")
        return self._apply(name, arguments)

    def _apply(self, name: str, arguments: list[int]) -> int:
        call = self._terms.call
        if name in ("min", "max"):
            return reduce(lambda left, right: call(name, left, right), arguments)
        if name == "clip":
            return call("min", call("max", *arguments[:2]), arguments[2])
        if name in FUNCTIONS:
            return call(name, *arguments)
        formula, default, _ = DEFINITIONS[name]
        if default is not None:
            arguments.append(self._terms.number(default))
        return _Parser(formula, self._terms, dict(zip("xa", arguments, strict=False))).parse()

    def _chain(self, operand: Callable[[], int], functions: dict[str, str]) -> int:
        result = operand()
        while operator := self._take(*functions):
            result = self._terms.call(functions[operator], result, operand())
        return result

    def _nested(self, parse: Callable[[], int]) -> int:
        self._depth += 1
        limits.NESTING.check(self._depth)
        result = parse()
        self._depth -= 1
        return result

    def _take(self, *choices: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in choices else None

    def _expect(self, wanted: str) -> None:
        found = self._tokens.pop()
        if found != wanted:
            hint = "; to multiply, write *" if found[:1].isalnum() or found == "(" else ""
            raise self._error(f"expected {_shown(wanted)}, not {_shown(found)}{hint}")

    def _error(self, message: str) -> Error:
        return Error(f"in the formula {quoted(self._text)}: {message}")


def _shown(token: str) -> str:
    return quoted(token) if token else "the end"
