"""Expressions: computations on an element, which `map` runs on whole blocks."""

from typing import Any, NoReturn

from . import _core
from ._operand import RaggedMembers, SparseMembers, apply, subscript


def _not_a_value(action: str) -> TypeError:
    return TypeError(
        f"an expression has no value until it runs, so it cannot {action}; "
        "use & | ~ for logic and feedmill.size for lengths, or pass a function"
    )


class Expr(RaggedMembers, SparseMembers):
    """Stands for a value that is computed from each element. Start from `element` or `col`."""

    __slots__ = ("_node",)

    def __init__(self, node: _core.Expr) -> None:
        self._node = node

    def __getitem__(self, key: str | int | slice) -> Any:
        """A dict's field, a tuple's item, or an item or slice of a tensor's first dimension."""
        if isinstance(key, slice):
            return subscript(self, key)
        return Expr(self._node.field(key) if isinstance(key, str) else self._node.item(key))

    def __bool__(self) -> NoReturn:
        raise _not_a_value("be true or false")

    def __len__(self) -> NoReturn:
        raise _not_a_value("have a length")

    def __iter__(self) -> NoReturn:
        raise _not_a_value("be iterated over")

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise _not_a_value("be part of an array or a list")

    def __repr__(self) -> str:
        return "<feedmill expression>"

    # The properties of SparseTensor and RaggedTensor.

    @property
    def indices(self) -> Any:
        return apply("indices", self)

    @property
    def dense_shape(self) -> Any:
        return apply("dense_shape", self)

    @property
    def values(self) -> Any:
        return apply("values", self)

    @property
    def flat_values(self) -> Any:
        return apply("flat_values", self)

    @property
    def row_splits(self) -> Any:
        return apply("row_splits", self)


element = Expr(_core.Expr.input())
"""The whole element."""


def col(name: str) -> Any:
    """The field `name` of an element that is a dict."""
    return element[name]


def evaluate(expression: object, element: object) -> Any:
    """Runs an expression, or a tuple or dict of them, on one element outside a pipeline."""
    return _core.evaluate((expression, element))
