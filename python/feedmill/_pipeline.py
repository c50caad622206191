"""What the parts of the Dataset class share."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from . import _core
from ._core import to_int
from ._expr import Expr
from ._recipes import Recipe

if TYPE_CHECKING:
    from ._dataset import Dataset

AUTOTUNE = -1
Path: TypeAlias = str | bytes | os.PathLike[str]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def ported(method: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Accepts the keywords of tf.data that change nothing here."""

    @functools.wraps(method)
    def accepting(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        if kwargs:
            for keyword in ("name", "deterministic", "synchronous", "use_unbounded_threadpool"):
                kwargs.pop(keyword, None)
        return method(*args, **kwargs)

    return accepting


def optional_int(value: object, name: str) -> int | None:
    return None if value is None else to_int(value, name)


def ints(values: Iterable[object], name: str) -> list[int]:
    return [to_int(value, f"each of {name}") for value in values]


def choice(value: object, names: Sequence[str], name: str) -> int:
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def held(function: Any, name: str, *, takes_expressions: bool = True) -> Any:
    """An expression as it is, or a callable in a form that the engine can refer to weakly."""
    if callable(function):
        return functools.partial(function)
    if takes_expressions and isinstance(function, Expr | tuple | dict):
        return function
    wanted = "an expression or a callable" if takes_expressions else "a callable"
    raise TypeError(f"{name} must be {wanted}, not {function!r}")


def label(version: object) -> str:
    return "" if version is None else repr(version)


def call_options(
    calls: object = None,
    signature: object = None,
    version: object = None,
    batch_size: object = None,
    pool: object = None,
) -> tuple[object, ...]:
    count = 1 if calls is None else to_int(calls, "num_parallel_calls")
    return count, signature, label(version), optional_int(batch_size, "batch_size"), pool


class Pipeline:
    """A native dataset, and the Python objects that it needs."""

    _class: "type[Dataset]"
    _recipe: Recipe | None = None

    def __init__(self, pipeline: _core.Dataset, callables: tuple[object, ...] = ()) -> None:
        if not isinstance(pipeline, _core.Dataset):
            raise TypeError("make a Dataset with a source such as Dataset.from_tensor_slices")
        self._pipeline = pipeline
        # The engine holds these weakly, so that the garbage collector can see cycles through them.
        self._callables = callables

    def _then(self, pipeline: _core.Dataset, *callables: object) -> "Dataset":
        return self._class(pipeline, self._callables + callables)


def native(dataset: object, name: str) -> _core.Dataset:
    if not isinstance(dataset, Pipeline):
        raise TypeError(f"{name} must be a Dataset, not {type(dataset).__name__}")
    return dataset._pipeline
