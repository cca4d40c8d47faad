"""Training beside scikit-learn and PyTorch: quality on unseen rows, then time and memory.

    python tests/benchmarks/training.py [FILE:TARGET[:classes] ...]

Each argument adds a table of your own to the ones that come with scikit-learn.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from harness import NETWORKS, NNCALC, best_times, command, geometric_mean, peak_megabytes, report
from sklearn import datasets

import nncalc
from nncalc.training.blank import Design, fitting, of_shape
from nncalc.training.examples import read_examples
from nncalc.training.survey import survey
from nncalc.training.table import Reading

SEEDS = 5
HIDDEN = 16
PEER = """
import sys
import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

def score(known, unseen, is_classes, hidden, seed):
    scaler = StandardScaler().fit(known[:, :-1])
    x, y, others = scaler.transform(known[:, :-1]), known[:, -1], scaler.transform(unseen[:, :-1])
    options = dict(hidden_layer_sizes=hidden, activation="tanh", max_iter=1000, random_state=seed)
    if is_classes:
        return 100 * MLPClassifier(**options).fit(x, y).score(others, unseen[:, -1])
    guesses = MLPRegressor(**options).fit(x, (y - y.mean()) / y.std()).predict(others)
    return np.sqrt(np.mean((guesses * y.std() + y.mean() - unseen[:, -1]) ** 2))

if __name__ == "__main__":
    tables = [np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[1:3]]
    print(score(*tables, sys.argv[3] == "True", int(sys.argv[4]), 0))
"""


def tables():
    for name in ("digits", "breast_cancer", "iris", "wine", "diabetes"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield name, np.c_[x, y], name != "diabetes"
    for argument in sys.argv[1:]:
        path, target, *classes = argument.split(":")
        found = survey(path, Reading([target]), (), bool(classes))
        x, y = read_examples(fitting(found, Design([], "tanh", None)), path, Reading())
        yield Path(path).stem, np.c_[x, y.argmax(1) if found.classes else y], bool(found.classes)


def split(table, seed):
    return np.split(np.random.default_rng(seed).permutation(table), [len(table) * 3 // 4])


def own_score(known, unseen, is_classes, hidden, seed):
    x, y = known[:, :-1], known[:, -1]
    count = int(y.max()) + 1 if is_classes else 1
    blank = of_shape(x.shape[1], count, Design([hidden], "tanh", "softmax" if is_classes else None))
    trained, _ = nncalc.train(
        blank, x, np.eye(count)[y.astype(int)] if is_classes else y, seed=seed
    )
    outputs = trained.fire(unseen[:, :-1])
    if is_classes:
        return 100 * np.mean(outputs.argmax(axis=1) == unseen[:, -1])
    return np.sqrt(np.mean((outputs[:, 0] - unseen[:, -1]) ** 2))


def quality(own, peer, is_classes):
    if is_classes:
        return f"accuracy {own:.1f}% against {peer:.1f}%"
    return f"rmse {own:.4g} against {peer:.4g}"


def commands(folder, known, unseen, is_classes, hidden):
    """The arguments of `new`, `train` and the peer, for these rows saved as CSV."""
    paths = folder / "known.csv", folder / "unseen.csv"
    header = ",".join([*(f"c{i}" for i in range(known.shape[1] - 1)), "target"])
    for path, rows in zip(paths, (known, unseen), strict=True):
        np.savetxt(path, rows, "%.8g", ",", header=header, comments="")
    classes = ["--classes"] * is_classes
    return (
        [NNCALC, "new", paths[0], "--target", "target", "--hidden", hidden, *classes],
        [NNCALC, "train", folder / "blank.yaml", paths[0], "--test", paths[1]],
        [sys.executable, "-c", PEER, *paths, is_classes, hidden],
    )


def small_tables(folder):
    peer = {"__name__": "peer"}
    exec(PEER, peer)
    ratios = []
    for name, table, is_classes in tables():
        scores = [
            np.mean([score(*split(table, s), is_classes, HIDDEN, s) for s in range(SEEDS)])
            for score in (own_score, peer["score"])
        ]
        new, train, theirs = commands(folder, *split(table, 0), is_classes, HIDDEN)
        jobs = command(*new, stdout=folder / "blank.yaml"), command(*train), command(*theirs)
        making, fitting, other = best_times(*jobs, repeats=2)
        ratios.append((other / fitting, other / (making + fitting)))
        report(
            f"{name}: {quality(*scores, is_classes)}",
            ratios[-1][0],
            f"{ratios[-1][1]:.1f}x with new",
        )
    alone, both = map(geometric_mean, zip(*ratios, strict=True))
    report("train against a scikit-learn script, whole process", alone, "at least 4, goal 10")
    report("new and train together against it", both)


def epochs():
    x = np.linspace(-5, 5, 100)[:, np.newaxis]
    network, inputs = nncalc.load(NETWORKS / "parabola.yaml"), torch.tensor(x)
    targets = inputs**2

    def theirs(optimizer_class):
        layers = torch.nn.Linear(1, 10), torch.nn.Sigmoid(), torch.nn.Linear(10, 1)
        model = torch.nn.Sequential(*layers).double()
        optimizer = optimizer_class(model.parameters(), 0.01)
        for _ in range(2000):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimizer.step()

    torch.set_num_threads(1)  # its best, for a network this small
    for method, peer in (("gd", torch.optim.SGD), ("adam", torch.optim.Adam)):
        own, other = best_times(
            lambda m=method: nncalc.train(network, x, x**2, method=m, rate=0.01, epochs=2000),
            lambda peer=peer: theirs(peer),
        )
        report(
            f"an epoch of {method} on the parabola, against PyTorch",
            other / own,
            "at least 4, goal 10",
        )


def large_table(folder, name, x, y, is_classes):
    known, unseen = np.split(np.c_[x, y], [100_000])
    new, train, theirs = commands(folder, known, unseen, is_classes, 32)
    printed = []

    def job(arguments):
        done = subprocess.run(list(map(str, arguments)), capture_output=True, check=True, text=True)
        printed.append(done)

    command(*new, stdout=folder / "blank.yaml")()
    own, other = best_times(lambda: job(train), lambda: job(theirs), repeats=1)
    score = re.search(r"test, .*?(?:accuracy|rmse) ([\d.]+)", printed[0].stderr)[1]
    scores = quality(float(score), float(printed[1].stdout), is_classes)
    report(f"100,000 x 20, {name}: {scores}", other / own, "at least 1, goal 2")
    allowed = 4 * known.nbytes / 2**20 + 150
    report(
        "  peak memory, as a share of 4x the data + 150 MB",
        peak_megabytes(*train) / allowed,
        "at most 1",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small_tables(folder)
        epochs()
        surface = datasets.make_friedman1(120_000, 20, noise=1, random_state=1)
        large_table(folder, "a noisy surface", *surface, False)
        clusters = datasets.make_classification(
            120_000, n_informative=6, n_classes=4, random_state=1
        )
        large_table(folder, "four classes", *clusters, True)
