"""Ragged values."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _dtypes
from ._operand import RaggedMembers, apply, subscript


class RaggedTensor(RaggedMembers):
    """Dense values whose first dimension is cut into rows, once for each ragged dimension.

    The factories validate and copy their arguments. If one is an expression, so is the result.
    """

    __slots__ = ("_flat_values", "_nested_row_splits")
    _flat_values: "np.ndarray[Any, Any]"
    _nested_row_splits: "tuple[np.ndarray[Any, np.dtype[np.int64]], ...]"

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a RaggedTensor with from_row_splits or feedmill.ragged.constant")

    @staticmethod
    def from_row_splits(values: object, row_splits: object) -> Any:
        """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""
        return apply("RaggedTensor.from_row_splits", values, row_splits)

    @staticmethod
    def from_row_lengths(values: object, row_lengths: object) -> Any:
        return apply("RaggedTensor.from_row_lengths", values, row_lengths)

    @staticmethod
    def from_nested_row_splits(flat_values: object, nested_row_splits: Sequence[object]) -> Any:
        """The splits come outermost first."""
        for row_splits in reversed(nested_row_splits):
            flat_values = RaggedTensor.from_row_splits(flat_values, row_splits)
        return flat_values

    @property
    def flat_values(self) -> "np.ndarray[Any, Any]":
        return self._flat_values

    @property
    def values(self) -> Any:
        """The rows end to end: an array, or a RaggedTensor with one ragged dimension less."""
        return self._flat_values if self.ragged_rank == 1 else apply("values", self)

    @property
    def row_splits(self) -> "np.ndarray[Any, np.dtype[np.int64]]":
        return self._nested_row_splits[0]

    @property
    def nested_row_splits(self) -> "tuple[np.ndarray[Any, np.dtype[np.int64]], ...]":
        return self._nested_row_splits

    @property
    def ragged_rank(self) -> int:
        return len(self._nested_row_splits)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """None for each ragged dimension."""
        return (self.nrows(), *[None] * self.ragged_rank, *self._flat_values.shape[1:])

    @property
    def dtype(self) -> _dtypes.DType:
        return _dtypes.of_array(self._flat_values)

    def nrows(self) -> int:
        return len(self.row_splits) - 1

    def to_list(self) -> list[Any]:
        rows: list[Any] = self._flat_values.tolist()
        for splits in reversed(self._nested_row_splits):
            rows = [rows[begin:end] for begin, end in itertools.pairwise(splits.tolist())]
        return rows

    def __bool__(self) -> NoReturn:
        raise TypeError("a RaggedTensor is neither true nor false; use nrows() or to_list()")

    def __len__(self) -> int:
        return self.nrows()

    def __getitem__(self, key: int | slice) -> Any:
        # An op validates all that it gets, so it gets only the rows in question.
        rows = range(self.nrows())[key]
        if isinstance(rows, range) and rows.step != 1:
            return subscript(self, key)
        begin, end = (rows, rows + 1) if isinstance(rows, int) else (rows.start, rows.stop)
        nested = []
        for splits in self._nested_row_splits:
            window = splits[begin : max(begin, end) + 1]
            nested.append(window - window[:1])
            begin, end = window[0], window[-1]
        part = RaggedTensor.from_nested_row_splits(self._flat_values[begin:end], nested)
        return subscript(part, 0) if isinstance(rows, int) else part

    def __iter__(self) -> Iterator[Any]:
        from ._dataset import Dataset  # noqa: PLC0415 (it imports this module)

        return iter(Dataset.from_tensor_slices(self))

    def __reduce__(self) -> tuple[object, ...]:
        return RaggedTensor.from_nested_row_splits, (self._flat_values, self._nested_row_splits)

    def __repr__(self) -> str:
        if self._flat_values.size + self.nrows() > np.get_printoptions()["threshold"]:
            return f"<RaggedTensor of shape {self.shape} with {self._flat_values!r}>"
        return f"<RaggedTensor {self.to_list()}>"
