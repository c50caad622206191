import collections
import os
import threading
import time

import feedmill as fm
import numpy as np
import pytest


def test_calls_come_one_at_a_time_and_in_order_by_default():
    calls = []

    def function(x):
        calls.append(x)
        time.sleep(0.0001)
        calls.append(x)
        return x

    list(fm.Dataset.range(200).map(function).with_options(threads=8))
    assert calls == np.repeat(range(200), 2).tolist()


def test_parallel_calls_overlap_up_to_their_limit():
    barrier, running, most = threading.Barrier(4), set(), []

    def function(x):
        running.add(x)
        most.append(len(running))
        barrier.wait(60)
        running.remove(x)
        return x

    dataset = fm.Dataset.range(16).map(function, 4).with_options(block_rows=1)
    assert list(dataset) == list(range(16))
    assert max(most) == 4


def test_tuples_are_unpacked_and_named_tuples_are_kept():
    Point = collections.namedtuple("Point", "x y")
    assert list(fm.Dataset.from_tensor_slices(([1], [2])).map(lambda a, b: a + b)) == [3]
    (point,) = (
        fm.Dataset.from_tensor_slices(Point([1], [2])).map(lambda p: Point(p.y, p.x)).batch(1)
    )
    assert (point.x.tolist(), point.y.tolist()) == ([2], [1])


def test_results_may_order_their_keys_differently():
    rows = fm.Dataset.range(2).map(lambda i: {"a": 1, "b": 2} if i == 0 else {"b": 4, "a": 3})
    (batch,) = rows.batch(2)
    assert (batch["a"].tolist(), batch["b"].tolist()) == ([1, 3], [2, 4])


def test_plain_numbers_take_the_dtype_of_the_first_result():
    results = [np.float32([0.5]), [1, 2], []]
    (batch,) = fm.Dataset.range(3).map(results.__getitem__).padded_batch(3)
    assert (batch.dtype, batch.tolist()) == (np.float32, [[0.5, 0], [1, 2], [0, 0]])


def test_a_signature_converts_checks_and_spares_running():
    spec = fm.TensorSpec([2], "float32")
    rows = fm.Dataset.range(2, 4).map(lambda n: np.ones(n), output_signature=spec)
    iterator = iter(rows)
    assert next(iterator).dtype == np.float32
    with pytest.raises(fm.DataError, match=r"float32\[3\], but output_signature says .*\[2\]"):
        next(iterator)
    never_run = fm.Dataset.range(1).map(lambda _: 1 / 0, output_signature=spec)
    assert never_run.batch(5).element_spec == fm.TensorSpec([None, 2], "float32")


def test_without_a_signature_the_spec_comes_from_the_first_element():
    rows = fm.Dataset.range(3).map(lambda n: {"x": np.ones((2, n))}).assign(y=lambda e: b"")
    assert rows.map((fm.col("x") > 0, fm.col("y"))).element_spec == (
        fm.TensorSpec([None, None], bool),
        fm.TensorSpec([], fm.string),
    )
    assert iter(rows).epoch == 0


def test_a_callables_string_refuses_a_str():
    words = fm.Dataset.from_tensor_slices(["a", "b"])
    assert list(words.filter(lambda word: word == b"b")) == [b"b"]
    for mistake in (lambda word: word != "b", lambda word: word in {"a"}):
        with pytest.raises(TypeError, match="compared with the str"):
            list(words.filter(mistake))


def test_assigned_fields_see_the_ones_before():
    rows = fm.Dataset.from_tensors({"a": 1}).assign(a=fm.col("a") + 1, b=lambda e: e["a"] * 3, c=7)
    assert list(rows) == [{"a": 2, "b": 6, "c": 7}]


def test_a_predicate_must_give_a_bool():
    with pytest.raises(TypeError, match=r"filter, element 0: .* scalar bool, not dense int64"):
        list(fm.Dataset.range(3).filter(lambda x: x % 2))


@pytest.mark.parametrize("keep", [np.asarray, lambda row: row[1:], memoryview])
def test_a_callable_may_keep_its_arguments(keep):
    table, kept = np.arange(3000).reshape(-1, 3), []
    list(fm.Dataset.from_tensor_slices(table).map(lambda row: kept.append(keep(row)) or 0))
    assert [item.tolist() for item in kept] == [keep(row).tolist() for row in table]


def test_what_a_callable_does_to_one_argument_leaves_the_next_alone():
    def spoil(row):
        seen = row.tolist()
        if seen[0] % 3 == 0:
            row.flags.writeable = False
        else:
            row.resize((2, 2 + seen[0] % 3), refcheck=False)
        return seen

    table = np.arange(400).reshape(-1, 4)
    (batch,) = fm.Dataset.from_tensor_slices(table).map(spoil).batch(100)
    assert batch.tolist() == table.tolist()


@pytest.mark.parametrize(
    "results",
    [
        [1, 2, 2**40, np.int64(4), np.array(5), 6],
        [0.5, 1.5, 2, np.float64(3), 4.5],
        [np.float32(1), np.float32(2), 3.0, np.array(4, "f4"), np.array(5, ">f4")],
        [np.arange(2), np.arange(2, 4), np.arange(4)[::2], np.arange(3), [7], np.arange(5, 6)],
        [np.complex128(1j), np.complex128(2j), np.complex128(3)],
    ],
)
def test_results_may_change_their_form(results):
    rows = fm.Dataset.range(50 * len(results)).map(lambda i: {"x": (results[i % len(results)],)})
    assert [row["x"][0].tolist() for row in rows] == [np.array(x).tolist() for x in results] * 50


def test_a_callable_may_return_one_array_each_time():
    reused = np.zeros(2)
    (batch,) = fm.Dataset.range(500).map(lambda i: reused.fill(i) or reused).batch(500)
    assert batch.tolist() == [[i, i] for i in range(500)]


def test_calls_that_wait_get_more_threads_than_there_are_cpus():
    threads = set()

    def wait(x):
        threads.add(threading.get_ident())
        time.sleep(0.005)
        return x

    count = 4 * os.cpu_count()
    list(fm.Dataset.range(50 * count).map(wait, fm.AUTOTUNE).with_options(threads=count))
    assert len(threads) > count // 2
