"""The two recipes for going past one process give what one process gives."""

import shlex
import shutil
import subprocess

import numpy as np
import pytest
from conftest import COMMAND

import nncalc

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.uniform(-5, 5, (60_000, 3)).round(3)
LAYERS = [
    {"activation": "relu", "weights": RANDOM.uniform(-1, 1, (8, 3)).round(2).tolist()},
    {"names": ["p", "q"], "weights": RANDOM.uniform(-1, 1, (2, 8)).round(2).tolist()},
]
NET = f"inputs: [a, b, c]\nlayers: {LAYERS}"


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
@pytest.mark.parametrize(("header", "options"), [("", []), ("c b a", ["--header", ":"])])
def test_gnu_parallel_prints_the_same_bytes(run, write, tmp_path, header, options):
    net, rows = write("net.yaml", NET), tmp_path / "rows.txt"
    np.savetxt(rows, ROWS, "%.3f", header=header, comments="")
    recipe = ["parallel", "--pipepart", "--keep-order", "--halt", "now,fail=1", *options]
    fire = shlex.join([*COMMAND, "fire", str(net), "-i", "-", "--jobs", "1"])
    out = subprocess.check_output([*recipe, "--block", "200k", "-a", rows, fire], text=True)
    is_same = out == run("fire", net, "-i", rows).out
    assert is_same and out.count("\n") == len(ROWS)


def test_dask_workers_fire_a_pickled_network(write):
    import dask.dataframe
    import pandas
    from dask.distributed import Client, LocalCluster

    def score(frame, net):
        values = net.fire(frame[list(net.inputs)].to_numpy())
        return pandas.DataFrame(values, index=frame.index, columns=list(net.outputs))

    net = nncalc.load(write("net.yaml", NET))
    frame = dask.dataframe.from_pandas(pandas.DataFrame(ROWS, columns=list("abc")), npartitions=5)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        meta = dict.fromkeys(net.outputs, float)
        scores = frame.map_partitions(score, net, meta=meta).compute()
    np.testing.assert_allclose(scores.to_numpy(), net.fire(ROWS), rtol=0, atol=1e-13)
