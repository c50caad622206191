"""How each dataset was made, so that it can be made again in another process."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._expr import Expr

_Made = TypeVar("_Made")
_Method = TypeVar("_Method", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)


class Recipe(NamedTuple):
    maker: Any
    """A reader's class, or the name of a method of Dataset; `args` then starts with any self."""
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    item: int | None = None
    """Which of the results, if there are several."""

    def make(self, dataset_class: type[_Made]) -> _Made:
        maker = getattr(dataset_class, self.maker) if isinstance(self.maker, str) else self.maker
        result = maker(*self.args, **self.kwargs)
        made: _Made = result if self.item is None else result[self.item]
        return made

    def __reduce__(self) -> tuple[object, ...]:
        """Its expressions go as one, so that a step that they share stays one step."""
        found: list[Expr] = []

        def note(expression: Expr) -> _Place:
            found.append(expression)
            return _Place(len(found) - 1)

        fields = _replaced(tuple(self), Expr, note)
        return _unpickled, (fields, _core.Expr.encode(tuple(found)))


class _Place(int):
    """Of an expression among those of a recipe."""


def _replaced(nest: Any, kind: type, replace: Callable[[Any], object]) -> Any:
    if type(nest) is dict:
        return {key: _replaced(part, kind, replace) for key, part in nest.items()}
    if type(nest) in (tuple, list):
        return type(nest)(_replaced(part, kind, replace) for part in nest)
    return replace(nest) if isinstance(nest, kind) else nest


def _unpickled(fields: tuple[Any, ...], expressions: bytes) -> Recipe:
    return Recipe(*_replaced(fields, _Place, Expr(_core.Expr.decode(expressions)).__getitem__))


def _kept(argument: object) -> object:
    """As it is now. An iterator could be read only once."""
    if type(argument) is list or isinstance(argument, Iterator):
        return [*argument]
    return dict(argument) if type(argument) is dict else argument


def _recording(method: Callable[..., Any], name: str, owner: type) -> Callable[..., Any]:
    keep: Callable[[object], object] = (lambda x: x) if name == "from_arrow" else _kept

    @functools.wraps(method)
    def recording(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = tuple(map(keep, args)), {key: keep(x) for key, x in kwargs.items()}
        result = method(*args, **kwargs)
        if name == "__init__":
            args[0]._recipe = Recipe(owner, args[1:], kwargs)
        elif isinstance(result, tuple):
            for item, part in enumerate(result):
                part._recipe = Recipe(name, args, kwargs, item)
        else:
            result._recipe = Recipe(name, args, kwargs)
        return result

    return recording


def self_recorded(method: _Method) -> _Method:
    """For a method whose result has its recipe already."""
    vars(method)["is_recorded"] = True
    return method


def recorded(cls: _Class) -> _Class:
    """Gives a recipe to a reader's instances, and to each dataset that a method gives."""
    for name, member in [*vars(cls).items()]:
        method = member.__func__ if isinstance(member, staticmethod) else member
        if not inspect.isfunction(method) or hasattr(method, "is_recorded"):
            continue
        gives_datasets = "Dataset" in str(method.__annotations__.get("return"))
        if name == "__init__" or (gives_datasets and not name.startswith("_")):
            wrapped = _recording(method, name, cls)
            setattr(cls, name, staticmethod(wrapped) if member is not method else wrapped)
    return cls
