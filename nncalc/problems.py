"""Collects the mistakes in one file, so that they are reported together."""

from nncalc.errors import Error, Mistakes, Place
from nncalc.limits import Limit

NOWHERE = -1
_MOST_REPORTED = 20


class Problems:
    """Spots are given as `at`, the offset of a character in `text`, or as `NOWHERE`."""

    def __init__(self, file: str | None = None, text: str = "") -> None:
        self.file = file
        self._text = text
        self._found: set[tuple[int, str]] = set()

    def __len__(self) -> int:
        return len(self._found)

    def place(self, at: int) -> Place | None:
        if self.file is None:
            return None
        return Place(self.file) if at == NOWHERE else Place.within(self.file, self._text, at)

    def add(self, message: str, at: int = NOWHERE) -> None:
        self._found.add((int(at), message))
        if len(self._found) >= _MOST_REPORTED:
            raise Mistakes([*self._errors(), Error(f"stopped after {_MOST_REPORTED} mistakes")])

    def add_repeat(self, what: str, at: int, first_at: int) -> None:
        first = self.place(min(at, first_at))
        where = f", first on line {first.line}" if first and first.line else ""
        self.add(f"{what} is given twice{where}; remove or rename one", max(at, first_at))

    def check(self, limit: Limit, amount: int, at: int = NOWHERE) -> None:
        """Stop at once if `amount` is past the limit."""
        if amount > limit.most:
            raise limit.refusal(self.place(at))

    def raise_if_any(self) -> None:
        if self._found:
            errors = self._errors()
            raise errors[0] if len(errors) == 1 else Mistakes(errors)

    def _errors(self) -> list[Error]:
        return [Error(message, self.place(at)) for at, message in sorted(self._found)]
