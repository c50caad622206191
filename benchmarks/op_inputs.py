"""The inputs of the op benchmark, in each library's own form."""

import dataclasses
from functools import cached_property, lru_cache
from typing import Any

import feedmill as fm
import numpy as np
import scipy.sparse

FLOATS, INTEGERS, STRINGS = ("float32",), ("int64",), ("string",)
NUMBERS = FLOATS + INTEGERS
ALL = NUMBERS + STRINGS


@dataclasses.dataclass(frozen=True)
class Form:
    """About `size` values, in rows of about `width`."""

    name: str
    size: int = 500_000
    width: int = 20
    dtypes: tuple[str, ...] = ALL
    is_skewed: bool = False
    """One row holds nine values in ten."""
    row_step: int = 1
    """The rows in between are empty."""
    ragged_rank: int = 1
    sparse_rank: int = 2


SMALL = Form("100 values", 100)
LARGE = Form("5 million numbers", 5_000_000, dtypes=NUMBERS)
MANY_STRINGS = Form("500,000 strings", dtypes=STRINGS)
NARROW = Form("rows of 2", width=2)
WIDE = Form("rows of 50,000", width=50_000)
# TensorFlow's `repeat`, behind many ragged ops, needs memory for all rows times the longest.
SKEWED = Form("one long row", 200_000, 2000, is_skewed=True)
HOLLOW = Form("mostly empty rows", width=4, row_step=10)
NESTED = Form("ragged rank 2", ragged_rank=2)
RANK_4 = Form("sparse rank 4", sparse_rank=4)
USUAL = (SMALL, LARGE, MANY_STRINGS)
FORMS = (*USUAL, NARROW, WIDE, SKEWED, HOLLOW, NESTED, RANK_4)


def _integers(seed: int, limit: int, *shape: int) -> Any:
    return np.random.default_rng(seed).integers(limit, size=shape)


def _row_of_each(form: Form, seed: int, count: int) -> Any:
    rows = _integers(seed, form.size // form.width, count)
    if form.is_skewed:
        rows[count // 10 :] = 0
    return rows - rows % form.row_step


@lru_cache(maxsize=4)
def _indices(form: Form, seed: int, shape: tuple[int, ...]) -> Any:
    columns = int(np.prod(shape[1:]))
    rows = _row_of_each(form, seed, form.size)
    places = np.sort(rows * columns + _integers(seed + 10, columns, form.size))
    return np.stack(np.unravel_index(places[np.diff(places, prepend=-1) > 0], shape), 1)


class Inputs:
    """Values of one form and dtype. Each is made when it is first needed."""

    def __init__(self, library: Any, form: Form, dtype: str) -> None:
        self.library, self.form, self.dtype = library, form, dtype
        self.size, self.width, self.rows = form.size, form.width, form.size // form.width
        longest = self.size if form.is_skewed else self.width
        self.columns = max(min(1 << 16, self.size), 2 * longest) if form.sparse_rank == 2 else 512
        self.shape = self._shape(self.columns)
        self.box = [1] * len(self.shape), [*self.shape[:-1], self.shape[-1] // 2]
        self.zero: Any = b"" if dtype == "string" else 0

    def tensor(self, array: Any) -> Any:
        """Read-only, as TensorFlow's tensors are. Strings are a NumPy array for both libraries."""
        array = np.asarray(array, order="C")
        array.flags.writeable = False
        is_kept = array.dtype == object or self.library is fm
        return array if is_kept else self.library.constant(array)

    def _values(self, seed: int, *shape: int) -> Any:
        numbers = _integers(seed, 999, *shape) + 1
        if self.dtype == "string":
            return np.array([b"%d" % n for n in range(1000)], object)[numbers]
        return numbers if self.dtype == "int64" else (numbers / 1000).astype(self.dtype)

    def _shape(self, columns: int) -> tuple[int, ...]:
        inner = (4,) * (self.form.sparse_rank - 2)
        return self.rows, *inner, columns // 4 ** len(inner)

    def _entries(self, seed: int, columns: int) -> tuple[Any, Any]:
        indices = _indices(self.form, seed, self._shape(columns))
        return indices, self._values(seed, len(indices))

    def _sparse(self, seed: int, columns: int, order: Any = slice(None)) -> Any:
        indices, values = self._entries(seed, columns)
        return self.library.SparseTensor(indices[order], values[order], self._shape(columns))

    def _items(self, values: Any) -> Any:
        """What the rows of a ragged value hold: the values, or rows of about four of them."""
        if self.form.ragged_rank == 1:
            return self.tensor(values)
        rowids = np.sort(_integers(9, len(self._rowids), self.size))
        return self.library.RaggedTensor.from_value_rowids(values, rowids, len(self._rowids))

    def _ragged(self, values: Any) -> Any:
        return self.library.RaggedTensor.from_row_splits(self._items(values), self.splits)

    def _csr(self, seed: int, columns: int) -> Any:
        indices, values = self._entries(seed, columns)
        coordinates = tuple(indices.T.astype("int32"))
        return scipy.sparse.csr_array((values, coordinates), (self.rows, columns))

    # Dense
    x = cached_property(lambda self: self.tensor(self._values(0, self.rows, self.width)))
    y = cached_property(lambda self: self.tensor(self._values(1, self.rows, self.width)))
    flat = cached_property(lambda self: self.tensor(self._values(0, self.size)))
    above_one = cached_property(lambda self: self.tensor(self._values(0, self.size) + 1))
    complex = cached_property(lambda self: self.tensor(self._values(0, self.size) * (1 + 1j)))
    scalar = cached_property(lambda self: self._values(0, 1)[0])
    dims = cached_property(lambda self: self.tensor([self.rows, self.width]))
    limit = cached_property(lambda self: self.tensor(np.array(self.size, self.dtype)))
    small = cached_property(lambda self: self.tensor(self._values(1, self.rows, self.width) % 4))
    bools = cached_property(lambda self: self.tensor(_integers(2, 2, self.rows, self.width) > 0))
    row_mask = cached_property(lambda self: self.tensor(_integers(2, 2, self.rows) > 0))
    row_ids = cached_property(lambda self: self.tensor(_integers(3, self.rows, self.rows)))
    column_ids = cached_property(lambda self: self.tensor(_integers(3, self.width, self.width)))
    classes = cached_property(lambda self: self.tensor(_integers(3, self.width, self.rows)))
    column = cached_property(lambda self: self.tensor(self._values(4, self.rows, 1)))
    row = cached_property(lambda self: self.tensor(self._values(4, self.width)))
    pad = cached_property(lambda self: self.tensor(self._values(4, 1)))
    weights = cached_property(lambda self: self.tensor(self._values(5, self.columns, 16)))
    side = cached_property(lambda self: self.tensor(self._values(5, self.shape[-1])))

    # Ragged
    _rowids = cached_property(
        lambda self: np.sort(_row_of_each(self.form, 6, self.size // self.form.ragged_rank**2))
    )
    _lengths = cached_property(lambda self: np.bincount(self._rowids, minlength=self.rows))
    rowids = cached_property(lambda self: self.tensor(self._rowids))
    lengths = cached_property(lambda self: self.tensor(self._lengths))
    splits = cached_property(lambda self: self.tensor(np.append(0, np.cumsum(self._lengths))))
    starts = cached_property(lambda self: self.tensor(np.cumsum(self._lengths) - self._lengths))
    limits = cached_property(lambda self: self.tensor(np.cumsum(self._lengths)))
    items = cached_property(lambda self: self._items(self._values(0, self.size)))
    r = cached_property(lambda self: self._ragged(self._values(0, self.size)))
    r_mask = cached_property(lambda self: self._ragged(_integers(2, 2, self.size) > 0))
    r_ids = cached_property(lambda self: self._ragged(_integers(2, 999, self.size)))
    r_sparse = cached_property(lambda self: self.r.to_sparse())
    r_nested = cached_property(
        lambda self: self.library.RaggedTensor.from_row_lengths(self.r, [1, self.rows - 1])
    )

    @cached_property
    def subwords(self) -> Any:
        """Every other one starts a word, and so does the first of a row."""
        starts = _integers(7, 2, self.size)
        starts[np.cumsum(self._lengths)[:-1] % self.size] = starts[0] = 1
        return self._ragged(np.array([b"mill", "▁feed".encode()], object)[starts])

    @cached_property
    def lines(self) -> Any:
        """Four words a line, some of them not ASCII, in one ragged row."""
        words = ["Word", "é", "to", "Wörter", "feed", "mill", "ﬁne", "a"]
        pool = [" ".join(words[i] for i in row).encode() for row in _integers(7, 8, 999, 4)]
        lines = np.array(pool, object)[_integers(7, 999, self.size // 4)]
        return self.library.RaggedTensor.from_row_lengths(lines, [len(lines)])

    decoded_lines = cached_property(lambda self: [line.decode() for line in self.lines.values])

    # Sparse
    a = cached_property(lambda self: self._sparse(0, self.columns))
    b = cached_property(lambda self: self._sparse(1, self.columns))
    narrow = cached_property(lambda self: self._sparse(0, 4 * self.width))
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
        part = self.library.sparse.slice(self._sparse(0, self.columns), *self.box)
        return [*map(self.tensor, [part.values, self.parts[0], self.box[0], part.indices])]

    fill_grad = cached_property(
        lambda self: [
            self.tensor(np.arange(self.size) * 21 // 20),
            self.tensor(self._values(0, self.size * 21 // 20)),
        ]
    )

    # SciPy
    csr_a = cached_property(lambda self: self._csr(0, self.columns))
    csr_b = cached_property(lambda self: self._csr(1, self.columns))
    csr_narrow = cached_property(lambda self: self._csr(0, 4 * self.width))

    @cached_property
    def coo_unordered(self) -> Any:
        coo, order = self.csr_a.tocoo(), self._order
        return scipy.sparse.coo_array(
            (coo.data[order], (coo.row[order], coo.col[order])), coo.shape
        )
