"""Times each source and transform beside tf.data, on small rows and on large ones.

Both sides run the same pipeline, as a newcomer writes it. Prints a Markdown table.
"""

from collections.abc import Callable
from typing import Any

import feedmill as fm
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from peers import rows_per_second

Data = Any  # Feedmill's Dataset or TensorFlow's.
SIZES = {"32 B": (40_000, 8, 256), "1 MB": (128, 1 << 18, 4)}  # Rows, floats a row, batch size.


def pipelines(library: Any, rows: NDArray[Any], size: int) -> dict[str, Callable[[], Data]]:
    def function(body: Callable[[Any], Any]) -> Any:
        return body(fm.element) if library is fm else body

    def opaque(x: Any) -> Any:
        return x if library is fm else tf.numpy_function(lambda x: x, [x], x.dtype)

    dataset = fm.Dataset if library is fm else tf.data.Dataset
    slices = dataset.from_tensor_slices(rows)
    lengths = np.resize([rows.shape[1] // 2, rows.shape[1] * 3 // 2], len(rows))
    ragged = library.RaggedTensor.from_row_lengths(rows.ravel(), lengths)
    ragged_rows = dataset.from_tensor_slices(ragged)
    sparse_rows = dataset.from_tensor_slices(ragged.to_sparse())
    spec = library.TensorSpec(rows.shape[1:], "float32")
    generated = dataset.from_generator(lambda: rows, output_signature=spec)
    return {
        "single elements": lambda: slices,
        "batch": lambda: slices.batch(size),
        "batch, ragged": lambda: ragged_rows.batch(size),
        "batch, sparse": lambda: sparse_rows.batch(size),
        "padded_batch": lambda: ragged_rows.map(function(lambda x: -x)).padded_batch(size),
        "unbatch": lambda: slices.batch(size).unbatch().batch(size - 1),
        "map": lambda: slices.map(function(lambda x: x * 2 + 1), -1).batch(size),
        "map, Python": lambda: slices.map(opaque).batch(size),
        "filter": lambda: slices.filter(function(lambda x: x[0] < 0.5)).batch(size),
        "shuffle": lambda: slices.shuffle(len(rows) // 8).batch(size),
        "repeat": lambda: slices.take(len(rows) // 32).repeat(32).batch(size),
        "from_generator": lambda: generated.batch(size),
    }


def rate(rows: int, dataset: Data) -> float:
    return rows_per_second(rows, lambda: dataset, seconds=0.5)


def main() -> None:
    table: dict[str, list[str]] = {}
    for count, width, size in SIZES.values():
        rows = np.random.default_rng(0).random((count, width), np.float32)
        theirs = pipelines(tf, rows, size)
        for name, build in pipelines(fm, rows, size).items():
            ours, peer = rate(count, build()), rate(count, theirs[name]().prefetch(-1))
            table.setdefault(name, []).append(f"{ours:,.0f} ({ours / peer:.1f}x)")
    print("| pipeline |", *(f"rows of {name} |" for name in SIZES))
    print("|---|" + "--:|" * len(SIZES))
    for name, cells in table.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
