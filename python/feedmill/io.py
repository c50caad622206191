"""Serialized sparse tensors, and saved expressions."""

import os
from typing import Any

from . import _core
from ._operand import op

serialize_sparse = op("io.serialize_sparse")
serialize_many_sparse = op("io.serialize_many_sparse")
deserialize_sparse = op("io.deserialize_sparse")
deserialize_many_sparse = op("io.deserialize_many_sparse")


def save_expression(expression: object, path: str | os.PathLike[str]) -> None:
    """Writes an expression, or a tuple or dict of them, with its constants and vocabularies."""
    _core.save_expression(expression, os.fsencode(path))


def load_expression(path: str | os.PathLike[str]) -> Any:
    """What `save_expression` wrote, in Python or C++. Loading runs no code."""
    return _core.load_expression(os.fsencode(path))
