"""Times Feedmill beside its peers in one run.

Feedmill's pipelines are written as a newcomer would write them: row by row, batch last, no tuning.
Exits 1 if a workload misses its target, a multiple of the fastest peer's rate.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import feedmill as fm
import numpy as np
import scipy.sparse
from peers import WORKLOADS, Form, line_count, load_tokens, rows_per_second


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


def write_raw_arrays(data: Path, raw: Path) -> None:
    """The NumPy inputs, in the form that workloads.cc reads."""
    matrix = sparse_matrix(data)
    tokens, row_splits = load_tokens(data)
    arrays = {"tokens": tokens, "row_splits": row_splits, "images": np.load(data / "images.npy")}
    arrays |= {name: getattr(matrix, name) for name in ("indices", "values", "dense_shape")}
    for name, array in arrays.items():
        array.tofile(raw / name)


def meets_target(name: str, data: Path, cpp: Path | None, raw: Path) -> bool:
    """Prints Feedmill's rate, and its ratio to the fastest peer's."""
    pipeline, target = PIPELINES[name]
    forms = {peer: build for peer, build in WORKLOADS[name].items() if peer != "tfdata"}
    peers = {peer: rows_per_second(*build(data)) for peer, build in forms.items()}
    fastest = max(peers, key=peers.__getitem__)
    rates = {"Python": rows_per_second(*pipeline(data))}
    if cpp:
        rates["C++"] = float(subprocess.check_output([cpp, name, data, raw]))
    ours = ", ".join(f"{key} {r:,.0f} ({r / peers[fastest]:.1f}x)" for key, r in rates.items())
    print(f"{name:18} {fastest} {peers[fastest]:,.0f} rows/s; {ours}; target {target}x", flush=True)
    return min(rates.values()) >= target * peers[fastest]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("workloads", nargs="*", default=PIPELINES, help=", ".join(PIPELINES))
    parser.add_argument("--cpp", type=Path, help="the workloads program, to time C++ too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as raw:
        if args.cpp:
            write_raw_arrays(args.data, Path(raw))
        met = [meets_target(name, args.data, args.cpp, Path(raw)) for name in args.workloads]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
