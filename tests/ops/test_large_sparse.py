"""Sparse ops beside NumPy models, at sizes that reach their searches, radix sorts and threads."""

import feedmill as fm
import numpy as np
import pytest
import scipy.sparse

sp = fm.sparse
COUNT = 160_000
SHAPES = {
    "short rows": (40_000, 23),
    "long rows": (6, 70_001),
    "one long row": (40, 300_000),
    "rank 1": (500_000,),
    "rank 3": (90, 7, 900),
    "rank 4": (50, 4, 4, 700),
    "rank 5": (9, 9, 9, 9, 99),
}


def tensor_at(places, values, shape):
    return fm.SparseTensor(np.stack(np.unravel_index(places, shape), 1), values, shape)


def entries(seed, form, dtype="float32", count=COUNT):
    """The rising places of a tensor's entries, and their values, none of which is zero."""
    rng = np.random.default_rng(seed)
    places = rng.integers(np.prod(SHAPES[form]), size=count)
    if form == "one long row":
        places[count // 10 :] %= SHAPES[form][1]
    places = np.unique(places)
    signs = rng.choice([-1, 1], len(places))
    return places, (rng.integers(1, 50, len(places)) * signs).astype(dtype)


def tensor_and_dense(seed, form, dtype="float32", count=COUNT):
    places, values = entries(seed, form, dtype, count)
    dense = np.zeros(SHAPES[form], dtype)
    dense.flat[places] = values
    return tensor_at(places, values, dense.shape), dense


def assert_entries(ours, dense, where=None):
    where = dense != 0 if where is None else where
    assert (ours.shape, ours.dtype) == (dense.shape, dense.dtype)
    assert np.array_equal(ours.indices, np.argwhere(where))
    assert np.array_equal(ours.values, dense[where])


def in_a_block(function, *args):
    expression = function(*(fm.element[i] for i in range(len(args))))
    return fm.Dataset.from_tensors(args).repeat(2).map(expression).skip(1).peek()


each_form = pytest.mark.parametrize("form", SHAPES)


@each_form
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
def test_dense_forms(form, dtype):
    tensor, dense = tensor_and_dense(0, form, dtype)
    other = np.resize(np.arange(11).astype(dtype), dense.shape)
    assert np.array_equal(sp.to_dense(tensor), dense)
    assert np.array_equal(sp.to_dense(tensor, 7), np.where(dense == 0, 7, dense))
    assert np.array_equal(in_a_block(sp.to_dense, tensor), dense)
    assert np.array_equal(sp.add(tensor, other), dense + other)
    side = other[(0,) * (other.ndim - 1)]
    assert_entries(sp.cwise_add(tensor, side), dense + side, dense != 0)


def test_adding_entries_keeps_the_other_negative_zeros():
    total = sp.add(fm.SparseTensor([[1]], [2.0], [3]), np.float32([-0.0, -0.0, 0.0]))
    assert total.tobytes() == np.float32([-0.0, 2, 0]).tobytes()


@each_form
@pytest.mark.parametrize(("dtype", "count"), [("float32", COUNT), ("int16", 900), ("float16", 0)])
def test_merges(form, dtype, count):
    a, dense_a = tensor_and_dense(0, form, dtype)
    b, dense_b = tensor_and_dense(1, form, dtype, count)
    either, both = (dense_a != 0) | (dense_b != 0), (dense_a != 0) & (dense_b != 0)
    total = dense_a + dense_b
    assert_entries(sp.add(a, b), total, either)
    assert_entries(sp.add(b, a, 9), total, either & ~(both & (abs(total) < 9)))
    assert_entries(sp.minimum(a, a), dense_a)
    assert_entries(sp.maximum(b, a), np.maximum(dense_a, dense_b), either)
    for axis in {0, a.indices.shape[1] - 1}:
        assert_entries(sp.concat(axis, [a, b]), np.concatenate([dense_a, dense_b], axis))


@each_form
@pytest.mark.parametrize("swapped", [None, 0, 2039, 2040, 70_000])
def test_add_grad_notices_any_pair_out_of_order(form, swapped):
    a, dense_a = tensor_and_dense(0, form)
    total, dense_total = tensor_and_dense(1, form)
    order = np.arange(len(a.values))
    if swapped is not None:
        order[[swapped, swapped + 1]] = swapped + 1, swapped
    for_a, for_total = sp.add_grad(total.values, a.indices[order], total.indices, total.indices)
    assert np.array_equal(for_a, dense_total[dense_a != 0][order])
    assert np.array_equal(for_total, total.values)


@pytest.mark.parametrize("least", [0, -(2**62)])
def test_indices_too_wide_for_one_number_merge_too(least):
    rng = np.random.default_rng(0)
    indices = np.unique(rng.integers(least, 2**62, (9000, 2)), axis=0)
    in_a, in_sum = rng.random((2, len(indices))) < 0.6
    gradient = np.arange(1.0, len(indices) + 1)
    found, _ = sp.add_grad(gradient[in_sum], indices[in_a], indices[:0], indices[in_sum])
    assert np.array_equal(found, (gradient * in_sum)[in_a])


@each_form
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_sorts(form, dtype):
    tensor, dense = tensor_and_dense(0, form, dtype)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(tensor.values))
    shuffled = fm.SparseTensor(tensor.indices[order], tensor.values[order], dense.shape)
    assert_entries(sp.reorder(shuffled), dense)
    assert_entries(in_a_block(sp.reorder, shuffled), dense)
    assert_entries(sp.coalesce(shuffled), dense)
    for perm in (
        None,
        np.roll(range(dense.ndim), 1).tolist(),
        rng.permutation(dense.ndim).tolist(),
    ):
        assert_entries(sp.transpose(tensor, perm), dense.transpose(perm))
    assert_entries(sp.transpose(shuffled), dense.T)

    order = np.append(order, order[0])
    twice = fm.SparseTensor(tensor.indices[order], tensor.values[order], dense.shape)
    dense[tuple(twice.indices[0])] *= 2
    assert_entries(sp.coalesce(twice), dense)
    with pytest.raises(fm.DataError, match="is repeated"):
        sp.transpose(twice)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("size", [600, 40_000, 400_000])
@pytest.mark.parametrize("spread", [0, 3, 1e4, 1e9])
def test_argsort_of_long_rows_is_stable(dtype, size, spread):
    rng = np.random.default_rng(0)
    values = (rng.random(size) ** 9 * spread).astype(dtype)
    assert np.array_equal(fm.argsort(values), np.argsort(values, stable=True))


@each_form
@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_sums_along_the_first_axis(form, dtype):
    tensor, dense = tensor_and_dense(0, form, dtype)
    assert np.array_equal(sp.reduce_sum(tensor, 0), dense.sum(0, "f8").astype("i8").astype(dtype))


@each_form
def test_slices_and_splits(form):
    tensor, dense = tensor_and_dense(0, form)
    for start in ([0] * dense.ndim, [1] * dense.ndim, [n // 3 for n in dense.shape], dense.shape):
        size = [n // 2 for n in dense.shape]
        box = tuple(slice(first, first + n) for first, n in zip(start, size, strict=True))
        assert_entries(sp.slice(tensor, start, size), dense[box])
        part = sp.slice(tensor, start, size)
        kept = np.zeros_like(dense)
        kept[box] = dense[box]
        for order in (slice(None), np.r_[:511, 512, 511, 513 : len(tensor.values)]):
            gradient = sp.slice_grad(part.values, tensor.indices[order], start, part.indices)
            assert np.array_equal(gradient, kept[dense != 0][order])
    for axis in (0, -1):
        parts = zip(sp.split(tensor, 4, axis), np.array_split(dense, 4, axis), strict=True)
        for ours, expected in parts:
            assert_entries(ours, expected)


@each_form
def test_fill_empty_rows(form):
    _, dense = tensor_and_dense(0, form)
    dense[np.random.default_rng(0).random(len(dense)) < 0.4] = 0
    filled, is_empty, places = sp.fill_empty_rows(sp.from_dense(dense), 99, True)
    assert np.array_equal(is_empty, ~dense.reshape(len(dense), -1).any(1))
    dense.reshape(len(dense), -1)[is_empty, 0] = 99
    assert_entries(filled, dense)
    assert np.array_equal(places, np.flatnonzero(filled.values != 99))


@pytest.mark.parametrize("form", ["short rows", "long rows"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("width", [1, 4, 8, 16, 21, 32, 64])
def test_products(form, dtype, width):
    tensor, dense = tensor_and_dense(0, form, dtype)
    rng = np.random.default_rng(0)
    for adjoint, matrix in ((False, dense), (True, dense.T)):
        other = rng.integers(-2, 3, (matrix.shape[1], width)).astype(dtype)
        expected = scipy.sparse.csr_array(matrix) @ other
        assert np.array_equal(sp.sparse_dense_matmul(tensor, other, adjoint), expected)
