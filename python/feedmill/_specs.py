"""What is known of one component in every element of a dataset."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from . import _core, _dtypes
from ._ragged_tensor import RaggedTensor
from ._sparse_tensor import SparseTensor

Shape = tuple[int | None, ...]
ShapeLike = Iterable[int | None] | None


def _dimension(size: int | None) -> int | None:
    if size is not None and _core.to_int(size, "a dimension") < 0:
        raise ValueError(f"a dimension must be None, 0 or more, not {size}")
    return None if size is None else int(size)


class _Spec:
    _kind: ClassVar[int]
    ragged_rank = 0

    def __init__(self, shape: ShapeLike = None, dtype: _dtypes.DTypeLike = "float32") -> None:
        self.shape: Shape | None = None if shape is None else tuple(map(_dimension, shape))
        """None for each unknown dimension, or None altogether if the rank is unknown."""
        self.dtype = _dtypes.normalize(dtype)

    def is_compatible_with(self, spec_or_value: object) -> bool:
        """Whether some value satisfies both, or the given value satisfies this spec."""
        other = spec_of(spec_or_value)
        if self._value_type() != other._value_type():
            return False
        if self.shape is None or other.shape is None:
            return True
        return len(self.shape) == len(other.shape) and all(
            a is None or b is None or a == b for a, b in zip(self.shape, other.shape, strict=True)
        )

    def _value_type(self) -> tuple[bool, int, str]:
        return isinstance(self, SparseTensorSpec), self.ragged_rank, self.dtype.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Spec) and spec_fields(self) == spec_fields(other)

    def __hash__(self) -> int:
        return hash(spec_fields(self))

    def __repr__(self) -> str:
        ragged = f", ragged_rank={self.ragged_rank}" if isinstance(self, RaggedTensorSpec) else ""
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype.name}{ragged})"


class TensorSpec(_Spec):
    """Describes NumPy arrays and scalars."""

    _kind = 0


class SparseTensorSpec(_Spec):
    """Describes SparseTensors; `shape` is the dense shape."""

    _kind = 1


class RaggedTensorSpec(_Spec):
    """Describes RaggedTensors. Ragged rank 0 means arrays that `batch` makes ragged."""

    _kind = 2

    def __init__(
        self,
        shape: ShapeLike = None,
        dtype: _dtypes.DTypeLike = "float32",
        ragged_rank: int | None = None,
    ) -> None:
        super().__init__(shape, dtype)
        if ragged_rank is None:
            if self.shape is None:
                raise ValueError("RaggedTensorSpec needs a shape or a ragged_rank")
            ragged_rank = len(self.shape) - 1
        self.ragged_rank = _core.to_int(ragged_rank, "ragged_rank")
        if ragged_rank < 0 or (self.shape is not None and ragged_rank >= len(self.shape)):
            raise ValueError(f"the shape {self.shape} cannot have ragged_rank {ragged_rank}")


def spec_of(value: object) -> _Spec:
    if isinstance(value, _Spec):
        return value
    if isinstance(value, SparseTensor):
        return SparseTensorSpec(value.shape, value.dtype)
    if isinstance(value, RaggedTensor):
        return RaggedTensorSpec(value.shape, value.dtype, value.ragged_rank)
    array = np.asarray(value if isinstance(value, np.ndarray) else _core.constant(value))
    return TensorSpec(array.shape, _dtypes.of_array(array))


def dense_specs(dtypes: Any, shapes: Any) -> object:
    """TensorSpecs in the structure of `dtypes`. `shapes` has that structure too, or is None."""
    if isinstance(dtypes, dict):
        return {key: dense_specs(dtypes[key], shapes and shapes[key]) for key in dtypes}
    if isinstance(dtypes, tuple):
        pairs = zip(dtypes, [None] * len(dtypes) if shapes is None else shapes, strict=True)
        return tuple(dense_specs(dtype, shape) for dtype, shape in pairs)
    return TensorSpec(shapes, dtypes)


def make_spec(kind: int, dtype: str, dims: list[int] | None, ragged_rank: int) -> _Spec:
    shape = None if dims is None else [None if size < 0 else size for size in dims]
    if kind == RaggedTensorSpec._kind:
        return RaggedTensorSpec(shape, dtype, ragged_rank)
    return (SparseTensorSpec if kind == SparseTensorSpec._kind else TensorSpec)(shape, dtype)


def spec_fields(spec: Any) -> tuple[int, _core.DType, Shape | None, int]:
    if not isinstance(spec, _Spec):
        raise TypeError(f"a signature holds specs in tuples and dicts, not {spec!r}")
    return spec._kind, _dtypes.to_core(spec.dtype), spec.shape, spec.ragged_rank
