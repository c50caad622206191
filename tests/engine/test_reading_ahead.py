import threading
import time

import feedmill as fm
import numpy as np


def test_a_memory_limit_bounds_reading_ahead():
    made = []
    rows = fm.Dataset.range(40).map(lambda x: made.append(x) or np.zeros(1 << 20, np.uint8), 4)
    for received, _ in enumerate(rows.prefetch(1000).with_options(memory_limit=4 << 20), 1):
        time.sleep(0.002)
        assert len(made) - received <= 4 + 3  # The limit, and a head block for each window.


def test_an_element_larger_than_the_limit_gets_through():
    rows = fm.Dataset.from_tensors(np.ones(1 << 20)).repeat(3).map(fm.element * 2)
    assert [row[0] for row in rows.with_options(memory_limit=0)] == [2, 2, 2]


def test_prefetch_fills_its_buffer_while_the_consumer_is_away():
    filled = threading.Event()
    rows = fm.Dataset.range(1000).map(lambda x: filled.set() or x if x == 500 else x)
    with iter(rows.prefetch(600).with_options(block_rows=1)):
        assert filled.wait(60)


def test_a_slow_element_does_not_idle_the_other_workers():
    far_ahead = threading.Event()

    def function(x):
        if x == 50:
            far_ahead.set()
        return x > 0 or far_ahead.wait(60)

    assert all(fm.Dataset.range(60).map(function, 2).with_options(block_rows=1))


def test_take_bounds_the_calls_before_it():
    calls = []
    assert (
        len(list(fm.Dataset.range(999).map(lambda x: calls.append(x) or x).batch(2).take(3))) == 3
    )
    assert calls == list(range(6))
