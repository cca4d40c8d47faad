"""Numbers at full precision."""

from nncalc.arrays import Bytes, Floats
from nncalc.rows.printf import cells_of


class Shortest:
    """Stands in for a `Printf`: each number as the shortest decimal that reads back the same."""

    before = after = ""
    decimals = None

    def text(self, value: float) -> str:
        return repr(float(value) + 0.0)

    def cells(self, values: Floats) -> Bytes:
        return cells_of("%r\n" * len(values) % tuple((values + 0.0).tolist()))
