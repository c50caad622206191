"""Elements are values in tuples, named tuples and dicts."""

from collections.abc import Callable, Mapping
from typing import Any

Path = tuple[str | int, ...]


def _walk(function: Callable[[Any, Path], object], nest: Any, path: Path = ()) -> Any:
    if isinstance(nest, Mapping):
        return {key: _walk(function, part, (*path, key)) for key, part in nest.items()}
    if isinstance(nest, tuple):
        parts = [_walk(function, part, (*path, i)) for i, part in enumerate(nest)]
        return type(nest)(*parts) if hasattr(nest, "_fields") else tuple(parts)
    return None if nest is None else function(nest, path)


def map_leaves(function: Callable[[Any], object], nest: Any) -> Any:
    """The same structure around `function` of each leaf. None stays."""
    return _walk(lambda leaf, _: function(leaf), nest)


def leaves(nest: object) -> tuple[Any, ...]:
    found: list[Any] = []
    map_leaves(found.append, nest)
    return tuple(found)


def paths(nest: Any) -> Any:
    """The same structure around each leaf's keys and positions, as a list."""
    return _walk(lambda _, path: [*path], nest)
