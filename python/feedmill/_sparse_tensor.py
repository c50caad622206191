"""Sparse values."""

import importlib
from typing import Any

import numpy as np

from . import _core, _dtypes
from ._expr import element, evaluate
from ._extras import optional
from ._operand import SparseMembers, op

_make = op("SparseTensor")
_coalesce = op("sparse.coalesce")


class SparseTensor(SparseMembers):
    """A tensor of any rank in coordinate form. Entries stay in the order given.

    The arguments are validated, and all but read-only values copied. If one is an expression, so is
    the result.
    """

    __slots__ = ("_stored",)
    _stored: _core.Composite

    def __new__(cls, indices: object, values: object, dense_shape: object) -> "SparseTensor":
        tensor: SparseTensor = _make(indices, values, dense_shape)
        return tensor

    from_dense = staticmethod(op("SparseTensor.from_dense"))
    from_sequence = staticmethod(op("SparseTensor.from_sequence"))

    @staticmethod
    def from_scipy(matrix: Any) -> "SparseTensor":
        """A SciPy matrix or array in row-major order, with repeated entries summed."""
        if not hasattr(matrix, "tocoo"):
            raise TypeError(f"from_scipy needs a SciPy sparse matrix, not {type(matrix).__name__}")
        coo = matrix.tocoo(copy=False)
        # As one expression, so that the parts are validated and copied once.
        summed = _coalesce(SparseTensor(element[0], element[1], element[2]))
        tensor: SparseTensor = evaluate(summed, (np.stack(coo.coords, 1), coo.data, [*coo.shape]))
        return tensor

    @property
    def indices(self) -> "np.ndarray[Any, np.dtype[np.int64]]":
        """One row for each entry."""
        return self._stored.part(1)

    @property
    def values(self) -> "np.ndarray[Any, Any]":
        return self._stored.part(0)

    @property
    def dense_shape(self) -> "np.ndarray[Any, np.dtype[np.int64]]":
        return self._stored.part(2)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._stored.shape()

    @property
    def dtype(self) -> _dtypes.DType:
        return _dtypes.from_name(self._stored.dtype())

    def to_scipy(self) -> Any:
        """A `scipy.sparse.coo_array` that shares the values."""
        coo_array = importlib.import_module("scipy.sparse").coo_array
        return coo_array((self.values, tuple(self.indices.T)), shape=self.shape)

    def to_torch(self, layout: str = "coo") -> Any:
        """In the layout "coo" or "csr", or as the values and "offsets" of an EmbeddingBag."""
        return optional("feedmill._torch_values", "torch").from_sparse(self, layout)

    def __reduce__(self) -> tuple[object, ...]:
        return SparseTensor, (self.indices, self.values, self.dense_shape)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices!r}, values={self.values!r}, "
            f"dense_shape={list(self.shape)})"
        )
