"""Ops on SparseTensors, with TensorFlow's results. Entries may be in any order."""

from collections.abc import Sequence
from typing import Any

from ._operand import apply, given

Axes = int | Sequence[int] | None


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


def add(a: object, b: object, threshold: float = 0) -> Any:
    """The sum of operands of one shape: dense if one of them is.

    Where both are sparse and have an entry, a sum whose magnitude is below `threshold` is dropped.
    """
    return apply("sparse.add", a, b, threshold=float(threshold))


def maximum(sp_a: object, sp_b: object) -> Any:
    """The larger value at each index that either has, with 0 where the other has no entry."""
    return apply("sparse.maximum", sp_a, sp_b)


def minimum(sp_a: object, sp_b: object) -> Any:
    """The smaller value at each index that either has, with 0 where the other has no entry."""
    return apply("sparse.minimum", sp_a, sp_b)


def cwise_mul(sp_t: object, dense_t: object) -> Any:
    """The entries times a dense tensor that broadcasts to their shape."""
    return apply("sparse.cwise_mul", sp_t, dense_t)


def cwise_div(sp_t: object, dense_t: object) -> Any:
    """The entries over a dense tensor that broadcasts. Integers divide toward zero."""
    return apply("sparse.cwise_div", sp_t, dense_t)


def cwise_add(sp_t: object, dense_t: object) -> Any:
    """The entries plus a dense tensor that broadcasts. The implicit zeros stay."""
    return apply("sparse.cwise_add", sp_t, dense_t)


def sparse_dense_matmul(
    sp_a: object, b: object, adjoint_a: bool = False, adjoint_b: bool = False
) -> Any:
    """The dense product of two matrices, of which either is sparse."""
    return apply("sparse.sparse_dense_matmul", sp_a, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)


def _reduce(name: str, sp_input: object, axis: Axes, keepdims: bool | None, sparse: bool) -> Any:
    axes = None if axis is None else [axis] if not hasattr(axis, "__len__") else axis
    return apply(name, sp_input, axis=axes, keepdims=bool(keepdims), output_is_sparse=sparse)


def reduce_sum(
    sp_input: object,
    axis: Axes = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
) -> Any:
    """The sums along the given axes, or along all."""
    return _reduce("sparse.reduce_sum", sp_input, axis, keepdims, output_is_sparse)


def reduce_max(
    sp_input: object,
    axis: Axes = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
) -> Any:
    """The largest entries. The implicit zeros take no part, and no entry at all gives 0."""
    return _reduce("sparse.reduce_max", sp_input, axis, keepdims, output_is_sparse)


def softmax(sp_input: object) -> Any:
    """Over the entries along the last dimension; the implicit zeros take no part."""
    return apply("sparse.softmax", sp_input)


def concat(axis: int, sp_inputs: Sequence[object], expand_nonconcat_dims: bool = False) -> Any:
    """Joins along `axis`. The other dimensions must agree, unless they may expand."""
    return apply(
        "sparse.concat", *sp_inputs, axis=axis, expand_nonconcat_dims=expand_nonconcat_dims
    )


def split(sp_input: object, num_split: int, axis: int) -> Any:
    """A list of parts along `axis`; the first ones are one longer if it does not divide."""
    parts = apply("sparse.split", sp_input, num_split=num_split, axis=axis)
    return [parts[i] for i in range(num_split)]


def slice(sp_input: object, start: object, size: object) -> Any:
    """The entries in a box, which ends where the tensor does."""
    return apply("sparse.slice", sp_input, start, size)


def reshape(sp_input: object, shape: object) -> Any:
    """The same row-major places in another shape, of which one dimension may be -1."""
    return apply("sparse.reshape", sp_input, shape)


def transpose(sp_input: object, perm: Sequence[int] | None = None) -> Any:
    """Permutes the axes, or reverses them. The result is in row-major order."""
    return apply("sparse.transpose", sp_input, perm=perm)


def retain(sp_input: object, to_retain: object) -> Any:
    """The entries for which a vector of bools is true."""
    return apply("sparse.retain", sp_input, to_retain)


def fill_empty_rows(
    sp_input: object, default_value: object, return_reverse_index_map: bool = False
) -> tuple[Any, ...]:
    """Gives each row without entries one, at its start.

    Returns the tensor, a bool for each row that was empty and, on request, the place in the result
    of each entry of the input.
    """
    results = apply(
        "sparse.fill_empty_rows",
        sp_input,
        default_value,
        return_reverse_index_map=return_reverse_index_map,
    )
    return tuple(results[i] for i in range(3 if return_reverse_index_map else 2))


def add_grad(
    backprop_val_grad: object, a_indices: object, b_indices: object, sum_indices: object
) -> tuple[Any, Any]:
    """The gradients of the values of both operands of `add`."""
    results = apply("sparse.add_grad", backprop_val_grad, a_indices, b_indices, sum_indices)
    return results[0], results[1]


def slice_grad(
    backprop_val_grad: object, input_indices: object, input_start: object, output_indices: object
) -> Any:
    """The gradient of the values of the input of `slice`."""
    return apply("sparse.slice_grad", backprop_val_grad, input_indices, input_start, output_indices)


def fill_empty_rows_grad(reverse_index_map: object, grad_values: object) -> tuple[Any, Any]:
    """The gradients of the input's values and of the default value of `fill_empty_rows`."""
    results = apply("sparse.fill_empty_rows_grad", reverse_index_map, grad_values)
    return results[0], results[1]


def cross(inputs: Sequence[object], separator: str | bytes | None = None) -> Any:
    """For each row, every way of picking one value from each input, joined by "_X_" by default.

    The inputs are sparse or dense matrices of strings or integers. The sparse ones come first
    whatever the order given, and the last input varies fastest.
    """
    return apply("sparse.cross", *inputs, separator="_X_" if separator is None else separator)


def cross_hashed(
    inputs: Sequence[object],
    num_buckets: int = 0,
    hash_key: int | None = None,
    *,
    strong_hash: bool | None = None,
    salt: Sequence[int] | None = None,
) -> Any:
    """The crosses of `cross` as TensorFlow's very ids.

    Giving `strong_hash` or `salt`, two numbers, selects TensorFlow's SparseCrossHashed, which has
    no hash key and hashes only the low 4 bytes of a sparse integer.
    """
    return apply(
        "sparse.cross_hashed",
        *inputs,
        num_buckets=num_buckets,
        hash_key=hash_key,
        strong_hash=strong_hash,
        salt=salt,
    )
