"""`net.fire` from Python, against ONNX Runtime and neat-python."""

import tempfile
import time
from pathlib import Path

import neat
import numpy as np
import onnxruntime
from harness import best_times, dense_network, irregular_network, report, save_peer_model

RANDOM = np.random.default_rng(2)


def session(network, dtype, folder):
    return onnxruntime.InferenceSession(save_peer_model(network, dtype, folder / "peer.onnx"))


def one_vector(folder, shape, activation):
    network = dense_network(shape, activation)
    peer, vector = session(network, np.float32, folder), RANDOM.normal(size=shape[0])
    feed = {"x": vector[np.newaxis].astype(np.float32)}
    np.testing.assert_allclose(peer.run(None, feed)[0][0], network.fire(vector), atol=1e-5)
    ours, theirs = best_times(
        lambda: [network.fire(vector) for _ in range(5000)],
        lambda: [peer.run(None, feed) for _ in range(5000)],
        repeats=15,
    )
    title = f"one vector, {shape} {activation}, {ours * 200:.1f} µs: faster than ONNX Runtime"
    report(title, theirs / ours, "at least 0.7, goal 1")


def large_array(folder, shape, activation, count):
    network = dense_network(shape, activation)
    peer, rows = session(network, np.float64, folder), RANDOM.normal(size=(count, shape[0]))
    np.testing.assert_allclose(peer.run(None, {"x": rows})[0], network.fire(rows), atol=1e-9)
    # Each runs by itself, since ONNX Runtime's threads spin on for a while after a call.
    (theirs,) = best_times(lambda: peer.run(None, {"x": rows}))
    time.sleep(0.5)
    (ours,) = best_times(lambda: network.fire(rows))
    title = f"{count:,} rows, {'-'.join(map(str, shape))} {activation}: faster than ONNX Runtime"
    report(title, theirs / ours, "at least 1, goal 2")


def irregular(fan_in):
    network = irregular_network(1000, fan_in, activation="sigmoid(5 * x)")
    inputs, nodes = len(network.inputs), range(len(network.names))
    links = {node: [] for node in nodes}
    for source, target, weight in zip(
        *(each.tolist() for each in (network.sources, network.targets, network.weights)),
        strict=True,
    ):
        links[target].append((source, weight))
    sigmoid, total = neat.activations.sigmoid_activation, neat.aggregations.sum_aggregation
    peer = neat.nn.FeedForwardNetwork(
        list(nodes[:inputs]),
        list(nodes[-len(network.outputs) :]),
        [
            (node, sigmoid, total, bias, 1.0, links[node])
            for node, bias in enumerate(network.biases.tolist(), inputs)
        ],
    )
    rows = RANDOM.normal(size=(50_000, inputs))
    few = rows[:200].tolist()
    np.testing.assert_allclose(list(map(peer.activate, few)), network.fire(few), atol=1e-9)
    ours, theirs = best_times(lambda: network.fire(rows), lambda: list(map(peer.activate, few)))
    title = f"1,000 irregular neurons, {fan_in} links each: faster than neat-python"
    report(title, theirs / len(few) / (ours / len(rows)), "at least 70, goal 200")


def main(folder):
    for shape, activation in [
        ((2, 2, 1), "sigmoid"),
        ((8, 32, 32, 4), "tanh"),
        ((8, 32, 32, 4), "relu"),
    ]:
        one_vector(folder, shape, activation)
    large_array(folder, (2, 2, 1), "sigmoid", 2_000_000)
    large_array(folder, (8, 32, 32, 4), "tanh", 1_000_000)
    large_array(folder, (8, 32, 32, 4), "relu", 1_000_000)
    large_array(folder, (5, 50, 50, 50, 50, 50, 50, 5), "relu", 500_000)
    large_array(folder, (784, 128, 10), "relu", 20_000)
    large_array(folder, (20, 300, 300, 1), "relu", 50_000)
    for fan_in in (3, 5, 10):
        irregular(fan_in)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
