import pytest

import nncalc

# Two inputs, two ReLUs, one output.
SMALL = """\
// a comment
2,2,1,2,
2,2,1,
0,
-1,-10,
1,10,
0.5,2,100,
2,4,10,
1,2,
-3,4,
0.5,
-1,
1,-2,
0.25,
"""
# (3, 6) is clipped to (1, 6) and scaled to (0.25, 1). The ReLUs give 2.75 and 2.25,
# so the last sum is -1.5.
EXPECTED = 85


@pytest.fixture
def load(write):
    return lambda text: nncalc.load(write("net.nnet", text))


def one_weight(lows="0", highs="10", means="5,100", ranges="10,2"):
    return f"1,1,1,1\n1,1\n0\n{lows}\n{highs}\n{means}\n{ranges}\n1\n0\n"


def test_limits_and_scaling(load):
    outputs = load(one_weight()).fire([[7], [20], [-3]])
    assert outputs[:, 0] == pytest.approx([100.4, 101, 99], abs=1e-12)


def test_layers_stay_layers(load):
    network = load(SMALL)
    assert network.fire([3, 6]).tolist() == [EXPECTED]
    assert (network.inputs, network.outputs) == (("x1", "x2"), ("y1",))
    assert [layer.shape for layer in network.layers] == [(2, 2), (1, 2)]
    texts = [activation.text for activation in network.activations]
    assert texts == ["clip(x, -1, 1)", "clip(x, -10, 10)", "relu", "relu", "identity"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",\n", "\n"),
        (",\n", " \n\n"),
        ("\n", "\r\n"),
        (",", ", "),
        (",", "\t"),
        ("// a", "\ufeff// a"),
        ("2,2,1,2,\n", "2\n"),
        ("\n2,2,1,\n0,", "\n2,2,1,1,\nThis line is not used"),
        ("0.25,\n", "2.5e-001"),
    ],
)
def test_as_files_are_really_written(load, old, new):
    assert load(SMALL.replace(old, new)).fire([3, 6]).tolist() == [EXPECTED]


@pytest.mark.parametrize(
    "lines",
    [
        ("0", "0", "0", "0"),
        ("0", "0", "0,0", "1,1"),
        ("-inf", "inf", "0,0", "1,1"),
        ("-3.4028235e38", "3.4028235e38", "0", "0"),
    ],
)
def test_no_limits(load, lines):
    network = load(one_weight(*lines))
    assert (network.neurons, network.fire([[-7], [1e9]]).tolist()) == (("y1",), [[-7], [1e9]])


def test_a_limit_on_one_side(load):
    assert load(one_weight("-inf", "0", "0,0", "1,1")).fire([[-7], [7]]).tolist() == [[-7], [0]]
    assert load(one_weight("0", "10", "0", "0")).fire([[-7], [17]]).tolist() == [[0], [10]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-3,4,", "-3,4x,", ":10:4: weights of layer 1: '4x' is not a number"),
        ("-3,4,", "-3,nan,", ":10:4: weights of layer 1: 'nan' is not a number"),
        ("-3,4,", "-3,1_0,", ":10:4: weights of layer 1: '1_0' is not a number"),
        ("-3,4,", "-3,,4,", ":10:4: weights of layer 1: a number is missing"),
        ("-3,4,", "-3,", ":10:1: weights of layer 1: expected 2 numbers, not 1"),
        ("0.25,\n", "", ":13:6: the file ends where there should be a bias of layer 2"),
        ("0.25,\n", "0.25\n1\n", ":15:1: there are more lines than the layer sizes call for"),
        ("\n2,2,1,\n", "\n2,2\n", ":3:1: expected 3 layer sizes, not 2"),
        ("\n2,2,1,\n", "\n2,0,1\n", ":3:1: the layer sizes: expected whole numbers from 1 up"),
        ("\n2,2,1,\n", "\n9000,9000,1\n", ":3:1: too large: the limit is 20,000,000 links"),
        ("\n2,2,1,\n", "\n2,1e30,1\n", ":3:1: too large: the limit is 1,000,000 neurons"),
        ("\n1,10,", "\n1,-11,", ":6:1: the maximum of input 2 is below its minimum"),
        ("2,4,10", "2,0,10", ":8:1: the range of input 2 is 0"),
        ("2,4,10", "2,1e-320,10", ": a weight or bias is not a finite number"),
        (SMALL, "", ":1:1: the file ends where there should be the number of layers"),
    ],
)
def test_damage_is_located(load, old, new, message):
    with pytest.raises(nncalc.Error) as caught:
        load(SMALL.replace(old, new))
    assert f"net.nnet{message}" in str(caught.value)
