"""The methods of Dataset that keep or write its elements."""

import os
from typing import TYPE_CHECKING

from . import _core, _progress
from ._core import to_int
from ._pipeline import Path, Pipeline, label, ported
from ._recipes import recorded

if TYPE_CHECKING:
    from ._dataset import Dataset


@recorded
class Storage(Pipeline):
    @ported
    def cache(self, filename: Path = "", *, version: object = None) -> "Dataset":
        """The input's epoch 0 in every epoch, computed once and kept in memory or in a file.

        A file is used only while the pipeline and its sources are the same. Callables and
        generators before it need a `version`, which you change with their code.
        """
        if not filename:
            return self._then(self._pipeline.cache())
        return self._then(self._pipeline.file_cache(os.fsencode(filename), label(version)))

    @ported
    def snapshot(
        self, path: Path, compression: str | None = None, *, version: object = None
    ) -> "Dataset":
        """`cache` in a folder, which keeps a file for each pipeline and state of its sources."""
        return self._then(self._pipeline.snapshot(os.fsencode(path), label(version)))

    def save(self, path: Path, compression: str | None = None) -> None:
        """Writes epoch 0 to a compressed file for `load`, which appears whole or not at all."""
        self._write("Saving", self._pipeline.saving(os.fsencode(path)))

    def write_tfrecord(
        self, path: Path, num_shards: int = 1, compression: str | None = None
    ) -> list[str]:
        """Writes epoch 0, and gives the files' names. They appear once all are whole.

        Strings are written as they are, and dicts as tf.Examples. With several shards, element `i`
        goes to `path-0000k-of-0000n` for `k = i % n`. `compression` is "GZIP", "ZLIB", "ZSTD" or
        "", and by default what a path that ends in .gz, .zz or .zst says.
        """
        name, count = os.fsencode(path), to_int(num_shards, "num_shards")
        if self._pipeline.known_spec() is None:
            self._then(self._pipeline)._first(1)
        self._write("Writing", _core.writing_tfrecord(self._pipeline, name, count, compression))
        return [*map(os.fsdecode, _core.shard_paths(name, count))]

    def _write(self, task: str, writing: _core.Dataset) -> None:
        def state() -> str:
            source = iterator.stats().stages[-2]
            return f"{source.rows:,} elements, {_progress.readable_bytes(source.bytes)}"

        with self._then(writing).iterator() as iterator, _progress.watching(task, state):
            next(iterator, None)
