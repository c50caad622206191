"""Slicing, batching and padding give tf.data's elements, specs and cardinalities."""

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same_elements, to_tf


def both(element, pipeline, source="from_tensor_slices"):
    element = model.to_feedmill(element)
    ours = pipeline(getattr(fm.Dataset, source)(element))
    theirs = pipeline(getattr(tf.data.Dataset, source)(to_tf(element)))
    assert_same_elements(ours, theirs)
    return ours, theirs


def spec_facts(spec):
    shape = spec.shape.as_list() if isinstance(spec, tf.TypeSpec) else list(spec.shape)
    return [type(spec).__name__, spec.dtype.name, shape]


PIPELINES = [
    lambda d: d,
    lambda d: d.batch(3),
    lambda d: d.batch(2, drop_remainder=True).batch(2),
    lambda d: d.batch(4).unbatch(),
    lambda d: d.repeat(3).take(7).batch(5),
    lambda d: d.batch(2, drop_remainder=True).unbatch().repeat(0),
]


@pytest.mark.parametrize("dtype", samples.DTYPES)
@pytest.mark.parametrize("rank", [1, 2, 3, 4])
def test_dense_and_sparse(dtype, rank):
    rng = np.random.default_rng([rank, *dtype.encode()])
    for pipeline in PIPELINES:
        shape = rng.integers(1, 6, rank).tolist()
        element = {"dense": samples.dense(rng, shape, dtype)}
        if rank > 1 and dtype not in ("uint32", "uint64"):  # TensorFlow cannot slice the others.
            element["sparse"] = samples.sparse(rng, shape, dtype)
        ours, theirs = both(element, pipeline)
        assert ours.cardinality() == theirs.cardinality()
        specs = [model.each(spec_facts, dataset.element_spec) for dataset in (ours, theirs)]
        assert specs[0] == specs[1]


@pytest.mark.parametrize("dtype", ["int32", "float64", "string"])
@pytest.mark.parametrize("ragged_rank", [1, 2, 3])
@pytest.mark.parametrize("inner", [(), (2,)])
def test_ragged(dtype, ragged_rank, inner):
    rng = np.random.default_rng([ragged_rank, len(inner), *dtype.encode()])
    for pipeline in PIPELINES:
        both(samples.ragged(rng, ragged_rank, dtype, inner, rows=7), pipeline)


@pytest.mark.parametrize("shape", [(6,), (6, 4), (5, 3, 2), (4, 2, 3, 2), (0, 3), (3, 0)])
def test_from_sparse_tensor_slices(shape):
    tensor = model.to_feedmill(samples.sparse(np.random.default_rng(shape), shape))
    theirs = tf.compat.v1.data.Dataset.from_sparse_tensor_slices(to_tf(tensor))
    assert_same_elements(fm.Dataset.from_sparse_tensor_slices(tensor), theirs)


def generated(rows, specs):
    def signature(spec_type):
        return model.each(lambda spec: spec_type(spec[0], spec[1]), specs)

    return (
        fm.Dataset.from_generator(lambda: rows, output_signature=signature(fm.TensorSpec)),
        tf.data.Dataset.from_generator(lambda: rows, output_signature=signature(tf.TensorSpec)),
    )


@pytest.mark.parametrize("rank", [0, 1, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_padded_batch(rank, seed):
    rng = np.random.default_rng([rank, seed])

    def value(dtype):
        return samples.dense(rng, rng.integers(0, 4, rank), dtype)

    def padded_shape():
        longest = [None, -1][rng.integers(2)]
        return [[longest, 3, 5][i] for i in rng.integers(3, size=rank)]

    rows = [(value("int32"), {"s": value("string"), "f": value("float32")}) for _ in range(9)]
    shape = [None] * rank
    specs = ([shape, "int32"], {"s": [shape, "string"], "f": [shape, "float32"]})
    options = {
        "padded_shapes": (padded_shape(), {"s": padded_shape(), "f": padded_shape()}),
        "padding_values": (-1, {"s": "<pad>", "f": 0.5}),
    }
    options = {name: options[name] for name in options if rng.random() < 0.7}
    ours, theirs = (
        d.padded_batch(4, drop_remainder=seed % 2 == 1, **options) for d in generated(rows, specs)
    )
    assert_same_elements(ours, theirs)
    assert model.each(spec_facts, ours.element_spec) == model.each(spec_facts, theirs.element_spec)


@pytest.mark.parametrize("padded_shapes", [5, [5], (5,), [None], (None,), np.array([5])])
def test_the_spellings_of_one_padded_shape(padded_shapes):
    pair = generated([[1], [2, 3]], [[None], "int64"])
    assert_same_elements(*(d.padded_batch(2, padded_shapes, np.int64(9)) for d in pair))


def test_a_row_longer_than_its_padded_shape_fails():
    ours, theirs = generated([[1], [2, 3, 4]], [[None], "int64"])
    with pytest.raises(tf.errors.DataLossError):
        list(theirs.padded_batch(2, [2]))
    with pytest.raises(fm.DataError, match=r"item 1 .* shape \[3\], .* the padded shape \[2\]"):
        list(ours.padded_batch(2, [2]))


def test_sparse_rows_of_different_shapes_batch_to_the_largest():
    rng = np.random.default_rng(0)
    rows = [model.to_feedmill(samples.sparse(rng, rng.integers(1, 6, 2))) for _ in range(7)]
    spec = tf.SparseTensorSpec([None, None], "float32")
    theirs = tf.data.Dataset.from_generator(lambda: map(to_tf, rows), output_signature=spec)
    ours = fm.Dataset.from_generator(lambda: rows)
    assert_same_elements(ours.batch(3), theirs.batch(3))
    assert_same_elements(ours.padded_batch(3), theirs.batch(3))
    assert [batch.shape for batch in ours.padded_batch(4, [9, 8])] == [(4, 9, 8), (3, 9, 8)]


@pytest.mark.parametrize("args", [(5,), (2, 9), (9, 2), (9, -4, -3), (1, 10, 4), (0,)])
@pytest.mark.parametrize("dtype", ["int64", "int32", "float32"])
def test_range(args, dtype):
    ours, theirs = (
        fm.Dataset.range(*args, output_type=dtype),
        tf.data.Dataset.range(*args, output_type=dtype),
    )
    assert_same_elements(ours, theirs)
    assert len(ours) == len(theirs)


@pytest.mark.parametrize("values", [[1, 2], [1, 2**40], [0.5, 1], [True], ["a", b"\0"], [[], []]])
def test_lists_get_tensorflows_dtypes(values):
    assert_same_elements(*(d.from_tensor_slices(values) for d in (fm.Dataset, tf.data.Dataset)))
