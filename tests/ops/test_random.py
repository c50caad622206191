import feedmill as fm
import numpy as np
import pytest
import scipy.stats

DRAWS = (
    fm.random.uniform([fm.element % 3], seed=1),
    fm.random.uniform([], 0, fm.element + 1, "int64", seed=2),
    fm.random.normal([2], seed=3),
    fm.random.shuffle(fm.range(fm.element), seed=4),
)


def listed(elements):
    return [[part.tolist() for part in element] for element in elements]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_uniform_floats(dtype):
    x = fm.evaluate(fm.random.uniform([5000], dtype=dtype), seed=0).astype(float)
    assert x.min() >= 0 and x.max() < 1
    assert scipy.stats.kstest(x, "uniform").pvalue > 0.001


def test_bounds_and_moments_broadcast():
    x = fm.evaluate(fm.random.uniform([3000, 2], [0, 10], [1, 30]), seed=0)
    assert scipy.stats.kstest(x[:, 1], "uniform", (10, 20)).pvalue > 0.001
    for dtype in ("float32", "float64"):
        y = fm.evaluate(fm.random.normal([200_000, 2], [0, 5], 2, dtype), seed=0)
        assert scipy.stats.kstest(y[:, 1], "norm", (5, 2)).pvalue > 0.001
        assert abs(np.corrcoef(y.T)[0, 1]) < 0.01


def test_integers_and_orders_are_uniform():
    x = fm.evaluate(fm.random.uniform([7000], -3, 4, "int32"), seed=0)
    assert scipy.stats.chisquare(np.bincount(x + 3), [1000] * 7).pvalue > 0.001
    orders = fm.Dataset.range(4800).map(fm.random.shuffle([0, 1, 2, 3], seed=0)).batch(4800).peek()
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24 and scipy.stats.chisquare(counts).pvalue > 0.001


def test_shuffle_moves_whole_rows():
    rows = [[i] * (i % 4) for i in range(50)]
    shuffled = fm.evaluate(fm.random.shuffle(fm.ragged.constant(rows)), seed=0).to_list()
    assert shuffled != rows and sorted(shuffled) == sorted(rows)


def test_draws_depend_on_the_epoch_and_position_alone():
    dataset = fm.Dataset.range(300).map(DRAWS)
    expected = listed(dataset.iterator(0))
    for threads, block_rows in [(1, 1), (8, 7)]:
        tuned = dataset.with_options(threads=threads, block_rows=block_rows)
        assert listed(tuned.iterator(0)) == expected
    assert listed(dataset.iterator(1)) != expected
    assert listed(dataset.repeat(2).iterator(0)) == expected + listed(dataset.iterator(1))
    assert sorted(listed(dataset.shuffle(seed=1).iterator(0))) == sorted(expected)


def test_a_state_carries_drawn_seeds():
    def build():
        return fm.Dataset.range(99).filter(fm.random.uniform([]) < 0.5).map(fm.random.normal([]))

    elements = build().iterator()
    next(elements)
    assert list(build().iterator(state=elements.save())) == list(elements)


def test_a_node_draws_once_however_often_it_is_used():
    draw = fm.random.uniform([4])
    same, other = fm.evaluate((draw - draw, draw - fm.random.uniform([4])))
    assert not same.any() and other.all()
    assert (fm.evaluate(draw) != fm.evaluate(draw)).any()
    assert (fm.evaluate(draw, seed=1) == fm.evaluate(draw, seed=1)).all()
