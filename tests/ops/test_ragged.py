import pickle

import feedmill as fm
import numpy as np
import pytest
import samples
import tensorflow as tf
from checking import check_with_tensorflow
from tensorflow.python.ops.ragged import ragged_tensor_shape

RAGGED_FORMS = pytest.mark.parametrize(
    ("rank", "ragged_rank"), [form for form in samples.FORMS if form[1] > 0]
)
Shape = fm.RaggedTensorDynamicShape


@RAGGED_FORMS
@pytest.mark.parametrize("dtype", ["float32", "string"])
def test_accessors_and_constructors(rank, ragged_rank, dtype):
    def function(lib, x):
        ragged = lib.RaggedTensor
        return (
            *(x.values, x.flat_values, x.row_splits, x.row_starts(), x.row_limits()),
            *(x.nested_row_splits[-1], x.value_rowids(), x.bounding_shape(), x.bounding_shape(1)),
            *(x.row_lengths(axis) for axis in range(rank)),
            *(x.merge_dims(outer, inner) for inner in range(rank) for outer in range(inner)),
            x.to_tensor(),
            x.to_tensor(
                "-" if dtype == "string" else -1,
                shape=[None, 2, 5, 1][:rank] if rank == ragged_rank + 1 else None,
            ),
            x.to_sparse(),
            x.with_values(x.value_rowids()),
            ragged.from_row_splits(x.values, x.row_splits),
            ragged.from_row_lengths(x.values, x.row_lengths()),
            ragged.from_row_starts(x.values, x.row_starts()),
            ragged.from_row_limits(x.values, x.row_limits()),
            ragged.from_value_rowids(x.values, x.value_rowids()),
            ragged.from_value_rowids(x.values, x.value_rowids(), x.nrows()),
            ragged.from_uniform_row_length(x, 1),
        )

    check_with_tensorflow(function, lambda rng: samples.tree(rng, rank, ragged_rank, dtype))


@pytest.mark.parametrize("rank", [2, 3, 4])
def test_from_tensor(rank):
    def function(lib, x, lengths):
        from_tensor = lib.RaggedTensor.from_tensor
        return (
            from_tensor(x),
            from_tensor(x, ragged_rank=rank - 1),
            from_tensor(x, lengths),
            from_tensor(x, padding=lib.zeros_like(x[0, 0])),
            from_tensor(x, padding=1, ragged_rank=rank - 1),
        )

    def make_case(rng):
        x = samples.tree(rng, rank, least=1) % 2
        return x, rng.integers(-1, 5, len(x))

    check_with_tensorflow(function, make_case)


def test_from_tensor_with_nested_lengths_and_string_padding():
    x, lengths = np.arange(18).reshape(3, 3, 2), ([3, 0, 1], [1, 2, 0, 1])
    expected = tf.RaggedTensor.from_tensor(x, lengths).to_list()
    assert fm.RaggedTensor.from_tensor(x, lengths).to_list() == expected
    words = fm.RaggedTensor.from_tensor([["", "a", ""], ["", "", ""]], padding="")
    assert words.to_list() == [[b"", b"a"], []]


def test_from_sparse_in_any_order():
    def make_case(rng):
        x = samples.tree(rng, 2, 1).to_sparse()
        order = rng.permutation(len(x.values))
        return fm.SparseTensor(x.indices[order], x.values[order], x.dense_shape)

    check_with_tensorflow(
        lambda lib, x: lib.RaggedTensor.from_sparse(x),
        make_case,
        lambda x: tf.RaggedTensor.from_sparse(tf.sparse.reorder(x)),
    )


@pytest.mark.parametrize(("rank", "ragged_rank"), samples.FORMS)
def test_boolean_mask_and_stack(rank, ragged_rank):
    def function(lib, x, each, rows):
        masked = lib.ragged.boolean_mask(x, rows)
        return lib.ragged.boolean_mask(x, each), masked, lib.ragged.stack([x, masked])

    def make_case(rng):
        x = samples.tree(rng, rank, ragged_rank, "string", least=1)
        return x, samples.like(rng, x, "bool"), samples.dense(rng, (len(x),), "bool")

    check_with_tensorflow(function, make_case)


def test_gather_within_rows():
    def make_case(rng):
        x = samples.tree(rng, 2, 1, least=1)
        return x, samples.tree(rng, 2, 1, rows=len(x)) % x.row_lengths()[:, None].astype("int32")

    check_with_tensorflow(lambda lib, x, i: lib.gather(x, i, axis=1, batch_dims=1), make_case)


@RAGGED_FORMS
def test_arithmetic_broadcasts(rank, ragged_rank):
    def make_case(rng):
        x = samples.tree(rng, rank, ragged_rank, least=1)
        by_row = samples.dense(rng, (len(x), *[1] * (rank - 1)))
        inner = samples.dense(rng, x.flat_values.shape[1:])
        outer = samples.dense(rng, (2, *[1] * rank))
        return x, by_row, inner, outer, fm.math.reduce_sum(x, -1, keepdims=True)

    check_with_tensorflow(lambda lib, x, *others: [x - y for y in others], make_case)


def test_a_uniform_dimension_is_kept_and_broadcasts():
    x = fm.RaggedTensor.from_uniform_row_length(fm.ragged.constant([[1], [], [2, 3], [4]]), 2)
    copies = [pickle.loads(pickle.dumps(x)), fm.Dataset.from_tensors(x).peek(), x[:], x + 0]
    expected = (2, 2, None), [[[1], []], [[2, 3], [4]]]
    assert [(copy.shape, copy.to_list()) for copy in [x, *copies]] == [expected] * 5
    assert x[1].to_list() == [[2, 3], [4]]
    assert (x * [[10], [100]]).to_list() == [[[10], []], [[20, 30], [400]]]


def sizes_of(shape):
    return [np.asarray(shape.dimension_size(axis)).tolist() for axis in range(shape.rank)]


@pytest.mark.parametrize(
    ("sizes", "axis", "lengths"),
    [
        ([2, 3], 1, 3),
        ([2, 3], 1, 1),
        ([1, [2], 4], 0, 3),
        ([2, [2, 1], 1], 2, 5),
        ([2, 1, 4], 1, [3, 0]),
        ([2, 1, [1, 2]], 1, [2, 3]),
        ([2, 2, 1], 2, [0, 1, 2, 3]),
        ([2, [2, 1]], 1, 1),
        ([2, [2, 1]], 1, [2, 1]),
    ],
)
def test_broadcast_dimension(sizes, axis, lengths):
    theirs = ragged_tensor_shape.RaggedTensorDynamicShape.from_dim_sizes(sizes)
    expected = sizes_of(theirs.broadcast_dimension(axis, lengths))
    assert sizes_of(Shape.from_dim_sizes(sizes).broadcast_dimension(axis, lengths)) == expected
    lazy = Shape.from_dim_sizes(sizes).broadcast_dimension(axis, fm.element)
    ours = fm.evaluate(tuple(map(lazy.dimension_size, range(len(sizes)))), lengths)
    assert [size.tolist() for size in ours] == expected


@pytest.mark.parametrize(
    ("sizes", "lengths", "message"),
    [
        ([2, 3], 4, "axis 1 do not broadcast: 3 and 4"),
        ([2, 3], [3, 3], r"axis 1 do not broadcast: 3 and the row lengths \[3, 3\]"),
        ([2, [2, 2]], 2, r"axis 1 do not broadcast: the row lengths \[2, 2\] and 2"),
        ([2, [2, 1]], [2, 2], "axis 1 differ: 1 and 2"),
        ([2, 1], [1, 2, 3], "axis 1 has 2 rows, but there are 3 lengths"),
    ],
)
def test_broadcast_dimension_names_the_axis_and_both_sizes(sizes, lengths, message):
    with pytest.raises(ValueError, match=message):
        Shape.from_dim_sizes(sizes).broadcast_dimension(1, lengths)


@RAGGED_FORMS
def test_broadcast_to(rank, ragged_rank):
    def function(lib, x, y):
        module = fm.ragged if lib is fm else ragged_tensor_shape
        from_tensor = (Shape if lib is fm else module.RaggedTensorDynamicShape).from_tensor
        shape = module.broadcast_dynamic_shape(from_tensor(x), from_tensor(y))
        return module.broadcast_to(y, shape), module.broadcast_to(x, shape.broadcast_to_rank(5))

    def make_case(rng):
        x = samples.tree(rng, rank, ragged_rank, least=1)
        return x, samples.dense(rng, (len(x), *[1] * (rank - 1)))

    check_with_tensorflow(function, make_case, count=3)


def test_a_dynamic_shape_tells_its_ragged_axes():
    shape = Shape.from_tensor(fm.ragged.constant([[[1, 2]], []], ragged_rank=1))
    assert [shape.is_ragged(axis) for axis in range(shape.rank)] == [False, True, False]
    assert repr(shape) == "RaggedTensorDynamicShape([2, [1, 0], 2])"
