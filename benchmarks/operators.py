"""Times each source and transform beside tf.data, on small rows and on large ones.

Both sides run the same pipeline, as a newcomer writes it. Prints a Markdown table. Arguments choose
the pipelines whose names hold one of them.
"""

import pathlib
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, Literal

import feedmill as fm
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from workloads import rows_per_second

Data = Any  # Feedmill's Dataset or TensorFlow's.
SIZES = {"32 B": (40_000, 8, 256), "1 MB": (128, 1 << 18, 4)}  # Rows, floats a row, batch size.


class Pipelines:
    """Rows of random floats, and the pipelines of one library on them."""

    def __init__(self, library: Any, rows: NDArray[Any], size: int, folder: str) -> None:
        self.library, self.rows, self.size = library, rows, size
        self.folder = f"{folder}/{library.__name__}-{size}"
        self.dataset: Any = fm.Dataset if library is fm else tf.data.Dataset
        self.slices = self.dataset.from_tensor_slices(rows)
        lengths = np.resize([rows.shape[1] // 2, rows.shape[1] * 3 // 2], len(rows))
        self.ragged = library.RaggedTensor.from_row_lengths(rows.ravel(), lengths)
        self.ragged_rows = self.dataset.from_tensor_slices(self.ragged)
        self.varying = self.ragged_rows.map(self.function(lambda x: -x))

    def function(self, body: Callable[..., Any]) -> Any:
        return fm.trace(body) if self.library is fm else body

    def opaque(self, x: Any) -> Any:
        return x if self.library is fm else tf.numpy_function(lambda x: x, [x], x.dtype)

    def batching(self) -> dict[str, Callable[[], Data]]:
        library, slices, varying, size = self.library, self.slices, self.varying, self.size
        width = self.rows.shape[1]
        length = self.function(lambda x: library.size(x))
        sparse_rows = self.dataset.from_tensor_slices(self.ragged.to_sparse())
        tokens = size * width * 3 // 2

        def by_tokens() -> Data:
            if library is fm:
                return varying.batch_by_tokens(tokens, length, width // 2)
            return varying.bucket_by_sequence_length(length, [width], [3 * size, size])

        def packed(mode: Literal["concat", "next_fit", "best_fit"]) -> Data:
            if library is fm:
                return varying.map({"x": fm.element}).pack(4 * width, mode).batch(size // 4)
            # tf.data has no packing. This joins rows, with no segment ids or positions.
            return varying.ragged_batch(size).map(
                lambda x: tf.reshape(x.flat_values, [-1, 4 * width])
            )

        return {
            "single elements": lambda: slices,
            "batch": lambda: slices.batch(size),
            "batch, ragged": lambda: self.ragged_rows.batch(size),
            "batch, sparse": lambda: sparse_rows.batch(size),
            "padded_batch": lambda: varying.padded_batch(size),
            "ragged_batch": lambda: varying.ragged_batch(size),
            "sparse_batch": lambda: varying.sparse_batch(size, [None]),
            "unbatch": lambda: slices.batch(size).unbatch().batch(size - 1),
            "rebatch": lambda: slices.batch(size).rebatch([size - 1, size + 1]),
            "bucket_by_sequence_length": lambda: varying.bucket_by_sequence_length(
                length, [width], [size, size]
            ),
            "batch_by_tokens": by_tokens,
            "pack, concat": lambda: packed("concat"),
            "pack, next_fit": lambda: packed("next_fit"),
            "pack, best_fit": lambda: packed("best_fit"),
            "window": lambda: slices.window(size).flat_map(lambda w: w.batch(size)),
            "group_by_window": lambda: varying.group_by_window(
                self.function(lambda x: library.size(x, out_type="int64")),
                lambda _, w: w.batch(size),
                size,
            ),
        }

    def others(self) -> dict[str, Callable[[], Data]]:
        """A batch is to follow each of these."""
        library, dataset, slices, function = self.library, self.dataset, self.slices, self.function
        count = len(self.rows)
        spec = library.TensorSpec(self.rows.shape[1:], "float32")
        half, part = slices.take(count // 2), slices.take(count // 32)
        choices = dataset.range(2).repeat(count // 2)
        is_large = function(lambda x: library.cast(x[0] > 0.7, "int32"))
        # tf.data's `unique` takes only integers and strings.
        numbers = dataset.from_tensor_slices(np.array([row.tobytes() for row in self.rows], object))

        def loaded() -> Data:
            slices.save(f"{self.folder}-saved", compression="GZIP")
            return dataset.load(f"{self.folder}-saved", compression="GZIP")

        def from_sequence() -> Data:
            if library is fm:
                return dataset.from_sequence(self.rows)
            return dataset.range(count).map(
                lambda i: tf.numpy_function(self.rows.__getitem__, [i], "float32")
            )

        def random_map() -> Data:
            if library is fm:
                return slices.random_map(lambda x, rng: x + np.float32(rng.random()), 1)
            rng = np.random.default_rng(1)
            return slices.map(
                lambda x: tf.numpy_function(lambda x: x + np.float32(rng.random()), [x], x.dtype)
            )

        return {
            "map": lambda: slices.map(function(lambda x: x * 2 + 1), -1),
            "map, Python": lambda: slices.map(self.opaque),
            "random_map": random_map,
            "filter": lambda: slices.filter(function(lambda x: x[0] < 0.5)),
            "take_while": lambda: slices.take_while(function(lambda x: x[0] < 2)),
            "skip": lambda: slices.skip(count // 2),
            "shard": lambda: slices.shard(2, 1),
            "enumerate": slices.enumerate,
            "unique": numbers.unique,
            "scan": lambda: slices.scan(
                np.float32(0), function(lambda total, x: (total + x[0], x))
            ),
            "ignore_errors": slices.ignore_errors,
            "rejection_resample": lambda: slices.rejection_resample(is_large, [0.5, 0.5], seed=1),
            "shuffle": lambda: slices.shuffle(count // 8),
            "repeat": lambda: part.repeat(32),
            "zip": lambda: dataset.zip(slices, slices),
            "concatenate": lambda: half.concatenate(half),
            "sample_from_datasets": lambda: dataset.sample_from_datasets([half, half], seed=1),
            "choose_from_datasets": lambda: dataset.choose_from_datasets([half, half], choices),
            "flat_map": lambda: dataset.range(32).flat_map(lambda _: part),
            "interleave": lambda: dataset.range(32).interleave(lambda _: part, 4, 1, -1),
            "cache": slices.cache,
            "cache, file": lambda: slices.cache(f"{self.folder}-cache"),
            "load": loaded,
            "counter": lambda: dataset.counter().take(count),
            "from_generator": lambda: dataset.from_generator(
                lambda: self.rows, output_signature=spec
            ),
            "from_sequence": from_sequence,
        }


def rate(rows: int, dataset: Data) -> float:
    return rows_per_second(rows, lambda: dataset, seconds=0.3)


def time_operators(folder: str, wanted: list[str]) -> None:
    table: dict[str, list[str]] = {}
    for count, width, size in SIZES.values():
        rows = np.random.default_rng(0).random((count, width), np.float32)
        sides = [Pipelines(library, rows, size, folder) for library in (fm, tf)]
        for group, batch in [(Pipelines.batching, None), (Pipelines.others, size)]:
            ours, theirs = map(group, sides)
            for name in filter(lambda name: not wanted or any(w in name for w in wanted), ours):
                both = [
                    build().batch(batch) if batch else build()
                    for build in (ours[name], theirs[name])
                ]
                own, peer = rate(count, both[0]), rate(count, both[1].prefetch(-1))
                table.setdefault(name, []).append(f"{own:,.0f} ({own / peer:.1f}x)")
    print("| pipeline |", *(f"rows of {name} |" for name in SIZES))
    print("|---|" + "--:|" * len(SIZES))
    for name, cells in table.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


def time_stored(folder: str) -> None:
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 64, 50_000)
    lines = pathlib.Path("/usr/share/wordnet/data.noun").read_bytes().splitlines()[:50_000]
    samples: dict[str, Callable[[Any], Any]] = {
        "floats": lambda _: np.random.default_rng(0).normal(size=(50_000, 32)).astype("float32"),
        "token ids": lambda m: m.RaggedTensor.from_row_lengths(
            np.random.default_rng(0).zipf(1.2, lengths.sum()) % 50_000, lengths
        ),
        "text": lambda _: np.array(lines, object),
    }
    print(
        "\n| stored | load, over tf.data's | bytes, over those of its gzip files |\n|---|--:|--:|"
    )
    for name, sample in samples.items():
        rates, sizes = [], []
        for library, dataset in [(fm, fm.Dataset), (tf, tf.data.Dataset)]:
            path = pathlib.Path(folder, f"{library.__name__} {name}")
            dataset.from_tensor_slices(sample(library)).save(str(path), compression="GZIP")
            rates.append(
                rate(50_000, dataset.load(str(path), compression="GZIP").batch(256).prefetch(-1))
            )
            sizes.append(
                sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
            )
        print(f"| {name} | {rates[0] / rates[1]:.1f}x | {sizes[0] / sizes[1]:.2f} |")


def time_restore() -> None:
    batches = fm.Dataset.range(2 * 10**8).shuffle(seed=1).map(fm.element * 2).batch(10**4)
    elements = batches.iterator()
    for _ in range(10**4):
        next(elements)
    elements.close()
    start = time.perf_counter()
    next(batches.iterator(state=elements.save()))
    milliseconds = 1e3 * (time.perf_counter() - start)
    print(f"\nThe first batch after a restore at row 100 million: {milliseconds:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_operators(scratch, sys.argv[1:])
        if not sys.argv[1:]:
            time_stored(scratch)
            time_restore()
