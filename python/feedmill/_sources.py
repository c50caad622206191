"""The sources that are methods of Dataset."""

import functools
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _arrow, _core
from ._core import to_int
from ._dtypes import DTypeLike, to_core
from ._features import Columns
from ._nests import leaves
from ._pipeline import Path, Pipeline, native, optional_int, ported
from ._recipes import Recipe, recorded, self_recorded
from ._remote import StorageOptions, path_list, remote_for
from ._sparse_tensor import SparseTensor
from ._specs import dense_specs

if TYPE_CHECKING:
    from ._dataset import Dataset


def _in_memory(name: str, made: tuple[_core.Dataset, _core.Snapshot]) -> "Dataset":
    """Its recipe has the source's own copy, since the caller's arrays may change."""
    dataset = Pipeline._class(made[0])
    dataset._recipe = Recipe(name, (_Pickled(made[1]),), {})
    return dataset


class _Pickled:
    """Comes back from pickling as the snapshot's value."""

    def __init__(self, snapshot: _core.Snapshot) -> None:
        self._snapshot = snapshot

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, ((self._snapshot.value(),), 0)


@recorded
class Sources(Pipeline):
    @staticmethod
    @ported
    def range(*args: int, output_type: DTypeLike = "int64") -> "Dataset":
        """The numbers of Python's `range(*args)`."""
        numbers = range(*(to_int(arg, "each argument of range") for arg in args))
        return Pipeline._class(
            _core.range(numbers.start, numbers.stop, numbers.step, to_core(output_type))
        )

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
        return Pipeline._class(_core.from_generator(start, output_signature), (start,))

    @staticmethod
    @ported
    def counter(start: int = 0, step: int = 1, dtype: DTypeLike = "int64") -> "Dataset":
        """The numbers from `start` on, for ever."""
        return Pipeline._class(
            _core.counter(to_int(start, "start"), to_int(step, "step"), to_core(dtype))
        )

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
        return Sources.range(len(sequence)).map(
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
        return Pipeline._class(_core.zip(datasets, bool(strict)), leaves(datasets))

    @staticmethod
    def sample_from_datasets(
        datasets: Iterable["Dataset"],
        weights: Iterable[float] | None = None,
        seed: int | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> "Dataset":
        """Each element is the next of a dataset that is drawn by its weight."""
        if isinstance(weights, Pipeline):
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
        return Pipeline._class(pipeline, datasets)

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
        return Pipeline._class(pipeline, (*datasets, choice_dataset))

    @staticmethod
    def load(path: Path, element_spec: object = None, compression: str | None = None) -> "Dataset":
        """What `save` wrote, which is indexable. The file tells its spec and its compression."""
        return Pipeline._class(_core.load(os.fsencode(path)))

    @staticmethod
    def from_arrow(
        data: Any, columns: Columns = None, *, defaults: Mapping[str, object] | None = None
    ) -> "Dataset":
        """The rows of anything with Arrow's interface. Lists are ragged, and structs are dicts.

        A table or array is indexable, and is not copied. A stream is read as it is needed, and
        only once; for more passes, give a function that makes one. A null list is an empty row,
        and any other null takes its value from `defaults` or is an error.
        """
        return Pipeline._class(_arrow.source_of(data, columns, defaults))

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
        names = Sources.from_tensor_slices(np.array(paths, object))
        return names.shuffle(seed=seed) if shuffle else names
