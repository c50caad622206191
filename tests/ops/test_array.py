import itertools

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from checking import check_with_tensorflow
from oracle import assert_same, to_tf


@pytest.mark.parametrize("key", [0, -1, slice(2), slice(1, None), slice(-9, -1), slice(3, 1)])
def test_subscripts_are_numpys(key):
    rng = np.random.default_rng(0)
    rows = [samples.dense(rng, (rng.integers(1, 5), rng.integers(3)), "string") for _ in range(20)]
    dataset = fm.Dataset.from_generator(lambda: rows).map(fm.element[key])
    assert [model.plain(x) for x in dataset] == [model.plain(row[key]) for row in rows]


def test_pad_to_size():
    assert (
        fm.pad_to_size([[1, 2]], 2, fill=9).tolist()
        == np.pad([[1, 2]], [(0, 1), (0, 0)], constant_values=9).tolist()
    )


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


def forms(ragged=True):
    return pytest.mark.parametrize(
        ("rank", "ragged_rank"), [form for form in samples.FORMS if ragged or form[1] == 0]
    )


KEYS = [
    np.s_[::2],
    np.s_[::-1, None],
    np.s_[:, 1:],
    np.s_[:, -2::-2],
    np.s_[..., :2],
    np.s_[1:, ..., ::-1],
    np.s_[-1, 0],
    np.s_[0, :1],
    np.s_[None, :, :1],
]


@forms()
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing(rank, ragged_rank, key):
    check_with_tensorflow(
        lambda lib, x: x[key],
        lambda rng: samples.tree(rng, max(rank, 2), ragged_rank, least=1),
    )


def test_expressions_as_bounds_and_shapes():
    def function(lib, x, n):
        flat = lib.reshape(x, [-1])
        return x[n:, : n + 1], x[n], lib.reshape(flat[: 2 * n], [n, 2]), lib.fill([n, n + 1], n)

    check_with_tensorflow(
        function,
        lambda rng: (samples.dense(rng, (3, rng.integers(2, 5))), np.int32(rng.integers(3))),
    )


@forms()
@pytest.mark.parametrize("dtype", ["int16", "string"])
@pytest.mark.parametrize("name", ["concat", "stack"])
def test_concat_and_stack(rank, ragged_rank, dtype, name):
    for axis in range(-1, rank):

        def make_case(rng, axis=axis):
            x = samples.tree(rng, rank, ragged_rank, dtype)
            if name == "stack":
                return x, samples.like(rng, x, dtype)
            return x, fm.evaluate(fm.element[(slice(None),) * (axis % rank) + (slice(1, None),)], x)

        check_with_tensorflow(
            lambda lib, x, y, axis=axis: getattr(lib, name)([x, y, x], axis), make_case, count=3
        )


@forms()
@pytest.mark.parametrize("indices_form", [(0, 0), (1, 0), (2, 0), (2, 1)])
def test_gather(rank, ragged_rank, indices_form):
    def make_case(rng):
        params = samples.tree(rng, rank, ragged_rank, "string", rows=3)
        return params, fm.math.floormod(samples.tree(rng, *indices_form), 3)

    check_with_tensorflow(lambda lib, x, i: lib.gather(x, i), make_case)


@pytest.mark.parametrize(("axis", "batch_dims"), [(1, 0), (-1, 0), (1, 1), (2, 1), (2, 2)])
def test_gather_along_inner_axes(axis, batch_dims):
    def make_case(rng):
        params = samples.tree(rng, 3, least=1)
        shape = (*params.shape[:batch_dims], rng.integers(3))
        return params, rng.integers(params.shape[axis], size=shape)

    check_with_tensorflow(
        lambda lib, x, i: lib.gather(x, i, axis=axis, batch_dims=batch_dims), make_case
    )


@forms(ragged=False)
def test_boolean_mask(rank, ragged_rank):
    for axis, end in itertools.combinations(range(rank + 1), 2):

        def make_case(rng, axis=axis, end=end):
            x = samples.tree(rng, rank, 0, "string")
            return x, samples.dense(rng, x.shape[axis:end], "bool")

        check_with_tensorflow(
            lambda lib, x, mask, axis=axis: lib.boolean_mask(x, mask, axis), make_case, count=3
        )


@forms()
@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128", "string"])
def test_ops_that_keep_or_repeat_the_values(rank, ragged_rank, dtype):
    def function(lib, x, y, condition):
        return (
            lib.where(condition, x, y),
            lib.tile(x, [2, 1, 3, 0][:rank]),
            lib.zeros_like(x),
            lib.ones_like(x, "int64"),
            lib.size(x),
            *(lib.expand_dims(x, axis) for axis in range(rank + 1)),
            lib.squeeze(lib.expand_dims(x, -1), [rank]),
        )

    def make_case(rng):
        x = samples.tree(rng, rank, ragged_rank, dtype)
        return x, samples.like(rng, x, dtype), samples.like(rng, x, "bool")

    check_with_tensorflow(function, make_case)


@forms(ragged=False)
@pytest.mark.parametrize("dtype", ["int64", "float16", "string"])
def test_ops_on_dense_values(rank, ragged_rank, dtype):
    def function(lib, x, paddings, shifts):
        return (
            lib.transpose(x),
            lib.transpose(x, np.roll(range(rank), 1).tolist()),
            lib.reshape(x, [1, -1]),
            lib.shape(x),
            lib.ensure_shape(x, [None] * rank),
            lib.pad(x, paddings, constant_values="x" if dtype == "string" else 7),
            lib.roll(x, shifts, list(range(rank))),
        )

    check_with_tensorflow(
        function,
        lambda rng: (
            samples.tree(rng, rank, 0, dtype),
            rng.integers(3, size=(rank, 2)),
            rng.integers(-5, 5, rank),
        ),
    )


@pytest.mark.parametrize("mode", ["REFLECT", "symmetric"])
def test_mirrored_pads(mode):
    check_with_tensorflow(
        lambda lib, x, paddings: lib.pad(x, paddings, mode),
        lambda rng: (samples.dense(rng, rng.integers(3, 5, 3)), rng.integers(3, size=(3, 2))),
    )


@forms(ragged=False)
def test_ops_on_numbers(rank, ragged_rank):
    def function(lib, x, small):
        return (
            lib.where(x > 0),
            lib.where(x > 0, x, 0.5),
            *(lib.argsort(x, axis, stable=True) for axis in (0, -1)),
            lib.argsort(small, direction="DESCENDING", stable=True),
            lib.one_hot(small, 3),
            lib.one_hot(small, 4, "on", "off", axis=0),
            lib.sequence_mask(small),
            lib.sequence_mask(small, 2, "float32"),
        )

    def make_case(rng):
        x = samples.tree(rng, rank, 0, "float32", least=1)
        return x, samples.like(rng, x, "int32") % 6 - 1

    check_with_tensorflow(function, make_case)


def test_range():
    def function(lib, n, x):
        return (
            lib.range(n),
            lib.range(n, -4, -3),
            lib.range(x, 3.0, 0.25),
            lib.range(n, dtype="float64"),
        )

    check_with_tensorflow(function, lambda rng: (rng.integers(9), np.float32(rng.integers(3))))


def test_argsort_puts_nan_last():
    assert fm.argsort([np.nan, np.inf, -0.0, 0.0, -np.inf]).tolist() == [4, 2, 3, 1, 0]


def test_only_a_read_only_input_is_shared():
    x = np.arange(1000)
    assert not np.shares_memory(fm.reshape(x, [10, -1]), x)
    x.flags.writeable = False
    view = fm.reshape(x, [10, -1])
    assert np.shares_memory(view, x) and not view.flags.writeable


@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_a_few_columns_of_many_short_rows(dtype):
    x = np.random.default_rng(0).integers(3, size=(40_000, 3, 2)).astype(dtype)
    for axis, columns in [(1, [2, 0]), (2, [[1, 1], [0, 1]]), (2, 1), (2, np.int64([]))]:
        assert np.array_equal(fm.gather(x, columns, axis=axis), x.take(columns, axis))
    assert np.array_equal(fm.where(x), np.argwhere(x))
    with pytest.raises(ValueError, match="the index 2 is out of range for axis 2 of size 2"):
        fm.gather(x, [0, 2], axis=2)
