"""Elements are values in tuples, named tuples and dicts."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

Keys: TypeAlias = tuple[str | int, ...]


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


def keys_of_leaves(nest: object) -> list[Keys]:
    """For each leaf, the keys and positions that lead to it."""
    if not isinstance(nest, Mapping | tuple):
        return [] if nest is None else [()]
    parts = nest.items() if isinstance(nest, Mapping) else enumerate(nest)
    return [(key, *inner) for key, part in parts for inner in keys_of_leaves(part)]
