"""tf.data, rewritten by hand to batch first. Each workload is the function of its name."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse
import tensorflow as tf
from workloads import Form, line_count, load_tokens

Dataset, AUTO = tf.data.Dataset, tf.data.AUTOTUNE


def prefetched(rows: int, dataset: tf.data.Dataset) -> Form:
    dataset = dataset.prefetch(AUTO)
    return rows, lambda: dataset


def index_batches(rows: int, size: int) -> tf.data.Dataset:
    """One permutation an epoch, cut into batches: no per-row work is left to tf.data."""
    starts = Dataset.range(0, rows, size)
    order = Dataset.from_tensors(rows).map(lambda n: tf.random.shuffle(tf.range(n)))
    return order.flat_map(lambda p: starts.map(lambda i: p[i : i + size]))


def load_sparse(data: Path) -> tuple[scipy.sparse.csr_matrix, tf.SparseTensor]:
    csr = scipy.sparse.load_npz(data / "sparse.npz")
    coo = csr.tocoo()
    return csr, tf.SparseTensor(np.stack([coo.row, coo.col], 1).astype("i8"), coo.data, coo.shape)


def log1p(x: tf.SparseTensor) -> tf.SparseTensor:
    return x.with_values(tf.math.log1p(x.values))


def sparse_rows(data: Path) -> Form:
    csr, _ = load_sparse(data)
    splits = csr.indptr.astype("i8")
    columns = tf.RaggedTensor.from_row_splits(csr.indices.astype("i8"), splits)
    values = tf.RaggedTensor.from_row_splits(csr.data, splits)

    def gather(rows: tf.Tensor) -> tf.SparseTensor:
        picked = tf.gather(columns, rows)
        indices = tf.stack([picked.value_rowids(), picked.values], 1)
        shape = [picked.nrows(), csr.shape[1]]
        return log1p(tf.SparseTensor(indices, tf.gather(values, rows).values, shape))

    return prefetched(csr.shape[0], index_batches(csr.shape[0], 1024).map(gather, AUTO))


def deserialize(x: tf.Tensor) -> tf.SparseTensor:
    return tf.io.deserialize_many_sparse(x, tf.float32)


def sparse_serialized(data: Path) -> Form:
    csr, sparse = load_sparse(data)
    rows = Dataset.from_tensors(sparse).map(tf.io.serialize_many_sparse).unbatch()
    return prefetched(csr.shape[0], rows.shuffle(10_000).batch(1024).map(deserialize, AUTO))


def add_controls(ids: tf.RaggedTensor) -> tf.RaggedTensor:
    column = tf.ones([ids.nrows(), 1], ids.dtype)
    return tf.concat([column, ids, 2 * column], 1)


def padded_tokens(data: Path) -> Form:
    values, splits = load_tokens(data)
    ids, rows = tf.RaggedTensor.from_row_splits(values, splits), len(splits) - 1
    pad = lambda i: add_controls(tf.gather(ids, i)).to_tensor()  # noqa: E731
    return prefetched(rows, index_batches(rows, 256).map(pad, AUTO))


def click_features(variable: object) -> dict[str, object]:
    dense = {f"d{i}": tf.io.FixedLenFeature([], tf.float32) for i in range(13)}
    ids = {f"c{i}": variable for i in range(26)}
    return {"label": tf.io.FixedLenFeature([], tf.int64), **dense, **ids}


def click_records(data: Path, suffix: str, parallel: int | None) -> tuple[int, tf.data.Dataset]:
    files = sorted(map(str, data.glob(f"clicks-*.tfrecord{suffix}")))
    compression = "GZIP" if suffix else None
    records = tf.data.TFRecordDataset(files, compression, num_parallel_reads=parallel)
    with open(data / "clicks.csv") as table:
        return sum(1 for _ in table) - 1, records.shuffle(10_000)


def parsed_in_batches(data: Path, suffix: str, parallel: int | None) -> Form:
    rows, records = click_records(data, suffix, parallel)
    features = click_features(tf.io.VarLenFeature(tf.int64))
    parsed = records.batch(4096).map(lambda x: tf.io.parse_example(x, features), AUTO)
    return prefetched(rows, parsed)


def clicks_tfrecord(data: Path) -> Form:
    return parsed_in_batches(data, "", None)


def clicks_gzip(data: Path) -> Form:
    return parsed_in_batches(data, ".gz", None)


CSV_DEFAULTS = [tf.constant([0], tf.int64), *[[0.0]] * 13, *[tf.constant([0], tf.int64)] * 26]


def clicks_csv(data: Path) -> Form:
    lines = tf.data.TextLineDataset(str(data / "clicks.csv")).skip(1).batch(4096)
    parsed = lines.map(lambda x: tf.io.decode_csv(x, CSV_DEFAULTS), AUTO)
    return prefetched(line_count(data / "clicks.csv") - 1, parsed)


def lines_and_table(data: Path) -> tuple[int, tf.data.Dataset, tf.lookup.StaticHashTable]:
    words = (data / "vocab.txt").read_text().splitlines()
    ids = tf.lookup.KeyValueTensorInitializer(words, np.arange(4, len(words) + 4, dtype="i4"))
    lines = tf.data.TextLineDataset(str(data / "glosses.txt")).shuffle(10_000)
    return line_count(data / "glosses.txt"), lines, tf.lookup.StaticHashTable(ids, 3)


def text_lines(data: Path) -> Form:
    rows, lines, table = lines_and_table(data)

    def encode(batch: tf.Tensor) -> tf.Tensor:
        words = tf.strings.split(batch)
        return add_controls(words.with_values(table[words.values])).to_tensor()

    return prefetched(rows, lines.batch(256).map(encode, AUTO))


def normalize(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.float32) / 255 - 0.5


def dense_images(data: Path) -> Form:
    images = tf.constant(np.load(data / "images.npy"))
    batches = index_batches(len(images), 256).map(lambda i: normalize(tf.gather(images, i)), AUTO)
    return prefetched(len(images), batches)


def form(workload: str, data: Path) -> Form:
    build: Callable[[Path], Form] = globals()[workload]
    return build(data)
