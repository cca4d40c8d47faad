"""Reading network files, and writing any file whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

from nncalc import limits
from nncalc.errors import Error, Place, nearest, quoted

Path: TypeAlias = str | os.PathLike[str]


def extension(path: Path) -> str:
    return os.path.splitext(path)[1].lower()


def open_to_read(path: Path) -> BinaryIO:
    try:
        return open(path, "rb")
    except OSError as error:
        message = f"cannot read it: {error.strerror}"
        folder, name = os.path.split(path)
        if isinstance(error, FileNotFoundError):
            with suppress(OSError):
                if match := nearest(name, os.listdir(folder or ".")):
                    message += f"; did you mean {quoted(os.path.join(folder, match))}?"
        raise Error(message, Place(os.fspath(path))) from error
    except ValueError as error:
        raise Error(f"{quoted(os.fspath(path))} is not a file's name") from error


def read_bytes(path: Path) -> bytes:
    """The whole of a network file, unless it is past the size limit."""
    place = Place(os.fspath(path))
    with open_to_read(path) as file:
        # A pipe or a device has no size to ask for, so the read is bounded too.
        size = os.fstat(file.fileno()).st_size
        limits.FILE_BYTES.check(size, place)
        data = file.read(size or limits.FILE_BYTES.most + 1)
    limits.FILE_BYTES.check(len(data), place)
    return data


def read_text(path: Path) -> str:
    """The text of a network file, with every line ending as a newline."""
    try:
        return with_newlines(read_bytes(path).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        before = with_newlines(error.object[: error.start].decode())
        place = Place.within(os.fspath(path), before, len(before))
        raise Error("this is not UTF-8 text; save the file as UTF-8", place) from error


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_same_file(first: Path, second: Path) -> bool:
    return os.path.isfile(first) and os.path.isfile(second) and os.path.samefile(first, second)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write. It takes the place of `path`, and its permissions, only if all goes well."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                yield device
        else:
            with _drafting(os.path.realpath(path)) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"cannot write it: {error.strerror}", Place(os.fspath(path))) from error


@contextmanager
def _drafting(path: str) -> Iterator[BinaryIO]:
    draft = os.path.join(os.path.dirname(path), f".nncalc-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.remove(draft)
