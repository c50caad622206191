"""The Dataset class, and the ways to run and read one."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from . import _arrow, _core
from ._batching import Batching
from ._core import to_int
from ._extras import optional
from ._iterator import Iterator
from ._pipeline import AUTOTUNE, Pipeline, native, optional_int, ported
from ._recipes import Recipe, recorded, self_recorded
from ._sources import Sources
from ._static_shapes import static_shapes
from ._storage import Storage
from ._transforms import Transforms

INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2


def _unpickled(recipe: Recipe, state: bytes) -> "Dataset":
    dataset = recipe.make(Dataset)
    dataset._pipeline.adopt_state(state)
    return dataset


@recorded
class Dataset(Sources, Transforms, Batching, Storage):
    """A recipe for a sequence of elements: values, alone or in nested tuples and dicts.

    Nothing runs until it is iterated over, and each `iter` starts its next epoch.
    """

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
