"""Run by test_frameworks.py, in an interpreter without TensorFlow. They need a GPU."""

import feedmill as fm
import numpy as np
import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_batches_are_whole_though_the_gpu_is_behind_the_loop():
    table = np.random.default_rng(0).integers(0, 1000, (2000, 5000))
    sums, busy = [], torch.ones(4096, 4096, device="cuda")
    for batch in fm.Dataset.from_tensor_slices(table).batch(20).to_torch(device="cuda"):
        busy @ busy
        sums.append(batch.sum(1))
    assert torch.cat(sums).tolist() == table.sum(1).tolist()


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_sparse_and_ragged_batches(layout):
    dense = np.random.default_rng(0).integers(0, 3, (50, 9)).astype("float32")
    ragged = fm.RaggedTensor.from_row_lengths(dense[dense > 0], (dense > 0).sum(1))
    rows = fm.Dataset.from_tensor_slices((fm.SparseTensor.from_dense(dense), ragged))
    batches = list(rows.batch(8).to_torch(sparse=layout, device="cuda"))
    assert all(value.is_cuda for batch in batches for value in batch)
    assert torch.cat([sparse.to_dense() for sparse, _ in batches]).tolist() == dense.tolist()
    lists = [row.tolist() for _, nested in batches for row in nested.unbind()]
    assert lists == [row[row > 0].tolist() for row in dense]


def test_a_state_leaves_out_the_batches_on_their_way():
    loader = fm.Dataset.range(40).batch(4).to_torch(device="cuda")
    batches = iter(loader)
    for _ in range(3):
        next(batches)
    loader.load_state_dict(loader.state_dict())
    assert torch.cat(list(loader)).tolist() == list(range(12, 40))
