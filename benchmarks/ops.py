"""Times the sparse ops and pad_along_dimension beside TensorFlow, and SciPy where it has the op.

Each library gets its own form of the input, made beforehand: SciPy's is CSR. Prints a Markdown
table of how many times faster Feedmill is.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import feedmill as fm
import numpy as np
import scipy.sparse
import tensorflow as tf

Calls = dict[str, Callable[[], object]]
SIZES = (100, 5_000_000)
COLUMNS = 1 << 16
ROW_LENGTH = 20


class Inputs:
    """Two random matrices with about `size` entries each, and what the ops need beside them."""

    def __init__(self, size: int, dtype: str) -> None:
        rng = np.random.default_rng(0)
        self.dtype, self.rows = dtype, size // ROW_LENGTH
        self.columns = min(COLUMNS, size)
        self.matrices = []
        for _ in range(2):
            places = np.unique(rng.integers(self.rows * self.columns, size=size))
            numbers = rng.integers(1, 1000, len(places))
            values = (
                numbers.astype("S").astype(object) if dtype == "string" else numbers.astype(dtype)
            )
            self.matrices.append((np.stack(np.divmod(places, self.columns), 1), values))
        self.order = rng.permutation(len(self.matrices[0][1]))
        self.keep = self.order % 2 == 0
        self.dense = np.ones((self.columns, 16), "int64" if dtype == "string" else dtype)


def calls(library: Any, inputs: Inputs) -> Calls:
    sparse, shape = library.sparse, [inputs.rows, inputs.columns]
    a, b = (library.SparseTensor(indices, values, shape) for indices, values in inputs.matrices)
    indices, values = inputs.matrices[0]
    unordered = library.SparseTensor(indices[inputs.order], values[inputs.order], shape)
    ragged = library.RaggedTensor.from_row_lengths(values, np.bincount(indices[:, 0]))
    keep, dense, pad = (library.constant(x) for x in (inputs.keep, inputs.dense, values[:1]))
    side = library.constant(inputs.dense[:, 0])
    column = tf.tile(tf.constant(values[None, :1]), [ragged.nrows(), 1])

    def padded() -> object:
        if library is fm:
            return fm.pad_along_dimension(ragged, 1, pad, pad)
        return tf.concat([column, ragged, column], 1)  # What TensorFlow Text's comes down to.

    table: Calls = {
        "reorder": lambda: sparse.reorder(unordered),
        "transpose": lambda: sparse.transpose(a),
        "reshape": lambda: sparse.reshape(a, [-1, 10]),
        "concat": lambda: sparse.concat(1, [a, b]),
        "split": lambda: sparse.split(a, 4, 1),
        "slice": lambda: sparse.slice(a, [1, 1], [inputs.rows, inputs.columns // 2]),
        "retain": lambda: sparse.retain(a, keep),
        "fill_empty_rows": lambda: sparse.fill_empty_rows(a, values[0]),
        "serialize_many_sparse": lambda: library.io.serialize_many_sparse(a),
        "pad_along_dimension": padded,
    }
    if inputs.dtype != "float32":
        ids = library.constant(values[: inputs.rows, None])
        table["cross"] = lambda: sparse.cross([a, ids])
        table["cross_hashed"] = lambda: sparse.cross_hashed([a, ids], 1000)
    if inputs.dtype != "string":
        table["add"] = lambda: sparse.add(a, b)
        table["maximum"] = lambda: sparse.maximum(a, b)
        table["cwise_mul"] = lambda: sparse.cwise_mul(a, side) if library is fm else a * side
        table["reduce_sum"] = lambda: sparse.reduce_sum(a, 1)
        table["reduce_max"] = lambda: sparse.reduce_max(a, 1)
    if inputs.dtype == "float32":
        table["softmax"] = lambda: sparse.softmax(a)
        table["sparse_dense_matmul"] = lambda: sparse.sparse_dense_matmul(a, dense)
    return table


def scipy_calls(inputs: Inputs) -> Calls:
    if inputs.dtype == "string":
        return {}
    shape = inputs.rows, inputs.columns
    a, b = (scipy.sparse.csr_array((v, tuple(i.T)), shape) for i, v in inputs.matrices)
    indices, values = inputs.matrices[0]
    unordered = scipy.sparse.coo_array(
        (values[inputs.order], tuple(indices[inputs.order].T)), shape
    )
    return {
        "reorder": unordered.tocsr,
        "transpose": lambda: a.T.tocsr(),
        "reshape": lambda: a.reshape(-1, 10),
        "concat": lambda: scipy.sparse.hstack([a, b]),
        "slice": lambda: a[1:, 1 : 1 + inputs.columns // 2],
        "add": lambda: a + b,
        "maximum": lambda: a.maximum(b),
        "cwise_mul": lambda: a * inputs.dense[:, 0],
        "reduce_sum": lambda: a.sum(1),
        "reduce_max": lambda: a.max(1),
        "sparse_dense_matmul": lambda: a @ inputs.dense,
    }


def seconds(call: Callable[[], object]) -> float:
    """The best of as many calls as fit in 0.3 s (two at least, unless one takes over a second)."""
    times: list[float] = []
    while sum(times) < (1 if len(times) < 2 else 0.3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    cells: dict[str, dict[str, str]] = {}
    large_leads = []
    for size in SIZES:
        for dtype in ("float32", "int64", "string"):
            inputs = Inputs(size, dtype)
            theirs, scipys = calls(tf, inputs), scipy_calls(inputs)
            for name, call in calls(fm, inputs).items():
                ours = seconds(call)
                lead = seconds(theirs[name]) / ours
                large_leads += [lead] if size == SIZES[-1] else []
                also = f" ({seconds(scipys[name]) / ours:.1f})" if name in scipys else ""
                cells.setdefault(name, {})[f"{size:,} {dtype}"] = f"{lead:.1f}{also}"
    columns = list(cells["reorder"])
    print("| op |", *(f"{column} |" for column in columns))
    print("|---|" + "--:|" * len(columns))
    for name, row in cells.items():
        print(f"| {name} |", *(f"{row.get(column, '')} |" for column in columns))
    print(
        f"\nLarge inputs: {statistics.geometric_mean(large_leads):.1f}x TensorFlow (geometric mean)"
    )


if __name__ == "__main__":
    main()
