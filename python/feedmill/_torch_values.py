"""Feedmill's values as PyTorch's, sharing their memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from . import sparse
from ._pipeline import choice
from ._ragged_tensor import RaggedTensor
from ._sparse_tensor import SparseTensor

Move = Callable[[torch.Tensor], torch.Tensor]

SPARSE_LAYOUTS = ("coo", "csr", "offsets")
RAGGED_LAYOUTS = ("jagged", "offsets")


class Bags(NamedTuple):
    """The arguments of an EmbeddingBag: all values, and where each row starts."""

    values: torch.Tensor
    offsets: torch.Tensor


def stay(tensor: torch.Tensor) -> torch.Tensor:
    return tensor


def _tensor(value: Any) -> torch.Tensor:
    array = np.require(value, requirements="W")
    if array.dtype.kind in "OS":
        raise TypeError("PyTorch has no strings; hash them, or look them up in a Vocabulary")
    if array.dtype.kind == "V":  # bfloat16, which NumPy itself does not know.
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _sparse(value: SparseTensor, layout: str, move: Move) -> Any:
    if layout == "coo":
        indices, values = move(_tensor(value.indices)).T, move(_tensor(value.values))
        return torch.sparse_coo_tensor(indices, values, value.shape, check_invariants=False)
    if len(value.shape) != 2:
        raise ValueError(f"the layout {layout} is for a matrix, not for the shape {value.shape}")
    rows, columns = value.indices.T
    steps = np.diff(rows)
    if np.any(steps < 0) or (layout == "csr" and np.any(np.diff(columns)[steps == 0] <= 0)):
        return _sparse(sparse.reorder(value), layout, move)
    splits = move(_tensor(np.searchsorted(rows, np.arange(value.shape[0] + 1))))
    if layout == "offsets":
        return Bags(move(_tensor(value.values)), splits[:-1])
    parts = move(_tensor(columns.copy())), move(_tensor(value.values))
    return torch.sparse_csr_tensor(splits, *parts, value.shape, check_invariants=False)


def _ragged(value: RaggedTensor, layout: str, move: Move) -> Any:
    if value.ragged_rank != 1:
        raise ValueError(f"PyTorch has one ragged dimension, and the shape {value.shape} has more")
    values, splits = move(_tensor(value.values)), move(_tensor(value.row_splits))
    if layout == "offsets":
        return Bags(values, splits[:-1])
    return torch.nested.nested_tensor_from_jagged(values, splits)


def from_sparse(value: SparseTensor, layout: str) -> Any:
    choice(layout, SPARSE_LAYOUTS, "the layout")
    return _sparse(value, layout, stay)


def from_ragged(value: RaggedTensor, layout: str) -> Any:
    choice(layout, RAGGED_LAYOUTS, "the layout")
    return _ragged(value, layout, stay)


def from_value(value: Any, sparse_layout: str, ragged_layout: str, move: Move) -> Any:
    """Requires known layouts. Values that hold strings stay as they are."""
    if not hasattr(value, "dtype") or value.dtype == np.dtype(object):
        return value
    if isinstance(value, SparseTensor):
        return _sparse(value, sparse_layout, move)
    if isinstance(value, RaggedTensor):
        return _ragged(value, ragged_layout, move)
    return move(_tensor(value))
