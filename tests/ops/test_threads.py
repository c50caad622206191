"""Large values are shared out among threads, and give what one thread gives in a pipeline."""

import feedmill as fm
import numpy as np
import pytest

SIZE = 400_000


@pytest.fixture(scope="module")
def element():
    rng = np.random.default_rng(0)

    def matrix(order=slice(None)):
        places = np.unique(rng.integers(SIZE * 4, size=SIZE))[order]
        values = rng.normal(size=len(places)).astype("float32")
        return fm.SparseTensor(np.stack(np.divmod(places, 16), 1), values, [SIZE // 4, 16])

    numbers = rng.integers(1000, size=SIZE)
    lengths = rng.multinomial(SIZE, rng.dirichlet(np.full(9000, 0.05)))
    words = np.array([f"{n} É{n}".encode() for n in range(1000)], object)[numbers]
    return {
        "a": matrix(),
        "b": matrix(slice(None, None, -1)),
        "dense": rng.normal(size=(SIZE // 16, 16)).astype("float32"),
        "ragged": fm.RaggedTensor.from_row_lengths(numbers, lengths),
        "words": fm.RaggedTensor.from_row_lengths(words, lengths),
    }


CASES = {
    "merge": lambda a, b, **_: (fm.sparse.add(a, b, 0.5), fm.sparse.maximum(b, a)),
    "order": lambda a, b, **_: (fm.sparse.reorder(b), fm.sparse.transpose(a), fm.sparse.softmax(b)),
    "concat": lambda a, b, **_: tuple(fm.sparse.concat(axis, [a, b]) for axis in (0, 1)),
    "select": lambda a, b, **_: (
        fm.sparse.slice(a, [9, 3], [SIZE, 9]),
        fm.sparse.retain(b, b.values > 0),
        fm.sparse.reshape(a, [-1, 5]),
        *fm.sparse.fill_empty_rows(b, 1, True),
    ),
    "reduce": lambda a, dense, **_: (
        fm.sparse.reduce_max(a, 1),
        fm.sparse.sparse_dense_matmul(a, dense[:16]),
        fm.SparseTensor.from_dense(a.to_dense()),
        *fm.sparse.add_grad(a.values, a.indices[::2], a.indices[::-3], a.indices),
    ),
    "dense": lambda dense, **_: (
        *(fm.math.reduce_sum(dense, axis) for axis in (0, 1, None)),
        fm.math.cumsum(dense, 1),
        fm.transpose(dense),
        fm.argsort(fm.reshape(dense, [-1])),
        fm.math.exp(dense) * dense[0],
        fm.pad(dense, [[1, 2], [3, 4]]),
    ),
    "ragged": lambda ragged, words, **_: (
        *(fm.math.reduce_mean(ragged, axis) for axis in (0, 1)),
        fm.ragged.boolean_mask(words, ragged > 500),
        fm.concat([words, words[:, ::-2]], 1),
        ragged[:, :9].to_tensor(),
        ragged.to_sparse(),
    ),
    "strings": lambda words, **_: (
        fm.strings.split(words),
        fm.strings.unicode_split(fm.strings.lower(words, "utf-8")),
        fm.strings.ngrams(words, 2),
        fm.strings.reduce_join(words, 1, separator=" "),
    ),
}


def arrays_of(value):
    if isinstance(value, fm.SparseTensor):
        return value.indices, value.values, value.dense_shape
    if isinstance(value, fm.RaggedTensor):
        return value.flat_values, *value.nested_row_splits
    return (value,)


@pytest.mark.parametrize("name", CASES)
def test_threads_change_no_bit(element, name):
    expression = CASES[name](**{key: fm.col(key) for key in element})
    expected = fm.Dataset.from_tensors(element).map(expression).peek()
    for ours, theirs in zip(CASES[name](**element), expected, strict=True):
        for array, other in zip(arrays_of(ours), arrays_of(theirs), strict=True):
            assert np.array_equal(array, other, equal_nan=array.dtype.kind == "f")
