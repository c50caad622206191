"""Ops on values of any dtype. Each gives a value at once, or an expression if it gets one."""

from typing import Any

from . import _core, _dtypes
from ._operand import op


def constant(value: object, dtype: _dtypes.DTypeLike | None = None, shape: object = None) -> Any:
    """A NumPy value. Python's numbers become float32, and int32 if they fit, as in TensorFlow.

    With `shape`, a scalar is repeated and anything else reshaped.
    """
    made = _core.constant(value) if dtype is None else _core.constant(value, _dtypes.to_core(dtype))
    if shape is None:
        return made
    return fill(shape, made) if getattr(made, "ndim", 0) == 0 else reshape(made, shape)


argsort = op("argsort")
boolean_mask = op("boolean_mask")
cast = op("cast")
concat = op("concat")
ensure_shape = op("ensure_shape")
expand_dims = op("expand_dims")
fill = op("fill")
gather = op("gather")
one_hot = op("one_hot")
ones_like = op("ones_like")
pad = op("pad")
pad_to_size = op("pad_to_size")
pad_along_dimension = op("pad_along_dimension")
range = op("range")
reshape = op("reshape")
roll = op("roll")
sequence_mask = op("sequence_mask")
shape = op("shape")
size = op("size")
squeeze = op("squeeze")
stack = op("stack")
tile = op("tile")
transpose = op("transpose")
where = op("where")
zeros_like = op("zeros_like")
