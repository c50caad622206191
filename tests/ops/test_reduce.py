import functools
import itertools

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from checking import check_with_tensorflow
from oracle import from_tf, to_tf

FORMS = pytest.mark.parametrize(("rank", "ragged_rank"), samples.FORMS)


@FORMS
@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *itertools.product(["sum", "mean", "min", "max"], ["int32", "float32"]),
        *[("sum", "complex64"), ("prod", "int64"), ("max", "int8"), ("min", "float16")],
        *[("any", "bool"), ("all", "bool")],
    ],
)
def test_reductions(rank, ragged_rank, name, dtype):
    axes = [None, -1, *range(rank - 1), *map(list, itertools.combinations(range(rank), 2))]
    keepdims = ragged_rank == 0 and rank % 2 == 0
    # TensorFlow's dense mean of no integers is not defined.
    least = int(name == "mean" and dtype == "int32" and ragged_rank == 0)
    check_with_tensorflow(
        lambda lib, x: [getattr(lib.math, f"reduce_{name}")(x, axis, keepdims) for axis in axes],
        lambda rng: samples.tree(rng, rank, ragged_rank, dtype, least),
        count=3,
    )


@FORMS
def test_keepdims_is_expand_dims_where_tensorflow_gets_ragged_ranks_wrong(rank, ragged_rank):
    x = samples.tree(np.random.default_rng(0), rank, ragged_rank, rows=3)
    for count in range(1, rank + 1):
        for axes in itertools.combinations(range(rank), count):
            expected = from_tf(
                functools.reduce(tf.expand_dims, axes, tf.reduce_sum(to_tf(x), axes))
            )
            assert model.plain(fm.math.reduce_sum(x, axes, True))[3] == model.plain(expected)[3]


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("shape", [(20000, 3), (3, 20000), (2, 9000, 2)])
@pytest.mark.filterwarnings("ignore:invalid value encountered in reduce")
def test_long_rows_with_nan_and_infinities(name, shape):
    x = np.random.default_rng(0).normal(size=shape)
    x.flat[[7, 20001, 30002]] = np.nan, np.inf, -np.inf
    for axis in range(len(shape)):
        ours = getattr(fm.math, f"reduce_{name}")(x, axis)
        np.testing.assert_allclose(ours, getattr(np, name)(x, axis), 1e-9)


@FORMS
@pytest.mark.parametrize(("exclusive", "reverse"), list(itertools.product([False, True], repeat=2)))
def test_cumsum(rank, ragged_rank, exclusive, reverse):
    check_with_tensorflow(
        lambda lib, x: [lib.math.cumsum(x, axis, exclusive, reverse) for axis in range(rank)],
        lambda rng: samples.tree(rng, rank, ragged_rank, "float32", least=1),
        count=3,
    )


@pytest.mark.parametrize(("rank", "ids_rank"), [(1, 1), (3, 1), (3, 2), (2, 2)])
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_unsorted_segment_sum(rank, ids_rank, dtype):
    def make_case(rng):
        data, segments = samples.tree(rng, rank, 0, dtype), rng.integers(1, 4)
        return data, rng.integers(-1, segments, data.shape[:ids_rank]), segments

    check_with_tensorflow(lambda lib, *case: lib.math.unsorted_segment_sum(*case), make_case)


def test_unsorted_segment_sum_of_ragged_rows():
    check_with_tensorflow(
        lambda lib, data, ids: lib.math.unsorted_segment_sum(data, ids, 3),
        lambda rng: (samples.tree(rng, 3, 2, rows=5), rng.integers(3, size=5)),
        lambda data, ids: tf.math.unsorted_segment_sum(data, ids, 3),
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("width", [3, 8, 9, 20, 64])
def test_extremes_of_rows_with_nan_and_zeros(dtype, width):
    rng = np.random.default_rng(width)
    x = rng.normal(size=(3 * width, width)).astype(dtype)
    x[range(width), range(width)] = np.nan
    x[-width:] = np.maximum(x[-width:], 0)
    np.testing.assert_array_equal(fm.math.reduce_max(x, 1), x.max(1))
    np.testing.assert_array_equal(fm.math.reduce_min(x, 1), x.min(1))


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize("width", [8, 11, 20, 255])
def test_a_row_of_floats_gives_the_same_bits_among_others(name, width):
    rng = np.random.default_rng(width)
    x = rng.normal(1, 0.3, (23, width)).astype("float32")
    if name == "sum":  # These cancel, so that the order shows in spite of float64.
        x[:, :4] = [1e18, -1e18, 3e12, -3e12]
        x = rng.permuted(x, axis=1)
    reduce = getattr(fm.math, f"reduce_{name}")
    assert reduce(x, 1).tolist() == [reduce(row) for row in x]
