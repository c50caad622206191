"""Ops on SparseTensors, whose entries may be in any order."""

from typing import Any

from ._operand import apply, given


def to_dense(sp_input: object, default_value: object = None) -> Any:
    """Zeros or empty strings stand between the entries by default. A repeated index is an error."""
    return apply("sparse.to_dense", sp_input, *given(default_value))


def reorder(sp_input: object) -> Any:
    """The entries in row-major order. A repeated index is an error."""
    return apply("sparse.reorder", sp_input)


def coalesce(sp_input: object) -> Any:
    """The entries in row-major order, with the values at a repeated index summed."""
    return apply("sparse.coalesce", sp_input)


def bag_of_ids(ids: object, size: int) -> Any:
    """A bag of words: how often each id below `size` occurs in a vector, as a sparse vector."""
    return apply("sparse.bag_of_ids", ids, size=size)
