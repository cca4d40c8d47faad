"""Loading large files, and how time and memory grow with the job."""

import json
import sys
import tempfile
from pathlib import Path

import yaml
from harness import (
    NNCALC,
    best_times,
    command,
    dense_network,
    irregular_network,
    peak_megabytes,
    report,
    write_rows,
)

PYYAML = "import sys, yaml; yaml.load(open(sys.argv[1]), yaml.CSafeLoader)"


def chain(length, path):
    names = ["x1", *(f"n{number}" for number in range(length))]
    links = [[names[index], name, 1] for index, name in enumerate(names[1:])]
    path.write_text(json.dumps({"inputs": 1, "neurons": dict.fromkeys(names[1:]), "links": links}))


def loading(folder):
    net, row = folder / "net.yaml", folder / "row"

    def compare(title, inputs):
        ours, theirs = best_times(
            command(NNCALC, "fire", net, stdin=write_rows(row, 1, inputs)),
            command(sys.executable, "-c", PYYAML, net),
        )
        report(f"100,000 weights {title}: faster than PyYAML", theirs / ours, "at least 2, goal 4")

    dense_network((784, 128, 10), path=net)
    compare("in rows", 784)
    net.write_text(yaml.dump(yaml.load(net.read_text(), yaml.CSafeLoader), Dumper=yaml.CDumper))
    compare("one to a line", 784)
    irregular_network(10_000, 10, path=net)
    compare("as links", 10)


def growth(folder, title, make, inputs, rows=lambda scale: 1):
    figures = []
    for scale in (1, 10):
        make(scale, folder / "net.yaml")
        line = NNCALC, "fire", folder / "net.yaml"
        stdin = write_rows(folder / "rows", rows(scale), inputs)
        (seconds,) = best_times(command(*line, stdin=stdin), repeats=2)
        figures.append((seconds, peak_megabytes(*line, stdin=stdin)))
    for what, small, large in zip(("time", "memory"), *figures, strict=True):
        report(f"ten times {title}: {what}", large / small, "at most 14, goal 10")


def main(folder):
    loading(folder)
    growth(
        folder, "20,000 irregular neurons", lambda n, to: irregular_network(20_000 * n, path=to), 10
    )
    growth(folder, "a chain of 10,000", lambda n, to: chain(10_000 * n, to), 1)
    growth(
        folder, "1M dense links", lambda n, to: dense_network((1000, 1000 * n, 1), path=to), 1000
    )
    growth(
        folder,
        "1M rows",
        lambda n, to: dense_network((8, 32, 32, 4), path=to),
        8,
        lambda scale: 1_000_000 * scale,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
