"""Handles that stand for sparse tensors."""

from typing import Any, Self

from . import _core
from ._dtypes import DTypeLike, to_core
from ._operand import apply


class SparseTensorsMap:
    """Holds sparse tensors and gives int64 handles for them, which batch like any number.

    It is safe from many threads. An entry lives until it is taken or cleared, except that a
    pipeline that both adds and takes frees what it left when its iterator closes.
    """

    def __init__(self) -> None:
        self._store = _core.SparseTensorsMap()

    @classmethod
    def shared(cls, shared_name: str, container: str = "") -> Self:
        """This process's one map of that name in that container."""
        shared = cls.__new__(cls)
        shared._store = _core.SparseTensorsMap.shared(shared_name, container)
        return shared

    def add(self, sp_input: object) -> Any:
        """One handle."""
        return apply("SparseTensorsMap.add", sp_input, store=self._store)

    def add_many(self, sp_input: object) -> Any:
        """A handle for each slice along the first dimension."""
        return apply("SparseTensorsMap.add_many", sp_input, store=self._store)

    def take_many(
        self, handles: object, dtype: DTypeLike | None = None, rank: int | None = None
    ) -> Any:
        """Removes the entries of a vector of handles, and stacks them. A failure removes nothing.

        `dtype` and `rank` are the result's. They are checked if given; an empty batch needs both.
        """
        return apply(
            "SparseTensorsMap.take_many",
            handles,
            store=self._store,
            dtype=None if dtype is None else to_core(dtype),
            rank=rank,
        )

    def clear(self) -> None:
        self._store.clear()

    @property
    def nbytes(self) -> int:
        """The bytes of the entries' indices, values and shapes."""
        return self._store.nbytes()

    def __len__(self) -> int:
        return self._store.size()

    def __repr__(self) -> str:
        return f"<SparseTensorsMap of {len(self)} entries>"
