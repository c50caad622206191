import pickle

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import scipy.sparse
import tensorflow as tf
from oracle import assert_same, to_tf

from_row_splits = fm.RaggedTensor.from_row_splits


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: fm.SparseTensor([[0, 0], [1, 5]], [1, 2], [2, 5]),
            r"indices\[1\] = \[1, 5\] is out",
        ),
        (
            lambda: fm.SparseTensor([[-1]], [1], [2]),
            r"\[-1\] is out of range for dense_shape \[2\]",
        ),
        (lambda: fm.SparseTensor([[-(2**63)]], [1], [0]), "-9223372036854775808"),
        (lambda: fm.SparseTensor([[0]], [1], [0]), r"out of range for dense_shape \[0\]"),
        (lambda: fm.SparseTensor([[0], [1]], [1], [2]), "2 indices but 1 values"),
        (lambda: fm.SparseTensor([[0]], [1], [2, 2]), "1 columns, but dense_shape has rank 2"),
        (lambda: fm.SparseTensor([0], [1], [2]), r"indices must be a matrix, but has shape \[1\]"),
        (lambda: fm.SparseTensor([[0]], [[1]], [2]), "values must have rank 1"),
        (lambda: fm.SparseTensor([], [], [-3]), r"\[-3\] has a negative dimension"),
        (lambda: fm.SparseTensor([], [], [2**40, 2**40]).to_dense(), r"1099511627776\] overflows"),
        (
            lambda: fm.SparseTensor([], [], [2**40]).to_dense(),
            r"bytes is \d{13}, and the limit max_array_bytes",
        ),
        (lambda: fm.SparseTensor([[1, 0]] * 2, [1, 2], [2, 2]).to_dense(), r"\[1, 0\] is repeated"),
        (lambda: fm.SparseTensor([[0]], [1], [2]).with_values([1, 2]), "2 new values for 1 old"),
        (lambda: from_row_splits([1, 2, 3], [0, 2, 1, 3]), r"row_splits\[2\] = 1 follows 2"),
        (lambda: from_row_splits([1, 2, 3], [1, 3]), "must start at 0, not at 1"),
        (lambda: from_row_splits([1, 2, 3], [0, 4]), "ends at 4, but there are 3 values"),
        (lambda: from_row_splits([1, 2, 3], []), "row_splits is empty"),
        (lambda: from_row_splits(1, [0, 1]), "values must have rank 1 or more"),
        (lambda: fm.RaggedTensor.from_row_lengths([1], [2, -1]), r"row_lengths\[1\] = -1"),
        (lambda: fm.RaggedTensor.from_row_lengths([1], [2**62] * 3), "overflows int64"),
        (lambda: fm.ragged.constant([[1], 2]), "nested equally deep"),
        (lambda: fm.constant([300], "uint8"), "300 is out of range for uint8"),
    ],
)
def test_malformed_values_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize(
    "build",
    [
        lambda: fm.SparseTensor([[0.5]], [1], [2]),
        lambda: from_row_splits([1], np.float32([0, 1])),
        lambda: fm.constant([1, "a"]),
        lambda: fm.constant([1.5], "int32"),
        lambda: fm.constant(2**64),
        lambda: fm.constant(np.zeros(1, "datetime64[s]")),
        lambda: fm.constant(object()),
        lambda: fm.Dataset.from_tensors({1: 2}),
    ],
)
def test_wrong_types(build):
    with pytest.raises(TypeError):
        build()


def test_arrays_that_were_changed_in_place_are_validated_again():
    sparse, ragged = fm.SparseTensor([[0]], [1], [2]), fm.ragged.constant([[1], [2]])
    sparse.indices[0, 0] = ragged.row_splits[1] = 99
    for value in (sparse, ragged):
        with pytest.raises(fm.DataError, match="99"):
            fm.Dataset.from_tensor_slices(value)


def test_endless_nesting_is_refused():
    fields, rows = {}, []
    fields["self"] = fields
    rows.append(rows)
    for build in (lambda: fm.Dataset.from_tensors(fields), lambda: fm.ragged.constant(rows)):
        with pytest.raises(ValueError, match="the limit max_depth is 64"):
            build()


@pytest.mark.parametrize("dtype", ["bool", "float16", "complex128", "int32", "string"])
@pytest.mark.parametrize("shape", [(7,), (4, 5), (3, 0), (2, 3, 4)])
def test_sparse_conversions_are_tensorflows(dtype, shape):
    rng = np.random.default_rng(shape)
    tensor = model.to_feedmill(samples.sparse(rng, shape, dtype, ordered=False))
    theirs = tf.sparse.reorder(to_tf(tensor))
    assert_same(fm.sparse.reorder(tensor), theirs)
    assert_same(tensor.to_dense(), tf.sparse.to_dense(theirs))
    default = samples.dense(rng, (), dtype)
    assert_same(tensor.to_dense(default), tf.sparse.to_dense(theirs, to_tf(default)))
    assert_same(
        fm.SparseTensor.from_dense(tensor.to_dense()),
        tf.sparse.from_dense(tf.sparse.to_dense(theirs)),
    )
    assert model.plain(pickle.loads(pickle.dumps(tensor))) == model.plain(tensor)


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil"])
def test_scipy_matrices_come_in_sorted_and_summed(form):
    rng = np.random.default_rng(0)
    coo = scipy.sparse.coo_array((rng.integers(1, 9, 60), rng.integers(6, size=(2, 60))), (7, 6))
    tensor = fm.SparseTensor.from_scipy(coo.asformat(form))
    assert tensor.indices.tolist() == np.argwhere(coo.toarray()).tolist()
    assert (tensor.to_scipy().toarray() == coo.toarray()).all()
    assert (fm.Dataset.from_tensor_slices(coo).batch(7).peek().to_dense() == coo.toarray()).all()


@pytest.mark.parametrize("dtype", ["int32", "string"])
@pytest.mark.parametrize("ragged_rank", [1, 2, 3])
@pytest.mark.parametrize("inner", [(), (2,)])
def test_ragged_members_are_tensorflows(dtype, ragged_rank, inner):
    rng = np.random.default_rng([ragged_rank, len(inner)])
    ours = model.to_feedmill(samples.ragged(rng, ragged_rank, dtype, inner, rows=6))
    theirs = to_tf(ours)
    members = [
        lambda x: x.values,
        lambda x: x.flat_values,
        lambda x: x.row_splits,
        lambda x: x.row_lengths(),
        lambda x: x.to_tensor(),
        lambda x: x.to_sparse(),
        lambda x: x.with_values(x.values),
        lambda x: x.with_flat_values(x.flat_values),
        lambda x: x[-2],
        lambda x: x[1:-1],
        lambda x: x[9:],
    ]
    for member in members:
        assert_same(member(ours), member(theirs))
        assert_same(fm.evaluate(member(fm.element), ours), member(theirs))
    assert list(ours.shape) == theirs.shape.as_list()
    assert ours.to_list() == theirs.to_list()
    assert model.plain(pickle.loads(pickle.dumps(ours))) == model.plain(ours)


@pytest.mark.parametrize(
    ("lists", "ragged_rank"),
    [([[1, 2], []], None), ([[["a"], []], []], None), ([[], []], None), ([[[1, 2.5]], []], 1)],
)
def test_ragged_constant_is_tensorflows(lists, ragged_rank):
    assert_same(
        *(module.constant(lists, ragged_rank=ragged_rank) for module in (fm.ragged, tf.ragged))
    )


def test_large_ints_are_never_rounded():
    assert fm.constant([1, 2**63 + 1]).tolist() == [1, 2**63 + 1]
    with pytest.raises(OverflowError):
        fm.constant([-1, 2**63 + 1])
