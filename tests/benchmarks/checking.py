"""`check` on many rows and on many networks."""

import tempfile
from pathlib import Path

from harness import NNCALC, best_times, command, dense_network, peak_megabytes, report, write_rows


def pinned(path, shape, count, seed=0):
    path.parent.mkdir(exist_ok=True)
    dense_network(shape, "tanh", seed=seed, path=path)
    return write_rows(path.with_suffix(".in"), count, shape[0])


def main(folder):
    net = folder / "net.yaml"
    for shape in [(2, 2, 1), (8, 32, 32, 4)]:
        rows = pinned(net, shape, 1_000_000)
        firing = command(NNCALC, "fire", net, stdin=rows, stdout=net.with_suffix(".golden"))
        firing()
        fire, check = best_times(
            command(NNCALC, "fire", net, stdin=rows), command(NNCALC, "check", net)
        )
        report(f"check on 1M rows of {shape}, as a multiple of fire", check / fire, "at most 2")
    for count in (1_000_000, 5_000_000):
        pinned(net, (8, 32, 32, 4), count)
        command(NNCALC, "check", net, "--update")()
        print(
            f"peak memory of check, {count:,} rows: {peak_megabytes(NNCALC, 'check', net):.0f} MB"
        )

    many = folder / "many"
    for seed in range(200):
        pinned(many / f"{seed}.yaml", (3, 4, 2), 8, seed)
    command(NNCALC, "check", many, "--update")()
    one, everything = best_times(
        command(NNCALC, "check", many / "0.yaml"), command(NNCALC, "check", many)
    )
    report("check on 200 small networks, as a multiple of one", everything / one, "at most 5")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
