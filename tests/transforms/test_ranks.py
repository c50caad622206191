"""What several processes that share a dataset out can rely on."""

import feedmill as fm
import numpy as np
import pytest
from files import written


@pytest.mark.parametrize("remainder", ["drop", "pad"])
def test_ranks_take_equal_steps(remainder):
    def rank(number, size):
        return list(fm.Dataset.range(7).batch(3).distribute(number, size, remainder))

    assert len(rank(0, 2)) == len(rank(1, 2))
    for size in range(1, 5) if remainder == "pad" else ():
        assert sum(x[valid].sum() for n in range(size) for x, valid in rank(n, size)) == 21


def test_files_that_are_shuffled_without_a_seed_cannot_be_shared_out(tmp_path):
    for name in range(8):
        written(tmp_path, "", str(name))
    with pytest.raises(ValueError, match="give a seed to shuffle"):
        fm.Dataset.list_files(tmp_path / "*", shuffle=True).shard(2, 0)


@pytest.mark.parametrize(
    ("build", "own"),
    [
        (lambda rows: rows.shard(4, 1), lambda n: n % 4 == 1),
        (lambda rows: rows.batch(10).distribute(1, 4, "drop"), lambda n: n // 10 % 4 == 1),
        (
            lambda rows: rows.repeat(1).batch(10, True).distribute(1, 4, "keep"),
            lambda n: n // 10 % 4 == 1,
        ),
    ],
)
@pytest.mark.parametrize(
    "source", [fm.Dataset.range(1003), fm.Dataset.from_generator(lambda: range(1003))]
)
def test_a_rank_calls_a_function_only_on_its_share(build, own, source):
    calls = []
    given = np.hstack(list(build(source.map(lambda n: calls.append(n) or n).map(fm.element + 0))))
    assert given.tolist() == calls == [n for n in range(1003) if own(n)]


def test_a_rank_parses_only_its_share_of_a_file(tmp_path):
    lines = fm.TextLineDataset(written(tmp_path, "1\n" * 1000)).map(
        fm.strings.to_number(fm.element)
    )
    for dataset in (lines.shard(4, 1), lines.batch(10).distribute(1, 4, "drop")):
        iterator = iter(dataset)
        list(iterator)
        assert iterator.stats().stages[1].rows == 250


def test_an_unfinished_pass_leaves_the_next_epoch_open():
    dataset = fm.Dataset.range(20).shuffle(seed=1).shard(2, 0)
    dataset.peek()
    list(dataset)
    assert len([*zip(range(10), dataset, strict=False)]) == 10
    next(iter(dataset))
    with pytest.raises(ValueError, match=r"epoch 2 .* iterator\(epoch=\).* peek\(\)"):
        iter(dataset)
    list(dataset.iterator(epoch=3))
    assert iter(dataset).epoch == 4
