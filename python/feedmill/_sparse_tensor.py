"""Sparse values."""

import importlib
from typing import Any

import numpy as np

from . import _dtypes
from ._expr import element, evaluate
from ._operand import SparseMembers, apply


class SparseTensor(SparseMembers):
    """A tensor of any rank in coordinate form. Entries stay in the order given.

    The arguments are validated and copied. If one is an expression, so is the result.
    """

    __slots__ = ("_dense_shape", "_indices", "_values")
    _indices: "np.ndarray[Any, np.dtype[np.int64]]"
    _values: "np.ndarray[Any, Any]"
    _dense_shape: "np.ndarray[Any, np.dtype[np.int64]]"

    def __new__(cls, indices: object, values: object, dense_shape: object) -> "SparseTensor":
        tensor: SparseTensor = apply("SparseTensor", indices, values, dense_shape)
        return tensor

    @staticmethod
    def from_dense(tensor: object) -> Any:
        """The values that are not zero or the empty string."""
        return apply("sparse.from_dense", tensor, keep_zeros=False)

    @staticmethod
    def from_sequence(values: object) -> Any:
        """Every value as an entry, zeros too, as CTC labels need."""
        return apply("sparse.from_dense", values, keep_zeros=True)

    @staticmethod
    def from_scipy(matrix: Any) -> "SparseTensor":
        """A SciPy matrix or array in row-major order, with repeated entries summed."""
        if not hasattr(matrix, "tocoo"):
            raise TypeError(f"from_scipy needs a SciPy sparse matrix, not {type(matrix).__name__}")
        coo = matrix.tocoo(copy=False)
        # As one expression, so that the parts are validated and copied once.
        summed = apply("sparse.coalesce", SparseTensor(element[0], element[1], element[2]))
        tensor: SparseTensor = evaluate(summed, (np.stack(coo.coords, 1), coo.data, [*coo.shape]))
        return tensor

    @property
    def indices(self) -> "np.ndarray[Any, np.dtype[np.int64]]":
        """One row for each entry."""
        return self._indices

    @property
    def values(self) -> "np.ndarray[Any, Any]":
        return self._values

    @property
    def dense_shape(self) -> "np.ndarray[Any, np.dtype[np.int64]]":
        return self._dense_shape

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._dense_shape.tolist())

    @property
    def dtype(self) -> _dtypes.DType:
        return _dtypes.of_array(self._values)

    def to_scipy(self) -> Any:
        """A `scipy.sparse.coo_array` that shares the values."""
        coo_array = importlib.import_module("scipy.sparse").coo_array
        return coo_array((self._values, tuple(self._indices.T)), shape=self.shape)

    def __reduce__(self) -> tuple[object, ...]:
        return SparseTensor, (self._indices, self._values, self._dense_shape)

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices!r}, values={self._values!r}, "
            f"dense_shape={list(self.shape)})"
        )
