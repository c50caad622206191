"""The transforms that change, choose and combine elements."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import ragged
from ._core import to_int
from ._pipeline import AUTOTUNE, Pipeline, call_options, choice, held, native, optional_int, ported
from ._recipes import recorded

if TYPE_CHECKING:
    from ._dataset import Dataset

MAX_WAIT = 1_000_000


def _rows_as_ragged(result: object) -> object:
    if isinstance(result, Mapping):
        return {key: _rows_as_ragged(value) for key, value in result.items()}
    if type(result) is tuple:
        return tuple(map(_rows_as_ragged, result))
    return ragged.constant(result) if isinstance(result, list) else result


def _on_batch(function: Callable[..., object], *batch: object) -> object:
    return _rows_as_ragged(function(*batch))


@functools.cache
def _random_seed() -> Callable[[int], Any]:
    """NumPy loads its random module on first use, so this class waits for that too."""

    class RandomSeed(np.random.bit_generator.ISeedSequence):
        """A seed that is random already, and spares NumPy the hashing."""

        def __init__(self, seed: int) -> None:
            self.seed = seed

        def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
            return np.array([self.seed] * n_words).astype(dtype)

    return RandomSeed


def _with_generator(function: Callable[..., object], element: object, seed: int) -> object:
    parts = element if type(element) is tuple else (element,)
    return function(*parts, np.random.Generator(np.random.PCG64(_random_seed()(seed))))


def _in_processes(
    function: Any, calls: int | None, processes: int | None
) -> tuple[int | None, object]:
    """The number of calls at once, and the pool if there is one."""
    if processes is None:
        return calls, None
    if calls is not None or not callable(function) or to_int(processes, "processes") < 1:
        raise ValueError(
            "processes must be 1 or more, for a callable and without num_parallel_calls"
        )
    from ._processes import ProcessPool  # noqa: PLC0415 (it is slow to import)

    return 2 * processes, ProcessPool(function, processes)  # So that each has its next block.


@recorded
class Transforms(Pipeline):
    @ported
    def map(
        self,
        map_func: Any,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        *,
        output_signature: object = None,
        version: object = None,
        batch_size: int | None = None,
        processes: int | None = None,
    ) -> "Dataset":
        """Replaces each element, keeping their order.

        An expression, or a tuple or dict of them, runs on whole blocks and always in parallel. A
        callable gets each element, a tuple as separate arguments, one call at a time unless
        `num_parallel_calls` is given. Without `output_signature`, its first result fixes the
        structure, dtypes and ranks. States that were saved with another `version` are refused.

        With `batch_size` the callable gets batches, as tokenizers want, and its results are
        unbatched. It may then give a list of rows that differ in length.

        With `processes`, so many other processes make the calls, which lets pure Python scale.
        """
        function = held(map_func, "map_func")
        if not callable(function) and (output_signature, version, batch_size) != (None, None, None):
            raise ValueError("map: output_signature, version and batch_size are for callables only")
        if batch_size is not None:
            function = functools.partial(_on_batch, function)
        calls, pool = _in_processes(function, num_parallel_calls, processes)
        options = call_options(calls, output_signature, version, batch_size, pool)
        return self._then(self._pipeline.map(function, options), function, pool)

    @ported
    def random_map(
        self,
        map_func: Callable[..., object],
        seed: int | None = None,
        num_parallel_calls: int | None = None,
        *,
        output_signature: object = None,
        version: object = None,
        processes: int | None = None,
    ) -> "Dataset":
        """`map` with one more argument: a NumPy generator of the element's own, new each epoch."""
        function = functools.partial(
            _with_generator, held(map_func, "map_func", takes_expressions=False)
        )
        calls, pool = _in_processes(function, num_parallel_calls, processes)
        options = call_options(calls, output_signature, version, None, pool)
        return self._then(
            self._pipeline.random_map(function, optional_int(seed, "seed"), options), function, pool
        )

    def assign(self, /, **fields: Any) -> "Dataset":
        """Sets fields of dicts from expressions, constants, or callables of the whole element.

        They are set in the order given, so each sees the ones before it.
        """
        result = self._then(self._pipeline)
        for name, given in fields.items():
            value = held(given, name) if callable(given) else given
            result = result._then(result._pipeline.assign(name, value), value)
        return result

    def select(self, *fields: str) -> "Dataset":
        """Dicts with only these fields."""
        return self._then(self._pipeline.select(fields))

    def drop(self, *fields: str) -> "Dataset":
        """Dicts without these fields."""
        return self._then(self._pipeline.drop(fields))

    def rename(self, names: Mapping[str, str] | None = None, /, **more: str) -> "Dataset":
        """Dicts with fields renamed, each as `old="new"`."""
        return self._then(self._pipeline.rename({**(names or {}), **more}))

    @ported
    def enumerate(self, start: int = 0) -> "Dataset":
        """Tuples of an int64 that counts from `start`, and the element."""
        return self._then(self._pipeline.enumerate(to_int(start, "start")))

    @ported
    def scan(self, initial_state: object, scan_func: Any, *, version: object = None) -> "Dataset":
        """The results of `scan_func(state, element)`, which gives the next state and a result.

        It may be a tuple of two expressions, for which `fm.element` is a tuple of those arguments.
        """
        function = held(scan_func, "scan_func")
        return self._then(
            self._pipeline.scan((initial_state,), function, call_options(version=version)), function
        )

    @ported
    def filter(self, predicate: Any) -> "Dataset":
        """Keeps the elements for which an expression or callable gives True."""
        function = held(predicate, "predicate")
        return self._then(self._pipeline.filter(function), function)

    @ported
    def take_while(self, predicate: Any) -> "Dataset":
        """The elements before the first for which an expression or callable gives False."""
        function = held(predicate, "predicate")
        return self._then(self._pipeline.take_while(function), function)

    @ported
    def take(self, count: int) -> "Dataset":
        """The first `count` elements, or all if that is -1."""
        return self._then(self._pipeline.take(to_int(count, "count")))

    @ported
    def skip(self, count: int) -> "Dataset":
        """All but the first `count` elements, or none if that is -1."""
        return self._then(self._pipeline.skip(to_int(count, "count")))

    @ported
    def unique(self) -> "Dataset":
        """Leaves out the elements that have come before."""
        return self._then(self._pipeline.unique())

    @ported
    def ignore_errors(
        self, log_warning: bool = False, *, max_errors: int | None = None
    ) -> "Dataset":
        """Leaves out the elements that failed, or the first `max_errors` of them.

        The iterator warns at its end, and `stats()` counts them.
        """
        return self._then(
            self._pipeline.ignore_errors(bool(log_warning), optional_int(max_errors, "max_errors"))
        )

    @ported
    def rejection_resample(
        self,
        class_func: Any,
        target_dist: Iterable[float],
        initial_dist: Iterable[float] | None = None,
        seed: int | None = None,
    ) -> "Dataset":
        """Tuples of a class and an element, thinned at random to the shares of `target_dist`."""
        function = held(class_func, "class_func")
        shares = [
            [*map(float, dist)]
            for dist in (target_dist, () if initial_dist is None else initial_dist)
        ]
        return self._then(
            self._pipeline.rejection_resample(function, *shares, optional_int(seed, "seed")),
            function,
        )

    @ported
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
        if size == -2 == self._pipeline.cardinality():  # tf.data's shuffle(dataset.cardinality())
            size = 1 << 40
        return self._then(self._pipeline.shuffle(size, optional_int(seed, "seed"), reshuffle))

    @ported
    def repeat(self, count: int | None = None) -> "Dataset":
        """The elements `count` times, or for ever. Each pass is a new epoch for the input."""
        return self._then(self._pipeline.repeat(-1 if count is None else to_int(count, "count")))

    def split(self, fractions: Iterable[float], seed: int) -> tuple["Dataset", ...]:
        """Disjoint random parts that are the same in every epoch. The fractions add up to 1."""
        parts = self._pipeline.split([float(part) for part in fractions], to_int(seed, "seed"))
        return tuple(self._then(part) for part in parts)

    @ported
    def shard(self, num_shards: int, index: int) -> "Dataset":
        """Every `num_shards`th element, from `index` on."""
        return self._then(
            self._pipeline.shard(to_int(num_shards, "num_shards"), to_int(index, "index"))
        )

    def distribute(
        self, rank: int, world_size: int, remainder: Literal["drop", "keep", "pad"]
    ) -> "Dataset":
        """Deals the elements out to the ranks in turn, so that a state resumes at any world size.

        It comes last. With "pad", elements are `(batch, valid)`: a full batch and its real rows.
        """
        ending = choice(remainder, ("drop", "keep", "pad"), "remainder")
        return self._then(
            self._pipeline.distribute(
                to_int(rank, "rank"), to_int(world_size, "world_size"), ending
            )
        )

    @ported
    def concatenate(self, dataset: "Dataset") -> "Dataset":
        """These elements, and then those of `dataset`, which may differ only in their sizes."""
        return self._then(self._pipeline.concatenate(native(dataset, "dataset")), dataset)

    @ported
    def flat_map(self, map_func: Any, *, version: object = None) -> "Dataset":
        """The elements of the datasets that `map_func` gives, one dataset after the other."""
        function = held(map_func, "map_func")
        return self._then(
            self._pipeline.interleave("flat_map", function, 1, 1, call_options(version=version)),
            function,
        )

    @ported
    def interleave(
        self,
        map_func: Any,
        cycle_length: int | None = None,
        block_length: int | None = None,
        num_parallel_calls: int | None = None,
        deterministic: bool | None = None,
        *,
        version: object = None,
    ) -> "Dataset":
        """`block_length` elements in turn from each of `cycle_length` datasets: 1 and 16 if None.

        The datasets are always read in parallel; `num_parallel_calls` is for `map_func` itself.
        """
        function = held(map_func, "map_func")
        cycle = 16 if cycle_length in (None, AUTOTUNE) else to_int(cycle_length, "cycle_length")
        block = 1 if block_length is None else to_int(block_length, "block_length")
        options = call_options(num_parallel_calls, version=version)
        return self._then(
            self._pipeline.interleave("interleave", function, cycle, block, options), function
        )

    @ported
    def window(
        self, size: int, shift: int | None = None, stride: int = 1, drop_remainder: bool = False
    ) -> "Dataset":
        """Each component of an element is a dataset of `size` values of that component."""
        numbers = to_int(size, "size"), optional_int(shift, "shift"), to_int(stride, "stride")
        return self._then(self._pipeline.window(*numbers, bool(drop_remainder)))

    @ported
    def group_by_window(
        self,
        key_func: Any,
        reduce_func: Callable[[Any, "Dataset"], "Dataset"],
        window_size: int | None = None,
        window_size_func: Any = None,
        *,
        max_wait: int = MAX_WAIT,
    ) -> "Dataset":
        """The elements of `reduce_func(key, window)` for each full window of one key.

        A window is emitted short after `max_wait` input elements, and at the end.
        """
        key = held(key_func, "key_func")
        reduce = held(reduce_func, "reduce_func", takes_expressions=False)
        sizes = None if window_size_func is None else held(window_size_func, "window_size_func")
        size, wait = optional_int(window_size, "window_size"), to_int(max_wait, "max_wait")
        return self._then(
            self._pipeline.group_by_window(key, reduce, size, (sizes,), wait), key, reduce, sizes
        )
