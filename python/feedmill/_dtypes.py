"""Dtypes are NumPy's, and two more whose values are Python objects."""

import functools
import importlib
from typing import Any, TypeAlias

import numpy as np

from . import _core


class ObjectDType:
    """A dtype that NumPy holds in object arrays. It also equals its name."""

    dtype = np.dtype(object)

    def __init__(self, name: str) -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ObjectDType):
            return self.name == other.name
        return other == (self.name if isinstance(other, str) else self.dtype)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


string = ObjectDType("string")
variant = ObjectDType("variant")

DType: TypeAlias = np.dtype[Any] | ObjectDType
DTypeLike: TypeAlias = DType | type | str


@functools.lru_cache(typed=True)
def to_core(dtype: DTypeLike) -> _core.DType:
    if dtype is None:
        raise TypeError("a dtype is needed, not None")
    if isinstance(dtype, ObjectDType):
        return _core.dtype_named(dtype.name)
    if isinstance(dtype, str) and dtype in _core.DType.__members__:
        return _core.dtype_named(dtype)
    resolved = np.dtype(dtype)
    return _core.DType.string if resolved.kind in "OSUT" else _core.dtype_named(resolved.name)


@functools.cache
def from_name(name: str) -> DType:
    if name == "bfloat16":  # NumPy has none; JAX and TensorFlow use this package's too.
        scalar: type[np.generic] = importlib.import_module("ml_dtypes").bfloat16
        return np.dtype(scalar)
    return {"string": string, "variant": variant}.get(name) or np.dtype(name)


def normalize(dtype: DTypeLike) -> DType:
    return from_name(to_core(dtype).name)


def of_array(array: "np.ndarray[Any, Any]") -> DType:
    holds_variants = array.size > 0 and isinstance(array.flat[0], _core.Variant)
    return variant if holds_variants else normalize(array.dtype)
