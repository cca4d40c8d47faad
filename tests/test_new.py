"""`new` picks the right columns, and `train` finds them again."""

import numpy as np
import pytest

import nncalc
from nncalc.formats.yaml_reader import parse_yaml
from nncalc.training.blank import Design, fitting
from nncalc.training.examples import read_examples
from nncalc.training.survey import survey
from nncalc.training.table import Reading


@pytest.fixture
def new(write):
    """The network for a file, with what `train` then reads from that file with no options."""

    def new(text, *target, ignore=(), classes=False, **options):
        path = str(write("rows.csv", text))
        found = survey(path, Reading(target, **options), ignore, classes)
        network = fitting(found, Design([2], "tanh", None))
        return network, read_examples(network, path, Reading())

    return new


def test_a_shape_needs_no_file(run):
    network = parse_yaml(run("new", "--shape", "2,5,4,3", "--activation", "relu").out)
    assert (network.inputs, network.outputs) == (("x1", "x2"), ("y1", "y2", "y3"))
    assert [layer.shape for layer in network.layers] == [(5, 2), (4, 5), (3, 4)]
    assert [each.name for each in network.activations] == ["relu"] * 9 + ["identity"] * 3
    assert np.isnan(network.weights).all()


def test_row_numbers_are_left_out_and_reported(run):
    rows = '"","tv","sales"\n"1",230,22\n"2",44,10\n"3",17,9\n'
    result = run("new", "-", "--target", "sales", "--hidden", "0", stdin=rows)
    network = parse_yaml(result.out)
    assert (network.inputs, network.neurons) == (("tv",), ("sales",))
    assert "inputs: tv\ntarget: sales\nleft out: column 1 (no heading)\n" in result.err


@pytest.mark.parametrize(
    ("text", "options", "inputs"),
    [
        ("n,a,y\n1,5,2\n2,3,4\n3,8,1\n", {}, ["a"]),
        ("a,n,y\n5,0,2\n3,1,4\n8,2,1\n", {}, ["a"]),
        ("PassengerId,a,y\n71,5,2\n12,3,4\n33,8,1\n", {}, ["a"]),
        ("acid,a,y\n71,5,2\n12,3,4\n33,8,1\n", {}, ["acid", "a"]),
        ("x,y\n1,1\n2,4\n3,9\n", {}, ["x"]),
        ("x,id,y\n1,1,1\n2,2,4\n3,3,9\n", {}, ["x"]),
        ("n,a,y\n1,5,2\n2,3,4\n3,8,1\n", {"columns": "a,n"}, ["a", "n"]),
        ("name,day,a,y,\nAl,2024-01-02,5,2,\nBo,2024-01-03,3,4,\n", {}, ["a"]),
        ("a,b,c,y\n5,NA,1,2\n3,4,1,4\n", {"ignore": ["B", "3"]}, ["a"]),
        ("Report 2024\n2019,2020,y\n5,6,2\n3,4,4\n", {}, ["2019", "2020"]),
        ('"size, net";h;y\n5,5;1;2\n3;7;4\n', {}, ["size, net", "h"]),
        ("day;a;y\n02.01.2024;5;2\n03.01.2024;3;4\n", {}, ["a"]),
        ("# a b y\n5 6 2\n3 4 4\n", {}, ["a", "b"]),
    ],
)
def test_the_inputs_are_the_numbers_that_mean_something(new, text, options, inputs):
    network, examples = new(text, "y", **options)
    assert (list(network.inputs), network.outputs) == (inputs, ("y",))
    assert examples.targets[1].tolist() == [4]


@pytest.mark.parametrize(
    ("text", "target", "classes", "outputs"),
    [
        ("a,b,pet\n5,6,dog\n3,4,cat\n", "pet", False, ("cat", "dog")),
        ("grade,a,b,note\n10,5,6,x\n9.0,3,4,y\n", "grade", True, ("9", "10")),
        ("t,a,b\n1,5,6\n0,3,4\n", "1", True, ("0", "1")),
        ("t,a,b\nb,5,6\na,3,4\n", "t", False, ("t.a", "t.b")),
        ("spam,a,b\nspam,5,6\nham,3,4\n", "spam", False, ("ham", "spam")),
        ("a,b,t\n5,6,yes\n3,4,no\n", "t", False, ("no", "yes")),
        ("a,b,t\n5,6,h.2\n3,4,h\n", "t", False, ("h", "h.2")),
        ("5,6,dog\n3,4,cat\n", "3", False, ("cat", "dog")),
        ("dog,5,6\ncat,3,4\n", "1", False, ("cat", "dog")),
        ("2 5 6\n1 3 4\n", "1", True, ("1", "2")),
    ],
)
def test_each_class_gets_an_output(new, text, target, classes, outputs):
    network, examples = new(text, target, classes=classes)
    assert (network.outputs, network.activations[-1].name) == (outputs, "softmax")
    assert examples.inputs.tolist() == [[5, 6], [3, 4]]
    assert examples.targets.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("text", "target", "outputs", "first_targets"),
    [
        ("5 6 7\n3 4 8\n", ["3"], ("y1",), [7]),
        ("5 7 6\n3 8 4\n", ["2"], ("column2",), [7]),
        ("5 6 7 9\n3 4 8 9\n", ["3-4"], ("y1", "y2"), [7, 9]),
        ("2 2 2\n5 6\n7 9\n3 4\n8 9\n", [], ("y1", "y2"), [7, 9]),
    ],
)
def test_without_a_header_the_inputs_are_numbered(new, text, target, outputs, first_targets):
    network, examples = new(text, *target)
    assert (network.inputs, network.outputs) == (("x1", "x2"), outputs)
    assert examples.inputs.tolist() == [[5, 6], [3, 4]]
    assert examples.targets[0].tolist() == first_targets


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        ("a,price\n1,2\n3,4\n", [], "--target 'price'"),
        ("a,price\n1,2\n3,4\n", ["prize"], "did you mean 'price'"),
        ("1,2\n3,4\n", ["price"], "no header"),
        ("a,b,y\n1,NA,2\n3,5,4\n", ["y"], "rows.csv:2:3: .*--ignore"),
        ("a,b,y\n1,7,2\n3,5O,4\n5,6,4\n", ["y"], "rows.csv:3:3: .*'5O'"),
        ("a,y\n1,2\n3,4\n5,?\n", ["y"], "rows.csv:4:3: .*remove the row\n"),
        ("a,y\n1,cat\n3,\n5,dog\n", ["y"], "rows.csv:3:3: the class is missing"),
        ("a,y\n1,cat\n3,cat\n", ["y"], "every row has the class 'cat'"),
        ("a,y\n1,2\n", ["y"], "too few rows"),
        ("a,b,y\n1,12%,2\n3,5%,4\n", ["y"], "'12%' is not a finite number"),
        ("a,y\n1,$20\n3,$45\n", ["y"], "'.20' is not a finite number"),
        ("a,y\nx,2\nz,3\n", ["y"], "no column of numbers"),
        ("a,a,y\n1,2,3\n4,5,6\n", ["y"], "two columns are named 'a'"),
        ("a,y\n" + "".join(f"5,n{i}\n" for i in range(150)), ["y"], "150 rows for 150 classes"),
    ],
)
def test_a_table_that_cannot_be_learnt_is_refused(new, text, target, words):
    with pytest.raises(nncalc.Error, match=words):
        new(text, *target)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give DATA"),
        (["--shape", "3"], "inputs and the outputs"),
        (["--shape", "3,0,1"], "sizes of 1 or more"),
        (["--shape", "2,1", "--hidden", "3"], "takes no DATA"),
        (["--shape", "2,3,1", "--activation", "tahn"], "did you mean 'tanh'"),
        (["--shape", "99999999999,1"], "1,000,000 neurons"),
        (["--shape", "9000,9000,1"], "20,000,000 links"),
    ],
)
def test_bad_usage_is_refused(run, arguments, words):
    result = run("new", *arguments)
    assert result[:2] == (2, "") and words in result.err


def test_classes_that_look_alike_are_reported(run):
    rows = "a,t\n5,Tall\n3,tall\n8,caf\u00e9\n2,cafe\u0301\n"
    result = run("new", "-", "--target", "t", stdin=rows)
    assert parse_yaml(result.out).outputs == ("Tall", "caf\u00e9", "tall")
    assert "these classes look alike: Tall, tall;" in result.err


def test_a_file_with_no_header_is_told_its_options(run):
    result = run("new", "-", "--target", 2, "--ignore", 3, stdin="5 1 9 7 7\n3 2 9 4 8\n")
    assert "`train` needs --columns 1,4-5 --target 2" in result.err


def test_from_a_table_to_labels_in_two_commands(run, write):
    random = np.random.default_rng(0)
    rows = [(i, *random.uniform(0, [200, 2])) for i in range(1, 101)]
    lines = (f"{i},{w:.1f},{h:.2f},{'wide' if w > 100 * h else 'tall'}\n" for i, w, h in rows)
    write("boxes.csv", "id,width,height,shape\n" + "".join(lines))
    write("blank.yaml", run("new", "boxes.csv", "--target", "shape").out)
    assert run("train", "blank.yaml", "boxes.csv", "-o", "boxes.yaml").status == 0
    assert run("fire", "boxes.yaml", "--label", stdin="150 0.5\n40 1.5\n").out == "wide\ntall\n"


def test_a_year_may_head_the_target(run):
    rows = "name,2020,2021\na,1.5,2\nb,2.5,4\nc,4.5,8\n"
    network = parse_yaml(run("new", "-", "--target", "2021", stdin=rows).out)
    assert (network.inputs, network.outputs) == (("2020",), ("2021",))


def test_a_named_column_that_counts_up_comes_with_the_way_to_keep_it(run):
    rows = "day,temp,y\n1,5.5,2\n2,3.5,4\n3,4.5,8\n"
    assert "day only counts up" in run("new", "-", "--target", "y", stdin=rows).err
    assert "counts up" not in run("new", "-", "--target", "y", stdin=rows.replace("day", "id")).err
