"""String ops with TensorFlow's names and results. They act on each stored value of any kind."""

from typing import Any

from . import _dtypes
from ._operand import apply


def split(input: object, sep: str | bytes | None = None, maxsplit: int = -1) -> Any:
    """Python's `split`. A scalar gives a vector; anything else gains a ragged dimension."""
    return apply("strings.split", input, sep=sep or "", maxsplit=maxsplit)


def lower(input: object) -> Any:
    """Changes ASCII letters only."""
    return apply("strings.lower", input)


def strip(input: object) -> Any:
    """Without ASCII white space at either end."""
    return apply("strings.strip", input)


def length(input: object) -> Any:
    """In bytes."""
    return apply("strings.length", input)


def regex_full_match(input: object, pattern: str | bytes) -> Any:
    """Whether the RE2 pattern matches the whole string."""
    return apply("strings.regex_full_match", input, pattern=pattern)


def regex_replace(
    input: object, pattern: str | bytes, rewrite: str | bytes, replace_global: bool = True
) -> Any:
    r"""Replaces matches of the RE2 pattern by `rewrite`, in which \1 stands for a group."""
    return apply(
        "strings.regex_replace",
        input,
        pattern=pattern,
        rewrite=rewrite,
        replace_global=replace_global,
    )


def to_number(input: object, out_type: _dtypes.DTypeLike = "float32") -> Any:
    """Parses decimal numbers."""
    return apply("strings.to_number", input, out_type=_dtypes.to_core(out_type))


def to_hash_bucket_fast(input: object, num_buckets: int) -> Any:
    """TensorFlow's very ids."""
    return apply("strings.to_hash_bucket_fast", input, num_buckets=num_buckets)
