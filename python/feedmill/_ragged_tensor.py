"""Ragged values."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

from . import _core, _dtypes
from ._extras import optional
from ._operand import Function, RaggedMembers, op, subscript

Splits: TypeAlias = "np.ndarray[Any, np.dtype[np.int64]]"

_from_tensor = op("RaggedTensor.from_tensor")
_values = op("values")


def _nested(partition: Function, values: object, partitions: Sequence[object]) -> Any:
    for level in reversed(partitions):
        values = partition(values, level)
    return values


def _from_partition(values: object, partition: Splits) -> Any:
    """Uniform rows are held as an empty array of the shape [rows, length, 0]."""
    if partition.ndim == 1:
        return RaggedTensor.from_row_splits(values, partition)
    return RaggedTensor.from_uniform_row_length(values, partition.shape[1], len(partition))


class RaggedTensor(RaggedMembers):
    """Dense values whose first dimension is cut into rows, once for each ragged dimension.

    The factories validate their arguments, and copy all but read-only values. If one is an
    expression, so is the result.
    """

    __slots__ = ("_stored",)
    _stored: _core.Composite

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a RaggedTensor with from_row_splits or feedmill.ragged.constant")

    from_row_splits = staticmethod(op("RaggedTensor.from_row_splits"))
    from_row_lengths = staticmethod(op("RaggedTensor.from_row_lengths"))
    from_row_starts = staticmethod(op("RaggedTensor.from_row_starts"))
    from_row_limits = staticmethod(op("RaggedTensor.from_row_limits"))
    from_value_rowids = staticmethod(op("RaggedTensor.from_value_rowids"))
    from_uniform_row_length = staticmethod(op("RaggedTensor.from_uniform_row_length"))
    from_sparse = staticmethod(op("RaggedTensor.from_sparse"))

    @staticmethod
    def from_nested_row_splits(flat_values: object, nested_row_splits: Sequence[object]) -> Any:
        """The splits come outermost first."""
        return _nested(RaggedTensor.from_row_splits, flat_values, nested_row_splits)

    @staticmethod
    def from_nested_row_lengths(flat_values: object, nested_row_lengths: Sequence[object]) -> Any:
        """The lengths come outermost first."""
        return _nested(RaggedTensor.from_row_lengths, flat_values, nested_row_lengths)

    @staticmethod
    def from_tensor(
        tensor: object, lengths: object = None, padding: object = None, ragged_rank: int = 1
    ) -> Any:
        """The rows of a dense value: whole, cut to `lengths`, or less their trailing `padding`.

        `lengths` may also be a list with a vector for each ragged dimension.
        """
        first = lengths[0] if isinstance(lengths, list | tuple) and lengths else None
        if not isinstance(first, list | tuple) and getattr(first, "ndim", 0) == 0:
            return _from_tensor(tensor, lengths, padding, ragged_rank)
        assert isinstance(lengths, list | tuple)
        if ragged_rank not in (1, len(lengths)):
            raise ValueError(f"there are lengths for {len(lengths)} of {ragged_rank} dimensions")
        outer = _from_tensor(tensor, first, padding)
        if len(lengths) == 1:
            return outer
        return outer.with_values(RaggedTensor.from_tensor(outer.values, lengths[1:]))

    @property
    def flat_values(self) -> "np.ndarray[Any, Any]":
        return self._stored.part(0)

    @property
    def values(self) -> Any:
        """The rows end to end: an array, or a RaggedTensor with one ragged dimension less."""
        return self.flat_values if self.ragged_rank == 1 else _values(self)

    def _splits(self, level: int) -> Splits:
        part = self._stored.part(level + 1)
        return part if part.ndim == 1 else np.arange(len(part) + 1) * part.shape[1]

    @property
    def row_splits(self) -> Splits:
        return self._splits(0)

    @property
    def nested_row_splits(self) -> tuple[Splits, ...]:
        return tuple(map(self._splits, range(self.ragged_rank)))

    @property
    def ragged_rank(self) -> int:
        return self._stored.part_count() - 1

    @property
    def shape(self) -> tuple[int | None, ...]:
        """None for each dimension that is not uniform by construction."""
        return self._stored.shape()

    @property
    def dtype(self) -> _dtypes.DType:
        return _dtypes.from_name(self._stored.dtype())

    def nrows(self) -> int:
        rows: int = self._stored.shape()[0]
        return rows

    def to_list(self) -> list[Any]:
        rows: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[begin:end] for begin, end in itertools.pairwise(splits.tolist())]
        return rows

    def __bool__(self) -> NoReturn:
        raise TypeError("a RaggedTensor is neither true nor false; use nrows() or to_list()")

    def __len__(self) -> int:
        return self.nrows()

    def __getitem__(self, key: Any) -> Any:
        """NumPy's basic indexing. An index into a ragged dimension must lie in every row."""
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if not hasattr(first, "__index__"):
            return subscript(self, key)
        if not -len(self) <= _core.to_int(first, "an index") < len(self):
            raise IndexError(f"the index {first} is out of range for {len(self)} rows")
        if not self._stored.has_arrays():
            return subscript(self, key)
        return subscript(self._only_row(first % len(self)), (0, *rest))

    def _only_row(self, row: int) -> Any:
        """Arrays that are handed out are validated by each op, so this takes one row's share."""
        begin, end = row, row + 1
        partitions = []
        for part in map(self._stored.part, range(1, self.ragged_rank + 1)):
            if part.ndim == 1:
                partitions.append(part[begin : end + 1] - part[begin])
                begin, end = part[begin], part[end]
            else:
                partitions.append(part[begin:end])
                begin, end = begin * part.shape[1], end * part.shape[1]
        return _nested(_from_partition, self.flat_values[begin:end], partitions)

    def __iter__(self) -> Iterator[Any]:
        from ._dataset import Dataset  # noqa: PLC0415 (it imports this module)

        return iter(Dataset.from_tensor_slices(self))

    def to_torch(self, layout: str = "jagged") -> Any:
        """A "jagged" nested tensor, or the values and "offsets" of an EmbeddingBag."""
        return optional("feedmill._torch_values", "torch").from_ragged(self, layout)

    def __reduce__(self) -> tuple[object, ...]:
        values, *partitions = map(self._stored.part, range(self.ragged_rank + 1))
        return _nested, (_from_partition, values, partitions)

    def __repr__(self) -> str:
        if self.flat_values.size + self.nrows() > np.get_printoptions()["threshold"]:
            return f"<RaggedTensor of shape {self.shape} with {self.flat_values!r}>"
        return f"<RaggedTensor {self.to_list()}>"
