"""Pipelines."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core, ragged
from ._core import to_int
from ._dtypes import DTypeLike, to_core
from ._expr import Expr
from ._iterator import Iterator
from ._sparse_tensor import SparseTensor
from ._specs import dense_specs

AUTOTUNE = -1
INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2


def optional_int(value: object, name: str) -> int | None:
    return None if value is None else to_int(value, name)


def _is_function(function: object, name: str) -> bool:
    """Tells a callable from an expression, and refuses what is neither."""
    if not callable(function) and not isinstance(function, Expr | tuple | dict):
        raise TypeError(f"{name} must be an expression or a callable, not {function!r}")
    return callable(function)


def _rows_as_ragged(result: object) -> object:
    if isinstance(result, Mapping):
        return {key: _rows_as_ragged(value) for key, value in result.items()}
    if type(result) is tuple:
        return tuple(map(_rows_as_ragged, result))
    return ragged.constant(result) if isinstance(result, list) else result


class Dataset:
    """A recipe for a sequence of elements: values, alone or in nested tuples and dicts.

    Nothing runs until it is iterated over, and each `iter` starts its next epoch.
    """

    def __init__(self, pipeline: _core.Dataset, callables: tuple[object, ...] = ()) -> None:
        if not isinstance(pipeline, _core.Dataset):
            raise TypeError("make a Dataset with a source such as Dataset.from_tensor_slices")
        self._pipeline = pipeline
        # The engine holds these weakly, so that the garbage collector can see cycles through them.
        self._callables = callables

    def _then(self, pipeline: _core.Dataset, *callables: object) -> "Dataset":
        return Dataset(pipeline, self._callables + callables)

    # Sources

    @staticmethod
    def range(*args: int, output_type: DTypeLike = "int64") -> "Dataset":
        """The numbers of Python's `range(*args)`."""
        numbers = range(*(to_int(arg, "each argument of range") for arg in args))
        return Dataset(_core.range(numbers.start, numbers.stop, numbers.step, to_core(output_type)))

    @staticmethod
    def from_tensors(tensors: object) -> "Dataset":
        """One element. Arrays are copied, unless they are read-only or memory maps."""
        return Dataset(_core.from_tensors(tensors))

    @staticmethod
    def from_tensor_slices(tensors: object) -> "Dataset":
        """The slices of dense, sparse and ragged values along their first dimension.

        Arrays are copied, unless they are read-only or memory maps.
        """
        return Dataset(_core.from_tensor_slices(tensors))

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: SparseTensor) -> "Dataset":
        """The slices along the first dimension, each as `(indices, values, dense_shape)`."""
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(
                "from_sparse_tensor_slices: sparse_tensor must be a SparseTensor, "
                f"not {type(sparse_tensor).__name__}"
            )
        return Dataset(_core.from_sparse_tensor_slices(sparse_tensor))

    @staticmethod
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

    # Transforms

    def map(
        self,
        map_func: Any,
        num_parallel_calls: int | None = None,
        *,
        output_signature: object = None,
        version: object = None,
        batch_size: int | None = None,
    ) -> "Dataset":
        """Replaces each element, keeping their order.

        An expression, or a tuple or dict of them, runs on whole blocks and always in parallel. A
        callable gets each element, a tuple as separate arguments, one call at a time unless
        `num_parallel_calls` is given. Without `output_signature`, its first result fixes the
        structure, dtypes and ranks. States that were saved with another `version` are refused.

        With `batch_size` the callable gets batches, as tokenizers want, and its results are
        unbatched. It may then give a list of rows that differ in length.
        """
        calls = (
            1 if num_parallel_calls is None else to_int(num_parallel_calls, "num_parallel_calls")
        )
        if not _is_function(map_func, "map_func"):
            if (output_signature, version, batch_size) != (None, None, None):
                raise ValueError(
                    "map: output_signature, version and batch_size are for callables only"
                )
            return self._then(self._pipeline.map(map_func))
        size = optional_int(batch_size, "batch_size")
        held = (
            functools.partial(map_func)
            if size is None
            else lambda *batch: _rows_as_ragged(map_func(*batch))
        )
        label = "" if version is None else repr(version)
        return self._then(
            self._pipeline.map_callable(held, calls, output_signature, label, size), held
        )

    def assign(self, /, **fields: Any) -> "Dataset":
        """Sets fields of dicts from expressions, constants, or callables of the whole element.

        They are set in the order given, so each sees the ones before it.
        """
        result = self
        for name, value in fields.items():
            if callable(value):
                held = functools.partial(value)
                result = result._then(result._pipeline.assign_callable(name, held), held)
            else:
                result = result._then(result._pipeline.assign(name, value))
        return result

    def filter(self, predicate: Any) -> "Dataset":
        """Keeps the elements for which an expression or callable gives True."""
        if not _is_function(predicate, "predicate"):
            return self._then(self._pipeline.filter(predicate))
        held = functools.partial(predicate)
        return self._then(self._pipeline.filter_callable(held), held)

    def batch(self, batch_size: int, drop_remainder: bool = False) -> "Dataset":
        """Stacks consecutive elements along a new first dimension.

        Dense components must agree in shape, sparse ones get the largest dense shape, and ragged
        ones gain a ragged dimension.
        """
        size = to_int(batch_size, "batch_size")
        return self._then(self._pipeline.batch(size, bool(drop_remainder)))

    def padded_batch(
        self,
        batch_size: int,
        padded_shapes: object = None,
        padding_values: object = None,
        drop_remainder: bool = False,
    ) -> "Dataset":
        """Like `batch`, after padding each component at the end of each dimension.

        `padded_shapes` and `padding_values` follow the element's structure. A dimension of None
        is padded to the largest in the batch, and the default padding is 0 or the empty string.
        Ragged components become dense, and sparse ones stay sparse.
        """
        size = to_int(batch_size, "batch_size")
        return self._then(
            self._pipeline.padded_batch(size, padded_shapes, padding_values, bool(drop_remainder))
        )

    def unbatch(self) -> "Dataset":
        """The slices of each element along its first dimension."""
        return self._then(self._pipeline.unbatch())

    def shuffle(
        self,
        buffer_size: int | None = None,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = True,
    ) -> "Dataset":
        """The elements in an order that depends only on the seed, the epoch and `buffer_size`.

        Without `buffer_size` it is a permutation of the whole input, which must be indexable.
        """
        reshuffle = reshuffle_each_iteration is None or bool(reshuffle_each_iteration)
        size = optional_int(buffer_size, "buffer_size")
        return self._then(self._pipeline.shuffle(size, optional_int(seed, "seed"), reshuffle))

    def repeat(self, count: int | None = None) -> "Dataset":
        """The elements `count` times, or for ever. Each pass is a new epoch for the input."""
        return self._then(self._pipeline.repeat(-1 if count is None else to_int(count, "count")))

    def take(self, count: int) -> "Dataset":
        """The first `count` elements, or all if that is -1."""
        return self._then(self._pipeline.take(to_int(count, "count")))

    def split(self, fractions: Iterable[float], seed: int) -> tuple["Dataset", ...]:
        """Disjoint random parts that are the same in every epoch. The fractions add up to 1."""
        parts = self._pipeline.split([float(part) for part in fractions], to_int(seed, "seed"))
        return tuple(self._then(part) for part in parts)

    def prefetch(self, buffer_size: int = AUTOTUNE) -> "Dataset":
        """Keeps at least this many elements ready. Every pipeline reads ahead without it."""
        return self._then(self._pipeline.prefetch(to_int(buffer_size, "buffer_size")))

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

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        known = self._pipeline.known_spec()
        spec = "" if known is None else f" of {known[0]}"
        return f"<Dataset {' | '.join(self._pipeline.operator_names())}{spec}>"
