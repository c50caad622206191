"""Applying ops, and the operators that expressions share with sparse and ragged values."""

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


def binary(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: apply(f"math.{name}", self, other)


def _both_ways(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return binary(name), lambda self, other: apply(f"math.{name}", other, self)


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
