"""The sizes past which input is refused."""

from typing import NamedTuple

from nncalc.errors import Error, Place


class TooLarge(Error):
    """A limit was passed. Reading stops at once, without looking for further mistakes."""


class Limit(NamedTuple):
    most: int
    wording: str

    def check(self, amount: int, place: Place | None = None) -> None:
        if amount > self.most:
            raise self.refusal(place)

    def refusal(self, place: Place | None) -> TooLarge:
        return TooLarge(f"too large: the limit is {self.wording}", place)


FILE_BYTES = Limit(512 << 20, "a network file of 512 MB")
NEURONS = Limit(1_000_000, "1,000,000 neurons")
INPUTS = Limit(1_000_000, "1,000,000 neurons, and as many inputs")
LINKS = Limit(20_000_000, "20,000,000 links")
NESTING = Limit(32, "nesting 32 deep")
FORMULA_LENGTH = Limit(2_000, "a formula of 2,000 characters")
LINE_BYTES = Limit(16 << 20, "an input line of 16 MB")
