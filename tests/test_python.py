import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import NETWORKS

import nncalc
from nncalc.builder import Builder


@pytest.fixture
def xor():
    return nncalc.load(NETWORKS / "xor.yaml")


def test_one_vector_or_a_row_each(xor):
    assert (xor.inputs, xor.outputs) == (("x1", "x2"), ("y",))
    assert xor.fire([0, 1]).tolist() == [1]
    assert xor.fire([[0, 1], [1, 1]]).tolist() == [[1], [0]]
    assert xor.fire(np.empty((0, 2))).shape == (0, 1)


def test_a_network_is_immutable_and_picklable(xor):
    xor.fire([0, 1])
    copy = pickle.loads(pickle.dumps(xor))
    assert copy.fire([0, 1]).tolist() == [1]
    with pytest.raises(AttributeError):
        copy.inputs = ()
    with pytest.raises(ValueError, match="read-only"):
        copy.weights[0] = 5


@pytest.mark.parametrize("name", ["xor", "logistic"])
@pytest.mark.parametrize(
    "values",
    [[1], 1, [[1, 2, 3]], [[[1, 2]]], [[1, 2], [3]], ["a", "b"], [1j, 0], {"x1": 1}, [0, None]],
)
def test_bad_values_raise_the_one_error(name, values):
    with pytest.raises(nncalc.Error):
        nncalc.load(NETWORKS / f"{name}.yaml").fire(values)


def test_a_missing_value_is_found_among_many():
    rows = np.zeros((300_000, 2))
    rows[[200_000, 250_000], 1] = np.inf
    with pytest.raises(nncalc.Error, match=r"index 200000\): input 'a1' is inf"):
        nncalc.load(NETWORKS / "logistic.yaml").fire(rows)


def test_a_frame_in_another_order_is_refused(xor):
    class Frame(list):
        columns = ("x2", "x1")

    with pytest.raises(nncalc.Error, match="put them in the order x1, x2"):
        xor.fire(Frame([[0, 1]]))


def test_a_masked_value_is_missing(xor):
    with pytest.raises(nncalc.Error, match="'x2' is nan"):
        xor.fire(np.ma.array([1, 1], mask=[False, True]))


def test_a_missing_file_suggests_the_nearest():
    with pytest.raises(nncalc.Error, match=r"did you mean '.*xor\.yaml'"):
        nncalc.load(NETWORKS / "xorr.yaml")


def test_dense_layers_agree_with_numpy_from_several_threads():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(40, 8)), random.normal(size=(3, 40))
    builder = Builder()
    builder.inputs = list("abcdefgh")
    builder.add_layer(40, activation="tanh", weights=first, bias=0.5)
    builder.add_layer(3, weights=second)
    network = builder.build()
    rows = random.normal(size=(100_001, 8))
    expected = np.tanh(rows @ first.T + 0.5) @ second.T
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(
            list(pool.map(network.fire, rows[:999])), expected[:999], 0, 1e-12
        )
        for result in pool.map(network.fire, [rows] * 4):
            np.testing.assert_allclose(result, expected, 0, 1e-12)
