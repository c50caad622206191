import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same, assert_same_elements, to_tf
from samples import random_sparse
from tensorflow.core.framework import tensor_pb2

SHAPES = [(), (0,), (300,), (4, 5), (3, 0), (2, 3, 4), (2, 2, 3, 2)]


@pytest.mark.parametrize("dtype", samples.DTYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_bytes_are_tensorflows_and_each_reads_the_others(dtype, shape):
    tensor = random_sparse(shape, dtype)
    ours, theirs = fm.io.serialize_sparse(tensor), tf.io.serialize_sparse(to_tf(tensor))
    assert_same(ours, theirs)
    assert_same(fm.io.deserialize_sparse(theirs.numpy(), dtype), to_tf(tensor))
    parts = tf.raw_ops.DeserializeSparse(serialized_sparse=ours, dtype=dtype)
    assert_same(tensor, tf.SparseTensor(*parts))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64", "complex64", "string"])
@pytest.mark.parametrize("shape", SHAPES[3:])
def test_many(dtype, shape):
    tensor = random_sparse(shape, dtype)
    theirs = tf.io.serialize_many_sparse(to_tf(tensor))
    assert_same(fm.io.serialize_many_sparse(tensor), theirs)
    back = fm.io.deserialize_many_sparse(theirs.numpy(), dtype)
    assert_same(back, tf.io.deserialize_many_sparse(theirs, dtype))


@pytest.mark.parametrize("out_type", ["string", "variant"])
@pytest.mark.parametrize("leading", [(1,), (5,), (2, 3), (2, 1, 3)])
@pytest.mark.parametrize("rank", [0, 1, 3])
def test_leading_dimensions_and_the_largest_shape(out_type, leading, rank):
    rng = np.random.default_rng([rank, *leading])
    parts = [random_sparse(rng.integers(1, 5, rank), seed=i) for i in range(np.prod(leading))]

    def stacked(form):
        return np.stack([fm.io.serialize_sparse(part, form) for part in parts]).reshape(*leading, 3)

    theirs = tf.raw_ops.DeserializeSparse(serialized_sparse=stacked("string"), dtype="float32")
    assert_same(fm.io.deserialize_sparse(stacked(out_type), "float32"), tf.SparseTensor(*theirs))


@pytest.mark.parametrize("out_type", ["string", "variant"])
@pytest.mark.parametrize("block_rows", [None, 2])
def test_in_a_pipeline(out_type, block_rows):
    tensor = random_sparse((23, 4, 5))
    rows = fm.Dataset.from_tensor_slices(tensor).with_options(block_rows=block_rows)
    expected = tf.data.Dataset.from_tensor_slices(to_tf(tensor)).batch(4)
    back = fm.io.deserialize_many_sparse(fm.element, "float32")
    one_by_one = rows.map(fm.io.serialize_sparse(fm.element, out_type)).map(lambda x: x).batch(4)
    assert_same_elements(one_by_one.map(back), expected)
    by_batch = rows.batch(7).map(fm.io.serialize_many_sparse(fm.element, out_type)).unbatch()
    assert_same_elements(by_batch.batch(4).map(back), expected)
    assert by_batch.batch(4).map(back).element_spec == fm.SparseTensorSpec(None, "float32")


def test_the_variant_form_copies_nothing():
    tensor = fm.SparseTensor([[0, 1]], np.float32([1]), [1, 2])
    values = tensor.values
    variants = fm.io.serialize_sparse(tensor, "variant")
    values[0] = 5
    assert fm.io.deserialize_sparse(variants, "float32").values.tolist() == [5]


@pytest.mark.parametrize("shape", [(6,), (0, 4)])
def test_rank_one_and_empty_batches_which_tensorflow_refuses(shape):
    tensor = random_sparse(shape)
    back = fm.io.deserialize_many_sparse(fm.io.serialize_many_sparse(tensor), "float32", len(shape))
    assert (back.indices.tolist(), back.shape[0]) == (tensor.indices.tolist(), shape[0])


def test_unordered_entries_keep_their_order():
    tensor = random_sparse((5, 6), ordered=False)
    back = fm.io.deserialize_sparse(fm.io.serialize_sparse(tensor), "float32")
    assert model.plain(back) == model.plain(tensor)


@pytest.mark.parametrize("dtype", samples.DTYPES)
def test_typed_fields_are_read_and_their_last_value_repeats(dtype):
    value = samples.dense(np.random.default_rng(3), (), dtype)
    proto = tf.make_tensor_proto(value.item() if dtype == "string" else value, dtype, shape=[3])
    assert not proto.tensor_content
    indices, _, shape = fm.io.serialize_sparse(fm.SparseTensor([[0], [1], [2]], [1, 1, 1], [3]))
    ours = fm.io.deserialize_sparse([indices, proto.SerializeToString(), shape], dtype)
    assert_same(ours.values, tf.io.parse_tensor(proto.SerializeToString(), dtype))


def proto(values, dtype=np.int64):
    return tf.io.serialize_tensor(np.array(values, dtype)).numpy()


def claiming(*dims):
    shape = {"dim": [{"size": size} for size in dims]}
    return tensor_pb2.TensorProto(dtype=9, tensor_shape=shape, int64_val=[0]).SerializeToString()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([proto([[7]]), proto([1]), proto([7])], r"indices\[0\] = \[7\] is out of range"),
        ([proto([[-1]]), proto([1]), proto([7])], r"\[-1\] is out of range"),
        ([proto([[0]]), proto([1, 2]), proto([7])], "1 indices but 2 values"),
        ([proto([[0, 0]]), proto([1]), proto([7])], "2 columns, but dense_shape has rank 1"),
        ([proto([0]), proto([1]), proto([7])], "indices must be a matrix"),
        ([proto([[0]]), proto([1]), proto(7)], "dense_shape must be a vector"),
        ([proto([[0]]), proto([1]), proto([-7])], r"\[-7\] has a negative dimension"),
        ([proto([[0]]), proto([1], "f4"), proto([7])], "values: .* holds float32, not int64"),
        ([proto([[0]])[:-1], proto([1]), proto([7])], "indices: .* of 21 bytes is cut short"),
        ([claiming(2**40, 2**40), proto([1]), proto([7])], r"1099511627776\] overflows"),
        ([claiming(2**40, 1), proto([1]), proto([7])], "leaves out 1099511627775 values"),
        ([b"hello", b"", b""], "indices: .*TensorProto"),
    ],
)
def test_malformed_parts_are_named(parts, message):
    good = [proto([[0]]), proto([1]), proto([7])]
    with pytest.raises(fm.DataError, match=f"deserialize_many_sparse: item 1: .*{message}"):
        fm.io.deserialize_many_sparse([good, parts], "int64")


def test_wrong_shapes_and_ranks():
    vector, matrix = (fm.io.serialize_sparse(random_sparse(shape)) for shape in [(3,), (3, 3)])
    with pytest.raises(fm.DataError, match="item 1: its rank is 2, not 1"):
        fm.io.deserialize_sparse(np.stack([vector, matrix]), "float32")
    with pytest.raises(ValueError, match=r"last dimension must be 3, .*\[2\]"):
        fm.io.deserialize_sparse(vector[:2], "float32")
    with pytest.raises(ValueError, match="must have rank 2"):
        fm.io.deserialize_many_sparse(vector, "float32")
    with pytest.raises(ValueError, match=r"an empty batch .* pass rank"):
        fm.io.deserialize_many_sparse(np.empty((0, 3), object), "float32")
    rows = fm.Dataset.from_tensor_slices(np.stack([vector, matrix]))
    with pytest.raises(fm.DataError, match=r"element 1: .* the first result fixed"):
        list(rows.map(fm.io.deserialize_sparse(fm.element, "float32")))


@pytest.mark.parametrize("dtype", ["float32", "string"])
def test_every_cut_is_an_error_and_no_damage_crashes(dtype):
    parts = list(fm.io.serialize_sparse(random_sparse((4, 5), dtype)))
    rng = np.random.default_rng(0)
    for which, whole in enumerate(parts):
        for size in range(len(whole)):
            with pytest.raises(fm.DataError):
                fm.io.deserialize_sparse([*parts[:which], whole[:size], *parts[which + 1 :]], dtype)
        for _ in range(1000):
            damaged = bytearray(whole)
            damaged[rng.integers(min(len(whole), 24))] = rng.integers(256)
            try:
                result = fm.io.deserialize_sparse(
                    [*parts[:which], bytes(damaged), *parts[which + 1 :]], dtype
                )
            except fm.DataError:
                continue
            assert ((result.indices >= 0) & (result.indices < result.dense_shape)).all()
