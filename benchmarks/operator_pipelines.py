"""A pipeline for each source and transform, written once for Feedmill and tf.data.

operators.cc has the same in C++.
"""

from collections.abc import Callable
from typing import Any, Literal

import feedmill as fm
import numpy as np
import tensorflow as tf
from operator_inputs import Input

Data = Any  # Feedmill's Dataset or TensorFlow's.
Builders = dict[str, Callable[[], Data]]
PARTS = 16


class Pipelines:
    """Those of one library on one input, as a newcomer writes them."""

    def __init__(self, library: Any, given: Input, folder: str) -> None:
        self.library, self.count, self.size = library, given.rows, given.batch_size
        self.folder = f"{folder}/{library.__name__}"
        self.dataset: Any = fm.Dataset if library is fm else tf.data.Dataset
        self.columns = given.columns(library)
        self.rows = self.dataset.from_tensor_slices(self.columns)

    def function(self, body: Callable[..., Any]) -> Any:
        return fm.trace(body) if self.library is fm else body

    def with_batch(self, rows: Data) -> Data:
        """After a function, tf.data takes a ragged row for a dense one."""
        specs = tf.nest.flatten(rows.element_spec) if self.library is tf else []
        if any(isinstance(x, tf.TensorSpec) and x.shape == tf.TensorShape([None]) for x in specs):
            return rows.ragged_batch(self.size)
        return rows.batch(self.size)

    def all(self) -> Builders:
        def batched(build: Callable[[], Data]) -> Callable[[], Data]:
            return lambda: self.with_batch(build())

        others = self.choosing() | self.combining() | self.calling()
        builders = self.batching() | {name: batched(build) for name, build in others.items()}
        x = self.columns.get("x")
        is_sequence = x is not None and len(x.shape) == 2
        return builders | (self.of_sequences() if is_sequence else {})

    def batching(self) -> Builders:
        rows, size = self.rows, self.size
        parity = self.function(lambda row: row["id"] % 2)
        return {
            "single elements": lambda: rows,
            "batch": lambda: rows.batch(size),
            "unbatch": lambda: rows.batch(size + 1).unbatch().batch(size),
            "rebatch": lambda: rows.batch(size + 1).rebatch(size),
            "window": lambda: rows.window(max(size, 32)).flat_map(
                lambda fields: self.dataset.zip(fields).batch(size)
            ),
            "group_by_window": lambda: rows.group_by_window(
                parity, lambda _, window: window.batch(size), max(size, 32)
            ),
        }

    def of_sequences(self) -> Builders:
        """For an input whose `x` is a vector."""
        library, size = self.library, self.size
        vectors = self.rows.map(self.function(lambda row: -row["x"]))
        length = self.function(lambda x: library.size(x))
        x = self.columns["x"]
        longest = x.shape[1] or int(np.max(x.row_lengths()))

        def by_tokens() -> Data:
            if library is fm:
                return vectors.batch_by_tokens(size * longest, length, 64)
            return vectors.bucket_by_sequence_length(length, [64], [size * longest // 64, size])

        def packed(mode: Literal["concat", "next_fit", "best_fit"]) -> Data:
            if library is fm:
                return vectors.map({"x": fm.element}).pack(longest, mode).batch(size)
            # tf.data has no packing. This only joins rows, with no segment ids or positions.
            return vectors.ragged_batch(size)

        return {
            "padded_batch": lambda: vectors.padded_batch(size),
            "ragged_batch": lambda: vectors.ragged_batch(size),
            "sparse_batch": lambda: vectors.sparse_batch(size, [None]),
            "bucket_by_sequence_length": lambda: vectors.bucket_by_sequence_length(
                length, [4, 64], [size] * 3
            ),
            "batch_by_tokens": by_tokens,
            "pack, concat": lambda: packed("concat"),
            "pack, next_fit": lambda: packed("next_fit"),
            "pack, best_fit": lambda: packed("best_fit"),
        }

    def choosing(self) -> Builders:
        """A batch is to follow each of these, and those below."""
        library, rows, function, count = self.library, self.rows, self.function, self.count
        is_large = function(lambda row: library.cast(row["id"] > 70, "int32"))

        def loaded() -> Data:
            rows.save(f"{self.folder}-saved")
            return self.dataset.load(f"{self.folder}-saved")

        return {
            "filter": lambda: rows.filter(function(lambda row: row["id"] < 50)),
            "take": lambda: rows.take(count - 1),
            "take_while": lambda: rows.take_while(function(lambda row: row["id"] < 100)),
            "skip": lambda: rows.skip(count // 2),
            "shard": lambda: rows.shard(2, 1),
            "unique": lambda: rows.map(function(lambda row: row["id"])).unique(),
            "ignore_errors": rows.ignore_errors,
            "rejection_resample": lambda: rows.rejection_resample(
                is_large, [0.6, 0.4], [0.7, 0.3], 1
            ),
            "shuffle, buffer": lambda: rows.shuffle(count // 8),
            "shuffle, full": lambda: rows.shuffle(None if library is fm else count),
            "cache": rows.cache,
            "cache, file": lambda: rows.cache(f"{self.folder}-cache"),
            "load": loaded,
        }

    def combining(self) -> Builders:
        dataset, rows, count = self.dataset, self.rows, self.count
        half, part = rows.take(count // 2), rows.take(count // PARTS)
        choices = dataset.range(2).repeat(count // 2)
        return {
            "enumerate": rows.enumerate,
            "zip": lambda: dataset.zip(rows, dataset.counter()),
            "repeat": lambda: part.repeat(PARTS),
            "concatenate": lambda: half.concatenate(half),
            "sample_from_datasets": lambda: dataset.sample_from_datasets([half, half], seed=1),
            "choose_from_datasets": lambda: dataset.choose_from_datasets([half, half], choices),
            "flat_map": lambda: dataset.range(PARTS).flat_map(lambda _: part),
            "interleave": lambda: dataset.range(PARTS).interleave(lambda _: part, 4, 1, -1),
        }

    def calling(self) -> Builders:
        library, dataset, rows, function = self.library, self.dataset, self.rows, self.function
        ids = self.columns["id"]
        changed = function(lambda row: row["id"] * 2 + 1)

        def with_id(value: Any) -> Data:
            if library is fm:
                return rows.assign(id=value)
            return rows.map(lambda row: row | {"id": value(row)}, -1)

        def opaque(row: Any) -> Any:
            return row["id"] if library is fm else tf.numpy_function(abs, [row["id"]], "int64")

        def random_map() -> Data:
            if library is fm:
                return rows.random_map(lambda row, rng: row["id"] + rng.integers(9), 1)
            rng = np.random.default_rng(1)
            return rows.map(
                lambda row: tf.numpy_function(lambda x: x + rng.integers(9), [row["id"]], "int64")
            )

        def from_sequence() -> Data:
            if library is fm:
                return dataset.from_sequence(ids)
            return dataset.range(self.count).map(
                lambda i: tf.numpy_function(ids.__getitem__, [i], "int64")
            )

        builders: Builders = {
            "map": lambda: with_id(changed),
            "map, callable": lambda: with_id(opaque),
            "scan": lambda: rows.scan(
                np.int64(0), function(lambda total, row: (total + row["id"], row))
            ),
        }
        if len(self.columns) > 1:
            return builders
        spec = library.TensorSpec([], "int64")
        return builders | {
            "random_map": random_map,
            "range": lambda: dataset.range(self.count),
            "from_generator": lambda: dataset.from_generator(lambda: ids, output_signature=spec),
            "from_sequence": from_sequence,
        }

    def batch_first(self) -> Builders:
        """For tf.data: what an expert writes in place of some of the above."""
        count, size = self.count, self.size
        if any(isinstance(column, tf.SparseTensor) for column in self.columns.values()):
            return {}
        whole = self.dataset.from_tensors(self.columns)
        starts = self.dataset.range(0, count, size)

        def each(function: Callable[[Any], Any], fields: Any) -> Any:
            return {name: function(column) for name, column in fields.items()}

        def batches() -> Data:
            return whole.flat_map(
                lambda all: starts.map(lambda i: each(lambda x: x[i : i + size], all), -1)
            )

        def shuffled(all: Any) -> Data:
            order = tf.random.shuffle(tf.range(count))
            return starts.map(lambda i: each(lambda x: tf.gather(x, order[i : i + size]), all), -1)

        def kept(batch: Any) -> Any:
            places = tf.where(batch["id"] < 50)[:, 0]
            return each(lambda x: tf.gather(x, places), batch)

        return {
            "batch": batches,
            "map": lambda: batches().map(lambda batch: batch | {"id": batch["id"] * 2 + 1}),
            "filter": lambda: batches().map(kept, -1),
            "shuffle, full": lambda: whole.flat_map(shuffled),
        }
