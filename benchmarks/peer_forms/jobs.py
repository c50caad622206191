"""Workloads as vectorized functions, for a plain loop or for a loader's threads to call."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import scipy.sparse
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from workloads import line_count, load_tokens

Array = NDArray[Any]
Batch = tuple[Array, ...]

# A shuffle of each window of this many rows moves a row as far as a buffer of 10,000 does.
SHUFFLE_WINDOW = 88 * 256


@dataclass(frozen=True)
class Job:
    """An epoch is `run` on each of `tasks()`. A task may be several batches, to spread costs."""

    rows: int
    tasks: Callable[[], list[Any]]
    run: Callable[[Any], list[Batch]]


def cut(rows: Any, size: int) -> list[Any]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def shuffled(rows: int, size: int) -> list[Array]:
    return cut(np.random.default_rng().permutation(rows), size)


def log1p_batches(splits: Array, columns: Array, values: Array) -> list[Batch]:
    """CSR rows, with splits from 0, as COO batches."""
    indices = np.empty((len(values), 2), np.int64)
    indices[:, 0] = np.repeat(np.arange(len(splits) - 1) % 1024, np.diff(splits))
    indices[:, 1] = columns
    ends = splits[1024:-1:1024]
    return list(zip(np.split(indices, ends), np.split(np.log1p(values), ends), strict=True))


def padder(values: Array, splits: Array) -> Callable[[Array], list[Batch]]:
    """A function from row numbers to padded batches.

    Copying a whole window for each row and masking it is faster than scattering the ids.
    """
    lengths = np.diff(splits)
    widest = lengths.max() + 2
    windows = sliding_window_view(np.pad(values, (1, widest)), widest)
    masks = np.tri(widest, dtype=np.int32)

    def pad(rows: Array) -> Batch:
        length = lengths[rows]
        width = length.max() + 2
        out = windows[splits[rows], :width]
        out *= masks[length, :width]
        out[:, 0], out[np.arange(len(rows)), length + 1] = 1, 2
        return (out,)

    return lambda rows: [pad(batch) for batch in cut(rows, 256)]


def encoder(data: Path) -> Callable[[pa.ChunkedArray], list[Batch]]:
    """A function from a window of lines to shuffled, padded batches of ids."""
    vocabulary = pa.array((data / "vocab.txt").read_text().splitlines())

    def encode(lines: pa.ChunkedArray) -> list[Batch]:
        words = pc.ascii_split_whitespace(lines.combine_chunks())
        ids = pc.index_in(words.values, vocabulary).fill_null(-1).to_numpy() + 4
        order = np.random.default_rng().permutation(len(lines))
        return padder(ids, words.offsets.to_numpy())(order)

    return encode


def column_batches(columns: Any) -> list[Batch]:
    """Columns of Polars or Arrow as batches of NumPy arrays."""
    return list(zip(*(cut(column.to_numpy(), 4096) for column in columns), strict=True))


def normalize(images: Array) -> Array:
    out = images.astype(np.float32)
    out /= 255
    out -= 0.5
    return out


def sparse_rows(data: Path) -> Job:
    matrix = scipy.sparse.load_npz(data / "sparse.npz")

    def gather(rows: Array) -> list[Batch]:
        picked = matrix[rows]
        return log1p_batches(picked.indptr, picked.indices, picked.data)

    return Job(matrix.shape[0], lambda: shuffled(matrix.shape[0], 8 * 1024), gather)


def padded_tokens(data: Path) -> Job:
    values, splits = load_tokens(data)
    rows = len(splits) - 1
    return Job(rows, lambda: shuffled(rows, 8 * 256), padder(values, splits))


def clicks_csv(data: Path) -> Job:
    """Polars parses on all cores, which leaves little to the tasks."""
    path, types = data / "clicks.csv", {f"d{i}": polars.Float32 for i in range(13)}

    def parse() -> list[polars.DataFrame]:
        return cut(polars.read_csv(path, schema_overrides=types), 16 * 4096)

    return Job(line_count(path) - 1, parse, column_batches)


def text_lines(data: Path) -> Job:
    path = data / "glosses.txt"
    one_column = pyarrow.csv.ReadOptions(column_names=["line"])
    verbatim = pyarrow.csv.ParseOptions(delimiter="\x01", quote_char=False)

    def windows() -> list[pa.ChunkedArray]:
        return cut(pyarrow.csv.read_csv(path, one_column, verbatim)["line"], SHUFFLE_WINDOW)

    return Job(line_count(path), windows, encoder(data))


def dense_images(data: Path) -> Job:
    images = np.load(data / "images.npy")

    def gather(rows: Array) -> list[Batch]:
        return [(normalize(images.take(rows, axis=0)),)]

    return Job(len(images), lambda: shuffled(len(images), 256), gather)


JOBS = {
    "sparse_rows": sparse_rows,
    "padded_tokens": padded_tokens,
    "clicks_csv": clicks_csv,
    "text_lines": text_lines,
    "dense_images": dense_images,
}
