"""explain, show, plot and sweep, each beside fire. Ratios are times, so lower is better."""

import tempfile
from pathlib import Path

import numpy as np
from harness import NETWORKS, NNCALC, best_times, command, dense_network, peak_megabytes, report


def small_jobs():
    mazur, xor = NETWORKS / "mazur.yaml", NETWORKS / "xor.yaml"
    jobs = {
        "explain, forward": ("explain", mazur),
        "explain, one step": ("explain", mazur, "--target", "0.01,0.99", "--rate", 0.5),
        "show": ("show", mazur),
        "show --format mermaid": ("show", mazur, "--format", "mermaid"),
        "plot, regions in the terminal": ("plot", xor),
        "plot, a curve in the terminal": ("plot", mazur, "i2=0"),
        "plot --data, in the terminal": ("plot", xor, "--data", NETWORKS / "xor.in"),
        "activations gelu": ("activations", "gelu"),
        "sweep, a truth table": ("sweep", xor),
    }
    commands = [command(NNCALC, *job) for job in (("fire", mazur), *jobs.values())]
    fire, *times = best_times(*commands, repeats=15)
    for name, time in zip(jobs, times, strict=True):
        report(f"{name}: time over fire's", time / fire, "at most 2x")


def large_jobs(folder):
    path = folder / "large.yaml"
    dense_network((784, 128, 10), last="softmax", path=path)
    values = np.random.default_rng(0).uniform(size=784).round(2)
    jobs = {
        "explain": ("explain", path, *values),
        "explain, one step": ("explain", path, *values, "--target", "layer2.1", "--rate", 0.1),
        "show": ("show", path),
    }
    commands = [command(NNCALC, *job) for job in (("fire", path, *values), *jobs.values())]
    fire, *times = best_times(*commands)
    for name, time in zip(jobs, times, strict=True):
        report(f"784-128-10, {name}: time over fire's", time / fire)


def sweeps(folder):
    """Fire prints as many numbers from as many rows: its network has the outputs to match."""
    random = np.random.default_rng(0)
    cases = {
        "a 1000 x 1000 grid": (2, ["x1=-5:4.99:0.01", "x2=0:0.999:0.001"], 1_000_000),
        "one range": (1, ["x1=0:0.999999:0.000001"], 1_000_000),
        "a truth table of 20 inputs": (20, [], 2**20),
    }
    swept, fired, rows = folder / "swept.yaml", folder / "fired.yaml", folder / "rows.txt"
    for name, (inputs, ranges, count) in cases.items():
        dense_network((inputs, 8, 1), path=swept)
        dense_network((inputs, 8, inputs + 1), path=fired)
        np.savetxt(rows, random.integers(0, 2, (count, inputs)), "%d")  # the quickest to read
        sweep, fire = best_times(
            command(NNCALC, "sweep", swept, *ranges), command(NNCALC, "fire", fired, stdin=rows)
        )
        report(f"sweep of 1M points, {name}: time over fire's", sweep / fire, "at most 1x")
    dense_network((1, 8, 1), path=swept)
    small, large = (peak_megabytes(NNCALC, "sweep", swept, f"x1=1:{n}:1") for n in ("1e6", "2e7"))
    report("sweep of 20M points: peak memory over that of 1M", large / small, "about 1x")


if __name__ == "__main__":
    small_jobs()
    with tempfile.TemporaryDirectory() as name:
        large_jobs(Path(name))
        sweeps(Path(name))
