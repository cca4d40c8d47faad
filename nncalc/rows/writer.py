"""Rows of results as lines of plain text, CSV or JSON."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nncalc.arrays import Bytes, Floats, Ints
from nncalc.errors import printable
from nncalc.rows.cells import byte_cells
from nncalc.rows.printf import NumberFormat, Printf, Shortest


class Punctuation(NamedTuple):
    """How a line is put together."""

    format: str
    """plain, csv or json."""
    separator: str
    decimal_mark: str = "."

    def quote(self, text: str) -> str:
        """Text as one field."""
        if self.format == "json":
            import json

            return json.dumps(text, ensure_ascii=False)
        if self.format == "plain":
            return printable(text)
        is_lost = self.separator in text or (self.separator == " " and not text)
        if is_lost or re.search(r'["\t\r\n]|^[#\s]|\s$', text):
            return '"' + text.replace('"', '""') + '"'
        return text

    def quote_all(self, texts: list[str]) -> list[str]:
        """Many texts as fields, less the quotes that JSON puts around every one."""
        joined = "".join(texts)
        if self.format == "json":
            is_plain = joined.isprintable() and '"' not in joined and "\\" not in joined
            return texts if is_plain else [self.quote(text)[1:-1] for text in texts]
        return list(map(self.quote, texts)) if re.search(r"[^-+.\w]", joined) else texts


PLAIN, CSV, JSON = Punctuation("plain", " "), Punctuation("csv", ","), Punctuation("json", ", ")
PREDICTED = "_predicted"
"""Ends the heading of a result whose own name another column has."""
PUNCTUATIONS = {each.format: each for each in (PLAIN, CSV, JSON)}


def number_format(format: str, printf: str | None = None) -> NumberFormat:
    """The format's own way with numbers, or the user's."""
    if format == "json":
        return Shortest() if printf is None else Printf(Printf(printf).bare)
    return Printf(printf if printf is not None else "%10.6f" if format == "plain" else "%.6f")


class Writer:
    """Writes a column of numbers for each of `names`, the last of which holds any `labels`.

    `continues` leaves out the start of each line, for a caller that puts fields in front.
    """

    def __init__(
        self,
        punctuation: Punctuation,
        numbers: NumberFormat,
        names: Sequence[str],
        labels: Sequence[str] | None = None,
        *,
        continues: bool = False,
    ) -> None:
        self._numbers = numbers
        self._decimal_mark = ord(punctuation.decimal_mark)
        quote, separator = punctuation.quote, punctuation.separator
        self.header = b""
        if punctuation.format == "csv":
            self.header = f"{separator * continues}{separator.join(map(quote, names))}\n".encode()

        before, after = numbers.before, numbers.after
        sample = f"{before}0{punctuation.decimal_mark}0{after}"
        if punctuation.format == "csv" and any(char in sample for char in f'{separator}"\r\n'):
            before, after = '"' + before.replace('"', '""'), after.replace('"', '""') + '"'
        around = [(before, after)] * (len(names) - bool(labels)) + [("", "")] * bool(labels)
        is_json = punctuation.format == "json"
        texts = [separator if continues else "{" * is_json]
        for name, (opening, closing) in zip(names, around, strict=True):
            texts[-1] += f"{quote(name)}: " if is_json else opening
            texts.append(closing + separator)
        texts[-1] = texts[-1].removesuffix(separator) + "}" * is_json + "\n"

        self._start, *gaps = (text.encode(errors="surrogateescape") for text in texts)
        self._labels = None
        if labels:
            end = gaps.pop()
            self._labels = byte_cells([quote(label).encode() + end for label in labels])
        self._gaps = byte_cells(gaps)

    def lines(self, values: Floats, winners: Ints | None = None) -> bytes:
        """A line for each row of `values`, ending with the label that `winners` picks."""
        rows, columns = values.shape
        cells = self._numbers.cells(values.ravel())
        if self._decimal_mark != ord("."):
            cells = np.where(cells == ord("."), np.uint8(self._decimal_mark), cells)
        slots = np.zeros((columns, cells.shape[1] + self._gaps.shape[1]), np.uint8)
        slots[:, cells.shape[1] :] = self._gaps
        start, end = len(self._start), len(self._start) + slots.size
        blank_label = b"" if self._labels is None else bytes(self._labels.shape[1])
        blank_line = self._start + slots.tobytes() + blank_label

        data = bytearray(blank_line) * rows
        lines = np.frombuffer(data, np.uint8).reshape(rows, len(blank_line))
        body = lines[:, start:end].reshape(rows, *slots.shape)
        _whole(body[..., : cells.shape[1]])[...] = _whole(cells).reshape(rows, columns)
        if self._labels is not None and winners is not None:
            _whole(lines[:, end:])[...] = _whole(self._labels).take(winners)
        return bytes(data).translate(None, b"\0") if b"\0" in data else bytes(data)


def _whole(cells: Bytes) -> Any:
    """Each cell as one item, which numpy copies far faster than a short run of bytes."""
    return cells.view(f"V{cells.shape[-1]}")[..., 0]
