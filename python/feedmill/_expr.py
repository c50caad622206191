"""Expressions: computations on an element, which `map` runs on whole blocks."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from . import _core
from ._operand import RaggedMembers, SparseMembers, op, subscript


def _not_a_value(action: str) -> TypeError:
    return TypeError(
        f"an expression has no value until it runs, so it cannot {action}; "
        "use & | ~ and feedmill.where for logic and feedmill.size for lengths, or pass a function"
    )


class Expr(RaggedMembers, SparseMembers):
    """Stands for a value that is computed from each element. Start from `element` or `col`."""

    __slots__ = ("_node",)

    def __init__(self, node: _core.Expr) -> None:
        self._node = node

    def __getitem__(self, key: object) -> Any:
        """A dict's field, a tuple's item, or NumPy's basic indexing of a tensor."""
        if isinstance(key, str):
            return Expr(self._node.field(key))
        return Expr(self._node.item(key)) if hasattr(key, "__index__") else subscript(self, key)

    def __bool__(self) -> NoReturn:
        raise _not_a_value("be true or false")

    def __len__(self) -> NoReturn:
        raise _not_a_value("have a length")

    def __iter__(self) -> NoReturn:
        raise _not_a_value("be iterated over")

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise _not_a_value("be part of an array")

    def __reduce__(self) -> tuple[object, ...]:
        return _decoded, (_core.Expr.encode(self),)

    def __repr__(self) -> str:
        return "<feedmill expression>"

    # What SparseTensor and RaggedTensor know without an op.
    dense_shape = property(op("SparseTensor.dense_shape"))
    flat_values = property(op("flat_values"))
    indices = property(op("SparseTensor.indices"))
    nested_row_splits = property(op("RaggedTensor.nested_row_splits"))
    nrows = op("RaggedTensor.nrows")
    ragged_rank = property(op("RaggedTensor.ragged_rank"))
    row_splits = property(op("RaggedTensor.row_splits"))
    shape = property(op("shape"))
    values = property(op("values"))


def _decoded(saved: bytes) -> Expr:
    return Expr(_core.Expr.decode(saved))


element = Expr(_core.Expr.input())
"""The whole element."""


def col(name: str) -> Any:
    """The field `name` of an element that is a dict."""
    return element[name]


def evaluate(expression: object, element: object = None, seed: int | None = None) -> Any:
    """Runs an expression, or a tuple or dict of them, on one element outside a pipeline.

    If the element holds expressions, the result is the expression of both together. `seed` decides
    all random draws; without it, ops that have no seed of their own draw anew in each call.
    """
    return _core.evaluate((expression, element, seed))


def trace(function: Callable[..., Any]) -> Any:
    """Calls `function` once on expressions, and gives what it returns.

    As in `map`, a function of several parameters gets the items of a tuple.
    """
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(function).parameters.values()
    count = sum(p.kind in positional and p.default is p.empty for p in parameters)
    return function(*(element[i] for i in range(count))) if count > 1 else function(element)


def dependent_inputs(expression: object) -> set[str | int] | None:
    """The fields, or the items of a tuple, that it reads; None if it uses the element whole."""
    return _core.dependent_inputs(expression)
