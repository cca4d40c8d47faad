"""The bulk number reader and printers, against Python's own `float`, `%` and `repr`."""

import math
import re
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncalc import Error
from nncalc.rows.decimals import parse_decimals
from nncalc.rows.printf import Printf, Shortest

floats = st.floats(allow_nan=False, allow_infinity=False)


def parsed(fields):
    ends = np.array(list(accumulate(len(field) + 1 for field in fields))) - 1
    starts = ends - [len(field) for field in fields]
    with np.errstate(all="raise", under="ignore"):
        return parse_decimals(" ".join(fields).encode() + b"\n", starts, ends, ".")


def texts(numbers, values):
    cells = numbers.cells(np.array(values + [0.0] * 100))[:-100]  # enough to be printed in bulk
    return [bytes(cell).replace(b"\0", b"").decode() for cell in cells]


def samples():
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-25, 25, 20_000)
    return [*values.tolist(), *random.normal(size=5000).round(3).tolist(), 0.0, 1.0, 1e22, 1e23]


@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{0,20}\.?[0-9]{0,22}([eE][-+]?[0-9]{1,4})?", fullmatch=True)
        | st.text("0123456789.-+eE,_x/:", max_size=10)
        | floats.map(repr),
        min_size=1,
    )
)
def test_a_field_that_is_sure_is_what_float_makes_of_it(fields):
    for field, value, is_sure in zip(fields, *parsed(fields), strict=True):
        if is_sure:
            assert "_" not in field
            assert float(field).hex() == value.hex()
            assert math.isfinite(value)


@pytest.mark.parametrize("spelling", ["%r", "%.18e", "%.17g", "%g", "%+.3E"])
def test_ordinary_spellings_are_read_in_bulk_and_exactly(spelling):
    fields = [spelling % value for value in samples()]
    values, is_sure = parsed(fields)
    assert is_sure.mean() > 0.99
    assert (values == np.array([float(field) for field in fields]))[is_sure].all()


@pytest.mark.parametrize("field", ["9007199254740993", "9007199254740993.00", "1.8e308", "5e-324"])
def test_hard_cases_are_right_or_left_to_float(field):
    (value,), (is_sure,) = parsed([field])
    assert not is_sure or value == float(field)


conversions = st.from_regex(r"%[-+ #0]{0,2}([1-9][0-9]?)?(\.1?[0-9]?)?[feg]", fullmatch=True)
ordinary = st.floats(-1e7, 1e7) | st.floats(-2, 2) | st.sampled_from([0.0, -0.0, -1e-9, 999.9999])


@given(conversions, st.lists(ordinary, min_size=1) | st.lists(floats, min_size=1))
def test_numbers_print_as_printf_does_but_for_minus_zero(conversion, values):
    numbers = Printf(conversion)
    for value, text in zip(values, texts(numbers, values), strict=True):
        scaled = abs(value) * 10.0 ** (numbers.decimals or 0)
        if scaled < 2**45 and abs(scaled % 1 - 0.5) <= scaled * 2**-50:
            continue  # a tie, which the paper rule settles before printing
        is_zero = not re.search("[1-9]", conversion % value)
        assert text == numbers.text(value) == conversion % (0.0 if is_zero else value)


@given(st.lists(floats | ordinary | st.integers(-70, 70).map(lambda n: 2.0**n), min_size=1))
def test_full_precision_is_the_shortest_decimal_that_reads_back(values):
    assert texts(Shortest(), values) == [repr(each + 0.0) for each in values]


@pytest.mark.parametrize("conversion", ["%g", "%.16e", "%#-25.9G", "%+030.15f", "%.17g", "%.0e"])
def test_many_kinds_of_number_in_one_array(conversion):
    values = [each for each in samples() if abs(each) > 1e-14]
    assert texts(Printf(conversion), values) == [conversion % value for value in values]


def test_full_precision_in_bulk():
    values = [*samples(), *(10.0**n for n in range(-300, 300)), *np.arange(3000.0).tolist()]
    assert texts(Shortest(), values) == [repr(value + 0.0) for value in values]


@pytest.mark.parametrize("text", ["", "%d", "%s", "%f %f", "%n", "%*f", "%.999f", ".3f", "%f%"])
def test_printf_takes_one_float_conversion(text):
    with pytest.raises(Error, match="one f, e or g conversion"):
        Printf(text)
