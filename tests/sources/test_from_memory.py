import types

import feedmill as fm
import numpy as np
import pytest
import scipy.sparse


@pytest.mark.parametrize(
    "value", [np.eye(2), [[1]], scipy.sparse.eye(2), None, fm.ragged.constant([[1]])]
)
def test_from_sparse_tensor_slices_takes_only_a_sparse_tensor(value):
    with pytest.raises(TypeError, match="must be a SparseTensor"):
        fm.Dataset.from_sparse_tensor_slices(value)


def test_entries_in_column_order_give_the_rows_of_the_sorted_matrix():
    matrix = scipy.sparse.random(40, 9, 0.3, "csc", rng=np.random.default_rng(0))
    coo, csr = matrix.tocoo(), matrix.tocsr()
    rows = fm.Dataset.from_tensor_slices(
        fm.SparseTensor(np.stack(coo.coords, 1), coo.data, coo.shape)
    )
    assert [(row.indices[:, 0].tolist(), row.values.tolist()) for row in rows] == [
        (row.indices.tolist(), row.data.tolist()) for row in csr
    ]


def test_a_huge_dense_shape_costs_nothing():
    tensor = fm.SparseTensor([[1, 2**61, 5]], [7], [2, 2**62, 2**62])
    (batch,) = fm.Dataset.from_tensor_slices(tensor).batch(2)
    assert (batch.indices.tolist(), batch.shape) == ([[1, 2**61, 5]], tensor.shape)


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"a": [1, 2], "b": [1, 2, 3]}, r'\["a"\] has 2 and component \["b"\] has 3'),
        ((np.ones(2), fm.SparseTensor([], [], [5, 1])), r"\[0\] has 2 and component \[1\] has 5"),
        (3, "a scalar"),
        (fm.SparseTensor([], [], []), "a scalar"),
        ((), "nothing to slice"),
        ([[1], [1, 2]], "use ragged.constant"),
        ([["a"], ["b", "c"]], "use ragged.constant"),
        (fm.SparseTensor([[1, 2], [0, 0], [1, 2]], [1, 2, 3], [2, 3]), r"\[1, 2\] is repeated"),
        (fm.SparseTensor([[0]], [1], [2**50]), "slicing 1125899906842624 rows"),
        (fm.SparseTensor([[0]], [1], [2**63 - 1]), "slicing 9223372036854775807 rows"),
    ],
)
def test_what_cannot_be_sliced(tensors, message):
    with pytest.raises(ValueError, match=f"from_tensor_slices: .*{message}"):
        fm.Dataset.from_tensor_slices(tensors)


def test_range_at_the_edges_of_int64():
    edges = (-(2**63), 2**63 - 1, 2**62)
    assert list(fm.Dataset.range(*edges)) == list(range(*edges))
    with pytest.raises(ValueError, match="too many numbers"):
        fm.Dataset.range(*edges[:2])
    with pytest.raises(ValueError, match="299 is out of range for uint8"):
        fm.Dataset.range(300, output_type="uint8")


def test_an_unknown_length_is_a_type_error_and_runs_nothing():
    with pytest.raises(TypeError, match="unknown"):
        len(fm.Dataset.from_generator(lambda: 1 / 0))
    with pytest.raises(TypeError, match="infinite"):
        len(fm.Dataset.range(1).repeat())


def test_a_dlpack_tensor_is_a_snapshot():
    array = np.arange(3)
    tensor = types.SimpleNamespace(
        __dlpack__=lambda **_: array.__dlpack__(), __dlpack_device__=array.__dlpack_device__
    )
    dataset = fm.Dataset.from_tensor_slices(tensor)
    array[0] = 9
    assert list(dataset) == [0, 1, 2]


@pytest.mark.parametrize("columns", [2**31 - 1, 2**31, 2**31 + 1, 2**62])
def test_the_last_column_of_a_wide_matrix(columns):
    matrix = fm.SparseTensor([[0, columns - 1], [1, columns - 1]], [1, 2], [2, columns])
    rows = fm.Dataset.from_tensor_slices(matrix)
    for dataset in rows, rows.shuffle():
        (batch,) = dataset.batch(2)
        assert batch.indices.dtype == np.int64
        assert batch.indices.tolist() == matrix.indices.tolist()
