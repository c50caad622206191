"""What the consumer or a callable gets is its own, and is not copied without need."""

import gc

import feedmill as fm
import model
import numpy as np
import pyarrow
import pytest
from processes import run_python


def arrays_in(element):
    for value in model.components(element):
        if isinstance(value, fm.SparseTensor):
            yield from (value.indices, value.values, value.dense_shape)
        elif isinstance(value, fm.RaggedTensor):
            yield from (value.flat_values, *value.nested_row_splits)
        else:
            yield value


def scribble(element):
    for array in arrays_in(element):
        array[...] = 0
    return 0


def source():
    dense = np.arange(1, 24 * 400 + 1).reshape(24, 400)
    ragged = fm.RaggedTensor.from_row_lengths(dense, [2] * 12).with_flat_values(dense)
    return {"d": dense[:12], "s": fm.SparseTensor.from_dense(dense[:12]), "r": ragged}


@pytest.mark.parametrize(
    "pipeline",
    [
        lambda d: d,
        lambda d: d.batch(4),
        lambda d: d.padded_batch(4).prefetch(2),
        lambda d: d.take(1).repeat(5),
        lambda d: d.map((fm.element, fm.element, np.ones(400))),
        lambda d: (
            d.assign(d=fm.col("d") + 1).assign(e=fm.col("d"), t=-fm.col("s")).prefetch(2).batch(2)
        ),
        lambda d: d.shuffle(5, 1).filter(fm.col("d")[0] > 0).batch(3).unbatch(),
    ],
)
def test_changing_an_element_changes_nothing_else(pipeline):
    dataset = pipeline(fm.Dataset.from_tensor_slices(source()))
    expected = [model.plain(element) for element in dataset.iterator(0)]
    arrays = [array for element in dataset.iterator(0) for array in arrays_in(element)]
    for i, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:i])
        array[...] = 0
    list(dataset.map(lambda *parts: scribble(parts)))
    assert [model.plain(element) for element in dataset.iterator(0)] == expected


def test_a_callable_cannot_change_the_element_that_it_judges():
    rows = fm.Dataset.from_tensor_slices(np.ones((3, 400))).map(fm.element + 1)
    assert all((row == 2).all() for row in rows.filter(lambda row: scribble(row) == 0))


@pytest.mark.parametrize(
    "stage",
    [
        lambda d: d,
        fm.Dataset.cache,
        lambda d: d.map((fm.element, fm.element)).cache().map(fm.element[1]),
    ],
)
def test_a_large_argument_is_not_copied_unless_it_is_shared(stage):
    made = fm.Dataset.range(3).map(fm.fill([200_000], fm.element))
    assert not any(made.map(lambda row: row.flags.owndata))
    rows = stage(made)
    assert list(rows.map(scribble)) == [0] * 3
    assert [(row.min(), row.max()) for row in rows] == [(0, 0), (1, 1), (2, 2)]


def test_rows_too_large_for_the_cache_are_copied_whole():
    table = np.random.default_rng(0).integers(0, 256, (3, (8 << 20) + 37), "uint8")
    (batch,) = fm.Dataset.from_tensor_slices(table).shuffle(seed=1).batch(3)
    assert np.array_equal(batch, model.permuted(table, 1, 0))


def test_batches_are_views_that_outlive_their_dataset():
    batches = list(fm.Dataset.from_tensor_slices(source()).shuffle(seed=1).batch(4).prefetch(2))
    expected = [model.plain(batch) for batch in batches]
    gc.collect()
    list(fm.Dataset.from_tensor_slices(source()).shuffle(seed=2).batch(4))
    assert [model.plain(batch) for batch in batches] == expected
    assert not any(
        array.flags.owndata for b in batches for array in arrays_in(b) if array.size > 200
    )


def test_a_source_is_a_snapshot_unless_it_is_read_only_or_mapped(tmp_path):
    array = np.ones(3)
    mapped = np.lib.format.open_memmap(tmp_path / "array.npy", "w+", float, (3,))
    read_only = array.view()
    read_only.flags.writeable = False
    datasets = [fm.Dataset.from_tensor_slices(x) for x in (array, read_only, mapped)]
    array[:] = mapped[:] = 2
    assert [dataset.peek() for dataset in datasets] == [1, 2, 2]


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    "value",
    [
        np.arange(6, dtype=">i4")[::2],
        np.array([0, 2, 4], np.longlong),
        np.frombuffer(b"\0" + np.int64([0, 2, 4]).tobytes(), np.int64, offset=1),
        range(0, 6, 2),
        pyarrow.array([9, 0, 2, 4])[1:],
        OnlyDLPack(np.array([0, 2, 4])),
    ],
)
def test_other_forms_of_input(value):
    assert list(fm.Dataset.from_tensor_slices(value)) == [0, 2, 4]


@pytest.mark.parametrize("value", [pyarrow.array([1, None]), np.ma.array([1, 2], mask=[0, 1])])
def test_missing_values_are_refused(value):
    with pytest.raises(ValueError, match="missing"):
        fm.Dataset.from_tensor_slices(value)


@pytest.mark.parametrize("hold", ["cache()", "shuffle(10**6)"])
@pytest.mark.parametrize("block_rows", [None, 1])
@pytest.mark.parametrize(
    "rare",
    [
        "wide.filter(fm.element[0] % 10_000 == 0)",
        "wide.batch(10_000).flat_map(lambda b: fm.Dataset.from_tensor_slices(b).take(1))",
    ],
)
def test_rare_rows_do_not_keep_their_blocks_alive(rare, block_rows, hold):
    """The rows pass through 600 MB, and those that are kept hold 60 kB."""
    program = f"""
        wide = fm.Dataset.range(60).map(fm.fill([10_000, 125], fm.element * 10_000))
        wide = wide.map(fm.element + fm.range(fm.constant(10_000, "int64"))[:, None]).unbatch()
        held = {rare}.{hold}.with_options(memory_limit=1 << 20, block_rows={block_rows})
        assert sorted(row[0] for row in held) == list(range(0, 600_000, 10_000))
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    assert int(run_python(program)) < 300_000
