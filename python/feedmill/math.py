"""Element-wise functions, with TensorFlow's names and results.

Dense operands broadcast as in NumPy. On sparse and ragged ones they act on the stored values.
"""

from collections.abc import Callable
from typing import Any, Protocol

from ._operand import apply


class _Unary(Protocol):
    def __call__(self, x: object) -> Any: ...


class _Binary(Protocol):
    def __call__(self, x: object, y: object) -> Any: ...


def _named(function: Callable[..., Any], name: str, doc: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _unary(name: str, doc: str) -> _Unary:
    return _named(lambda x: apply(f"math.{name}", x), name, doc)


def _binary(name: str, doc: str) -> _Binary:
    return _named(lambda x, y: apply(f"math.{name}", x, y), name, doc)


negative = _unary("negative", "-x")
abs = _unary("abs", "|x|")
logical_not = _unary("logical_not", "not x")
floor = _unary("floor", "The largest whole number that is not above x.")
ceil = _unary("ceil", "The smallest whole number that is not below x.")
sqrt = _unary("sqrt", "The square root.")
exp = _unary("exp", "e ** x")
log = _unary("log", "The natural logarithm.")
log1p = _unary("log1p", "log(1 + x), exact for small x too.")

add = _binary("add", "x + y")
subtract = _binary("subtract", "x - y")
multiply = _binary("multiply", "x * y")
divide = _binary("divide", "x / y; float32 for integers of up to 16 bits, float64 for wider ones.")
floordiv = _binary("floordiv", "x // y")
floormod = _binary("floormod", "x % y, which has the sign of y.")
pow = _binary("pow", "x ** y")
minimum = _binary("minimum", "The smaller one, or NaN if either is.")
maximum = _binary("maximum", "The larger one, or NaN if either is.")
logical_and = _binary("logical_and", "x and y")
logical_or = _binary("logical_or", "x or y")
equal = _binary("equal", "x == y")
not_equal = _binary("not_equal", "x != y")
less = _binary("less", "x < y")
less_equal = _binary("less_equal", "x <= y")
greater = _binary("greater", "x > y")
greater_equal = _binary("greater_equal", "x >= y")
