"""What the benchmarks share. Each is a script: `python tests/benchmarks/NAME.py`."""

import compileall
import math
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

import nncalc
from nncalc.builder import Builder

NNCALC = str(Path(sys.executable).with_name("nncalc"))
NETWORKS = Path(__file__).parents[2] / "networks"

# An installed package has its bytecode; a checkout may not.
compileall.compile_dir(Path(nncalc.__file__).parent, quiet=1)


def best_times(*jobs, repeats=5):
    """The least time that each job takes. They take turns, so that noise falls on all alike."""
    times = [math.inf] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[index] = min(times[index], time.perf_counter() - start)
    return times


def command(*arguments, stdin=os.devnull, stdout=os.devnull):
    """A job that runs a whole process, which must succeed."""

    def job():
        with open(stdin, "rb") as source, open(stdout, "wb") as sink:
            done = subprocess.run(
                list(map(str, arguments)), stdin=source, stdout=sink, stderr=subprocess.PIPE
            )
        if done.returncode:
            sys.exit(f"{arguments} failed:\n{done.stderr.decode()}")

    return job


def peak_megabytes(*arguments, stdin=os.devnull, pause=0.0):
    """The most memory that any one process of a command holds, if its reader first pauses."""
    # A small go-between, since a child's peak starts out at that of the process that forked it.
    script = (
        "import os, resource, subprocess, sys, time\n"
        "child = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)\n"
        "time.sleep(float(sys.argv[1]))\n"
        "while child.stdout.read(1 << 16): pass\n"
        "assert child.wait() == 0\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    with open(stdin, "rb") as source:
        line = [sys.executable, "-S", "-c", script, str(pause), *map(str, arguments)]
        return float(subprocess.check_output(line, stdin=source))


def dense_network(shape, activation="relu", last="identity", seed=0, path=None):
    """Layers of these sizes, inputs first, with random weights of six decimals."""
    random = np.random.default_rng(seed)
    builder = Builder()
    builder.inputs = [f"x{number}" for number in range(1, shape[0] + 1)]
    for number, (sources, size) in enumerate(pairwise(shape), 2):
        builder.add_layer(
            size,
            activation=last if number == len(shape) else activation,
            weights=random.normal(0, math.sqrt(2 / sources), (size, sources)).round(6),
            bias=random.normal(0, 0.1, size).round(6),
        )
    network = builder.build()
    if path:
        nncalc.save(network, path)
    return network


def geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))


def report(job, ratio, target=""):
    print(f"{job:<72}{ratio:8.2f}x  {target}", flush=True)


def write_rows(path, count, width, spelling="%.6f", scale=1, separator=" ", header="", before=""):
    """Random rows, each after `before`. Past 50,000 rows they repeat, which no reader can use."""
    values = np.random.default_rng(1).normal(0, scale, (min(count, 50_000), width))
    line = before + separator.join([spelling] * width) + "\n"
    text = (line * len(values) % tuple(values.ravel().tolist())).encode()
    with open(path, "wb") as file:
        file.write(header.encode())
        file.writelines([text] * (count // len(values)))
    return path


def save_peer_model(network, dtype, path):
    """A dense network as the ONNX model that a framework would export, with `x` as its input."""
    from onnx import helper, numpy_helper, save

    nodes, tensors, last = [], [], "x"
    for index, layer in enumerate(network.layers):
        first = layer.nodes.start - len(network.inputs)
        weights = network.weights[layer.links].reshape(layer.shape).T
        biases = network.biases[first : first + len(layer.nodes)]
        for name, array in [(f"w{index}", weights), (f"b{index}", biases)]:
            tensors.append(numpy_helper.from_array(array.astype(dtype), name))
        nodes.append(
            helper.make_node("Gemm", [last, f"w{index}", f"b{index}"], [last := f"s{index}"])
        )
        if (name := network.activations[first].name) != "identity":
            nodes.append(helper.make_node(name.title(), [last], [last := f"a{index}"]))
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    ends = [("x", len(network.inputs)), (last, len(network.outputs))]
    inputs, outputs = ([helper.make_tensor_value_info(n, kind, [None, w])] for n, w in ends)
    graph = helper.make_graph(nodes, "peer", inputs, outputs, tensors)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return str(path)


def irregular_network(neurons, fan_in=5, inputs=10, outputs=5, activation="sigmoid", path=None):
    """A random graph in which each neuron is linked from a few of those before it."""
    random = np.random.default_rng(0)
    builder = Builder()
    builder.inputs = [f"x{number}" for number in range(1, inputs + 1)]
    names = [*builder.inputs, *(f"n{number}" for number in range(neurons))]
    for node in range(inputs, len(names)):
        builder.add_neuron(names[node], activation, round(random.normal(), 6))
        for source in set(random.integers(node, size=fan_in).tolist()):
            builder.add_link(names[source], names[node], round(random.normal(0, 0.5), 6))
    builder.outputs = names[-outputs:]
    network = builder.build()
    if path:
        nncalc.save(network, path)
    return network
