import ctypes
import ctypes.util
import math
import re

import numpy as np
import pytest

import nncalc


def fann(sizes, neurons, links, more="scale_included=0", shortcut=0):
    """`neurons` are those after the input layer."""
    return (
        f"FANN_FLO_2.1\nnum_layers={len(sizes)}\nlearning_rate=0.700000\n"
        f"network_type={shortcut}\nlayer_sizes={' '.join(map(str, sizes))} \n{more}\n"
        "neurons (num_inputs, activation_function, activation_steepness)="
        f"{' '.join(map(str, [(0, 0, 0.0)] * sizes[0] + neurons))} \n"
        f"connections (connected_to_neuron, weight)={' '.join(map(str, links))} \n"
    )


def one_neuron(activation, steepness=0.5, **options):
    return fann([2, 2], [(2, activation, steepness), (0, 0, 0.0)], [(0, 2.0), (1, -1.0)], **options)


@pytest.fixture
def load(write):
    return lambda text: nncalc.load(write("net.net", text))


@pytest.mark.parametrize(
    ("activation", "text", "value"),
    [
        (0, "clip(x, -300, 300)", -0.25),
        (1, "step", 0),
        (2, "bipolar", -1),
        (3, "sigmoid", 1 / (1 + math.exp(0.5))),
        (5, "tanh", math.tanh(-0.25)),
        (7, "gaussian", math.exp(-0.0625)),
        (13, "clip(x, -1, 1)", -0.25),
        (18, "relu(clip(x, -300, 300))", 0),
        (19, "leaky_relu(clip(x, -300, 300))", -0.0025),
    ],
)
def test_steepness_goes_into_the_weights(load, activation, text, value):
    network = load(one_neuron(activation))
    assert network.activations[0].text == text
    assert network.fire([0.25])[0] == pytest.approx(value, abs=1e-15)


def test_the_stepwise_sigmoid_jumps_to_its_limits(load):
    sums = [-2.7, -2.64665, -1.47221947, 0, 0.549306154, 2.64665, 2.7]
    outputs = load(one_neuron(4)).fire([[s + 0.5] for s in sums])[:, 0]
    assert outputs == pytest.approx([0, 0.005, 0.05, 0.5, 0.75, 0.995, 1], abs=2e-7)


def test_stored_scaling(load):
    more = (
        "scale_included=1\n"
        "scale_mean_in=10\nscale_deviation_in=4\nscale_new_min_in=-1\nscale_factor_in=0.5\n"
        "scale_mean_out=100\nscale_deviation_out=3\nscale_new_min_out=1\nscale_factor_out=2"
    )
    # 26 becomes (16/4 + 1) × 0.5 - 1 = 1.5, the neuron gives 1, and ((1 - 1)/2 - 1) × 3 + 100 = 97.
    assert load(one_neuron(0, more=more)).fire([26])[0] == pytest.approx(97, abs=1e-12)


def test_a_limit_that_cannot_be_reached_is_left_out(load):
    neurons = [(2, 5, 1.0), (0, 0, 0.0), (2, 0, 1.0), (0, 0, 0.0)]
    network = load(fann([2, 2, 2], neurons, [(0, 1.0), (1, 0.0), (2, 3.0), (3, 1.0)]))
    assert [activation.text for activation in network.activations] == ["tanh", "identity"]
    assert network.fire([0.5])[0] == pytest.approx(3 * math.tanh(0.5) + 1)


def test_shortcut_connections(load):
    links = [(0, 1.0), (1, 1.0), (0, 10.0), (1, 0.5), (2, 2.0)]
    network = load(fann([2, 1, 1], [(2, 0, 1.0), (3, 0, 1.0)], links, shortcut=1))
    assert network.fire([3]).tolist() == [30 + 0.5 + 2 * 4]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace("2.1", "2.0").replace("scale_included=0\n", ""),
        lambda text: text.replace("2.0", "2.00000000000000000000e+000"),
        lambda text: text.replace(".", ",").replace("2,1", "2.1"),
    ],
)
def test_as_files_are_really_written(load, change):
    assert load(change(one_neuron(0))).fire([2]).tolist() == [1.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FLO_2.1", "FIX_2.0", ":1:1: this is a fixed-point FANN network"),
        ("FANN_FLO_2.1", "*Vertices 9", ":1:1: expected a FANN network"),
        ("(2, 3,", "(2, 9,", "FANN cannot run activation FANN_GAUSSIAN_STEPWISE"),
        ("(2, 3,", "(2, 77,", "FANN cannot run activation 77"),
        ("0.5", "-0.5", "a steepness is negative"),
        ("(2, 3,", "(-2, 3,", "impossible number of inputs"),
        ("(2, 3,", "(90000000, 3,", "the limit is 20,000,000 links"),
        ("sizes=2 2", "sizes=2 9000000", "the limit is 1,000,000 neurons"),
        ("sizes=2 2", "sizes=2 2 2", ":5:13: layer_sizes: expected 2 numbers, not 3"),
        ("(0, 2.0)", "(2, 2.0)", "which would be a cycle"),
        ("(0, 2.0)", "(-1, 2.0)", "a source is not a neuron's number"),
        ("2.0)", "-nan)", ":8:47: connections: '-nan' is not a number"),
        (" (1, -1.0)", "", "connections: expected 4 numbers, not 2"),
        ("-1.0) \n", "-1", "a bracket is not closed; is the file cut short?"),
        ("included=0", "included=1", "the setting scale_mean_in is missing"),
        ("included=0", "included=0\nnum_layers=2", ":7:1: num_layers is given twice"),
    ],
)
def test_refusals(load, old, new, message):
    with pytest.raises(nncalc.Error) as caught:
        load(one_neuron(3).replace(old, new))
    assert message in str(caught.value)


@pytest.fixture(scope="module")
def libfann():
    if not (name := ctypes.util.find_library("doublefann")):
        pytest.skip("libfann is not installed")
    library = ctypes.CDLL(name)
    for kind in "standard_array", "shortcut_array", "from_file":
        getattr(library, f"fann_create_{kind}").restype = ctypes.c_void_p
    library.fann_run.restype = ctypes.POINTER(ctypes.c_double)
    return library


def rewired(text, activations, share, random):
    """A file of libfann's with seeded weights and activations, and this share of its links."""
    head, neurons, links, _ = text.rsplit("\n", 3)
    sources = iter(re.findall(r"\((\d+),", links))
    new_neurons, new_links = [], []
    for number, count in enumerate(map(int, re.findall(r"\((\d+),", neurons))):
        own = [next(sources) for _ in range(count)]
        kept = [source for source in own if source == own[0] or random.random() < share]
        steepness = 12 if number < 30 else 0.3
        new_neurons.append(f"({len(kept)}, {random.choice(activations)}, {steepness})")
        new_links += [f"({source}, {random.uniform(-1, 1)})" for source in kept]
    return (
        re.sub("connection_rate=.*", f"connection_rate={share}", head)
        + f"\n{neurons.partition('=')[0]}={' '.join(new_neurons)} "
        + f"\n{links.partition('=')[0]}={' '.join(new_links)} \n"
    )


@pytest.mark.parametrize(
    ("kind", "share"), [("standard", 1), ("shortcut", 1), ("standard", 0.5), ("standard", 0.05)]
)
@pytest.mark.parametrize("activations", [*([n] for n in range(18) if n != 9), [0, 3, 5, 11]])
def test_against_libfann(libfann, tmp_path, kind, share, activations):
    random, path = np.random.default_rng(0), tmp_path / "net.net"
    blank = getattr(libfann, f"fann_create_{kind}_array")(4, (ctypes.c_uint * 4)(20, 30, 6, 2))
    libfann.fann_save(ctypes.c_void_p(blank), bytes(path))
    path.write_text(rewired(path.read_text(), activations, share, random))
    ann = ctypes.c_void_p(libfann.fann_create_from_file(bytes(path)))
    assert ann
    rows = random.normal(size=(30, 20)) * np.geomspace(0.01, 1000, 30)[:, None]
    expected = [libfann.fann_run(ann, row.ctypes.data_as(ctypes.c_void_p))[:2] for row in rows]
    np.testing.assert_allclose(nncalc.load(path).fire(rows), expected, rtol=1e-6, atol=1e-6)
