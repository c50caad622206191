"""Between Feedmill's values and TensorFlow's."""

import feedmill as fm
import model
import numpy as np
import tensorflow as tf


def _to_tf(value):
    if isinstance(value, fm.SparseTensor):
        return tf.SparseTensor(value.indices, _to_tf(value.values), value.dense_shape)
    if isinstance(value, fm.RaggedTensor):
        splits = value.nested_row_splits
        return tf.RaggedTensor.from_nested_row_splits(_to_tf(value.flat_values), splits)
    return tf.constant(value, tf.string if np.asarray(value).dtype.kind in "OS" else None)


def to_tf(element):
    return model.each(_to_tf, element)


def _from_tf(value):
    if isinstance(value, tf.SparseTensor):
        return fm.SparseTensor(
            *(x.numpy() for x in (value.indices, value.values, value.dense_shape))
        )
    if isinstance(value, tf.RaggedTensor):
        splits = [level.numpy() for level in value.nested_row_splits]
        return fm.RaggedTensor.from_nested_row_splits(value.flat_values.numpy(), splits)
    return value.numpy()


def from_tf(element):
    return model.each(_from_tf, element)


def assert_same(ours, theirs):
    assert model.plain(ours) == model.plain(from_tf(theirs))


def assert_same_elements(ours, theirs):
    assert [model.plain(e) for e in ours] == [model.plain(from_tf(e)) for e in theirs]
