"""Elements are values in tuples, named tuples and dicts."""

from collections.abc import Callable, Mapping
from typing import Any


def map_leaves(function: Callable[[Any], object], nest: Any) -> Any:
    """The same structure around `function` of each leaf. None stays."""
    if isinstance(nest, Mapping):
        return {key: map_leaves(function, part) for key, part in nest.items()}
    if isinstance(nest, tuple):
        parts = [map_leaves(function, part) for part in nest]
        return type(nest)(*parts) if hasattr(nest, "_fields") else tuple(parts)
    return None if nest is None else function(nest)


def leaves(nest: object) -> tuple[Any, ...]:
    found: list[Any] = []
    map_leaves(found.append, nest)
    return tuple(found)


def paths(nest: Any, path: tuple[str | int, ...] = ()) -> Any:
    """The same structure around each leaf's keys and positions, as a list."""
    if isinstance(nest, Mapping):
        return {key: paths(part, (*path, key)) for key, part in nest.items()}
    if isinstance(nest, tuple):
        parts = [paths(part, (*path, i)) for i, part in enumerate(nest)]
        return type(nest)(*parts) if hasattr(nest, "_fields") else tuple(parts)
    return None if nest is None else [*path]
