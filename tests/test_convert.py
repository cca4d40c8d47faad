import subprocess
import sys

import pytest
from conftest import NETWORKS
from exported import c_program

import nncalc
from nncalc.formats import is_network

XOR = NETWORKS / "xor.yaml"
NNET = "1,2,1,2\n2,1\n0\n0\n0\n0\n0\n0.5,-2\n0.25\n"


def python(script, *arguments):
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


def test_to_onnx_and_back(run, tmp_path):
    assert run("convert", XOR, "xor.ONNX") == (0, "", "")
    assert run("fire", "xor.ONNX", stdin="0 1\n1 1\n") == (0, "  1.000000\n  0.000000\n", "")
    assert run("convert", "xor.ONNX", "back.yml") == (0, "", "")
    again, original = nncalc.load(tmp_path / "back.yml"), nncalc.load(XOR)
    assert again.weights.tolist() == original.weights.tolist()


def test_yaml_on_stdout(run, write):
    write("a.nnet", NNET)
    assert run("convert", "a.nnet", "-").out == (
        "version: 1\ninputs: 2\nlayers:\n  - names: [y1]\n    activation: identity\n"
        "    weights:\n      - [0.5, -2]\n    bias: 0.25\n"
    )


def test_the_type_of_an_export(run, tmp_path):
    run("convert", XOR, "a.c")
    run("convert", XOR, "b.c", "--dtype", "float32")
    assert "void a_fire(const double *in, double *out);" in (tmp_path / "a.h").read_text()
    assert "void b_fire(const float *in, float *out);" in (tmp_path / "b.h").read_text()
    assert run("convert", XOR, "a.c").status == 0  # its own header may be replaced


@pytest.mark.parametrize("path", sorted(NETWORKS.glob("*.in")), ids=lambda path: path.stem)
def test_a_c_build_passes_check(run, tmp_path, path):
    network = path.with_suffix(".yaml")
    program = c_program(nncalc.load(network), tmp_path)
    rows = [line for line in path.read_text().splitlines() if not line[:1].isalpha()]
    printed = subprocess.check_output(program, input="\n".join(rows).encode())
    assert run("check", network, "--actual", "-", stdin=printed).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([XOR, "out.onx"], "unknown extension '.onx'; did you mean '.onnx'?"),
        ([XOR, "out"], "choose from .yaml, .yml, .onnx, .c"),
        ([XOR, "out.nnet"], "out.nnet: nncalc writes a network only as .yaml"),
        ([XOR, "out.yaml", "--dtype", "float32"], "YAML always holds float64"),
        ([XOR, "-", "--dtype", "float32"], "float32 is for .onnx and .c"),
        ([XOR, "missing/out.c"], "missing/out.c: cannot write it"),
        (["untrained.yaml", "out.c"], "the network is untrained"),
        (["untrained.yaml", "out.onnx"], "the network is untrained"),
        (["gone.onnx", "out.yaml"], "gone.onnx: cannot read it"),
        (["model.pt", "out.yaml"], "model.pt: nncalc does not read .pt files; export"),
    ],
)
def test_a_refusal_writes_nothing(run, write, tmp_path, arguments, message):
    write("untrained.yaml", "{inputs: 1, layers: [{size: 1}]}")
    status, out, err = run("convert", *arguments)
    assert (status, out) == (2, "")
    assert message in err
    assert [path.name for path in tmp_path.iterdir()] == ["untrained.yaml"]


def test_an_unknown_extension_is_yaml(tmp_path):
    nncalc.save(nncalc.load(XOR), tmp_path / "xor.txt")
    assert nncalc.load(tmp_path / "xor.txt").fire([0, 1]).tolist() == [1]


def test_an_unknown_type(tmp_path):
    with pytest.raises(nncalc.Error, match="unknown dtype 'float16'"):
        nncalc.save(nncalc.load(XOR), tmp_path / "xor.c", "float16")


def test_other_programs_files_are_no_networks(write):
    files = {
        "a.json": ('{"network_type": "feedforward"}', True),
        "package.json": ('{"name": "x"}', False),
        "a.net": ("FANN_FLO_2.1\n", True),
        "pajek.net": ("*Vertices 9\n", False),
        "a.nnet": ("", True),
        "a.golden": ("", False),
    }
    for name, (content, expected) in files.items():
        assert is_network(write(name, content)) == expected, name


@pytest.mark.parametrize("job", ["load('a.onnx')", "save(nncalc.load(sys.argv[1]), 'a.onnx')"])
def test_without_the_onnx_extra(job):
    done = python(f"import sys, nncalc; sys.modules['onnx'] = None; nncalc.{job}", XOR)
    assert "pip install 'nncalc[onnx]'" in done.stderr.splitlines()[-1]


def test_reading_leaves_the_onnx_package_unloaded_and_usable(tmp_path):
    nncalc.save(nncalc.load(XOR), tmp_path / "xor.onnx")
    done = python(
        "import sys, nncalc\n"
        "network = nncalc.load(sys.argv[1])\n"
        "print('onnx' in sys.modules)\n"
        "import onnx\n"
        "nncalc.save(network, sys.argv[1])\n"
        "onnx.checker.check_model(onnx.load(sys.argv[1]))\n"
        "print(nncalc.load(sys.argv[1]).fire([0, 1]))",
        tmp_path / "xor.onnx",
    )
    assert (done.stdout, done.stderr) == ("False\n[1.]\n", "")


def test_a_file_is_not_converted_onto_itself(run, write):
    path = write("net.yaml", "# a comment\nneurons: {y: }")
    assert run("convert", path, "./net.yaml").status == 2
    assert path.read_text().startswith("# a comment")


def test_training_does_not_start_if_the_header_is_someone_elses(run, write):
    write("own.h", "int mine;")
    assert "own.h: nncalc did not write" in run("train", "no.yaml", "no.csv", "-o", "own.c").err
