"""What the bindings need to exchange values with other people's code."""

from typing import Any

import numpy as np


class CheckedBytes(bytes):
    """A string for a callable. Plain bytes would quietly be unequal to every str."""

    __slots__ = ()
    __hash__ = bytes.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TypeError(
                f"the bytes {self[:40]!r} are compared with the str {other[:40]!r}; "
                "compare with bytes, or call decode() first"
            )
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal


def as_array(value: Any) -> Any:
    """Another library's dense tensor as a NumPy array."""
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ValueError(f"the {type(value).__name__} has missing values; fill them first")
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return np.asanyarray(value)
    if hasattr(value, "__dlpack__"):
        # NumPy may mark its view read-only, which would pass for values that cannot change.
        return np.from_dlpack(value).copy()
    raise TypeError(f"a {type(value).__name__} cannot be made a tensor")
