"""Datasets: their sources, their storage and their ends."""

import functools
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _arrow, _core, _progress
from ._batching import Batching
from ._core import to_int
from ._dtypes import DTypeLike, to_core
from ._extras import optional
from ._features import Columns
from ._iterator import Iterator
from ._nests import leaves
from ._pipeline import AUTOTUNE, Path, Pipeline, label, native, optional_int, ported
from ._recipes import Recipe, recorded, self_recorded
from ._remote import StorageOptions, path_list, remote_for
from ._sparse_tensor import SparseTensor
from ._specs import dense_specs
from ._static_shapes import static_shapes
from ._transforms import Transforms

INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2


def _in_memory(name: str, made: tuple[_core.Dataset, _core.Snapshot]) -> "Dataset":
    """Its recipe has the source's own copy, since the caller's arrays may change."""
    dataset = Dataset(made[0])
    dataset._recipe = Recipe(name, (_Pickled(made[1]),), {})
    return dataset


class _Pickled:
    """Comes back from pickling as the snapshot's value."""

    def __init__(self, snapshot: _core.Snapshot) -> None:
        self._snapshot = snapshot

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, ((self._snapshot.value(),), 0)


def _unpickled(recipe: Recipe, state: bytes) -> "Dataset":
    dataset = recipe.make(Dataset)
    dataset._pipeline.adopt_state(state)
    return dataset


@recorded
class Dataset(Transforms, Batching):
    """A recipe for a sequence of elements: values, alone or in nested tuples and dicts.

    Nothing runs until it is iterated over, and each `iter` starts its next epoch.
    """

    # Sources

    @staticmethod
    @ported
    def range(*args: int, output_type: DTypeLike = "int64") -> "Dataset":
        """The numbers of Python's `range(*args)`."""
        numbers = range(*(to_int(arg, "each argument of range") for arg in args))
        return Dataset(_core.range(numbers.start, numbers.stop, numbers.step, to_core(output_type)))

    @staticmethod
    @self_recorded
    @ported
    def from_tensors(tensors: object) -> "Dataset":
        """One element. Arrays are copied, unless they are read-only or memory maps."""
        return _in_memory("from_tensors", _core.from_tensors(tensors))

    @staticmethod
    @self_recorded
    @ported
    def from_tensor_slices(tensors: object) -> "Dataset":
        """The slices of dense, sparse and ragged values along their first dimension.

        Arrays are copied, unless they are read-only or memory maps.
        """
        return _in_memory("from_tensor_slices", _core.from_tensor_slices(tensors))

    @staticmethod
    @self_recorded
    @ported
    def from_sparse_tensor_slices(sparse_tensor: SparseTensor) -> "Dataset":
        """The slices along the first dimension, each as `(indices, values, dense_shape)`."""
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(
                "from_sparse_tensor_slices: sparse_tensor must be a SparseTensor, "
                f"not {type(sparse_tensor).__name__}"
            )
        return _in_memory(
            "from_sparse_tensor_slices", _core.from_sparse_tensor_slices(sparse_tensor)
        )

    @staticmethod
    @ported
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: object = None,
        output_shapes: object = None,
        args: Iterable[object] | None = None,
        output_signature: object = None,
    ) -> "Dataset":
        """What `generator(*args)` yields. It is called anew for each pass, on its own thread.

        Without `output_signature`, the first element fixes the structure, dtypes and ranks. A
        restore reads the generator again from its start, so it must yield the same each time.
        `output_types` and `output_shapes` are tf.data's older way to give dense specs.
        """
        if not callable(generator):
            raise TypeError(
                "from_generator: generator must be a function that returns an iterable, "
                f"not {type(generator).__name__}"
            )
        if output_types is not None and output_signature is None:
            output_signature = dense_specs(output_types, output_shapes)
        elif output_types is not None or output_shapes is not None:
            raise TypeError("from_generator: give output_signature or output_types, and only one")
        start = functools.partial(generator, *(() if args is None else args))
        return Dataset(_core.from_generator(start, output_signature), (start,))

    @staticmethod
    @ported
    def counter(start: int = 0, step: int = 1, dtype: DTypeLike = "int64") -> "Dataset":
        """The numbers from `start` on, for ever."""
        return Dataset(_core.counter(to_int(start, "start"), to_int(step, "step"), to_core(dtype)))

    @staticmethod
    def from_sequence(
        sequence: Any,
        num_parallel_calls: int | None = None,
        *,
        output_signature: object = None,
        version: object = None,
    ) -> "Dataset":
        """The items of any object with `__len__` and `__getitem__`, read by index as by `map`."""
        if isinstance(sequence, Mapping):
            raise TypeError("from_sequence: a dict of columns is for from_tensor_slices")
        return Dataset.range(len(sequence)).map(
            lambda index: sequence[int(index)],
            num_parallel_calls,
            output_signature=output_signature,
            version=version,
        )

    @staticmethod
    @ported
    def zip(*args: object, datasets: object = None, strict: bool = False) -> "Dataset":
        """The elements of datasets side by side, in their tuple or dict, until the first ends.

        With `strict`, datasets that differ in length are an error.
        """
        if datasets is None:
            datasets = args[0] if len(args) == 1 else args
        elif args:
            raise TypeError("zip: give the datasets as arguments or by keyword, not both")
        datasets = tuple(datasets) if isinstance(datasets, list) else datasets
        return Dataset(_core.zip(datasets, bool(strict)), leaves(datasets))

    @staticmethod
    def sample_from_datasets(
        datasets: Iterable["Dataset"],
        weights: Iterable[float] | None = None,
        seed: int | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> "Dataset":
        """Each element is the next of a dataset that is drawn by its weight."""
        if isinstance(weights, Dataset):
            raise TypeError(
                "sample_from_datasets: weights must be numbers; see choose_from_datasets"
            )
        datasets = tuple(datasets)
        pipeline = _core.sample(
            [native(dataset, "each of datasets") for dataset in datasets],
            [] if weights is None else [*map(float, weights)],
            optional_int(seed, "seed"),
            bool(stop_on_empty_dataset),
            bool(rerandomize_each_iteration),
        )
        return Dataset(pipeline, datasets)

    @staticmethod
    def choose_from_datasets(
        datasets: Iterable["Dataset"], choice_dataset: "Dataset", stop_on_empty_dataset: bool = True
    ) -> "Dataset":
        """For each integer of `choice_dataset`, the next element of that dataset."""
        datasets = tuple(datasets)
        pipeline = _core.choose(
            [native(dataset, "each of datasets") for dataset in datasets],
            native(choice_dataset, "choice_dataset"),
            bool(stop_on_empty_dataset),
        )
        return Dataset(pipeline, (*datasets, choice_dataset))

    @staticmethod
    def load(path: Path, element_spec: object = None, compression: str | None = None) -> "Dataset":
        """What `save` wrote, which is indexable. The file tells its spec and its compression."""
        return Dataset(_core.load(os.fsencode(path)))

    @staticmethod
    def from_arrow(
        data: Any, columns: Columns = None, *, defaults: Mapping[str, object] | None = None
    ) -> "Dataset":
        """The rows of anything with Arrow's interface. Lists are ragged, and structs are dicts.

        A table or array is indexable, and is not copied. A stream is read as it is needed, and
        only once; for more passes, give a function that makes one. A null list is an empty row,
        and any other null takes its value from `defaults` or is an error.
        """
        return Dataset(_arrow.source_of(data, columns, defaults))

    @staticmethod
    @ported
    def list_files(
        file_pattern: Path | Iterable[Path],
        shuffle: bool | None = None,
        seed: int | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> "Dataset":
        """The names of the files that match, sorted for each pattern unless `shuffle` is given."""
        patterns = path_list(file_pattern)
        paths = _core.expand_paths(patterns, remote_for(patterns, storage_options))
        names = Dataset.from_tensor_slices(np.array(paths, object))
        return names.shuffle(seed=seed) if shuffle else names

    # Storing and running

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
            self._first(1)
        self._write("Writing", _core.writing_tfrecord(self._pipeline, name, count, compression))
        return [*map(os.fsdecode, _core.shard_paths(name, count))]

    def _write(self, task: str, writing: _core.Dataset) -> None:
        def state() -> str:
            source = iterator.stats().stages[-2]
            return f"{source.rows:,} elements, {_progress.readable_bytes(source.bytes)}"

        with self._then(writing).iterator() as iterator, _progress.watching(task, state):
            next(iterator, None)

    @self_recorded
    def apply(self, transformation_func: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        """`transformation_func(self)`."""
        result = transformation_func(self)
        native(result, "the result of transformation_func")
        return result

    @ported
    def prefetch(self, buffer_size: int = AUTOTUNE) -> "Dataset":
        """Keeps at least this many elements ready. Every pipeline reads ahead without it."""
        return self._then(self._pipeline.prefetch(to_int(buffer_size, "buffer_size")))

    def static_shapes(self, max_values: int | Mapping[str, int]) -> "Dataset":
        """Batches of dense arrays with one shape each, so that a compiler needs to see only one.

        A sparse component becomes a dict of `indices` and `values`, and a ragged one a dict of
        `values` and `segment_ids`. Those are filled up to `max_values`, which may be a dict by
        field; the filling has zeros, in the row after the last. More values are an error.
        """
        return self.map(static_shapes(self.element_spec, max_values))

    def with_options(
        self,
        *,
        threads: int | None = None,
        memory_limit: int | None = None,
        optimize: bool | None = None,
        block_rows: int | None = None,
    ) -> "Dataset":
        """Sets how the whole pipeline runs, which never changes its elements.

        `threads`, and `memory_limit` for the bytes that are read ahead, default to a share of the
        container's limits. `optimize` and `block_rows` are for diagnosis.
        """
        return self._then(
            self._pipeline.with_options(
                optional_int(threads, "threads"),
                optional_int(memory_limit, "memory_limit"),
                None if optimize is None else bool(optimize),
                optional_int(block_rows, "block_rows"),
            )
        )

    # Ends

    def iterator(self, epoch: int | None = None, state: bytes | None = None) -> Iterator:
        """Starts the next epoch or the given one, or goes on from what `Iterator.save` gave."""
        return Iterator(self._pipeline, self._callables, epoch, state)

    def __iter__(self) -> Iterator:
        return self.iterator()

    def as_numpy_iterator(self) -> Iterator:
        """`iter(self)`, under tf.data's name."""
        return self.iterator()

    def peek(self) -> Any:
        """The first element of the next epoch. Starts no epoch and changes no store."""
        with Iterator(self._pipeline, self._callables, peek=True) as elements:
            for first in elements:
                return first
        raise ValueError("peek: the dataset is empty")

    def _first(self, count: int) -> list[Any]:
        """The first elements of epoch 0. Starts no epoch."""
        with self.take(count).iterator() as elements:
            return [*elements]

    def to_torch(self, *, sparse: str = "coo", ragged: str = "jagged", device: Any = None) -> Any:
        """An IterableDataset of tensors that share the batches' memory, with `state_dict`.

        `sparse` is "coo", "csr" or "offsets", and `ragged` is "jagged" or "offsets", which gives
        the two arguments of an EmbeddingBag. With `device`, batches are copied there ahead of need.
        """
        return optional("feedmill._torch", "torch").TorchDataset(self, sparse, ragged, device)

    def to_keras(self) -> Any:
        """For Keras's `fit`, `evaluate` and `predict`: a new epoch in each of theirs."""
        return optional("feedmill._keras", "keras").KerasDataset(self)

    def to_ray(self, num_shards: int | None = None, *, as_text: bool = False) -> Any:
        """A Ray Dataset of the next epoch's rows, as `to_arrow` gives them, in any order.

        Each shard is a Ray task, which reads its files by the same paths.
        """
        shards = optional("feedmill._ray", "ray").Shards(self, bool(as_text))
        self._pipeline.set_next_epoch(self._pipeline.next_epoch() + 1)
        return optional("ray.data", "ray").read_datasource(shards, override_num_blocks=num_shards)

    def to_arrow(
        self, *, batched: bool | None = None, batch_size: int = 1024, as_text: bool = False
    ) -> Any:
        """The next epoch as a `pyarrow.RecordBatchReader`, which shares the values.

        Each element of a pipeline that batches is a record batch; other elements are rows, and come
        `batch_size` at a time. `batched` says which it is. Strings are binary unless `as_text`.
        """
        stream = _arrow.Stream(self._arrow_capsule(batched, batch_size, as_text))
        return optional("pyarrow", "arrow").RecordBatchReader.from_stream(stream)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """`to_arrow()` for any library that reads Arrow's streams. It needs no pyarrow."""
        return self._arrow_capsule(None, 1024, as_text=False)

    def _arrow_capsule(self, batched: bool | None, batch_size: int, as_text: bool) -> object:
        _ = self.element_spec  # The engine must not wait for an element while it holds the GIL.
        size = to_int(batch_size, "batch_size")
        return _core.to_arrow(self._pipeline, self, batched, size, bool(as_text))

    @ported
    def get_single_element(self) -> Any:
        """The only element."""
        with self.iterator() as elements:
            first = list(itertools.islice(elements, 2))
        if len(first) != 1:
            raise ValueError(
                f"get_single_element: the dataset has {'several' if first else 'no'} elements"
            )
        return first[0]

    @ported
    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        """`reduce_func(state, element)` of each element in turn."""
        with self.iterator() as elements:
            return functools.reduce(reduce_func, elements, initial_state)

    def explain(self) -> None:
        """Prints how it will run: the operators of each task, and the work that is left out."""
        print(self._pipeline.explain(), end="")

    @property
    def element_spec(self) -> Any:
        """Specs in the element's structure. Where only data can tell, this computes an element."""
        while (known := self._pipeline.known_spec()) is None:
            try:
                self._then(self._pipeline.undecided_part()).peek()
            except ValueError as error:
                error.add_note("element_spec needs an element here, or an output_signature")
                raise
        return known[0]

    def cardinality(self) -> int:
        """The number of elements, INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
        return self._pipeline.cardinality()

    def __len__(self) -> int:
        count = self.cardinality()
        if count < 0:
            state = "infinite" if count == INFINITE_CARDINALITY else "unknown until it has run"
            raise TypeError(f"the dataset's length is {state}")
        return count

    def __reduce__(self) -> tuple[object, ...]:
        """The copy is built anew, with the same seeds and the same next epoch."""
        if self._recipe is None:
            raise TypeError("a window cannot be pickled; pickle the pipeline that makes it")
        return _unpickled, (self._recipe, self._pipeline.start_state(self._pipeline.next_epoch()))

    def __copy__(self) -> "Dataset":
        copy = self._then(self._pipeline)
        copy._recipe = self._recipe
        return copy

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        known = self._pipeline.known_spec()
        spec = "" if known is None else f" of {known[0]}"
        return f"<Dataset {' | '.join(self._pipeline.operator_names())}{spec}>"


Pipeline._class = Dataset
