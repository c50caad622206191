"""Handles that stand for sparse tensors."""

from typing import Self

from . import _core
from ._operand import op


class SparseTensorsMap:
    """Holds sparse tensors and gives int64 handles for them, which batch like any number.

    It is safe from many threads. An entry lives until it is taken or cleared, except that a
    pipeline that both adds and takes frees what it left when its iterator closes.
    """

    def __init__(self) -> None:
        self._resource = _core.SparseTensorsMap()

    @classmethod
    def shared(cls, shared_name: str, container: str = "") -> Self:
        """This process's one map of that name in that container."""
        shared = cls.__new__(cls)
        shared._resource = _core.SparseTensorsMap.shared(shared_name, container)
        return shared

    add = op("SparseTensorsMap.add")
    add_many = op("SparseTensorsMap.add_many")
    take_many = op("SparseTensorsMap.take_many")

    def clear(self) -> None:
        self._resource.clear()

    @property
    def nbytes(self) -> int:
        """The bytes of the entries' indices, values and shapes."""
        return self._resource.nbytes()

    def __len__(self) -> int:
        return self._resource.size()

    def __repr__(self) -> str:
        return f"<SparseTensorsMap of {len(self)} entries>"
