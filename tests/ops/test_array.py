import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same, to_tf


@pytest.mark.parametrize("dtype", ["int32", "string"])
@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
@pytest.mark.parametrize("sides", ["left right", "left", "right", ""])
def test_pad_along_dimension_is_a_concatenation(dtype, axis, sides):
    rng = np.random.default_rng(0)
    rows, expected = [], []
    for _ in range(12):
        data = samples.dense(rng, rng.integers(0, 4, 3), dtype)
        pads = {
            side: samples.dense(rng, (rng.integers(3), *data.shape[axis:][1:]), dtype)
            for side in sides.split()
        }
        tiled = {
            side: np.broadcast_to(pad, data.shape[:axis] + pad.shape) for side, pad in pads.items()
        }
        parts = [tiled.get("left"), data, tiled.get("right")]
        expected.append(model.plain(np.concatenate([x for x in parts if x is not None], axis)))
        rows.append({"data": data, **pads})
    pads = {f"{side}_pad": fm.col(side) for side in sides.split()}
    dataset = fm.Dataset.from_generator(lambda: rows).map(
        fm.pad_along_dimension(fm.col("data"), axis, **pads)
    )
    assert [model.plain(x) for x in dataset.with_options(block_rows=12)] == expected


def test_pad_along_a_ragged_dimension():
    words = fm.ragged.constant([[["a"], []], [["b", "c"]]])
    padded = fm.pad_along_dimension(words, left_pad=["<"], right_pad=[">"])
    assert padded.to_list() == [[[b"<", b"a", b">"], [b"<", b">"]], [[b"<", b"b", b"c", b">"]]]
    pairs = fm.ragged.constant([[[1, 2]], []], ragged_rank=1)
    assert fm.pad_along_dimension(pairs, 1, [[8, 9]]).to_list() == [[[8, 9], [1, 2]], [[8, 9]]]
    assert fm.pad_along_dimension(pairs, 2, None, [0]).to_list() == [[[1, 2, 0]], []]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"axis": 2}, ValueError, "axis must be between -k <= axis <= -1 OR 0 <= axis < k"),
        ({"axis": 0.5}, TypeError, "axis must be an int"),
        (
            {"axis": 0, "left_pad": [[1, 2]]},
            ValueError,
            r"must have shape \[None, 3\], not \[1, 2\]",
        ),
        ({"left_pad": [0.5]}, TypeError, "expected int64, but got a float"),
    ],
)
def test_pad_mistakes(options, error, message):
    with pytest.raises(error, match=message):
        fm.pad_along_dimension(np.ones((2, 3), int), **options)


@pytest.mark.parametrize("key", [0, -1, slice(2), slice(1, None), slice(-9, -1), slice(3, 1)])
def test_subscripts_are_numpys(key):
    rng = np.random.default_rng(0)
    rows = [samples.dense(rng, (rng.integers(1, 5), rng.integers(3)), "string") for _ in range(20)]
    dataset = fm.Dataset.from_generator(lambda: rows).map(fm.element[key])
    assert [model.plain(x) for x in dataset] == [model.plain(row[key]) for row in rows]


def test_size_is_tensorflows():
    for value in (
        np.ones((2, 3)),
        fm.SparseTensor([[0, 0]], [1], [4, 5]),
        fm.ragged.constant([[1], []]),
    ):
        assert_same(fm.size(value), tf.size(to_tf(value)))
    with pytest.raises(ValueError, match="out of range for int32"):
        fm.size(fm.SparseTensor([], [], [2**31]))


def test_bag_of_ids_is_numpys_bincount():
    ids = np.random.default_rng(0).integers(20, size=50)
    assert (
        fm.sparse.bag_of_ids(ids, 30).to_dense().tolist() == np.bincount(ids, minlength=30).tolist()
    )
    with pytest.raises(fm.DataError, match=r"the id 3 is outside \[0, 3\)"):
        fm.sparse.bag_of_ids([3], 3)
