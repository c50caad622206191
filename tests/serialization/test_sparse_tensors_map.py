import concurrent.futures
import itertools

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same, to_tf
from samples import random_sparse


@pytest.fixture
def store():
    return fm.SparseTensorsMap()


@pytest.mark.parametrize("dtype", ["float32", "string"])
def test_results_are_tensorflows(store, dtype):
    one, many = random_sparse((2, 7), dtype=dtype), random_sparse((4, 5, 3), dtype=dtype)

    def parts(tensor):
        tensor = to_tf(tensor)
        return {
            "sparse_indices": tensor.indices,
            "sparse_values": tensor.values,
            "sparse_shape": tensor.dense_shape,
        }

    theirs = [
        tf.raw_ops.AddSparseToTensorsMap(**parts(one), shared_name=dtype),
        *tf.raw_ops.AddManySparseToTensorsMap(**parts(many), shared_name=dtype),
    ]
    ours = [store.add(one), *store.add_many(many)]
    picks = [3, 0, 1]
    expected = tf.raw_ops.TakeManySparseFromTensorsMap(
        sparse_handles=[theirs[i] for i in picks], dtype=dtype, shared_name=dtype
    )
    assert_same(store.take_many([ours[i] for i in picks]), tf.SparseTensor(*expected))
    assert len(store) == 2


def test_entries_are_snapshots_that_live_until_taken_or_cleared(store):
    tensor = fm.SparseTensor([[1], [2]], np.float32([1, 2]), [3])
    handles = [store.add(tensor), store.add(tensor)]
    tensor.values[:] = 0
    assert (len(store), store.nbytes) == (2, 2 * (16 + 8 + 8))
    assert store.take_many(handles[:1]).values.tolist() == [1, 2]
    store.clear()
    assert (len(store), store.nbytes) == (0, 0)


def test_maps_are_shared_by_container_and_name():
    handle = fm.SparseTensorsMap.shared("name", "here").add(random_sparse((3,)))
    for other in (("name", "there"), ("other", "here")):
        with pytest.raises(fm.DataError, match="unknown to this map"):
            fm.SparseTensorsMap.shared(*other).take_many([handle])
    assert fm.SparseTensorsMap.shared("name", container="here").take_many([handle]).shape == (1, 3)


def test_a_failed_take_names_the_cause_and_removes_nothing(store):
    good, gone = store.add_many(random_sparse((2, 4)))
    store.take_many([gone])
    other_rank, other_dtype = (
        store.add(random_sparse((4, 4))),
        store.add(random_sparse((4,), dtype="int8")),
    )
    for handles, options, message in [
        ([good, 12], {}, "handle 12: it is unknown"),
        ([good, good], {}, f"handle {good}: it is repeated"),
        ([good, gone], {}, f"handle {gone}: it was already taken"),
        ([good, other_rank], {}, f"handle {other_rank}: its rank is 2, not 1"),
        ([good, other_dtype], {}, f"handle {other_dtype}: its dtype is int8, not float32"),
        ([good], {"dtype": "int8"}, "its dtype is float32, not int8"),
        ([good], {"rank": 3}, "its rank is 1, not 2"),
        ([], {"dtype": "int8"}, "an empty batch .* pass rank"),
    ]:
        with pytest.raises(fm.DataError, match=message):
            store.take_many(handles, **options)
        assert len(store) == 3
    assert store.take_many([], "int8", rank=2).shape == (0, 0)
    assert store.take_many([good]).shape == (1, 4)


def test_many_threads(store):
    def round_trip(seed):
        tensor = random_sparse((5, 1 + seed % 9))
        return model.plain(store.take_many(store.add_many(tensor))) == model.plain(tensor)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(round_trip, range(400)))
    assert len(store) == 0


@pytest.mark.parametrize("threads", [1, 8])
def test_a_closed_loop_resumes_and_frees_what_is_left(store, threads):
    outsider = store.add(random_sparse((6,)))
    matrix = samples.sparse(np.random.default_rng(0), (500, 6))
    rows = fm.Dataset.from_tensor_slices(model.to_feedmill(matrix)).repeat(40)
    rows = rows.with_options(threads=threads, block_rows=2)
    dataset = (
        rows.map(store.add(fm.element)).shuffle(50, 1).batch(8).map(store.take_many(fm.element))
    )
    shuffled = model.shuffled(model.unstack(matrix) * 40, 50, 1, 0)
    expected = [model.plain(batch) for batch in model.batch(shuffled, 8)]
    with iter(dataset) as iterator:
        first = list(itertools.islice(iterator, 20))
        assert len(store) > 1
    assert len(store) == 1
    rest = list(dataset.iterator(state=iterator.save()))
    assert [model.plain(batch) for batch in first + rest] == expected
    assert store.take_many([outsider]).shape == (1, 6)
    assert len(store) == 0


def test_outside_handles_are_taken_only_for_elements_that_are_received(store):
    handles = fm.Dataset.from_tensor_slices(store.add_many(random_sparse((100, 6))))
    dataset = handles.batch(10).map(store.take_many(fm.element)).prefetch(5)
    assert dataset.element_spec == fm.SparseTensorSpec([None, None], "float32")
    assert dataset.peek().shape == (10, 6)
    assert len(store) == 100
    with iter(dataset) as iterator:
        next(iterator), next(iterator)
        with pytest.raises(ValueError, match="takes handles that were added outside"):
            iterator.save()
    assert len(store) == 80


def test_saving_is_refused_if_outside_handles_mix_with_a_loop(store):
    outside = store.add_many(random_sparse((2, 6)))
    both = (store.add(fm.col("x")), store.take_many(fm.col("handles")))
    iterator = iter(
        fm.Dataset.from_tensors({"x": random_sparse((6,)), "handles": outside}).map(both)
    )
    next(iterator)
    with pytest.raises(ValueError, match="added outside"):
        iterator.save()


def test_handles_that_leave_a_pipeline_outlive_it(store):
    tensor = random_sparse((50, 6))
    with iter(fm.Dataset.from_tensor_slices(tensor).map(store.add(fm.element))) as iterator:
        handles = list(itertools.islice(iterator, 30))
    assert len(store) == 30
    assert store.take_many(handles).to_dense().tolist() == tensor.to_dense()[:30].tolist()


def test_an_element_that_fails_after_its_take_removes_nothing(store):
    handles = store.add_many(random_sparse((3, 6)))
    taken = store.take_many(fm.element)
    with pytest.raises(fm.DataError, match="divided by zero"):
        list(fm.Dataset.from_tensors(handles).map(fm.size(taken) // 0))
    assert len(store) == 3
