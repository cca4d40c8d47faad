"""The command: finding the columns, the report, the saved file, and stopping safely."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from conftest import COMMAND, NETWORKS

import nncalc
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.training.examples import read_examples
from nncalc.training.table import Reading

SUM = "inputs: [a, b]\nlayers: [{names: [y]}]"
PAIR = "inputs: [a, b]\nlayers: [{names: [p, q]}]"
PETS = "inputs: [a, b]\nlayers: [{name: pet, names: [cat, dog], activation: softmax}]"
DIGITS = "inputs: [a, b]\nlayers: [{names: [1, 0], activation: softmax}]"
ROWS = "a,b,y\n1,2,3\n2,1,3\n5,1,6\n0,0,0\n"
ONE_EACH = [[1, 0], [0, 1]]


@pytest.fixture
def read(write):
    def read(network, text, name="rows.csv", **options):
        examples = read_examples(parse_yaml(network), str(write(name, text)), Reading(**options))
        return examples.inputs.tolist(), examples.targets.tolist()

    return read


@pytest.mark.parametrize(
    ("network", "text", "options", "targets"),
    [
        (SUM, "1 2 3\n4 5 6\n", {}, [[3], [6]]),
        (SUM, "1,2,3,\n4,5,6,\n", {}, [[3], [6]]),
        (SUM, "Y,note,b,a\n3,x,2,1\n6,y,5,4\n", {}, [[3], [6]]),
        (SUM, "a,b,other,total\n1,2,9,3\n4,5,9,6\n", {}, [[3], [6]]),
        (SUM, "total,a,b\n3,1,2\n6,4,5\n", {}, [[3], [6]]),
        (SUM, "a,b,y,total\n1,2,9,3\n4,5,9,6\n", {"target": ["total"]}, [[3], [6]]),
        (SUM, "u,v,w\n1,2,3\n4,5,6\n", {}, [[3], [6]]),
        (SUM, "3 1 2\n6 4 5\n", {"target": ["1"]}, [[3], [6]]),
        (SUM, "9 2 1 3\n9 5 4 6\n", {"columns": "3,2"}, [[3], [6]]),
        (SUM, "Sales 2024\n\na;b;y\n1;2;3,5\n4;5;6,5\n", {}, [[3.5], [6.5]]),
        (SUM, "# a b y\n1 2 3\n4 5 6\n", {}, [[3], [6]]),
        (PAIR, "q,a,b,p\n7,1,2,3\n8,4,5,6\n", {}, [[3, 7], [6, 8]]),
        (PAIR, "1 2 3 7\n4 5 6 8\n", {}, [[3, 7], [6, 8]]),
        (PAIR, "a,b,s,t\n1,2,7,3\n4,5,8,6\n", {"target": ["t,s"]}, [[3, 7], [6, 8]]),
        (PETS, "pet,a,b,age\ncat,1,2,3\n Dog ,4,5,6\n", {}, ONE_EACH),
        (PETS, "kind,a,b,name\ncat,1,2,Tom\ndog,4,5,Rex\n", {}, ONE_EACH),
        (PETS, "1,2,cat\n4,5,dog\n", {}, ONE_EACH),
        (PETS, "cat,1,2\ndog,4,5\n", {"target": ["1"]}, ONE_EACH),
        (PETS, "a,b,dog,cat\n1,2,0,1\n4,5,1,0\n", {}, ONE_EACH),
        (DIGITS, "1 2 1.0\n4 5 0\n", {}, ONE_EACH),
        (DIGITS, "id,a,b,label\n7,1,2,1\n8,4,5,0\n", {}, ONE_EACH),
    ],
)
def test_the_columns_are_found(read, network, text, options, targets):
    assert read(network, text, **options) == ([[1, 2], [4, 5]], targets)


@pytest.mark.parametrize(
    ("network", "text", "options", "words"),
    [
        (SUM, "", {}, "too few rows"),
        (SUM, "a,b,y\n", {}, "too few rows"),
        (SUM, "a,b\n1,2\n", {}, "no column for the targets of y"),
        (SUM, '"",a,b\n1,1,2\n', {}, "no column for the targets of y"),
        (SUM, "a,b,y\n1,2,3\n1,NA,3\n", {}, r"rows.csv:3:3: in column 'b', 'NA'"),
        (SUM, "a,b,y\n1,2,3\n1,2,\n", {}, r"rows.csv:3:5: .* empty"),
        (SUM, "a,b,y\n1,2,yes\n", {}, "holds text such as 'yes'.*nncalc new"),
        (SUM, "a,b,y,y\n1,2,3,4\n", {}, "columns 3 and 4 are both named 'y'"),
        (SUM, ROWS, {"target": ["a"]}, "a is an input"),
        (SUM, "a,b,total\n1,2,3\n", {"target": ["totl"]}, "did you mean 'total'"),
        (SUM, ROWS, {"target": ["4"]}, "--target asks for column 4, but the file has 3"),
        (SUM, "1 2 3\n", {"target": ["y"]}, "no header"),
        (SUM, "1 2 3 4\n", {}, "pick the inputs with --columns"),
        (SUM, '"",u,v,w\n1,5,6,7\n', {}, "give --columns 2-3"),
        (PAIR, "a,b,p,z\n1,2,3,4\n", {}, "no column q"),
        (PETS, "a,b,pet\n1,2,cat\n1,2,dgo\n", {}, r"rows.csv:3:5: unknown class 'dgo'.*'dog'"),
        (PETS, "a,b,pet\n1,2,cat\n1,2,NA\n", {}, r"rows.csv:3:5: 'NA' marks a missing class"),
        (DIGITS, "1 2 1\n4 5 2\n", {}, "unknown class '2': the outputs are 1, 0"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(read, network, text, options, words):
    with pytest.raises(nncalc.Error, match=words):
        read(network, text, **options)


@pytest.mark.parametrize(
    "text",
    [
        "2 2 1\n1 2\n3\n4 5\n6\n",
        "\ufeff2 2 1\r\n1 2 \r\n3 \r\n\r\n4\t5\r\n6",
        "2 2 1\n1 2 3\n4 5 6\n",
    ],
)
def test_fann_pairs_are_rows(read, text):
    assert read(SUM, text, "sum.data") == ([[1, 2], [4, 5]], [[3], [6]])


@pytest.mark.parametrize("text", ["1 2\n4 5\n", "name,a,b\nAl,1,2\nBo,4,5\n"])
def test_targets_may_be_optional(write, text):
    path = str(write("rows.txt", text))
    inputs, targets = read_examples(parse_yaml(PETS), path, Reading(), need_targets=False)
    assert (inputs.tolist(), targets.shape) == ([[1, 2], [4, 5]], (2, 0))


def test_a_table_that_starts_like_a_fann_file_loses_no_row(read):
    assert read(SUM, "2 2 1\n1 2 3\n4 5 6\n", "sum.txt")[1] == [[1], [3], [6]]
    assert read(SUM, "3 2 1\n1 2 3\n4 5 6\n", "sum.data")[1] == [[1], [3], [6]]
    assert read(SUM, "1 3 3\n1 2 3\n4 5 6\n", "sum.txt")[1] == [[3], [3], [6]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3 2 1\n1 2\n3\n4 5\n6\n", ":1:1: this line promises 3 pairs on 6 lines, but 4 follow"),
        ("2 2 1\n1 2\n3\n4\n5 6\n", ":4:1: this line has 1 value, but needs 2"),
        ("2 2 1\n1 2\n3\n4 x\n6\n", ":4:3: .*'x'"),
        ("2 2 1\n1 2\n3\n4 5\n\n nan\n", ":6:2: .*'nan'"),
        ("2 1 2\n1\n2 3\n4\n5 6\n", "has 1 input and 2 outputs, but the network has 2 and 1"),
    ],
)
def test_a_bad_fann_file_is_located(read, text, words):
    with pytest.raises(nncalc.Error, match=words):
        read(SUM, text, "sum.data")


def test_a_guessed_target_is_reported(read):
    notes = []
    read(SUM, "id,a,b\n1,2,3\n", report=notes.append)
    assert [note.partition(": ")[2] for note in notes] == [
        "the targets are taken from id; --target names others"
    ]


def test_the_report_gives_the_error_beside_a_constant_guess(run, write):
    write("sum.yaml", SUM), write("unseen.csv", "y,b,a\n4,1,1\n7,3,4\n")
    result = run("train", "sum.yaml", "-", "--test", "unseen.csv", stdin=ROWS)
    assert parse_yaml(result.out).fire([10, 20]) == pytest.approx([30])
    method, training, test = result.err.splitlines()
    assert method.startswith("method: Levenberg-Marquardt") and method.endswith("fitted whole")
    assert training.startswith("training, 4 rows: mse") and training.endswith("guess gets 4.5")
    assert test == "test, 2 rows: mse 2 (rmse 1.414); a constant guess gets 8.5"


def test_the_report_gives_the_accuracy_of_classes(run, write):
    write("pets.yaml", PETS), write("unseen.txt", "0 0 cat\n9 9 dog\n9 9 cat\n9 8 dog\n8 9 dog\n")
    rows = "0 0 cat\n1 0 cat\n0 1 cat\n9 9 dog\n"
    assert run("train", "pets.yaml", "-", "--test", "unseen.txt", stdin=rows).err.endswith(
        "training, 4 rows: accuracy 100.0%; a constant guess gets 75.0%\n"
        "test, 5 rows: accuracy 80.0%; a constant guess gets 40.0%\n"
    )


def test_the_saved_file_keeps_its_names_and_its_bits(run, write, tmp_path):
    text = """
    name: odd
    description: "Names that YAML would like to read as values"
    inputs: {on: 1, off: 2, no: 3, 010: 4, 8: 5, null: 6}
    layers: [{name: yes, size: 2, activation: tanh}]
    neurons: {y: {threshold: 1}}
    links: [[yes.1, y], [yes.2, y], [010, y]]
    """
    x = np.random.default_rng(0).integers(0, 99, (30, 6))
    rows = "".join(f"{','.join(map(str, row))},{row.sum()}\n" for row in x)
    write("odd.yaml", text), write("rows.csv", f"on,off,no,010,8,null,y\n{rows}")
    assert run("train", "odd.yaml", "rows.csv", "-o", "out.yaml")[:2] == (0, "")
    saved, given = nncalc.load(tmp_path / "out.yaml"), parse_yaml(text)
    assert saved.inputs == ("on", "off", "no", "010", "8", "null")
    assert (saved.name, saved.description) == ("odd", given.description)
    assert (saved.neurons, saved.thresholds) == (("yes.1", "yes.2", "y"), {"y"})
    assert [layer.name for layer in saved.layers] == ["yes"]
    assert saved.stored.tolist() == [1, 2, 3, 4, 5, 6]
    trained, _ = nncalc.train(given, x, x.sum(axis=1))
    assert saved.weights.tobytes() == trained.weights.tobytes()
    assert saved.biases.tobytes() == trained.biases.tobytes()


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (ROWS + "1,,3\n", [], "rows.csv:6:3:"),
        ("a,b,y\n1,2,3\n", [], "too few rows"),
        (ROWS, ["--method", "gd", "--rate", 5], "diverged"),
        (ROWS, ["--test", "absent.csv"], "absent.csv: cannot read it"),
        (ROWS, ["--plot", "fit.bmp"], ".png or .svg"),
        (ROWS, ["--plot", "absent/fit.png"], "its folder does not exist"),
        (ROWS, ["-o", "out.nnet"], "only as .yaml, .yml, .onnx, .c, not .nnet"),
        (ROWS, ["-o", "out.pt"], "not .pt"),
        (ROWS, ["-o", "fit.png", "--plot", "fit.png"], "not .png"),
        (ROWS, ["--trace"], "--trace needs --method perceptron"),
        (ROWS, ["-o", "./sum.yaml"], "--force"),
        (ROWS, ["-o", "rows.csv", "--force"], "would overwrite the data"),
    ],
)
def test_a_failure_writes_nothing(run, write, tmp_path, rows, options, words):
    files = {"sum.yaml": SUM, "rows.csv": rows, "out.yaml": "precious"}
    for name, text in files.items():
        write(name, text)
    result = run("train", "sum.yaml", "rows.csv", "-o", "out.yaml", *options)
    assert result[:2] == (2, "") and words in result.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_force_trains_a_file_in_place(run, write):
    path = write("sum.yaml", SUM)
    assert run("train", path, "-", "-o", path, "--force", stdin=ROWS).status == 0
    assert nncalc.load(path).fire([3, 4]) == pytest.approx([7])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_saves_the_best_network_so_far(write, tmp_path):
    files = write("sum.yaml", SUM), write("rows.csv", ROWS)
    options = ["--method=gd", "--rate=0.01", "--epochs=1000000000", "--log-every=5000"]
    with subprocess.Popen(
        [*COMMAND, "train", *files, *options, "-o", "out.yaml"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        process.stderr.readline(), process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "the best network so far is in out.yaml" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert nncalc.load(tmp_path / "out.yaml").fire([3, 4]) == pytest.approx([7])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_bar_and_stdout_stays_clean(write):
    screen, terminal = os.openpty()
    command = [*COMMAND, "train", write("sum.yaml", SUM), write("rows.csv", ROWS), "--method=adam"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as job:
        shown = b""
        while b"constant guess" not in shown:
            shown += os.read(screen, 4096)
        assert parse_yaml(job.stdout.read().decode()).outputs == ("y",)
    os.close(screen), os.close(terminal)
    assert "━━━" in shown.decode(errors="replace")


@pytest.mark.parametrize(
    ("network", "rows", "words"),
    [
        ((NETWORKS / "parabola.yaml").read_text(), "-1 1\n0 0\n2 4\n", [">data<", ">network<"]),
        (SUM.replace("[y]", "[_$y$]"), ROWS, [">target<", ">_$y$<"]),
        (PETS, "0 0 cat\n9 9 dog\n", [">cross-entropy<", ">dog<"]),
    ],
)
def test_the_plot_shows_the_loss_and_the_fit(run, write, tmp_path, network, rows, words):
    assert run("train", write("net.yaml", network), "-", "--plot=p.svg", stdin=rows).status == 0
    picture = (tmp_path / "p.svg").read_text()
    assert all(word in picture for word in [">epoch<", *words]) and "mathdefault" not in picture
