"""Seeded random values of every kind, as model values."""

import feedmill as fm
import ml_dtypes
import numpy as np
from model import Ragged, Row, Sparse, to_feedmill

DTYPES = [
    *(["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]),
    *(["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "string"]),
]


def numpy_dtype(name):
    return np.dtype({"string": object, "bfloat16": ml_dtypes.bfloat16}.get(name, name))


def dense(rng, shape, dtype="int32"):
    count = int(np.prod(shape, dtype=int))
    if dtype == "string":
        lengths = rng.choice([0, 1, 3, 8, 200], count)
        return np.array([rng.bytes(length) for length in lengths], object).reshape(shape)
    numbers = rng.integers(0, 2 if dtype == "bool" else 100, shape)
    if dtype.startswith("complex"):
        numbers = numbers + 1j * rng.integers(-9, 9, shape)
    elif not dtype.startswith(("uint", "bool")):
        numbers = (numbers - 50) / (4 if "float" in dtype else 1)
    return np.asarray(numbers).astype(numpy_dtype(dtype))


def sparse(rng, shape, dtype="float32", ordered=True):
    indices = [index for index in np.ndindex(*shape) if rng.random() < 0.3]
    if not ordered:
        indices = [indices[i] for i in rng.permutation(len(indices))]
    values = dense(rng, (len(indices),), dtype).tolist()
    return Sparse(list(zip(indices, values, strict=True)), tuple(shape), numpy_dtype(dtype))


def random_sparse(shape, dtype="float32", seed=0, ordered=True):
    """A Feedmill value."""
    return to_feedmill(sparse(np.random.default_rng([seed, *shape]), shape, dtype, ordered))


def ragged(rng, ragged_rank, dtype="int32", inner=(), rows=None):
    rows = rng.integers(4) if rows is None else rows
    if ragged_rank == 0:
        return Row(dense(rng, (rows, *inner), dtype))
    items = [ragged(rng, ragged_rank - 1, dtype, inner) for _ in range(rows)]
    items = [item.array if isinstance(item, Row) else item for item in items]
    return Ragged(items, ragged_rank, numpy_dtype(dtype), inner)


# The rank and ragged rank of each form of dense or ragged value.
FORMS = [(1, 0), (2, 0), (3, 0), (4, 0), (2, 1), (3, 1), (3, 2), (4, 2), (4, 3)]


def tree(rng, rank, ragged_rank=0, dtype="int32", least=0, rows=None):
    """A Feedmill value whose sizes are from `least` to 3."""
    count = rng.integers(least, 4) if rows is None else rows
    nested_lengths = []
    for _ in range(ragged_rank):
        nested_lengths.append(rng.integers(least, 4, count))
        count = nested_lengths[-1].sum()
    inner = rng.integers(least, 4, max(rank - ragged_rank - 1, 0))
    values = dense(rng, (count, *inner)[:rank], dtype)
    return fm.RaggedTensor.from_nested_row_lengths(values, nested_lengths)


def like(rng, value, dtype):
    """Other values in the same shape."""
    if isinstance(value, fm.RaggedTensor):
        return value.with_flat_values(dense(rng, value.flat_values.shape, dtype))
    return dense(rng, value.shape, dtype)
