"""Serialized sparse tensors. As strings they are TensorFlow's; as variants they copy nothing."""

from typing import Any

from ._dtypes import DTypeLike, to_core
from ._operand import apply


def serialize_sparse(sp_input: object, out_type: DTypeLike = "string") -> Any:
    """Three strings or variants: the indices, the values and the dense shape."""
    return apply("io.serialize_sparse", sp_input, out_type=to_core(out_type))


def serialize_many_sparse(sp_input: object, out_type: DTypeLike = "string") -> Any:
    """Shape [N, 3]: each of the N slices along the first dimension, serialized."""
    return apply("io.serialize_many_sparse", sp_input, out_type=to_core(out_type))


def deserialize_sparse(serialized_sparse: object, dtype: DTypeLike, rank: int | None = None) -> Any:
    """Stacks input of shape [..., 3]: the leading dimensions, then the largest part's shape.

    `rank` is the result's. It is checked if given, and an empty batch needs it.
    """
    return apply("io.deserialize_sparse", serialized_sparse, dtype=to_core(dtype), rank=rank)


def deserialize_many_sparse(
    serialized_sparse: object, dtype: DTypeLike, rank: int | None = None
) -> Any:
    """`deserialize_sparse` for input of shape [N, 3] alone."""
    return apply("io.deserialize_many_sparse", serialized_sparse, dtype=to_core(dtype), rank=rank)
