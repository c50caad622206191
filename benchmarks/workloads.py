"""Feedmill's side of the reference workloads, with their targets and how they are timed.

The pipelines are written as a newcomer would write them: row by row, batch last, no tuning.
"""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import feedmill as fm
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

Form = tuple[int, Callable[[], Iterable[object]]]


def rows_per_second(rows: int, epoch: Callable[[], Iterable[object]], seconds: float = 3) -> float:
    """The best whole epoch, start-up included, of as many as fit in the time (two at least)."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        for _ in epoch():
            pass
        times.append(time.perf_counter() - start)
    return rows / min(times)


def load_tokens(data: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    file = np.load(data / "tokens.npz")
    return file["values"], file["row_splits"]


def line_count(path: Path) -> int:
    return path.read_bytes().count(b"\n")


def sparse_matrix(data: Path) -> fm.SparseTensor:
    return fm.SparseTensor.from_scipy(scipy.sparse.load_npz(data / "sparse.npz"))


def sparse_rows(data: Path) -> Form:
    rows = fm.Dataset.from_tensor_slices(sparse_matrix(data))
    batches = rows.shuffle().map(fm.math.log1p(fm.element)).batch(1024)
    return len(rows), lambda: ((batch.indices, batch.values) for batch in batches)


def sparse_serialized(data: Path) -> Form:
    rows = fm.Dataset.from_tensor_slices(sparse_matrix(data))
    serialized = rows.map(fm.io.serialize_sparse(fm.element)).shuffle(10_000).batch(1024)
    batches = serialized.map(fm.io.deserialize_many_sparse(fm.element, "float32"))
    batches = batches.with_options(optimize=False)  # The round trip is the work being timed.
    return len(rows), lambda: ((batch.indices, batch.values) for batch in batches)


def padded_tokens(data: Path) -> Form:
    rows = fm.Dataset.from_tensor_slices(fm.RaggedTensor.from_row_splits(*load_tokens(data)))
    ids = fm.pad_along_dimension(fm.element, left_pad=[1], right_pad=[2])
    batches = rows.shuffle().map(ids).padded_batch(256)
    return len(rows), lambda: batches


def clicks_tfrecord(data: Path, suffix: str = "") -> Form:
    dense = {f"d{i}": fm.io.FixedLenFeature([], "float32") for i in range(13)}
    ids = {f"c{i}": fm.io.VarLenFeature("int64") for i in range(26)}
    features = {"label": fm.io.FixedLenFeature([], "int64"), **dense, **ids}
    records = fm.TFRecordDataset(f"{data}/clicks-*.tfrecord{suffix}").shuffle(10_000)
    batches = records.map(fm.io.parse_example(fm.element, features)).batch(4096)
    rows = line_count(data / "clicks.csv") - 1
    return rows, lambda: ([batch[name].indices for name in ids] for batch in batches)


def clicks_gzip(data: Path) -> Form:
    return clicks_tfrecord(data, ".gz")


def clicks_csv(data: Path) -> Form:
    dense = {f"d{i}": "float32" for i in range(13)}
    columns = {"label": "int64", **dense, **{f"c{i}": "int64" for i in range(26)}}
    batches = fm.CsvDataset(data / "clicks.csv", columns).batch(4096)
    return line_count(data / "clicks.csv") - 1, lambda: batches


def text_lines(data: Path) -> Form:
    vocab = fm.Vocabulary.from_file(data / "vocab.txt", first_id=4, default=3, dtype="int32")
    ids = vocab.lookup(fm.strings.split(fm.element))
    lines = fm.TextLineDataset(data / "glosses.txt").shuffle(10_000)
    batches = lines.map(fm.pad_along_dimension(ids, left_pad=[1], right_pad=[2])).padded_batch(256)
    return line_count(data / "glosses.txt"), lambda: batches


def dense_images(data: Path) -> Form:
    images = fm.Dataset.from_tensor_slices(np.load(data / "images.npy"))
    batches = images.shuffle().map(fm.cast(fm.element, "float32") / 255 - 0.5).batch(256)
    return len(images), lambda: batches


PIPELINES: dict[str, tuple[Callable[[Path], Form], float]] = {
    "sparse_rows": (sparse_rows, 3),
    "sparse_serialized": (sparse_serialized, 12),
    "padded_tokens": (padded_tokens, 5),
    "clicks_tfrecord": (clicks_tfrecord, 6),
    "clicks_gzip": (clicks_gzip, 5),
    "clicks_csv": (clicks_csv, 2),
    "text_lines": (text_lines, 10),
    "dense_images": (dense_images, 2.5),
}
