"""Ops on values of any dtype. Each gives a value at once, or an expression if it gets one."""

from typing import Any

from . import _core, _dtypes
from ._operand import apply, given


def constant(value: object, dtype: _dtypes.DTypeLike | None = None) -> Any:
    """A NumPy value. Python's numbers become float32, and int32 if they fit, as in TensorFlow."""
    return _core.constant(value) if dtype is None else _core.constant(value, _dtypes.to_core(dtype))


def cast(x: object, dtype: _dtypes.DTypeLike) -> Any:
    """Converts bools and numbers. A float beyond an integer's range saturates; NaN becomes 0."""
    return apply("cast", x, dtype=_dtypes.to_core(dtype))


def size(input: object, out_type: _dtypes.DTypeLike = "int32") -> Any:
    """The number of values; for a sparse value, that of its dense form."""
    return apply("size", input, out_type=_dtypes.to_core(out_type))


def pad_along_dimension(
    data: object, axis: int = -1, left_pad: object = None, right_pad: object = None
) -> Any:
    """Puts pads before and after the values along `axis`.

    A pad has the shape of `data` from `axis` inward, with its own length along `axis`. Both may be
    dense or ragged.
    """
    return apply(
        "pad_along_dimension",
        data,
        *given(left_pad, right_pad),
        axis=_core.to_int(axis, "axis"),
        has_left=left_pad is not None,
    )
