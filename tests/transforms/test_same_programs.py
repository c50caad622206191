"""Seeded programs of the deterministic operators, run by Feedmill and by tf.data."""

import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
from oracle import assert_same_elements


def dataset_class(lib):
    return fm.Dataset if lib is fm else tf.data.Dataset


def function(lib, body):
    return fm.trace(body) if lib is fm else body


def sequences(lib, d):
    return d.map(function(lib, lambda x: lib.range(x % 5) + x))


def sum_of(lib, x):
    return lib.math.reduce_sum(x)


# Each gets the library, a dataset of int64 scalars and two numbers from 1 to 4, and gives another.
STEPS = {
    "skip": lambda lib, d, a, b: d.skip(a, name="ported"),
    "take": lambda lib, d, a, b: d.take(10 * a),
    "shard": lambda lib, d, a, b: d.shard(a, b % a),
    "repeat": lambda lib, d, a, b: d.repeat(a % 2 + 1),
    "cache": lambda lib, d, a, b: d.cache(),
    "filter": lambda lib, d, a, b: d.filter(lambda x: x % (a + 1) != 0),
    "take_while": lambda lib, d, a, b: d.take_while(lambda x: x != 9 * a + b),
    "unique": lambda lib, d, a, b: d.map(lambda x: x // a, deterministic=True).unique(),
    "enumerate": lambda lib, d, a, b: d.enumerate(b).map(lambda i, x: i * a + x),
    "zip": lambda lib, d, a, b: dataset_class(lib).zip(d, d.skip(a)).map(lambda x, y: x + y),
    "concatenate": lambda lib, d, a, b: d.concatenate(dataset_class(lib).counter(a, b).take(5)),
    "scan": lambda lib, d, a, b: d.scan(np.int64(a), lambda s, x: ((s + x) % 50, s)),
    "flat_map": lambda lib, d, a, b: d.flat_map(lambda x: dataset_class(lib).range(x % (a + 1))),
    "interleave": lambda lib, d, a, b: d.interleave(
        lambda x: dataset_class(lib).range(x, x + x % 4), a, b, -1, True
    ),
    "window": lambda lib, d, a, b: (
        d.window(a + 1, b, a % 2 + 1, b > 2)
        .flat_map(lambda w: w.batch(9))
        .map(lambda x: sum_of(lib, x))
    ),
    "group_by_window": lambda lib, d, a, b: d.group_by_window(
        lambda x: x % a, lambda key, w: w.map(lambda x: x + key), b + 1
    ),
    "choose": lambda lib, d, a, b: dataset_class(lib).choose_from_datasets(
        [d, d.take(a)], dataset_class(lib).range(40).map(lambda i: i % (b + 1) // b), a > 2
    ),
    "rebatch": lambda lib, d, a, b: (
        d.batch(a).rebatch([b, a + 1], a > 2).map(lambda x: sum_of(lib, x))
    ),
    "apply": lambda lib, d, a, b: d.apply(lambda same: same.batch(a).unbatch()),
}
ENDS = {
    "none": lambda lib, d, a, b: d,
    "ragged_batch": lambda lib, d, a, b: sequences(lib, d).ragged_batch(a, b > 2),
    "ragged_batch-matrices": lambda lib, d, a, b: d.map(
        function(lib, lambda x: (x, lib.fill([x % 3, x % 2], x), lib.fill([x % 2, 2], x)))
    ).ragged_batch(a),
    "sparse_batch": lambda lib, d, a, b: sequences(lib, d).sparse_batch(a, [6 if b > 2 else None]),
    "buckets": lambda lib, d, a, b: sequences(lib, d).bucket_by_sequence_length(
        lib.size, [2, 4, 7], [a, b, 3, 1], None, np.int64(-1), a > 2, drop_remainder=b > 2
    ),
}


@pytest.mark.parametrize("seed", range(120))
def test_the_output_is_tf_datas(seed):
    rng = np.random.default_rng(seed)
    names = [*rng.choice([*STEPS], rng.integers(1, 6)), rng.choice([*ENDS])]
    numbers = rng.integers(1, 5, (len(names), 2)).tolist()

    def program(lib):
        dataset = dataset_class(lib).range(40)
        for name, (a, b) in zip(names, numbers, strict=True):
            dataset = (STEPS | ENDS)[name](lib, dataset, a, b)
        return dataset

    assert_same_elements(program(fm), program(tf))
    assert program(fm).cardinality() in (fm.UNKNOWN_CARDINALITY, len(list(program(fm))))


def test_ends():
    ours, theirs = fm.Dataset.range(9), tf.data.Dataset.range(9)
    assert ours.reduce(0, lambda s, x: 2 * s + x) == theirs.reduce(
        np.int64(0), lambda s, x: 2 * s + x
    )
    assert ours.skip(8).get_single_element() == theirs.skip(8).get_single_element()
    with pytest.raises(ValueError, match="has several elements"):
        ours.get_single_element()
