"""The expression that gives sparse and ragged batches one shape, for compilers such as XLA."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

from . import _array_ops as arrays
from ._core import to_int
from ._expr import element
from ._nests import keys_of_leaves, map_leaves
from ._specs import RaggedTensorSpec, SparseTensorSpec


def _fixed(value: Any, spec: Any, name: str, size: int | None) -> Any:
    is_sparse = isinstance(spec, SparseTensorSpec)
    is_ragged = isinstance(spec, RaggedTensorSpec) and spec.ragged_rank > 0
    open_axes = [axis for axis, extent in enumerate(spec.shape) if extent is None]
    if 0 in open_axes:
        raise ValueError(f"{name} varies in its first dimension; batch with drop_remainder=True")
    if not is_sparse and open_axes != [1] * is_ragged:
        raise ValueError(f"{name} is {spec}; give it padded_shapes, or one ragged dimension")
    if not is_sparse and not is_ragged:
        return value
    if size is None:
        raise ValueError(f"max_values has no size for {name}")
    rows = spec.shape[0]
    if is_sparse:
        indices = arrays.pad_to_size(value.indices, size, rows)
        return {
            "indices": arrays.ensure_shape(indices, [size, len(spec.shape)]),
            "values": arrays.pad_to_size(value.values, size),
        }
    return {
        "values": arrays.pad_to_size(value.values, size),
        "segment_ids": arrays.pad_to_size(value.value_rowids(), size, rows),
    }


def static_shapes(specs: Any, max_values: int | Mapping[str, int]) -> Any:
    all_keys = iter(keys_of_leaves(specs))

    def fixed(spec: Any) -> Any:
        path: list[Any] = [*next(all_keys)]
        size = (
            max_values.get(path[-1] if path else "")
            if isinstance(max_values, Mapping)
            else max_values
        )
        value = functools.reduce(operator.getitem, path, element)
        name = f"static_shapes: {'component ' + str(path) if path else 'the element'}"
        return _fixed(value, spec, name, None if size is None else to_int(size, "max_values"))

    return map_leaves(fixed, specs)
