"""The inputs of the op benchmark, in each library's own form."""

from functools import cached_property
from typing import Any

import feedmill as fm
import numpy as np
import scipy.sparse

COLUMNS = 1 << 16
ROW_LENGTH = 20


class Inputs:
    """About `size` values in rows of about 20. Each is made when it is first needed."""

    def __init__(self, library: Any, size: int, dtype: str) -> None:
        self.library, self.size, self.dtype = library, size, dtype
        self.rows, self.columns = size // ROW_LENGTH, min(COLUMNS, size)
        self.zero: Any = b"" if dtype == "string" else 0

    def tensor(self, array: Any) -> Any:
        """Read-only, as TensorFlow's tensors are. Strings are a NumPy array for both libraries."""
        array = np.ascontiguousarray(array)
        array.flags.writeable = False
        is_kept = array.dtype == object or self.library is fm
        return array if is_kept else self.library.constant(array)

    def _integers(self, seed: int, limit: int, *shape: int) -> Any:
        return np.random.default_rng(seed).integers(limit, size=shape)

    def _values(self, seed: int, *shape: int) -> Any:
        numbers = self._integers(seed, 999, *shape) + 1
        if self.dtype == "string":
            return np.array([b"%d" % n for n in range(1000)], object)[numbers]
        return numbers if self.dtype == "int64" else (numbers / 1000).astype(self.dtype)

    def _entries(self, seed: int, columns: int) -> tuple[Any, Any]:
        places = np.unique(self._integers(seed, self.rows * columns, self.size))
        return np.stack(np.divmod(places, columns), 1), self._values(seed, len(places))

    def _sparse(self, seed: int, columns: int, order: Any = slice(None)) -> Any:
        indices, values = self._entries(seed, columns)
        return self.library.SparseTensor(indices[order], values[order], [self.rows, columns])

    def _ragged(self, values: Any) -> Any:
        return self.library.RaggedTensor.from_row_splits(values, self.splits)

    def _csr(self, seed: int, columns: int) -> Any:
        indices, values = self._entries(seed, columns)
        coordinates = tuple(indices.T.astype("int32"))
        return scipy.sparse.csr_array((values, coordinates), (self.rows, columns))

    # Dense
    x = cached_property(lambda self: self.tensor(self._values(0, self.rows, ROW_LENGTH)))
    y = cached_property(lambda self: self.tensor(self._values(1, self.rows, ROW_LENGTH)))
    flat = cached_property(lambda self: self.tensor(self._values(0, self.size)))
    above_one = cached_property(lambda self: self.tensor(self._values(0, self.size) + 1))
    complex = cached_property(lambda self: self.tensor(self._values(0, self.size) * (1 + 1j)))
    scalar = cached_property(lambda self: self._values(0, 1)[0])
    small = cached_property(lambda self: self.tensor(self._values(1, self.rows, ROW_LENGTH) % 4))
    bools = cached_property(
        lambda self: self.tensor(self._integers(2, 2, self.rows, ROW_LENGTH) > 0)
    )
    row_mask = cached_property(lambda self: self.tensor(self._integers(2, 2, self.rows) > 0))
    row_ids = cached_property(lambda self: self.tensor(self._integers(3, self.rows, self.rows)))
    classes = cached_property(lambda self: self.tensor(self._integers(3, ROW_LENGTH, self.rows)))
    column = cached_property(lambda self: self.tensor(self._values(4, self.rows, 1)))
    pad = cached_property(lambda self: self.tensor(self._values(4, 1)))
    weights = cached_property(lambda self: self.tensor(self._values(5, self.columns, 16)))
    side = cached_property(lambda self: self.tensor(self._values(5, self.columns)))

    # Ragged
    _rowids = cached_property(lambda self: np.sort(self._integers(6, self.rows, self.size)))
    _lengths = cached_property(lambda self: np.bincount(self._rowids, minlength=self.rows))
    rowids = cached_property(lambda self: self.tensor(self._rowids))
    lengths = cached_property(lambda self: self.tensor(self._lengths))
    splits = cached_property(lambda self: self.tensor(np.cumsum([0, *self._lengths])))
    starts = cached_property(lambda self: self.tensor(np.cumsum([0, *self._lengths[:-1]])))
    limits = cached_property(lambda self: self.tensor(np.cumsum(self._lengths)))
    r = cached_property(lambda self: self._ragged(self._values(0, self.size)))
    r_mask = cached_property(lambda self: self._ragged(self._integers(2, 2, self.size) > 0))
    r_ids = cached_property(lambda self: self._ragged(self._integers(2, 999, self.size)))
    r_sparse = cached_property(lambda self: self.r.to_sparse())
    r_nested = cached_property(
        lambda self: self.library.RaggedTensor.from_row_lengths(self.r, [1, self.rows - 1])
    )

    @cached_property
    def lines(self) -> Any:
        """Four words a line, some of them not ASCII, in one ragged row."""
        words = ["Word", "é", "to", "Wörter", "feed", "mill", "ﬁne", "a"]
        pool = [" ".join(words[i] for i in row).encode() for row in self._integers(7, 8, 999, 4)]
        lines = np.array(pool, object)[self._integers(7, 999, self.size // 4)]
        return self.library.RaggedTensor.from_row_lengths(lines, [len(lines)])

    # Sparse
    a = cached_property(lambda self: self._sparse(0, self.columns))
    b = cached_property(lambda self: self._sparse(1, self.columns))
    narrow = cached_property(lambda self: self._sparse(0, 4 * ROW_LENGTH))
    narrow_dense = cached_property(
        lambda self: self.tensor(self.library.sparse.to_dense(self.narrow))
    )
    count = cached_property(lambda self: len(self._entries(0, self.columns)[1]))
    _order = cached_property(lambda self: np.random.default_rng(8).permutation(self.count))
    unordered = cached_property(lambda self: self._sparse(0, self.columns, self._order))
    keep = cached_property(lambda self: self.tensor(self._order % 2 == 0))
    parts = cached_property(lambda self: [*map(self.tensor, self._entries(0, self.columns))])
    gaps = cached_property(
        lambda self: self.library.sparse.retain(
            self.a, self._entries(0, self.columns)[0][:, 0] % 4 > 0
        )
    )
    serialized = cached_property(
        lambda self: np.array(self.library.io.serialize_many_sparse(self.a))
    )
    serialized_whole = cached_property(
        lambda self: np.array(self.library.io.serialize_sparse(self.a))
    )

    @cached_property
    def add_grad(self) -> list[Any]:
        total = self.library.sparse.add(
            self._sparse(0, self.columns), self._sparse(1, self.columns)
        )
        indices = [self._entries(seed, self.columns)[0] for seed in (0, 1)]
        return [*map(self.tensor, [total.values, *indices, total.indices])]

    @cached_property
    def slice_grad(self) -> list[Any]:
        part = self.library.sparse.slice(
            self._sparse(0, self.columns), [1, 1], [self.rows, self.columns // 2]
        )
        return [*map(self.tensor, [part.values, self.parts[0], [1, 1], part.indices])]

    fill_grad = cached_property(
        lambda self: [
            self.tensor(np.arange(self.size) * 21 // 20),
            self.tensor(self._values(0, self.size * 21 // 20)),
        ]
    )

    # SciPy
    csr_a = cached_property(lambda self: self._csr(0, self.columns))
    csr_b = cached_property(lambda self: self._csr(1, self.columns))
    csr_narrow = cached_property(lambda self: self._csr(0, 4 * ROW_LENGTH))

    @cached_property
    def coo_unordered(self) -> Any:
        coo, order = self.csr_a.tocoo(), self._order
        return scipy.sparse.coo_array(
            (coo.data[order], (coo.row[order], coo.col[order])), coo.shape
        )
