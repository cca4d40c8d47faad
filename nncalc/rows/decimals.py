"""Reads many decimals at once, eight characters at a time, to the same bits as `float`.

Each field is loaded, right-aligned, into 64-bit words of one digit a byte. Three multiplications
then join the digits of a word in pairs, fours and eights.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from nncalc.arrays import Bytes, Flags, Floats, Ints
from nncalc.rows.powers import LARGEST_POWER, power_of_ten, times_power_of_ten

Words: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]

_MOST_WORDS = 3
_MARGIN = 8 * _MOST_WORDS
_ZERO = ord("0")
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], "<u8")
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_DIVISORS = np.outer(_EXACT_POWERS, [1, -1]).ravel()


def parse_decimals(data: bytes, starts: Ints, ends: Ints, mark: str) -> tuple[Floats, Flags]:
    """The fields' values, and which of them are sure. The others need a closer look."""
    if not len(starts):
        return np.zeros(0), np.zeros(0, bool)
    text = np.frombuffer(data, np.uint8)
    digits = np.zeros((len(data) + _MARGIN) // 8 + 2, "<u8")
    np.bitwise_xor(text, _ZERO, digits.view(np.uint8)[_MARGIN : _MARGIN + len(data)])

    is_negative, lengths = _signs(text, starts, ends)
    exponents = None
    if b"e" in data or b"E" in data:
        exponents, tails = _exponents(text, digits, ends, lengths)
        if exponents is not None:
            ends, lengths = ends - tails, lengths - tails
    longest = int(lengths.max())
    words = _words(digits, ends, lengths, max(1, min((longest + 7) // 8, _MOST_WORDS)))
    mantissas, decimals, is_sure = _mantissas(words, lengths, mark)

    if exponents is None and longest <= 16:
        # Both are exact, or the divisor is 1, so the one rounding is the right one.
        divisors = _DIVISORS.take(2 * decimals + is_negative.view(np.uint8), mode="clip")
        return np.divide(mantissas.view(np.int64), divisors, divisors), is_sure
    powers = (0 if exponents is None else exponents) - decimals.astype(np.intp)
    values = _scaled(mantissas if is_sure.all() else mantissas * is_sure, powers, is_sure)
    values *= _DIVISORS.take(is_negative.view(np.uint8))
    return values, is_sure


def _signs(text: Bytes, starts: Ints, ends: Ints) -> tuple[Flags, Ints]:
    """Which fields are negative, and their lengths after any sign."""
    openings = text.take(starts)
    is_negative = openings == ord("-")
    lengths = ends - starts
    lengths -= is_negative | (openings == ord("+"))
    return is_negative, lengths


def _words(digits: Words, ends: Ints, lengths: Ints, count: int) -> Iterator[Words]:
    """Each field's last eight bytes, then the eight before, with zeros before the field's start."""
    index = ends >> 3
    shift = ((ends & 7) << 3).view(np.uint64)
    back = 64 - shift
    later = digits[_MOST_WORDS:].take(index)
    for number in range(1, count + 1):
        earlier = digits[_MOST_WORDS - number :].take(index)
        later <<= back
        later |= earlier >> shift
        later &= _LAST_BYTES.take(
            lengths - 8 * (number - 1) if number > 1 else lengths, mode="clip"
        )
        yield later
        later = earlier


def _mantissas(words: Iterator[Words], lengths: Ints, mark: str) -> tuple[Words, Bytes, Flags]:
    """The digits as a whole number, how many of them follow the mark, and whether all was well."""
    code = ord(mark) ^ _ZERO
    marks = decimals = had_mark = np.zeros(1, np.uint8)
    is_sure = np.ones(len(lengths), bool)
    scale: Any = 1
    for number, word in enumerate(words):
        at_mark = _once_if_alike((word.view(np.uint8) == code).view("<u8"))
        has_mark = np.bitwise_count(at_mark)
        word ^= at_mark * code
        _require_digits(word, is_sure)
        before_mark = at_mark - has_mark
        marks = marks + has_mark
        decimals = decimals + has_mark * (8 * number + 7 - (np.bitwise_count(before_mark) >> 3))
        if has_mark.any():
            moving = word & before_mark
            moving *= 255
            word += moving  # the digits before the mark have moved up into its place
        _join_digits(word)
        if number == 0:
            mantissas = word
        else:
            scale = scale * (10**8 - had_mark * np.uint64(9 * 10**7))
            if number == 2:
                is_sure &= word < np.where(scale == 10**16, np.uint64(10**3), np.uint64(10**4))
            word *= scale
            mantissas += word
        had_mark = has_mark
    if marks.max() > 1 or not marks.max() < lengths.min() <= lengths.max() <= 8 * _MOST_WORDS:
        is_sure &= (marks <= 1) & (lengths > marks) & (lengths <= 8 * _MOST_WORDS)
    return mantissas, decimals, is_sure


def _once_if_alike(words: Words) -> Words:
    """In a file of fixed decimals all fields agree, and one word can stand for them."""
    return words[:1] if words[0] == words[-1] and (words == words[0]).all() else words


def _require_digits(words: Words, is_sure: Flags) -> None:
    if words.view(np.uint8).max() > 9:
        is_sure &= (words.view(np.uint8) > 9).view("<u8") == 0


def _join_digits(words: Words) -> None:
    for lanes, bits, base in ("<u2", 8, 10), ("<u4", 16, 100), ("<u8", 32, 10_000):
        pairs = words.view(lanes)
        pairs *= (base << bits) + 1
        pairs >>= bits


def _exponents(text: Bytes, digits: Words, ends: Ints, lengths: Ints) -> tuple[Ints | None, Ints]:
    """Each field's exponent, and the length of its `e-07`, if it has a proper one."""
    (word,) = _words(digits, ends, lengths, 1)
    at_e = _once_if_alike((word.view(np.uint8) | 0x20 == (ord("e") ^ _ZERO) | 0x20).view("<u8"))
    if not at_e.any():
        return None, lengths
    tails = 8 - (np.bitwise_count(at_e - 1) >> 3).astype(np.intp)
    is_negative, digit_counts = _signs(text, ends - np.maximum(tails - 1, 0), ends)
    word &= _LAST_BYTES.take(digit_counts, mode="clip")
    is_proper = digit_counts > 0
    _require_digits(word, is_proper)
    _join_digits(word)
    signs = is_proper.view(np.int8) * (1 - 2 * is_negative.view(np.int8))
    return word.view(np.int64) * signs, tails if is_proper.all() else tails * is_proper


def _scaled(mantissas: Words, powers: Ints, is_sure: Flags) -> Floats:
    """mantissa × 10^power. Those too near halfway between two floats are marked as not sure."""
    highs = mantissas.astype(np.float64)
    if highs.max() < 2**53 and np.abs(powers).max() < len(_EXACT_POWERS):
        up, down = (_EXACT_POWERS.take(each, mode="clip") for each in (powers, -powers))
        return np.asarray(highs * up / down)
    lows = (mantissas - highs.astype(np.uint64)).view(np.int64)
    products, rests = times_power_of_ten(highs, powers)
    rests += lows * power_of_ten(powers)
    doubt = products * 2.0**-90
    values: Floats = products + (rests + doubt)
    is_sure &= (values == products + (rests - doubt)) & (np.abs(powers) <= LARGEST_POWER)
    return values
