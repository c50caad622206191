"""tf.data as its guide teaches. Each workload is the function of its name."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from workloads import Form, line_count, load_tokens

from .tf_data import (
    AUTO,
    CSV_DEFAULTS,
    Dataset,
    click_features,
    click_records,
    deserialize,
    lines_and_table,
    load_sparse,
    log1p,
    normalize,
    parsed_in_batches,
    prefetched,
)


def sparse_rows(data: Path) -> Form:
    csr, sparse = load_sparse(data)
    rows = Dataset.from_tensor_slices(sparse).shuffle(csr.shape[0])
    return prefetched(csr.shape[0], rows.map(log1p, AUTO).batch(1024))


def sparse_serialized(data: Path) -> Form:
    csr, sparse = load_sparse(data)
    rows = Dataset.from_tensor_slices(sparse).map(tf.io.serialize_sparse, AUTO)
    return prefetched(csr.shape[0], rows.shuffle(10_000).batch(1024).map(deserialize, AUTO))


def padded_tokens(data: Path) -> Form:
    values, splits = load_tokens(data)
    rows = Dataset.from_tensor_slices(tf.RaggedTensor.from_row_splits(values, splits))
    rows = rows.shuffle(len(splits)).map(lambda x: tf.concat([[1], x, [2]], 0), AUTO)
    return prefetched(len(splits) - 1, rows.padded_batch(256))


def clicks_tfrecord(data: Path) -> Form:
    rows, records = click_records(data, "", AUTO)
    features = click_features(tf.io.VarLenFeature(tf.int64))
    parsed = records.map(lambda x: tf.io.parse_single_example(x, features), AUTO)
    return prefetched(rows, parsed.batch(4096))


def clicks_gzip(data: Path) -> Form:
    return parsed_in_batches(data, ".gz", AUTO)


def clicks_csv(data: Path) -> Form:
    rows = tf.data.experimental.CsvDataset(str(data / "clicks.csv"), CSV_DEFAULTS, header=True)
    return prefetched(line_count(data / "clicks.csv") - 1, rows.batch(4096))


def text_lines(data: Path) -> Form:
    rows, lines, table = lines_and_table(data)
    ids = lines.map(lambda x: tf.concat([[1], table[tf.strings.split(x)], [2]], 0), AUTO)
    return prefetched(rows, ids.padded_batch(256))


def dense_images(data: Path) -> Form:
    images = np.load(data / "images.npy")
    rows = Dataset.from_tensor_slices(images).shuffle(len(images)).map(normalize, AUTO)
    return prefetched(len(images), rows.batch(256))


def form(workload: str, data: Path) -> Form:
    build: Callable[[Path], Form] = globals()[workload]
    return build(data)
