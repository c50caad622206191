"""Expressions: computations on an element, which `map` runs on whole blocks."""

from typing import Any, NoReturn

from . import _core
from ._operand import Operand, apply, binary, given, subscript


def _not_a_value(action: str) -> TypeError:
    return TypeError(
        f"an expression has no value until it runs, so it cannot {action}; "
        "use & | ~ for logic and feedmill.size for lengths, or pass a function"
    )


class Expr(Operand):
    """Stands for a value that is computed from each element. Start from `element` or `col`."""

    __slots__ = ("_node",)
    __hash__ = object.__hash__
    __eq__ = binary("equal")
    __ne__ = binary("not_equal")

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

    # The members of SparseTensor and RaggedTensor.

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

    def row_lengths(self) -> Any:
        return apply("row_lengths", self)

    def with_values(self, new_values: object) -> Any:
        return apply("with_values", self, new_values)

    def with_flat_values(self, new_values: object) -> Any:
        return apply("with_flat_values", self, new_values)

    def to_dense(self, default_value: object = None) -> Any:
        return apply("sparse.to_dense", self, *given(default_value))

    def to_tensor(self, default_value: object = None) -> Any:
        return apply("to_tensor", self, *given(default_value))

    def to_sparse(self) -> Any:
        return apply("sparse.from_dense", self, keep_zeros=True)


element = Expr(_core.Expr.input())
"""The whole element."""


def col(name: str) -> Any:
    """The field `name` of an element that is a dict."""
    return element[name]


def evaluate(expression: object, element: object) -> Any:
    """Runs an expression, or a tuple or dict of them, on one element outside a pipeline."""
    return _core.evaluate((expression, element))
