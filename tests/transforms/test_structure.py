import collections
import gc

import feedmill as fm
import model
import numpy as np
import pytest
from model import FAILED
from pipelines import remaining

D = fm.Dataset


def failing(count):
    return D.range(count).map(fm.element + 0 // (fm.element % 3))


def test_zip_keeps_the_structure_and_can_be_strict():
    pair = collections.namedtuple("Pair", "a b")
    assert list(D.zip({"x": D.range(2), "y": pair(D.range(5, 9), D.counter())})) == [
        {"x": 0, "y": (5, 0)},
        {"x": 1, "y": (6, 1)},
    ]
    with pytest.raises(ValueError, match="cardinalities differ: 2 and 3"):
        D.zip(D.range(2), D.range(3), strict=True)
    uneven = D.zip(D.range(3), D.range(9).filter(fm.element < 2), strict=True)
    elements, states = remaining(uneven.iterator())
    assert elements == [(0, 0), (1, 1), FAILED]
    assert [remaining(uneven.iterator(state=state))[0] for state in states[2:4]] == [[FAILED], []]


def test_alternatives_may_differ_in_sizes_key_order_and_partitions():
    uniform = fm.RaggedTensor.from_uniform_row_length([1, 2], 1)
    a = D.from_tensors({"r": uniform, "d": [1]})
    both = a.concatenate(D.from_tensors({"d": [2, 3], "r": fm.ragged.constant([[4, 5]])}))
    assert both.element_spec["d"] == fm.TensorSpec([None], "int32")
    batch = both.ragged_batch(2).peek()
    assert (batch["r"].to_list(), batch["d"].to_list()) == ([[[1], [2]], [[4, 5]]], [[1], [2, 3]])


def test_datasets_are_values():
    parts = D.from_tensor_slices([D.range(2), D.range(5, 7).map(lambda x: x * 2)])
    gc.collect()
    assert list(parts.interleave(fm.element)) == [0, 10, 1, 12]
    kept = list(D.range(5).map((fm.element, -fm.element)).window(3))
    assert [[list(part) for part in window] for window in kept] == [
        [[0, 1, 2], [0, -1, -2]],
        [[3, 4], [-3, -4]],
    ]


def test_files_interleave_and_their_errors_name_them_after_the_dataset_is_gone(tmp_path):
    for name, text in [("a", "1\n2\n"), ("b", "3\nx\n5\n")]:
        (tmp_path / name).write_text(text)
    names = D.from_tensor_slices([str(tmp_path / name) for name in "ab"])
    assert list(names.interleave(fm.TextLineDataset, 2)) == [b"1", b"3", b"2", b"x", b"5"]
    with pytest.raises(fm.DataError) as error:
        list(fm.TextLineDataset(names).shuffle(99, 1).map(fm.strings.to_number(fm.element)))
    assert (error.value.path, error.value.record) == (str(tmp_path / "b"), 1)


@pytest.mark.parametrize("seed", [None, 3])
def test_nested_randomness_differs_by_element_and_epoch_and_resumes(seed):
    def build():
        return D.range(6).interleave(lambda _: D.range(9).shuffle(4, seed).batch(9).repeat(2), 2)

    elements, states = remaining(build().iterator())
    orders = [tuple(order) for order in elements]
    assert len(set(orders)) == 12
    assert [tuple(order) for order in build().iterator(state=states[5])] == orders[5:]
    assert [tuple(order) for order in build().iterator(1)] != orders


def test_random_map_gives_each_element_its_own_generator():
    dataset = D.range(200).random_map(lambda x, rng: x + rng.random(), seed=1, num_parallel_calls=4)
    first = list(dataset.with_options(threads=1).iterator(0))
    assert first == list(dataset.with_options(threads=8).iterator(0))
    assert len({x % 1 for x in first}) == 200
    assert list(dataset.repeat(2)) == first + list(dataset.iterator(1)) != first * 2


def test_sampling_and_resampling_reach_their_shares():
    mixed = D.sample_from_datasets(
        [D.from_tensors(i).repeat() for i in range(3)], [1, 0, 3], seed=0
    )
    assert np.bincount(mixed.batch(20_000).peek()) / 20_000 == pytest.approx(
        [0.25, 0, 0.75], abs=0.01
    )
    skewed = D.range(60_000).map(fm.cast(fm.element % 10 == 0, "int32"))
    for initial in (None, [0.9, 0.1]):
        classes = (
            skewed.rejection_resample(fm.element, [0.5, 0.5], initial, seed=0)
            .batch(60_000)
            .peek()[0]
        )
        assert len(classes) > 11_000 and classes.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("block_rows", [1, 7, 100])
def test_a_row_that_fails_in_a_scanned_expression_leaves_the_state(block_rows):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 6, (2, 100))
    ids = fm.RaggedTensor.from_row_lengths(np.arange(a.sum()), a)
    total, row = fm.element[0], fm.element[1]
    step = total + 60 // row["a"], (total // row["b"], row["ids"])
    scanned = D.from_tensor_slices({"a": a, "b": b, "ids": ids}).scan(np.int64(0), step)
    good = (a > 0) & (b > 0)
    with pytest.warns(RuntimeWarning, match=f"skipped {np.sum(~good)} elements"):
        (batch,) = scanned.ignore_errors().batch(100).with_options(block_rows=block_rows)
    steps = 60 // a[good]
    assert batch[0].tolist() == ((np.cumsum(steps) - steps) // b[good]).tolist()
    assert batch[1].to_list() == [x for x, keep in zip(ids.to_list(), good, strict=True) if keep]


def test_scan_with_an_expression_and_a_ragged_state():
    state, x = fm.element[0], fm.element[1]
    grown = fm.concat([state[-1:], fm.RaggedTensor.from_row_lengths(fm.range(x), [x])], 0)
    dataset = D.range(4).scan(fm.ragged.constant([[9]], "int64"), (grown, state.flat_values))
    elements, states = remaining(dataset.with_options(block_rows=1).iterator())
    assert [x.tolist() for x in elements] == [[9], [9], [0], [0, 0, 1]]
    assert [x.tolist() for x in dataset.iterator(state=states[4])] == []
    assert [x.tolist() for x in dataset.iterator(state=states[3])] == [[0, 0, 1]]


def test_skips_are_counted_reported_and_capped(capfd):
    elements = failing(7).ignore_errors(log_warning=True).iterator()
    with pytest.warns(RuntimeWarning, match="skipped 3 elements. The first: map, element 0"):
        assert list(elements) == [1, 2, 4, 5]
    assert elements.stats().stages[-1].skipped_errors == 3
    assert capfd.readouterr().err.count("divided by zero") == 3
    with pytest.raises(fm.DataError, match="element 6"):
        list(failing(7).ignore_errors(max_errors=2))


@pytest.mark.filterwarnings("ignore:ignore_errors skipped")
def test_repeating_nothing_but_errors_ends_or_raises():
    assert list(failing(1).ignore_errors().repeat()) == []
    with pytest.raises(fm.DataError, match="divided by zero"):
        failing(1).repeat().ignore_errors().peek()


def test_skip_does_not_hide_the_error_of_a_file(tmp_path):
    (tmp_path / "wide").write_text("header\nrow\n", "utf-16")
    with pytest.raises(fm.DataError, match="UTF-16"):
        list(fm.TextLineDataset(tmp_path / "wide").skip(1))


@pytest.mark.parametrize("later_size", [2, 8])
@pytest.mark.parametrize("remainder", ["keep", "pad"])
def test_a_state_of_four_ranks_resumes_on_others(later_size, remainder):
    def ranks(size):
        batches = D.range(203).filter(fm.element != 7).shuffle(20, seed=1).batch(3)
        return [batches.distribute(rank, size, remainder) for rank in range(size)]

    def real(element):
        return (element[0][element[1]] if remainder == "pad" else element).tolist()

    iterators = [dataset.iterator() for dataset in ranks(4)]
    seen = [x for elements in iterators for _ in range(5) for x in real(next(elements))]
    rests = [list(dataset.iterator(state=iterators[3].save())) for dataset in ranks(later_size)]
    seen += [x for rest in rests for element in rest for x in real(element)]
    assert sorted(seen) == [x for x in range(203) if x != 7]
    if remainder == "pad":
        assert len({len(rest) for rest in rests}) == 1
        assert {element[0].shape for rest in rests for element in rest} == {(3,)}


@pytest.mark.parametrize(
    ("remainder", "steps"), [("drop", [1, 1]), ("keep", [2, 1]), ("pad", [2, 2])]
)
def test_seven_records_on_two_ranks(remainder, steps):
    rows = D.from_tensor_slices(fm.SparseTensor.from_dense(np.eye(7))).batch(3)
    ranks = [rows.distribute(rank, 2, remainder) for rank in range(2)]
    assert [len(list(rank)) for rank in ranks] == [len(rank) for rank in ranks] == steps
    if remainder == "pad":
        assert (
            sum(x.to_dense()[valid].sum(0) for rank in ranks for x, valid in rank).tolist()
            == [1] * 7
        )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda d: d.shuffle(seed=1).map(fm.element + 1).skip(80), "use split"),
        (lambda d: d.shuffle(4).shard(2, 0), "shard: .* give a seed to shuffle"),
        (
            lambda d: d.filter(fm.random.uniform([]) < 0.5).distribute(0, 2, "drop"),
            "the random ops of filter",
        ),
        (lambda d: d.flat_map(lambda _: d.shuffle(4)).shard(2, 0), "give a seed to shuffle"),
        (
            lambda d: d.flat_map(lambda _: d.shuffle(4, 1)).split([1], 0)[0],
            "the parts would overlap",
        ),
        (lambda d: d.distribute(0, 2, "drop").prefetch(1).batch(2), "distribute must be last"),
        (lambda d: d.distribute(0, 2, "pad"), "padding needs batches"),
        (lambda d: d.distribute(2, 2, "drop"), "rank must be from 0"),
        (lambda d: d.shard(2, 2), "index must be from 0"),
        (lambda d: d.concatenate(D.from_tensors("a")), "the elements differ: dense int64"),
        (
            lambda d: d.concatenate(d.map(lambda x: (x, x))),
            "concatenate, element 9: the elements differ",
        ),
        (lambda d: d.concatenate([1]), "dataset must be a Dataset"),
        (lambda d: d.flat_map(lambda x: x), "element 0: expected a dataset, but got dense int64"),
        (lambda d: d.interleave(D.range, 0), "cycle_length must be from 1"),
        (lambda d: d.window(2, 0), "shift must be at least 1"),
        (
            lambda d: d.group_by_window(fm.element, lambda k, w: w),
            "give window_size or window_size_func",
        ),
        (lambda d: d.scan(0, lambda s, x: s), "must be a tuple of the state and an element"),
        (lambda d: d.scan(0, lambda s, x: ("a", x)), "initial_state: the result is"),
        (lambda d: d.take_while(fm.element), "must give a scalar bool"),
        (lambda d: d.drop("x"), "only a dict has fields"),
        (lambda d: d.map({"x": fm.element}).rename(y="z"), 'no field "y"'),
        (lambda d: D.zip(d, 3), "expected a dataset"),
        (lambda d: D.sample_from_datasets([d], [1, 2]), "2 weights for 1 datasets"),
        (lambda d: D.sample_from_datasets([d], [-1]), "the weight -1 is not 0 or more"),
        (lambda d: D.choose_from_datasets([d], d), "the choice 1 is out of range for 1 datasets"),
        (lambda d: d.rejection_resample(fm.element, [1, 1]), "the class 2 is out of range"),
        (lambda d: d.apply(lambda _: None), "must be a Dataset"),
    ],
)
def test_mistakes(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        [model.plain(element) for element in build(D.range(9))]
