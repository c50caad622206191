"""Hugging Face datasets, as iterable datasets of Arrow tables.

They shuffle with one Arrow `take`, where a map-style dataset slices out each row. Files are
streamed, since `load_dataset` would otherwise parse them into its cache before the epoch.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
import scipy.sparse
from workloads import Form, line_count, load_tokens

from .jobs import (
    SHUFFLE_WINDOW,
    Array,
    Batch,
    column_batches,
    encoder,
    log1p_batches,
    normalize,
    padder,
)

Finish = Callable[[pa.Table], Iterable[Batch]]


def in_tables(rows: int, dataset: Any, size: int, finish: Finish) -> Form:
    tables = dataset.with_format("arrow")
    return rows, lambda: (batch for table in tables.iter(size) for batch in finish(table))


def fully_shuffled(columns: dict[str, pa.Array], size: int, finish: Finish) -> Form:
    rows = datasets.Dataset(pa.table(columns), fingerprint="unused")  # Saves hashing the data.
    stream = rows.to_iterable_dataset().shuffle(
        buffer_size=len(rows) + 1, max_buffer_input_shards=1
    )
    return in_tables(len(rows), stream, size, finish)


def values_and_splits(column: pa.ChunkedArray) -> tuple[Array, Array]:
    (lists,) = column.chunks
    splits = lists.offsets.to_numpy()
    return lists.flatten().to_numpy(), splits - splits[0]


def sparse_rows(data: Path) -> Form:
    matrix = scipy.sparse.load_npz(data / "sparse.npz")

    def finish(table: pa.Table) -> list[Batch]:
        (columns, splits), (values, _) = map(values_and_splits, table.columns)
        return log1p_batches(splits, columns, values)

    flat = {"columns": matrix.indices, "values": matrix.data}
    lists = {name: pa.ListArray.from_arrays(matrix.indptr, array) for name, array in flat.items()}
    return fully_shuffled(lists, 8 * 1024, finish)


def padded_tokens(data: Path) -> Form:
    values, splits = load_tokens(data)

    def finish(table: pa.Table) -> list[Batch]:
        return padder(*values_and_splits(table["ids"]))(np.arange(len(table)))

    return fully_shuffled({"ids": pa.LargeListArray.from_arrays(splits, values)}, 32 * 256, finish)


def dense_images(data: Path) -> Form:
    pixels = pa.FixedSizeListArray.from_arrays(np.load(data / "images.npy").ravel(), 32 * 32 * 3)

    def finish(table: pa.Table) -> list[Batch]:
        (images,) = table["pixels"].chunks
        return [(normalize(images.flatten().to_numpy().reshape(-1, 32, 32, 3)),)]

    return fully_shuffled({"pixels": pixels}, 256, finish)


def streamed(kind: str, path: Path, **options: object) -> Any:
    return datasets.load_dataset(
        kind, data_files=str(path), split="train", streaming=True, **options
    )


def clicks_csv(data: Path) -> Form:
    path, size = data / "clicks.csv", 8 * 4096
    dense = {f"d{i}": "float32" for i in range(13)}
    types = {"label": "int64", **dense, **{f"c{i}": "int64" for i in range(26)}}
    features = datasets.Features({name: datasets.Value(kind) for name, kind in types.items()})
    rows = streamed("csv", path, features=features, chunksize=size, na_filter=False)
    return in_tables(line_count(path) - 1, rows, size, lambda table: column_batches(table.columns))


def text_lines(data: Path) -> Form:
    path, encode = data / "glosses.txt", encoder(data)
    lines = streamed("text", path)
    return in_tables(line_count(path), lines, SHUFFLE_WINDOW, lambda table: encode(table["text"]))


def form(workload: str, data: Path) -> Form:
    build: Callable[[Path], Form] = globals()[workload]
    return build(data)
