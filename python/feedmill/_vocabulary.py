"""Tokens to ids and back."""

import os
from collections.abc import Iterable
from typing import Self

from . import _core
from ._dtypes import DTypeLike, to_core
from ._operand import op


class Vocabulary:
    """Gives the tokens consecutive ids from `first_id`.

    An unknown token gets the id `default`, or hashes into `num_oov_buckets` ids after the last
    token's, as in TensorFlow. With neither, it is an error.
    """

    def __init__(
        self,
        tokens: Iterable[str | bytes],
        first_id: int = 0,
        default: int | None = None,
        num_oov_buckets: int = 0,
        dtype: DTypeLike = "int64",
    ) -> None:
        if isinstance(tokens, str | bytes | set | frozenset):
            raise TypeError(f"tokens must be an ordered collection, not a {type(tokens).__name__}")
        settings = first_id, default, num_oov_buckets, to_core(dtype)
        self._resource = _core.Vocabulary.of(list(tokens), settings)

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        first_id: int = 0,
        default: int | None = None,
        num_oov_buckets: int = 0,
        dtype: DTypeLike = "int64",
    ) -> Self:
        """Reads one token a line, less trailing white space. Only the last lines may be blank."""
        vocabulary = cls.__new__(cls)
        settings = first_id, default, num_oov_buckets, to_core(dtype)
        vocabulary._resource = _core.Vocabulary.from_file(os.fsencode(path), settings)
        return vocabulary

    lookup = op("Vocabulary.lookup")
    reverse_lookup = op("Vocabulary.reverse_lookup")

    def __len__(self) -> int:
        """The number of tokens."""
        return self._resource.size()

    def __reduce__(self) -> tuple[object, ...]:
        return Vocabulary, (self._resource.tokens(), *self._resource.settings())

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} tokens>"
