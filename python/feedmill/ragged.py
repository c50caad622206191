"""Ops that make RaggedTensors."""

from typing import Any

import numpy as np

from . import _array_ops, _core, _dtypes
from ._dynamic_shape import broadcast_dynamic_shape, broadcast_to
from ._operand import op
from ._ragged_tensor import RaggedTensor

__all__ = ["boolean_mask", "broadcast_dynamic_shape", "broadcast_to", "constant", "cut", "stack"]

boolean_mask = op("ragged.boolean_mask")
cut = op("ragged.cut")
stack = op("ragged.stack")


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple | range) or (
        isinstance(item, np.ndarray) and item.ndim > 0
    )


def constant(
    pylist: object, dtype: _dtypes.DTypeLike | None = None, ragged_rank: int | None = None
) -> Any:
    """A RaggedTensor from nested lists. By default, every dimension after the first is ragged."""
    items: Any = pylist
    nested_lengths: list[list[int]] = []
    while _is_row(items) and len(nested_lengths) != ragged_rank:
        rows = sum(map(_is_row, items))
        if rows == 0 and (ragged_rank is None or len(items) > 0):
            break
        if rows < len(items):
            raise ValueError("ragged.constant: all values must be nested equally deep")
        if len(nested_lengths) == (most := _core.get_limits()["max_depth"]):
            raise ValueError(
                f"ragged.constant: lists nest deeper, and the limit max_depth is {most}"
            )
        nested_lengths.append([len(row) for row in items])
        items = [item for row in items for item in row]
    if ragged_rank not in (None, len(nested_lengths)):
        raise ValueError(f"ragged.constant: the lists cannot have ragged_rank {ragged_rank}")
    return RaggedTensor.from_nested_row_lengths(_array_ops.constant(items, dtype), nested_lengths)
