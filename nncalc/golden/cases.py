"""Finds the networks to check, each with its golden file and its inputs."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nncalc.errors import Error, Place
from nncalc.files import open_to_read
from nncalc.formats import READABLE, is_network

_NOT_THE_USERS = (".git", "node_modules")


class Case(NamedTuple):
    network: str
    golden: str
    inputs: str | None


class Found(NamedTuple):
    cases: list[Case]
    unchecked: list[str]
    orphans: list[str]
    """Golden files with no network."""


def find_cases(paths: Iterable[str]) -> Found:
    """A path is a network, a folder, or the golden file or inputs of a network."""
    found = Found([], [], [])
    for path in paths:
        stem, extension = os.path.splitext(path)
        if os.path.isdir(path):
            _search(path, found)
        elif extension in (".golden", ".in"):
            networks = [stem + each for each in READABLE if os.path.exists(stem + each)]
            found.cases.extend(map(_case, networks))
            if not networks:
                open_to_read(path).close()
                found.orphans.append(path)
        else:
            found.cases.append(_case(path))
    distinct = {os.path.abspath(case.network): case for case in found.cases}
    return found._replace(cases=list(distinct.values()))


def _case(network: str) -> Case:
    stem = os.path.splitext(network)[0]
    return Case(network, f"{stem}.golden", f"{stem}.in" if os.path.lexists(f"{stem}.in") else None)


def _search(top: str, found: Found) -> None:
    for folder, names in _walk(top):
        extensions: dict[str, list[str]] = {}
        for stem, extension in map(os.path.splitext, sorted(names)):
            extensions.setdefault(os.path.join(folder, stem), []).append(extension)
        for stem, present in extensions.items():
            networks = [
                stem + each for kind in READABLE for each in present if each.lower() == kind
            ]
            if ".golden" in present and not networks:
                found.orphans.append(f"{stem}.golden")
            elif ".golden" in present:
                # A damaged network may not look like one, and must not be passed over for that.
                found.cases.extend(map(_case, list(filter(is_network, networks)) or networks))
            elif ".in" in present:
                found.cases.extend(map(_case, filter(is_network, networks)))
            else:
                found.unchecked.extend(filter(is_network, networks))


def _walk(top: str) -> Iterator[tuple[str, list[str]]]:
    def refuse(error: OSError) -> None:
        raise Error(f"cannot read this folder: {error.strerror}", Place(str(error.filename)))

    seen = set()
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or ("pyvenv.cfg" in names and folder != top):
            folders.clear()
        else:
            seen.add(real)
            folders[:] = sorted(name for name in folders if name not in _NOT_THE_USERS)
            yield folder.removeprefix("./") if folder != "." else "", names
