"""Run by test_frameworks.py, in an interpreter without TensorFlow."""

import io
import itertools

import feedmill as fm
import ml_dtypes
import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

RAGGED = fm.ragged.constant([[3, 1], [], [2]])
SPARSE = fm.SparseTensor([[2, 0], [0, 3], [0, 1]], [1.0, 2.0, 3.0], [4, 5])


def numbers():
    return fm.Dataset.range(103).shuffle().batch(4)


def flat(batches):
    return [int(n) for batch in batches for n in batch]


def through_a_file(state):
    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_sparse_layouts(layout):
    tensor = SPARSE.to_torch(layout)
    assert tensor.layout == getattr(torch, f"sparse_{layout}")
    assert tensor.to_dense().tolist() == SPARSE.to_dense().tolist()


def test_ragged_layouts_and_bags():
    assert [row.tolist() for row in RAGGED.to_torch().unbind()] == RAGGED.to_list()
    bag = torch.nn.EmbeddingBag.from_pretrained(torch.arange(4.0)[:, None], mode="sum")
    for value in (RAGGED, RAGGED.to_sparse()):
        assert bag(*value.to_torch("offsets")).tolist() == [[4], [0], [2]]


def test_nothing_is_copied():
    sparse, ragged = fm.sparse.reorder(SPARSE), fm.ragged.constant([[1] * 999])
    assert sparse.to_torch()._values().data_ptr() == sparse.values.ctypes.data
    assert sparse.to_torch()._indices().data_ptr() == sparse.indices.ctypes.data
    assert sparse.to_torch("csr").values().data_ptr() == sparse.values.ctypes.data
    assert ragged.to_torch().values().data_ptr() == ragged.values.ctypes.data


@pytest.mark.parametrize("workers", [None, 1])
def test_all_kinds_of_element(workers):
    element = {
        "half": np.ones(2, ml_dtypes.bfloat16),
        "text": ("a", ["b"]),
        "n": 7,
        "sparse": SPARSE,
        "ragged": RAGGED,
    }
    dataset = fm.Dataset.from_tensors(element).to_torch()
    (batch,) = DataLoader(dataset, None, num_workers=workers) if workers else dataset
    assert (batch["half"].dtype, batch["half"].tolist()) == (torch.bfloat16, [1, 1])
    assert (batch["text"][0], batch["n"].shape, batch["sparse"].is_sparse) == (b"a", (), True)
    assert batch["ragged"].offsets().tolist() == [0, 2, 2, 3]


@pytest.mark.parametrize(
    ("context", "persistent"), [("fork", False), ("fork", True), ("spawn", True)]
)
def test_workers_give_each_epoch_in_its_own_order(context, persistent):
    dataset = numbers()
    loader = DataLoader(
        dataset.to_torch(),
        None,
        num_workers=2,
        multiprocessing_context=context,
        persistent_workers=persistent,
    )
    epochs = []
    for _ in range(3):
        torch.manual_seed(0)
        epochs.append(flat(loader))
    next(iter(loader))
    epochs.append(flat(loader))
    assert epochs == [flat(dataset.iterator(epoch)) for epoch in (0, 1, 2, 4)]
    assert len(loader) == 26
    with pytest.raises(RuntimeError, match="StatefulDataLoader"):
        loader.dataset.state_dict()


@pytest.mark.parametrize("workers", [0, 2])
def test_set_epoch_chooses_the_order(workers):
    dataset = numbers()
    loader = DataLoader(dataset.to_torch(), None, num_workers=workers)
    loader.dataset.set_epoch(5)
    assert [flat(loader), flat(loader)] == [flat(dataset.iterator(epoch)) for epoch in (5, 6)]


def test_a_new_loader_for_each_epoch_and_ranks_with_workers():
    batches = fm.Dataset.range(103).shuffle(seed=1).map(int).batch(4).distribute(1, 3, "keep")
    epochs = [flat(DataLoader(batches.to_torch(), None, num_workers=count)) for count in (2, 0, 1)]
    assert epochs == [flat(batches.iterator(epoch)) for epoch in range(3)]


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("steps", [0, 5, 25, 26, 27])
def test_a_state_goes_on_in_its_epoch_and_the_next(device, steps):
    loader = numbers().to_torch(device=device)
    list(loader)
    iterator = iter(loader)
    list(itertools.islice(iterator, steps))
    state = through_a_file(loader.state_dict())
    expected = flat(iterator) + flat(loader)
    for workers in (0, 2) if device is None else (0,):
        restored = numbers().to_torch(device=device)
        restored.load_state_dict(state)
        passes = [DataLoader(restored, None, num_workers=workers)] * (2 if steps < 27 else 1)
        assert flat(itertools.chain(*passes)) == expected


def test_a_stateful_loader_resumes_its_workers():
    def make():
        return StatefulDataLoader(numbers().to_torch(), None, num_workers=2)

    loader, restored = make(), make()
    list(loader)
    iterator = iter(loader)
    list(itertools.islice(iterator, 5))
    restored.load_state_dict(loader.state_dict())
    assert flat(restored) == flat(iterator)
    assert sorted(flat(restored)) == [*range(103)]


def test_errors_keep_their_place_on_the_way_to_a_device():
    iterator = iter(fm.Dataset.range(-1, 2).map(1 // fm.element).to_torch(device="meta"))
    assert next(iterator).is_meta
    with pytest.raises(fm.DataError):
        next(iterator)
    assert len(list(iterator)) == 1


def test_workers_run_what_was_meant_for_a_process_pool():
    doubled = fm.Dataset.range(9).map(lambda n: 2 * n, processes=1).batch(2)
    assert flat(DataLoader(doubled.to_torch(), None, num_workers=2)) == [*range(0, 18, 2)]


def test_workers_share_a_file_cache(tmp_path):
    cached = fm.Dataset.range(999).map(int).cache(tmp_path / "cache", version="1").batch(8)
    loader = DataLoader(cached.to_torch(), None, num_workers=2)
    assert flat(loader) == flat(loader) == flat(cached) == [*range(999)]
