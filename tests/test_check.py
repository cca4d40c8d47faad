import os
import re
import stat
from xml.etree import ElementTree

import numpy as np
import pytest

from nncalc import Error
from nncalc.files import replacing

# h = a + b and y = 2h, with y listed first so that file order is not firing order.
NET = "inputs: [a, b]\nneurons: {y: , h: }\nlinks: [[a, h, 1], [b, h, 1], [h, y, 2]]\n"
INPUTS = "0 0\n0 1\n1 0.5\n1 1\n"
GOLDEN = "  0.000000\n  2.000000\n  3.000000\n  4.000000\n"


@pytest.fixture
def check(run, write):
    def check(golden, *arguments, inputs=INPUTS, net=NET, stdin=None):
        for name, content in {"n.yaml": net, "n.in": inputs, "n.golden": golden}.items():
            if content is not None:
                write(name, content)
        return run("check", "n.yaml", *arguments, stdin=stdin)

    return check


@pytest.mark.parametrize(
    ("golden", "inputs"),
    [
        (GOLDEN, INPUTS),
        ("-0.000000\r\n2\r\n\r\n3.0000005\r\n3.9999995", INPUTS),
        ("H,y\n0,0\n1,2\n1.5,3\n2,4\n", INPUTS),
        ("a,b,truth,y\n1,2,5.5,6.000000\n", None),
        ("id,a,b,y\n#7,1,2,6.000000\n", None),
        ("b,a,y\n1,2,6\n", None),
        ("id,a,b,name,y,y_predicted\n7,1,2,x,99,6\n", None),
        ("0.123456\n", "0.06172825 0\n"),
        ("0.123457\n", "0.06172825 0\n"),
        ("0.1234556\n", "0.0617282 0\n"),
    ],
)
def test_what_passes(check, golden, inputs):
    result = check(golden, inputs=inputs)
    assert (result.status, result.err) == (0, "")
    assert result.out.endswith("1 passed\n")


@pytest.mark.parametrize(
    ("golden", "inputs", "message"),
    [
        (GOLDEN, "", "4 rows, against 0 rows"),
        (GOLDEN, INPUTS[:-4], "4 rows, against 3 rows"),
        (GOLDEN, INPUTS + "1 1\n", "4 rows, against 5 rows"),
        ("", "", "no rows"),
        ("y\n", "", "no rows"),
        ("# nothing\n", INPUTS, "no rows"),
        (None, INPUTS, "no golden file"),
        ("nan\n2\n3\n4\n", INPUTS, "n.golden:1:1:"),
        ("0\n2\nnan\n4\n", INPUTS, "n.golden:3:1:"),
        ("0 0\n2 2\n3 3\n4 4\n", INPUTS, "2 columns, but the network has 1 output"),
        ("0\n2 2\n3\n4\n", INPUTS, "n.golden:2:3:"),
        ("0\n2\n3.00000051\n4\n", INPUTS, "1 value differs"),
        ("0\n2\n3.000001\n4\n", INPUTS, "1 value differs"),
        ("2000000000000.001\n", "1e12 0\n", "1 value differs"),
        ("yy\n0\n2\n3\n4\n", INPUTS, "unknown neuron 'yy'; did you mean 'y'?"),
        ("gone,y\n1,0\n", "0 0\n", "unknown neuron 'gone'"),
        ("a,b,gone,y\n0,0,1,0\n", None, "unknown neuron 'gone'"),
        ("a,b,gone,y\n0,0,1.000000,0.000000\n", None, "unknown neuron 'gone'"),
        ("a,b,label\n0,0,y\n", None, "not labels"),
        ("0,\n2,9\n", "0 0\n0 1\n", "n.golden:2:3:"),
        ("a,b\n1,2\n", None, "names no neuron"),
        ("a,b,y\n1,2,6\n", "2 1\n", "2 values differ"),
        ('{"y": 0.0}\n', "0 0\n", "n.golden:1:"),
    ],
)
def test_what_fails(check, golden, inputs, message):
    result = check(golden, inputs=inputs)
    assert result.status == 1
    assert message in result.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"net": NET.replace(", 2]", "]")}, "untrained"),
        ({"net": "inputs: ["}, "not valid YAML"),
        ({"net": None}, "n.yaml: cannot read it"),
        ({"inputs": "0 0\n0 x\n"}, "n.in:2:3:"),
        ({"inputs": "0 0\n\n1e308 0\n"}, "n.in:3: the sum of neuron 'y' overflows"),
        ({"inputs": None}, "no inputs to check"),
    ],
)
def test_what_is_an_error(check, options, message):
    result = check(GOLDEN, **options)
    assert result.status == 2
    assert message in result.err


def test_a_failure_says_what_changed_and_where_it_starts(check):
    golden = "y,h\n0,0\n# note\n2.5,1.25\n3,1.5\n4.1,2\n"
    out = check(golden).out
    assert re.search(r"2 +4 +y +2\.500000 +2\.000000\n +2 +4 +h +1\.250000 +1\.000000", out)
    assert "3 values differ, in 2 of 4 rows" in out
    assert "in firing order: h\n" in out
    assert "--atol 0.5\n" in out
    assert check(golden, "--atol", "0.5").status == 0
    assert check(golden, "--atol", "0.4999").status == 1
    assert check(golden, "--rtol", "0.2").status == 0
    assert check(golden, "--rtol", "0.1", "--atol", "0.24").status == 1


def test_a_tolerance_replaces_the_default_rule(check):
    assert check("0\n2\n3.0000001\n4\n", "--atol", "1e-8").status == 1
    assert check("0\n2\n3.000000000000001\n4\n", "--atol", "0").status == 1
    assert check("0\n2\n3.1\n4\n", "--atol", "0.1").status == 0
    assert {check(GOLDEN, "--atol", bad).status for bad in ("nan", "-1", "inf")} == {2}


def test_a_failure_stays_short(check):
    result = check("9\n" * 200_000, inputs="1 1\n" * 200_000)
    assert "200,000 values differ" in result.out
    assert result.out.count("\n") < 20


@pytest.mark.parametrize(
    ("old", "inputs", "new"),
    [
        (None, INPUTS, GOLDEN),
        ("1 2 3\n", INPUTS, GOLDEN),
        ("h,y\nnan,9\n", "1 2\n", "h,y\n3.000000,6.000000\n"),
        ("h,gone\n9,9\n", "1 2\n", "h,y\n3.000000,6.000000\n"),
        ('id;b;y;a\n"x;";0,5;9;1\n', None, 'id;b;y;a\n"x;";0,5;3,000000;1\n'),
        ("a,b\n0.1234567,0\n", None, "a,b,y\n0.1234567,0,0.246913\n"),
        ("id,a,y\nold,9,9\n", "id;a;b\nnew;1,5e-9;2\n", "id,a,y\nnew,1.5e-9,4.000000\n"),
    ],
)
def test_update_keeps_the_columns_and_then_passes(check, tmp_path, old, inputs, new):
    assert check(old, "--update", inputs=inputs).status == 0
    assert (tmp_path / "n.golden").read_text() == new
    assert check(None, inputs=inputs).status == 0


@pytest.mark.parametrize("carries_inputs", [False, True])
def test_update_at_full_precision_passes_with_no_tolerance(check, carries_inputs):
    random = np.random.default_rng(0)
    weights = [random.normal(size=shape).tolist() for shape in [(37, 2), (3, 37)]]
    net = f"inputs: 2\nlayers: {[{'activation': 'tanh', 'weights': each} for each in weights]}"
    rows = "x1,x2\n" + "".join(f"{a},{b}\n" for a, b in random.normal(size=(30_001, 2)).tolist())
    golden, inputs = (rows, None) if carries_inputs else (None, rows)
    assert check(golden, "--update", "--atol", "0", inputs=inputs, net=net).status == 0
    assert check(None, "--atol", "0", "--jobs", "1", inputs=inputs, net=net).status == 0


@pytest.mark.parametrize("inputs", ["1 1\n1 x\n", ""])
def test_a_failed_update_leaves_the_old_file_whole(check, tmp_path, inputs):
    assert check(GOLDEN, "--update", inputs=inputs).status == 2
    assert (tmp_path / "n.golden").read_text() == GOLDEN
    assert sorted(os.listdir(tmp_path)) == ["n.golden", "n.in", "n.yaml"]


@pytest.mark.parametrize("golden", ["1 2 6\n3 4 14\n", "p,q,y\n1,2,6\n3,4,14\n", "a,y\n1,6\n"])
def test_update_does_not_replace_carried_inputs_with_stored_values(check, tmp_path, golden):
    result = check(golden, "--update", inputs=None, net=NET.replace("[a, b]", "{a: 0, b: 0}"))
    assert (result.status, (tmp_path / "n.golden").read_text()) == (2, golden)


@pytest.mark.parametrize("options", [["--golden", "n.in", "--update"], ["--junit", "./n.golden"]])
def test_check_does_not_write_over_what_it_reads(check, options):
    assert check(GOLDEN, *options).status == 2
    assert check(None, inputs=None).status == 0


def test_large_values_pass_after_an_update(check):
    rows = "".join(f"{x} 0\n" for x in (10 ** np.random.default_rng(0).uniform(5, 12, 20_000)))
    assert check(None, "--update", inputs=rows).status == check(None, inputs=None).status == 0


def test_an_output_that_is_not_pinned_is_named(check):
    result = check("h\n0\n1\n1.5\n2\n")
    assert (result.status, result.err) == (0, "n.golden: outputs that it does not pin: y\n")


def test_outputs_named_by_digits_may_head_a_golden_file(check):
    net = "inputs: 2\nlayers: [{names: [0, 1], weights: [[1, 0], [0, 1]]}]"
    assert check("1,0\n7.000000,5.000000\n", inputs="5 7\n", net=net).status == 0


def test_an_interrupted_write_leaves_the_old_file_whole(write, tmp_path):
    path = write("file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), path.read_text()) == (["file"], "old")
    with pytest.raises(Error, match="cannot write it"), replacing(tmp_path / "no" / "file"):
        pass


def test_update_keeps_permissions_and_links(run, write, tmp_path):
    write("n.yaml", NET), write("n.in", INPUTS)
    golden = tmp_path / "n.golden"
    run("check", ".", "--update", umask=0o022)
    assert stat.S_IMODE(golden.stat().st_mode) == 0o644
    real = write("real.txt", "1\n")
    real.chmod(0o664)
    golden.unlink()
    golden.symlink_to(real)
    run("check", ".", "--update", umask=0o022)
    assert (stat.S_IMODE(real.stat().st_mode), real.read_text()) == (0o664, GOLDEN)


def test_a_folder_is_checked_at_any_depth_with_a_junit_report(run, write, tmp_path):
    for stem, golden in [("a", GOLDEN), (".x/y/<b>&\x01", "1\n1\n1\n1\n"), ("c", None)]:
        write(f"{stem}.yaml", NET), write(f"{stem}.in", INPUTS)
        if golden:
            write(f"{stem}.golden", golden)
    write("config.yml", "not: a network"), write("Makefile.in", ""), write("package.json", "{}")
    result = run("check", ".", "a.golden", "--junit", "report.xml")
    assert result.status == 1
    assert result.out.endswith("unchecked config.yml\n1 passed, 2 failed, 1 unchecked\n")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    assert "4 values differ" in suite.find("testcase[@name='.x/y/<b>&\\x01.yaml']/failure").text

    write("orphan.golden", GOLDEN)
    result = run("check", ".")
    assert result.status == 2
    assert "orphan.golden: no network" in result.err


def test_many_networks_are_reported_in_order(run, write):
    for number in range(40):
        write(f"{number:02}.yaml", f"neurons: {{y: {{bias: {number}}}}}")
        write(f"{number:02}.golden", str(number + (number == 33)))
    result = run("check", ".")
    assert re.findall(r"(\d+)\.yaml", result.out) == [f"{number:02}" for number in range(40)]
    assert (result.status, re.findall(r"FAILED +(\S+)", result.out)) == (1, ["33.yaml"])


def test_checking_nothing_is_an_error(run, write):
    write("n.yaml", NET)
    result = run("check", ".")
    assert result.status == 2
    assert "nothing to check" in result.err


def test_other_files_can_be_named(check, write):
    write("other.txt", "6\n"), write("rows.csv", "p,q,r\n9,1,2\n")
    assert check(GOLDEN, "--golden", "other.txt", "-i", "rows.csv", "--columns", "q,r").status == 0


@pytest.mark.parametrize(
    ("golden", "actual", "status"),
    [
        (GOLDEN, "1e-17\n2.0000001\n3\n4\n", 0),
        ("a,b,h,y\n1,1,2,4\n", "4\n", 0),
        ("h,y\n2,4\n", "y h\n4 2.1\n", 1),
        ("h\n2\n", "2\n", 1),
        ("a,b,y\n1,1,4\n", "a,b,y\n9,9,4\n", 1),
        (GOLDEN, "0\n2\n3\n4.00001\n", 1),
        (GOLDEN, "0\n2\n3\n-nan\n", 1),
        (GOLDEN, "0\n2\n3\n", 1),
        (GOLDEN, "", 1),
    ],
)
def test_another_programs_output_takes_the_networks_place(check, golden, actual, status):
    assert check(golden, "--actual", "-", inputs=None, stdin=actual).status == status
