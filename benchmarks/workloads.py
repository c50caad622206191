"""Feedmill's side of the reference workloads, with their targets.

The pipelines are written as a newcomer would write them: row by row, batch last, no tuning.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import feedmill as fm
import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from timing import Epoch

Form = tuple[int, Epoch]


class Workload(NamedTuple):
    rows: int
    batches: fm.Dataset
    read: Callable[[Any], object] | None = None  # Asks for the arrays that are made on demand.

    def consume(self, batches: Iterable[Any]) -> Iterable[object]:
        return map(self.read, batches) if self.read else batches

    def epoch(self) -> Iterable[object]:
        return self.consume(self.batches)


def coo(batch: fm.SparseTensor) -> object:
    return batch.indices, batch.values


def load_tokens(data: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    file = np.load(data / "tokens.npz")
    return file["values"], file["row_splits"]


def line_count(path: Path) -> int:
    return path.read_bytes().count(b"\n")


def sparse_matrix(data: Path) -> fm.SparseTensor:
    return fm.SparseTensor.from_scipy(scipy.sparse.load_npz(data / "sparse.npz"))


def sparse_rows(data: Path) -> Workload:
    rows = fm.Dataset.from_tensor_slices(sparse_matrix(data))
    batches = rows.shuffle().map(fm.math.log1p(fm.element)).batch(1024)
    return Workload(len(rows), batches, coo)


def sparse_serialized(data: Path) -> Workload:
    rows = fm.Dataset.from_tensor_slices(sparse_matrix(data))
    serialized = rows.map(fm.io.serialize_sparse(fm.element)).shuffle(10_000).batch(1024)
    batches = serialized.map(fm.io.deserialize_many_sparse(fm.element, "float32"))
    batches = batches.with_options(optimize=False)  # The round trip is the work being timed.
    return Workload(len(rows), batches, coo)


def padded_tokens(data: Path) -> Workload:
    rows = fm.Dataset.from_tensor_slices(fm.RaggedTensor.from_row_splits(*load_tokens(data)))
    ids = fm.pad_along_dimension(fm.element, left_pad=[1], right_pad=[2])
    batches = rows.shuffle().map(ids).padded_batch(256)
    return Workload(len(rows), batches)


def clicks_tfrecord(data: Path, suffix: str = "") -> Workload:
    dense = {f"d{i}": fm.io.FixedLenFeature([], "float32") for i in range(13)}
    ids = {f"c{i}": fm.io.VarLenFeature("int64") for i in range(26)}
    features = {"label": fm.io.FixedLenFeature([], "int64"), **dense, **ids}
    records = fm.TFRecordDataset(f"{data}/clicks-*.tfrecord{suffix}").shuffle(10_000)
    batches = records.map(fm.io.parse_example(fm.element, features)).batch(4096)
    rows = line_count(data / "clicks.csv") - 1
    return Workload(rows, batches, lambda batch: [batch[name].indices for name in ids])


def clicks_gzip(data: Path) -> Workload:
    return clicks_tfrecord(data, ".gz")


def clicks_csv(data: Path) -> Workload:
    dense = {f"d{i}": "float32" for i in range(13)}
    columns = {"label": "int64", **dense, **{f"c{i}": "int64" for i in range(26)}}
    batches = fm.CsvDataset(data / "clicks.csv", columns).batch(4096)
    return Workload(line_count(data / "clicks.csv") - 1, batches)


def text_lines(data: Path) -> Workload:
    vocab = fm.Vocabulary.from_file(data / "vocab.txt", first_id=4, default=3, dtype="int32")
    ids = vocab.lookup(fm.strings.split(fm.element))
    lines = fm.TextLineDataset(data / "glosses.txt").shuffle(10_000)
    batches = lines.map(fm.pad_along_dimension(ids, left_pad=[1], right_pad=[2])).padded_batch(256)
    return Workload(line_count(data / "glosses.txt"), batches)


def dense_images(data: Path) -> Workload:
    images = fm.Dataset.from_tensor_slices(np.load(data / "images.npy"))
    batches = images.shuffle().map(fm.cast(fm.element, "float32") / 255 - 0.5).batch(256)
    return Workload(len(images), batches)


PIPELINES: dict[str, tuple[Callable[[Path], Workload], float]] = {
    "sparse_rows": (sparse_rows, 3),
    "sparse_serialized": (sparse_serialized, 12),
    "padded_tokens": (padded_tokens, 5),
    "clicks_tfrecord": (clicks_tfrecord, 6),
    "clicks_gzip": (clicks_gzip, 5),
    "clicks_csv": (clicks_csv, 2),
    "text_lines": (text_lines, 10),
    "dense_images": (dense_images, 2.5),
}
