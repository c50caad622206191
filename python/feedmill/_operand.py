"""Ops as functions, and the methods that expressions share with sparse and ragged values."""

import sys
from collections.abc import Callable
from types import EllipsisType
from typing import Any, TypeAlias

from . import _core

Function: TypeAlias = Callable[..., Any]


def op(name: str) -> Function:
    """The function of an op: its result if all arguments are values, and else its expression."""
    native = _core.Op(name)
    call = native.call

    def function(*args: object, **kwargs: object) -> Any:
        return call(args, kwargs)

    function.__name__ = name.rpartition(".")[2]
    function.__qualname__ = name if name[0].isupper() else function.__name__
    function.__module__ = sys._getframe(1).f_globals["__name__"]
    function.__doc__ = native.doc
    # `inspect` reads only ASCII here.
    vars(function)["__text_signature__"] = native.signature.encode(
        "ascii", "backslashreplace"
    ).decode()
    return function


_index, _slice, _expand_dims = op("index"), op("slice"), op("expand_dims")


def subscript(value: object, key: object) -> Any:
    """NumPy's basic indexing. After an Ellipsis, axes count from the end, so no rank is needed."""
    keys = key if isinstance(key, tuple) else (key,)
    ellipses = [i for i, part in enumerate(keys) if isinstance(part, EllipsisType)]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one Ellipsis")
    cut = ellipses[0] if ellipses else len(keys)
    for axis, step, parts in ((0, 1, keys[:cut]), (-1, -1, keys[:cut:-1])):
        for part in parts:
            if part is None:
                value = _expand_dims(value, axis)
            elif isinstance(part, slice):
                value = _slice(value, part.start, part.stop, part.step, axis)
            else:
                value = _index(value, _scalar(part), axis)
                continue
            axis += step
    return value


def _scalar(index: object) -> object:
    return (
        _ensure_shape(index, []) if isinstance(index, Operand) else _core.to_int(index, "an index")
    )


_ensure_shape = op("ensure_shape")


def _both_ways(name: str) -> tuple[Function, Function]:
    function = op(name)
    return function, lambda self, other: function(other, self)


class Operand:
    """Python's operators as the element-wise ops of `feedmill.math`."""

    __slots__ = ()
    __array_ufunc__ = None  # So that `array + operand` comes here.

    __add__, __radd__ = _both_ways("math.add")
    __sub__, __rsub__ = _both_ways("math.subtract")
    __mul__, __rmul__ = _both_ways("math.multiply")
    __truediv__, __rtruediv__ = _both_ways("math.divide")
    __floordiv__, __rfloordiv__ = _both_ways("math.floordiv")
    __mod__, __rmod__ = _both_ways("math.floormod")
    __pow__, __rpow__ = _both_ways("math.pow")
    __and__, __rand__ = _both_ways("math.logical_and")
    __or__, __ror__ = _both_ways("math.logical_or")
    __xor__, __rxor__ = _both_ways("math.logical_xor")
    __lt__, __gt__ = _both_ways("math.less")
    __le__, __ge__ = _both_ways("math.less_equal")
    __neg__ = op("math.negative")
    __abs__ = op("math.abs")
    __invert__ = op("math.logical_not")

    with_values = op("with_values")


class SparseMembers(Operand):
    """The methods of a SparseTensor, and of an expression that stands for one."""

    __slots__ = ()

    to_dense = op("sparse.to_dense")


class RaggedMembers(Operand):
    """The methods of a RaggedTensor, and of an expression that stands for one."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = op("math.equal")
    __ne__ = op("math.not_equal")

    bounding_shape = op("RaggedTensor.bounding_shape")
    merge_dims = op("RaggedTensor.merge_dims")
    row_lengths = op("RaggedTensor.row_lengths")
    row_limits = op("RaggedTensor.row_limits")
    row_starts = op("RaggedTensor.row_starts")
    to_sparse = op("SparseTensor.from_sequence")
    to_tensor = op("RaggedTensor.to_tensor")
    value_rowids = op("RaggedTensor.value_rowids")
    with_flat_values = op("with_flat_values")
