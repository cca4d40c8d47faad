"""Network files, read and written by their extension."""

import os

from nncalc.files import Path, replacing
from nncalc.network import Network


def load(path: Path) -> Network:
    """Read a network file."""
    from nncalc.formats.yaml_reader import read_yaml

    return read_yaml(os.fspath(path))


def save(network: Network, path: Path) -> None:
    """Write a network file, whole or not at all."""
    from nncalc.formats.yaml_writer import yaml_lines

    with replacing(path) as file:
        file.writelines(line.encode() for line in yaml_lines(network))
