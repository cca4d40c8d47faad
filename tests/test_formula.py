import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncalc import Error
from nncalc.formula import parse_activation
from nncalc.formula.erf import erf
from nncalc.formula.functions import ACTIVATIONS, ALIASES, MATHEMATICS


def at(text, x):
    sums = np.array([x], float).reshape(1, -1)
    values = np.empty_like(sums)
    with np.errstate(all="ignore"):
        parse_activation(text).apply(sums, values)
    return values[0] if np.ndim(x) else values[0, 0]


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


TEXTBOOK = {
    "identity": lambda x: x,
    "step": lambda x: 1 if x >= 0 else 0,
    "bipolar": lambda x: 1 if x >= 0 else -1,
    "sign": lambda x: (x > 0) - (x < 0),
    "sigmoid": sigmoid,
    "bipolar_sigmoid": lambda x: 2 * sigmoid(x) - 1,
    "tanh": math.tanh,
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x: x if x > 0 else 0.01 * x,
    "elu": lambda x: x if x > 0 else math.exp(x) - 1,
    "selu": lambda x: 1.0507009873554805 * (x if x > 0 else 1.6732632423543772 * math.expm1(x)),
    "gelu": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
    "silu": lambda x: x * sigmoid(x),
    "softplus": lambda x: math.log(1 + math.exp(x)),
    "softsign": lambda x: x / (1 + abs(x)),
    "hard_sigmoid": lambda x: min(max(x + 3, 0), 6) / 6,
    "gaussian": lambda x: math.exp(-x * x),
}


@pytest.mark.parametrize("name", [name for name in (*ACTIVATIONS, *ALIASES) if "max" not in name])
def test_each_name_is_the_textbook_function(name):
    points = [-7.5, -3, -0.4, 0, 1e-3, 0.9, 3, 11]
    expected = pytest.approx([TEXTBOOK[ALIASES.get(name, name)](x) for x in points], abs=1e-14)
    for text in (name, name.upper(), f"{name.title()}(X)"):
        assert at(text, points) == expected
    assert np.isfinite(at(name, [-1e300, -1000, 1000, 1e300])).all()


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("exp(-x^2)", 2, math.exp(-4)),
        ("2^3^2", 0, 512),
        ("-2**2", 0, -4),
        ("2^-x", 1, 0.5),
        ("x^3", -2, -8),
        ("1 - x - 3", 2, -4),
        ("12 / x / 3", 2, 2),
        ("1 + 2 * x > 4", 2, 1),
        ("(x < 1) + (x <= 2) + 4 * (x == 2) + 8 * (x != 2)", 2, 5),
        ("sin(pi / 2) + cos(0) + log(e)", 0, 3),
        ("max(x, 0.2 * x)", -5, -1),
        ("min(x, 3, 1)", 2, 1),
        ("clip(x, -1, 1)", -5, -1),
        ("leaky_relu(x, 0.2)", -5, -1),
        ("where(x > 0, sqrt(x), 0)", -4, 0),
        ("1 / (1 + exp(-x))", -1000, 0),
        ("1e-3 * x + .5 − 010", 1000, -8.5),
        ("+".join(["x"] * 1000), 1, 1000),
    ],
)
def test_formulas_follow_the_textbook(text, x, expected):
    assert at(text, x) == pytest.approx(expected, abs=1e-15)


def test_erf_agrees_with_the_c_library():
    points = np.concatenate([np.linspace(-7, 7, 20001), 10.0 ** -np.arange(300)])
    assert erf(points) == pytest.approx([math.erf(x) for x in points], rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sigmod", "did you mean 'sigmoid'"),
        ("tahn(x)", "did you mean 'tanh'"),
        ("2x", r"write \*"),
        ("exp", r"write exp\(x\)"),
        ("max(x)", "takes 2 arguments"),
        ("0 < x < 1", "do not chain"),
        ("softmax(x)", "spans a layer"),
        ("(x", r"expected '\)'"),
        ("", "expected a number"),
        ("1e999", "too large"),
        ("__import__('os').system('true')", "unknown name"),
        ("x.real", "expected the end"),
        ("(" * 33 + "x" + ")" * 33, "nesting 32 deep"),
        ("-" * 40 + "x", "nesting 32 deep"),
        ("x+" * 1000 + "x", "a formula of 2,000 characters"),
    ],
)
def test_a_bad_formula_says_what_is_wrong(text, message):
    with pytest.raises(Error, match=message):
        parse_activation(text)


def test_a_tower_of_powers_overflows_at_once():
    assert at("9**9**9**9", 0) == math.inf


expressions = st.recursive(
    st.sampled_from(["x", "2.0", "0.5", "3.0", "pi"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner).map(" ".join),
        st.tuples(st.sampled_from(["", "-", "abs", "tanh"]), inner).map("{0[0]}({0[1]})".format),
        inner.map("-{}".format),
    ),
    max_leaves=8,
)


@given(expressions, st.sampled_from([-1.5, 0.25, 2.0]))
def test_precedence_is_pythons(text, x):
    names = {"x": np.float64(x), "pi": np.float64(np.pi), "tanh": np.tanh, "number": np.float64}
    with np.errstate(all="ignore"):
        expected = eval(re.sub(r"[0-9.]+", r"number(\g<0>)", text), names)
    assert at(text, x) == pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True)


tokens = st.sampled_from([*ACTIVATIONS, *MATHEMATICS, *"x(),+-*/^<>=!.e 019\n²é", "**", "(x)"])


@given(st.lists(tokens, max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_a_formula_or_an_error(text):
    try:
        activation = parse_activation(text)
    except Error as error:
        assert error.message
    else:
        assert activation.text == text
        assert at(text, [0.0, 1.0]).shape == (2,)


@pytest.mark.parametrize(
    "text", [*ACTIVATIONS, "sigmoid(4.9 * x)", "clip(x / 3 - 2, -1, 1)", "x^3"]
)
def test_the_screens_bound_is_never_below_the_size_passed_on(text):
    sums = np.linspace(-9, 9, 3600).reshape(2, -1)
    activation = parse_activation(text)
    for sizes in (np.abs(sums), np.full_like(sums, 1000)):
        assert np.all(activation.on_paper(sums, sizes)[1] <= activation.bound(sizes)[0] * 1.000001)
