"""Applying ops, and the methods that expressions share with sparse and ragged values."""

from collections.abc import Callable
from typing import Any

from . import _core


def apply(name: str, /, *args: object, **attributes: object) -> Any:
    """The op's result if all arguments are values, and otherwise its expression."""
    return _core.apply(name, args, attributes)


def given(*args: object) -> list[object]:
    """An op's optional arguments, without those that are None."""
    return [arg for arg in args if arg is not None]


def subscript(value: object, key: object) -> Any:
    """`value[key]` along the first dimension."""
    if not isinstance(key, slice):
        return apply("index", value, position=_core.to_int(key, "an index"))
    if key.step not in (None, 1):
        raise ValueError(f"a slice's step must be 1, not {key.step}")
    return apply("slice", value, start=key.start, stop=key.stop)


def _unary(name: str) -> Callable[[Any], Any]:
    return lambda self: apply(f"math.{name}", self)


def _binary(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: apply(f"math.{name}", self, other)


def _both_ways(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _binary(name), lambda self, other: apply(f"math.{name}", other, self)


class Operand:
    """Python's operators as the element-wise ops of `feedmill.math`."""

    __slots__ = ()
    __array_ufunc__ = None  # So that `array + operand` comes here.

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("floormod")
    __pow__, __rpow__ = _both_ways("pow")
    __and__, __rand__ = _both_ways("logical_and")
    __or__, __ror__ = _both_ways("logical_or")
    __lt__, __gt__ = _both_ways("less")
    __le__, __ge__ = _both_ways("less_equal")
    __neg__ = _unary("negative")
    __abs__ = _unary("abs")
    __invert__ = _unary("logical_not")


class SparseMembers(Operand):
    """The methods of a SparseTensor, and of an expression that stands for one."""

    __slots__ = ()

    def with_values(self, new_values: object) -> Any:
        return apply("with_values", self, new_values)

    def to_dense(self, default_value: object = None) -> Any:
        """Zeros or empty strings stand between the entries by default."""
        return apply("sparse.to_dense", self, *given(default_value))


class RaggedMembers(Operand):
    """The methods of a RaggedTensor, and of an expression that stands for one."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = _binary("equal")
    __ne__ = _binary("not_equal")

    def with_values(self, new_values: object) -> Any:
        return apply("with_values", self, new_values)

    def row_lengths(self) -> Any:
        return apply("row_lengths", self)

    def with_flat_values(self, new_values: object) -> Any:
        return apply("with_flat_values", self, new_values)

    def to_tensor(self, default_value: object = None) -> Any:
        """Short rows are filled with zeros or empty strings by default."""
        return apply("to_tensor", self, *given(default_value))

    def to_sparse(self) -> Any:
        return apply("sparse.from_dense", self, keep_zeros=True)
