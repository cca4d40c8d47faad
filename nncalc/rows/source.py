"""Where rows come from: a file or standard input, as UTF-8 bytes."""

import codecs
import os
import select
from contextlib import suppress
from typing import Protocol, Self

from nncalc.errors import Error, Place, quoted
from nncalc.files import open_to_read
from nncalc.parallel import widen_pipe

CHUNK_BYTES = 1 << 19  # small enough that a block's arrays stay in the cache

# Bytes that the named encoding lacks stay invalid as UTF-8, so that one check locates them all.
codecs.register_error("nncalc-invalid", lambda error: ("\0", error.end))


class Source(Protocol):
    name: str

    def read(self) -> bytes:
        """Whatever has arrived, waiting only if nothing has. Empty at the end."""

    def is_ready(self) -> bool:
        """Whether `read` would answer, now or in a moment."""


class FileSource:
    """A file, or standard input if the path is `-`."""

    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.name = "<stdin>" if path == "-" else path
        self._decoder = _decoder(encoding) if encoding else None
        self._file = None if path == "-" else open_to_read(path)
        self._descriptor = self._file.fileno() if self._file else 0
        widen_pipe(self._descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file:
            self._file.close()

    def read(self) -> bytes:
        while True:
            try:
                data = os.read(self._descriptor, CHUNK_BYTES)
                if self._decoder is None:
                    return data
                text = self._decoder.decode(data, final=not data)
                if text or not data:
                    return text.encode()
            except BlockingIOError:
                select.select([self._descriptor], [], [])
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", error)
                raise Error(f"cannot read it: {reason}", Place(self.name)) from error

    def is_ready(self) -> bool:
        with suppress(OSError):  # Windows can ask this only of sockets
            return bool(select.select([self._descriptor], [], [], 0.05)[0])
        return True


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # unlike a look-up, this refuses codecs that are not for text
    except (LookupError, ValueError):
        raise Error(f"unknown encoding {quoted(encoding)}; try cp1252, latin-1 or utf-16") from None
    return codecs.getincrementaldecoder(encoding)("nncalc-invalid")
