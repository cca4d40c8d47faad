"""Network files, read and written by their extension. Each format is imported on use."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from nncalc import extras
from nncalc.errors import Error, Place, listed, unknown
from nncalc.files import Path, extension, open_to_read, replacing
from nncalc.network import Network

_READERS = {
    ".yaml": ("yaml_reader", "read_yaml"),
    ".yml": ("yaml_reader", "read_yaml"),
    ".onnx": ("onnx.reader", "read_onnx"),
    ".nnet": ("nnet", "read_nnet"),
    ".net": ("fann", "read_fann"),
    ".json": ("neat", "read_neat"),
}
READABLE = tuple(_READERS)
WRITABLE = (".yaml", ".yml", ".onnx", ".c")
DTYPES = ("float32", "float64")
_PICTURES = (".png", ".svg")
_FRAMEWORKS = (".pt", ".pth", ".safetensors", ".h5", ".keras", ".tflite", ".pkl", ".joblib")

# Other programs use these extensions too, so a network is known by a mark near its start.
_MARKS = {".net": b"FANN_", ".json": b'"network_type"'}
_MARKED_WITHIN = 1 << 16


def is_network(path: Path) -> bool:
    """Whether a file found in a folder is meant as a network, unlike `package.json`."""
    if extension(path) not in _MARKS:
        return extension(path) in READABLE
    with open_to_read(path) as file:
        return _MARKS[extension(path)] in file.read(_MARKED_WITHIN)


def load(path: Path) -> Network:
    """Read a network file. One with no known extension is read as YAML."""
    if (kind := extension(path)) in _FRAMEWORKS:
        message = f"nncalc does not read {kind} files; export the model as ONNX first"
        raise Error(message, Place(os.fspath(path)))
    module, reader = _READERS.get(kind, _READERS[".yaml"])
    read: Callable[[str], Network] = getattr(import_module(f"{__name__}.{module}"), reader)
    with _about(path):
        return read(os.fspath(path))


def require_writable(path: Path) -> None:
    """Refuse a name that promises what `save` cannot write. Call it before long work too."""
    kind, place = extension(path), Place(os.fspath(path))
    if kind == ".onnx":
        extras.require("onnx", "onnx", "writing an .onnx file")
    elif kind == ".c":
        from nncalc.formats.c.writer import require_free

        require_free(place.file)
    elif kind in (*READABLE, *_FRAMEWORKS, *_PICTURES) and kind not in WRITABLE:
        raise Error(f"nncalc writes a network only as {listed(WRITABLE)}, not {kind}", place)


def save(network: Network, path: Path, dtype: str | None = None) -> None:
    """Write a network whole or not at all: as `.onnx`, as `.c` with its header, or else as YAML.

    `dtype` is an export's number type: by default float32 for ONNX and float64 for C.
    """
    kind, place = extension(path), Place(os.fspath(path))
    if dtype not in (None, *DTYPES):
        raise Error(unknown("dtype", str(dtype), DTYPES))
    require_writable(path)
    if kind == ".onnx":
        from nncalc.formats.onnx.writer import write_onnx

        write_onnx(network, place.file, dtype or "float32")
    elif kind == ".c":
        from nncalc.formats.c.writer import write_c

        write_c(network, place.file, dtype or "float64")
    elif dtype == "float32":
        raise Error("YAML always holds float64; float32 is for .onnx and .c", place)
    else:
        from nncalc.formats.yaml_writer import yaml_lines

        with replacing(path) as file:
            file.writelines(line.encode() for line in yaml_lines(network))


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """An error that has no place of its own concerns the whole file."""
    try:
        yield
    except Error as error:
        error.place = error.place or Place(os.fspath(path))
        raise
