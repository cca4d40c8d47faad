"""`fire` in a pipe, against a C program and against polars with ONNX Runtime; start-up; memory."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import (
    NETWORKS,
    NNCALC,
    best_times,
    command,
    dense_network,
    geometric_mean,
    peak_megabytes,
    report,
    save_peer_model,
    write_rows,
)

# shape, hidden activation, rows, how the inputs are spelled, how large they are
STANDARD = [
    ((2, 2, 1), "sigmoid", 2_000_000, "%.6f", 1),
    ((8, 32, 32, 4), "tanh", 1_000_000, "%.6f", 1),
    ((5, 50, 50, 50, 50, 50, 50, 5), "relu", 500_000, "%.6f", 1),
    ((784, 128, 10), "relu", 20_000, "%.6f", 1),
]
OTHERS = [
    ((13, 20, 1), "relu", 700_000, "%g", 300),
    ((4, 7, 3), "tanh", 700_000, "%.17g", 1),
    ((30, 16, 16, 2), "sigmoid", 150_000, "%.18e", 1),
    ((64, 100, 10), "relu", 200_000, "%.0f", 8),
    ((3, 300, 300, 1), "tanh", 50_000, "%.2f", 1),
    ((2, 8, 24), "relu", 400_000, "%.3f", 50),
]
C_ACTIVATIONS = {"relu": "s > 0 ? s : 0", "tanh": "tanh(s)", "sigmoid": "1 / (1 + exp(-s))"}
POLARS = """
import sys, onnxruntime, polars
model, inputs = sys.argv[1], int(sys.argv[2])
schema = {f"x{i}": polars.Float32 for i in range(inputs)}
rows = polars.read_csv(sys.stdin.buffer, has_header=False, separator=" ", schema=schema)
(y,) = onnxruntime.InferenceSession(model).run(None, {"x": rows.to_numpy(order="c")})
polars.from_numpy(y).write_csv(sys.stdout.buffer, include_header=False, separator=" ",
                               float_precision=6)
"""


def c_program(network, activation, folder):
    """scanf, loops and printf, with the loops turned so that the compiler can vectorise them."""
    tables, body = [], []
    for index, layer in enumerate(network.layers):
        size, sources = layer.shape
        first = layer.nodes.start - len(network.inputs)
        weights = ",".join(
            map(repr, network.weights[layer.links].reshape(size, -1).T.ravel().tolist())
        )
        biases = ",".join(map(repr, network.biases[first : first + size].tolist()))
        tables.append(f"static const double w{index}[] = {{{weights}}}, b{index}[] = {{{biases}}};")
        value = "s" if layer is network.layers[-1] else C_ACTIVATIONS[activation]
        out = f"a{index + 1}"
        body.append(f"""
            double {out}[{size}];
            for (int j = 0; j < {size}; j++) {out}[j] = b{index}[j];
            for (int i = 0; i < {sources}; i++)
                for (int j = 0; j < {size}; j++) {out}[j] += w{index}[i * {size} + j] * a{index}[i];
            for (int j = 0; j < {size}; j++) {{ double s = {out}[j]; {out}[j] = {value}; }}""")
    inputs, outputs = len(network.inputs), len(network.outputs)
    (folder / "peer.c").write_text(f"""
        #include <math.h>
        #include <stdio.h>
        {"".join(tables)}
        int main(void) {{ for (;;) {{
            double a0[{inputs}];
            for (int i = 0; i < {inputs}; i++) if (scanf("%lf", a0 + i) != 1) return 0;
            {"".join(body)}
            for (int j = 0; j < {outputs}; j++)
                printf(j + 1 < {outputs} ? "%10.6f " : "%10.6f\\n", {out}[j]);
        }} }}""")
    command("gcc", "-O3", "-march=native", folder / "peer.c", "-o", folder / "peer", "-lm")()
    return folder / "peer"


def race(folder, shape, activation, count, spelling, scale):
    net, rows, model = folder / "net.yaml", folder / "rows", folder / "net.onnx"
    network = dense_network(shape, activation, path=net)
    write_rows(rows, count, shape[0], spelling, scale)
    save_peer_model(network, np.float32, model)
    lines = {
        "nncalc": [NNCALC, "fire", net],
        "c": [c_program(network, activation, folder)],
        "polars": [sys.executable, "-c", POLARS, model, shape[0]],
    }
    for name, line in lines.items():
        command(*line, stdin=rows, stdout=folder / f"{name}.out")()
    ours, *theirs = (np.loadtxt(folder / f"{name}.out", max_rows=5000) for name in lines)
    np.testing.assert_allclose(theirs[0], ours, atol=1.1e-6)
    np.testing.assert_allclose(theirs[1], ours, atol=1e-4 * scale)

    seconds, c, polars = best_times(
        *(command(*line, stdin=rows) for line in lines.values()), repeats=3
    )
    title = f"{'-'.join(map(str, shape))} {activation}, {count:,} rows of {spelling}"
    print(f"{title:<58}{seconds:6.3f} s  C {c / seconds:5.2f}x  polars {polars / seconds:5.2f}x")
    return c / seconds, polars / seconds


def main(folder):
    for title, jobs in [("standard jobs", STANDARD), ("other jobs", OTHERS)]:
        c, polars = zip(*(race(folder, *job) for job in jobs), strict=True)
        report(f"{title}: faster than C", geometric_mean(c), "at least 2, goal 5")
        report(f"{title}: faster than polars", geometric_mean(polars), "at least 1.3, goal 3")

    ours, imports = best_times(
        command(NNCALC, "fire", NETWORKS / "neuron.yaml", 0, 1),
        command(sys.executable, "-c", "import numpy, click, yaml"),
        repeats=40,
    )
    report("start-up, as a multiple of the imports", ours / imports, "at most 1.15, goal 1.05")

    dense_network((8, 32, 32, 4), "tanh", path=folder / "net.yaml")
    for count in (1_000_000, 10_000_000):
        write_rows(folder / "rows", count, 8)
        peak = peak_megabytes(NNCALC, "fire", folder / "net.yaml", stdin=folder / "rows", pause=2)
        print(f"peak memory behind a slow reader, {count:,} rows: {peak:.0f} MB (goal 50)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
