import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same, to_tf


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
