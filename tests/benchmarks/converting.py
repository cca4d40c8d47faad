"""Converting: how time grows with size, imported against handwritten, and the C against FANN.

The comparison with FANN needs a C compiler and Debian's libfann-dev.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import NNCALC, best_times, command, dense_network, geometric_mean, report

import nncalc

# Shapes, FANN's number for the activation, and its name.
FANN_NETWORKS = [
    ((2, 3, 1), 5, "tanh"),
    ((4, 8, 3), 3, "sigmoid"),
    ((13, 21, 10, 1), 5, "tanh"),
    ((48, 96, 3), 4, "stepwise sigmoid"),
    ((30, 50, 50, 5), 13, "clipped linear"),
    ((20, 30, 6), 1, "step"),
    ((64, 64, 64, 10), 3, "sigmoid"),
    ((784, 128, 10), 5, "tanh"),
]

# Prints the least time that fann_run and then net_fire take over the same random vectors.
RACE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <math.h>
#include <time.h>
#include FANN_HEADER
#include "net.h"
enum { ROWS = 512 };
static fann_type rows[ROWS][NET_INPUTS], out[NET_OUTPUTS];
int main(int count, char **words) {
    struct fann *ann = fann_create_from_file(words[1]);
    int repeats = 1 + 30000 / (fann_get_total_connections(ann) + 100);
    double best[2] = {1e99, 1e99};
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < NET_INPUTS; i++) rows[row][i] = 4.0 * rand() / RAND_MAX - 2;
        net_fire(rows[row], out);
        if (!(fabs(fann_run(ann, rows[row])[0] - out[0]) < 1e-4)) return 1;
    }
    for (int turn = 0; turn < 20; turn++) {
        clock_t start = clock();
        for (int i = 0; i < repeats * ROWS; i++)
            if (turn % 2) net_fire(rows[i % ROWS], out); else fann_run(ann, rows[i % ROWS]);
        best[turn % 2] = fmin(best[turn % 2], clock() - start);
    }
    printf("%g %g\n", best[0], best[1]);
}
"""


def layers_of(network):
    for layer in network.layers:
        first = layer.nodes.start - len(network.inputs)
        weights = network.weights[layer.links].reshape(layer.shape)
        yield weights, network.biases[first : first + len(weights)]


def write_nnet(network, path):
    sizes = [len(network.inputs), *(len(layer.nodes) for layer in network.layers)]
    lines = [[len(sizes) - 1, sizes[0], sizes[-1], max(sizes)], sizes, *[[0]] * 5]
    for weights, biases in layers_of(network):
        lines += weights.tolist() + biases[:, None].tolist()
    Path(path).write_text("".join(",".join(map(str, line)) + ",\n" for line in lines))


def write_fann(network, path, activation):
    """With every setting that libfann insists on."""
    sizes = [len(network.inputs) + 1, *(len(layer.nodes) + 1 for layer in network.layers)]
    neurons, links, first = ["(0, 0, 0)"] * sizes[0], [], 0
    for (weights, biases), sources in zip(layers_of(network), sizes, strict=False):
        neurons += [f"({sources}, {activation}, 0.5)"] * len(biases) + ["(0, 0, 0)"]
        for row in np.column_stack([weights, biases]).tolist():
            links += [f"({source}, {weight:.20e})" for source, weight in enumerate(row, first)]
        first += sources
    unused = """learning_momentum training_algorithm train_error_function train_stop_function
        cascade_output_change_fraction quickprop_decay quickprop_mu rprop_increase_factor
        rprop_decrease_factor rprop_delta_min rprop_delta_max rprop_delta_zero
        cascade_output_stagnation_epochs cascade_candidate_change_fraction
        cascade_candidate_stagnation_epochs cascade_max_out_epochs cascade_min_out_epochs
        cascade_max_cand_epochs cascade_min_cand_epochs cascade_num_candidate_groups
        bit_fail_limit cascade_candidate_limit cascade_weight_multiplier
        cascade_activation_functions_count cascade_activation_functions
        cascade_activation_steepnesses_count cascade_activation_steepnesses"""
    Path(path).write_text(
        f"FANN_FLO_2.1\nnum_layers={len(sizes)}\nlearning_rate=1\nconnection_rate=1\n"
        "network_type=0\n"
        + "".join(f"{name}=1\n" for name in unused.split())
        + f"layer_sizes={' '.join(map(str, sizes))} \nscale_included=0\n"
        f"neurons (num_inputs, activation_function, activation_steepness)={' '.join(neurons)} \n"
        f"connections (connected_to_neuron, weight)={' '.join(links)} \n"
    )


def growth():
    print("Time for 1,000,000 weights over time for 250,000, in Python (4 is in step)")
    small, large = dense_network((250,) * 5), dense_network((500,) * 5)
    for name, network in ("small", small), ("large", large):
        write_nnet(network, f"{name}.nnet")
        write_fann(network, f"{name}.net", 5)
    for kind in "yaml", "onnx", "c":
        times = best_times(
            lambda kind=kind: nncalc.save(small, f"small.{kind}"),
            lambda kind=kind: nncalc.save(large, f"large.{kind}"),
            repeats=3,
        )
        report(f"write .{kind}: {times[1]:.2f} s", times[1] / times[0], "about 4")
    for kind in "yaml", "onnx", "nnet", "net":
        times = best_times(
            lambda kind=kind: nncalc.load(f"small.{kind}"),
            lambda kind=kind: nncalc.load(f"large.{kind}"),
            repeats=3,
        )
        report(f"read .{kind}: {times[1]:.2f} s", times[1] / times[0], "about 4")
    for source, target in ("onnx", "yaml"), ("yaml", "onnx"), ("onnx", "c"):
        jobs = [
            command(NNCALC, "convert", f"{n}.{source}", f"out.{target}") for n in ("small", "large")
        ]
        times = best_times(*jobs, repeats=2)
        report(
            f"nncalc convert .{source} .{target}: {times[1]:.2f} s",
            times[1] / times[0],
            "4 or less",
        )


def imported():
    print("Firing an imported model: its speed over that of the same network in YAML")
    random = np.random.default_rng(1)
    for shape, activation in (
        ((4, 8, 3), "relu"),
        ((30, 64, 64, 5), "gelu"),
        ((784, 128, 10), "relu"),
    ):
        by_hand = dense_network(shape, activation, path="hand.yaml")
        nncalc.save(by_hand, "model.onnx")
        model = nncalc.load("model.onnx")
        rows = random.normal(size=(2_000_000 // sum(shape), shape[0])).round(4)
        np.savetxt("rows.txt", np.tile(rows, (3, 1)), "%.4f")
        name = f"{'-'.join(map(str, shape))} {activation}"
        jobs = {
            "rows in Python": lambda network, rows=rows: network.fire(rows),
            "vectors in Python": lambda network, rows=rows: list(map(network.fire, rows[:2000])),
        }
        for what, job in jobs.items():
            times = best_times(*(lambda n=n, job=job: job(n) for n in (by_hand, model)), repeats=9)
            report(f"{name}, {what}", times[0] / times[1], "1")
        files = "hand.yaml", "model.onnx"
        times = best_times(
            *(command(NNCALC, "fire", f, stdin="rows.txt") for f in files), repeats=3
        )
        report(f"{name}, the command, with its start-up", times[0] / times[1], "1")


def against_fann():
    print("Generated C at -O2: its speed over fann_run's, per vector")
    Path("race.c").write_text(RACE)
    for dtype, library in ("float64", "doublefann"), ("float32", "floatfann"):
        ratios = []
        for shape, number, name in FANN_NETWORKS:
            write_fann(dense_network(shape), "net.net", number)
            nncalc.save(nncalc.load("net.net"), "net.c", dtype)
            [seconds] = best_times(command("cc", "-O2", "-c", "net.c"), repeats=1)
            header = f"-DFANN_HEADER=<{library}.h>"
            command("cc", "-O2", header, "race.c", "net.o", "-o", "race", f"-l{library}", "-lm")()
            theirs, ours = map(float, subprocess.check_output(["./race", "net.net"]).split())
            ratios.append(theirs / ours)
            job = f"{'-'.join(map(str, shape))} {name}, {dtype} (compiled in {seconds:.1f} s)"
            report(job, ratios[-1], "at least 1")
        report(f"geometric mean, {dtype}", geometric_mean(ratios), "goal 2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        growth()
        imported()
        against_fann()
