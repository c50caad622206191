import collections

import feedmill as fm
import model
import numpy as np
import pytest
import scipy.stats


def order(dataset, epoch=0):
    return np.concatenate(list(dataset.batch(1000).iterator(epoch)))


@pytest.mark.parametrize("size", [4096, 4097, 8192, 10_007])
def test_the_exact_order_is_the_specified_one(size):
    expected = model.permuted(range(size), seed=11, epoch=3)
    assert order(fm.Dataset.range(size).shuffle(seed=11), 3).tolist() == expected
    assert sorted(expected) == list(range(size))


@pytest.mark.parametrize("buffer_size", [2, 3, 7, 64, 1023, 5000, 10**6])
def test_the_streaming_order_is_the_specified_one(buffer_size):
    expected = model.shuffled(range(20_000), buffer_size, seed=2, epoch=1)
    assert order(fm.Dataset.range(20_000).shuffle(buffer_size, seed=2), 1).tolist() == expected


def test_a_buffer_of_many_megabytes_has_that_order_too_and_resumes():
    rows = fm.Dataset.range(20_000).map(fm.fill([500], fm.element))
    batches = rows.shuffle(3000, seed=2).batch(1000).map(fm.element[:, -1])
    iterator = batches.iterator(0)
    first = [next(iterator) for _ in range(12)]
    whole = np.concatenate([*first, *batches.iterator(state=iterator.save())])
    assert whole.tolist() == model.shuffled(range(20_000), 3000, seed=2, epoch=0)


@pytest.mark.parametrize("buffer_size", [None, 4])
def test_all_orders_of_a_small_dataset_are_equally_likely(buffer_size):
    epochs = fm.Dataset.range(4).shuffle(buffer_size, seed=1).repeat(4800).batch(4)
    counts = collections.Counter(tuple(batch) for batch in epochs)
    assert len(counts) == 24
    assert scipy.stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_large_permutation_shows_no_pattern():
    indices = order(fm.Dataset.range(200_000).shuffle(seed=4))
    for a, b in [(np.arange(200_000), indices), (indices[1:], indices[:-1])]:
        for digit in (lambda x: x // 10_000, lambda x: x % 16):
            table = scipy.stats.contingency.crosstab(digit(a), digit(b)).count
            assert scipy.stats.chi2_contingency(table).pvalue > 0.001


def test_streaming_mixes_as_well_as_a_buffer():
    rng, buffer, classic = np.random.default_rng(0), list(range(500)), []
    for incoming in range(500, 50_000):
        slot = rng.integers(500)
        classic.append(buffer[slot])
        buffer[slot] = incoming
    ours = order(fm.Dataset.range(50_000).shuffle(500, seed=0))
    places = np.arange(50_000)
    assert np.abs(ours - places).mean() >= np.abs(classic + buffer - places).mean()


def test_a_buffer_of_one_keeps_the_order():
    assert list(fm.Dataset.range(20).shuffle(1)) == list(range(20))


@pytest.mark.parametrize("buffer_size", [None, 10])
def test_two_loops_and_repeat_see_the_same_epochs(buffer_size):
    dataset = fm.Dataset.range(30).shuffle(buffer_size)
    first, second = list(dataset), list(dataset)
    assert first != second
    assert list(dataset.repeat(2)) == first + second == list(dataset.repeat().take(60))


@pytest.mark.parametrize("indexable", [True, False])
def test_split_parts_are_fixed_disjoint_and_complete(indexable):
    rows = fm.Dataset.range(10_000)
    parts = (rows if indexable else rows.filter(fm.element >= 0)).split([0.7, 0.2, 0.1], seed=1)
    ids = [order(part) for part in parts]
    assert sorted(np.concatenate(ids)) == list(range(10_000))
    assert [len(x) for x in ids] == pytest.approx([7000, 2000, 1000], abs=0 if indexable else 150)
    assert order(parts[1], epoch=5).tolist() == ids[1].tolist()


def test_the_seeded_orders_never_change():
    """States depend on them. These are the model's, so it cannot move along with the code."""
    numbers = fm.Dataset.range(12)
    assert order(numbers.shuffle(seed=7)).tolist() == [11, 1, 5, 2, 10, 4, 0, 3, 8, 7, 9, 6]
    assert order(numbers.shuffle(seed=7), 1).tolist() == [3, 11, 6, 10, 9, 2, 7, 1, 8, 0, 4, 5]
    assert order(numbers.shuffle(3, seed=7)).tolist() == [5, 1, 3, 0, 8, 2, 9, 7, 6, 4, 10, 11]
