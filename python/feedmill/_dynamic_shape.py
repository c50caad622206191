"""The shapes of ragged values."""

from collections.abc import Sequence
from typing import Any, Self

from ._expr import Expr
from ._operand import op

_from_tensor = op("RaggedTensorDynamicShape.from_tensor")
_from_dim_sizes = op("RaggedTensorDynamicShape.from_dim_sizes")
_dimension_size = op("RaggedTensorDynamicShape.dimension_size")
_is_ragged = op("RaggedTensorDynamicShape.is_ragged")
_broadcast_to_rank = op("RaggedTensorDynamicShape.broadcast_to_rank")
_broadcast_dimension = op("RaggedTensorDynamicShape.broadcast_dimension")
_broadcast_shapes = op("ragged.broadcast_dynamic_shape")
_broadcast_to = op("ragged.broadcast_to")


class RaggedTensorDynamicShape:
    """A size for each uniform axis, and the row lengths for each ragged one.

    If it is made from an expression, its methods give expressions.
    """

    def __init__(
        self, partitioned_dim_sizes: Sequence[object], inner_dim_sizes: Sequence[object] = ()
    ) -> None:
        # A value of this shape with one more axis, of size 0.
        sizes = [*partitioned_dim_sizes, *inner_dim_sizes]
        self._hollow = _from_dim_sizes(sizes) if sizes else _from_tensor(0)

    @classmethod
    def _of(cls, hollow: object) -> Self:
        shape = cls.__new__(cls)
        shape._hollow = hollow
        return shape

    @classmethod
    def from_tensor(cls, rt_input: object) -> Self:
        """The shape of a dense or ragged value."""
        return cls._of(_from_tensor(rt_input))

    @classmethod
    def from_dim_sizes(cls, dim_sizes: Sequence[object]) -> Self:
        """From a scalar for each uniform axis, and a vector of row lengths for each ragged one."""
        return cls(dim_sizes)

    @property
    def rank(self) -> int | None:
        """None for the shape of an expression."""
        return None if isinstance(self._hollow, Expr) else len(self._hollow.shape) - 1

    def dimension_size(self, axis: int) -> Any:
        """A scalar for a uniform axis, and the row lengths for a ragged one."""
        return _dimension_size(self._hollow, axis)

    def is_ragged(self, axis: int) -> Any:
        answer = _is_ragged(self._hollow, axis)
        return answer if isinstance(answer, Expr) else bool(answer)

    def broadcast_to_rank(self, rank: int) -> Self:
        """With outer axes of size 1 added."""
        return self._of(_broadcast_to_rank(self._hollow, rank))

    def broadcast_dimension(self, axis: int, lengths: object) -> Self:
        """Broadcasts one axis against a scalar or a vector of row lengths.

        They must be equal, or a uniform side must be 1.
        """
        return self._of(_broadcast_dimension(self._hollow, axis, lengths))

    def __repr__(self) -> str:
        if self.rank is None:
            return "<RaggedTensorDynamicShape of an expression>"
        sizes = [self.dimension_size(axis).tolist() for axis in range(self.rank)]
        return f"RaggedTensorDynamicShape({sizes})"


def _hollow_of(shape: object, name: str) -> object:
    if not isinstance(shape, RaggedTensorDynamicShape):
        raise TypeError(f"{name} must be a RaggedTensorDynamicShape, not {type(shape).__name__}")
    return shape._hollow


def broadcast_dynamic_shape(
    shape_x: RaggedTensorDynamicShape, shape_y: RaggedTensorDynamicShape
) -> RaggedTensorDynamicShape:
    """The shape that both broadcast to."""
    hollow = _broadcast_shapes(_hollow_of(shape_x, "shape_x"), _hollow_of(shape_y, "shape_y"))
    return RaggedTensorDynamicShape._of(hollow)


def broadcast_to(rt_input: object, shape: RaggedTensorDynamicShape) -> Any:
    """A dense or ragged value, broadcast to the shape."""
    return _broadcast_to(rt_input, _hollow_of(shape, "shape"))
