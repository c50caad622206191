import decimal
import errno
import gc
import types

import feedmill as fm
import model
import numpy as np
import polars
import pyarrow as pa
import pyarrow.dataset
import pytest
from files import assert_resumes, outcomes, rows
from processes import run_python

WORDS = ["", "mill", "a word of more than twelve bytes", "é", "x"]
LISTS = [[[1], [], [2, 3]], [], [[4]], [[], []], [[5, 6]]]
ARRAYS = {
    **{
        name: pa.array(np.arange(5).astype(name))
        for name in ("int8", "uint64", "float16", "float64")
    },
    "bool": pa.array([True, False, False, True, True]),
    **{
        str(kind): pa.array(WORDS, kind)
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    "dictionary": pa.array(WORDS[::2] + WORDS[:2]).dictionary_encode(),
    "list": pa.array(LISTS),
    "large_list": pa.array(LISTS, pa.large_list(pa.list_(pa.int16()))),
    "fixed": pa.array([[[i, 1]] * 3 for i in range(5)], pa.list_(pa.list_(pa.float32(), 2), 3)),
    "list_of_fixed": pa.array([[[i, 1]] * i for i in range(5)], pa.list_(pa.list_(pa.int8(), 2))),
    "fixed_of_list": pa.array([[[1] * i, [2]] for i in range(5)], pa.list_(pa.list_(pa.int8()), 2)),
    "struct": pa.array([{"n": i, "inner": {"words": WORDS[:i]}} for i in range(5)]),
}
TABLE = pa.table(ARRAYS)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.slice(2),
        TABLE.slice(5),
        pa.concat_tables([TABLE.slice(1, 3), TABLE.slice(5), TABLE]),
    ],
    ids=["whole", "sliced", "empty", "chunked"],
)
def test_rows_are_pyarrows(table):
    dataset, expected = fm.Dataset.from_arrow(table), table.to_pylist()
    assert rows(dataset) == expected
    assert rows(dataset.shuffle(seed=1)) == model.permuted(expected, 1, 0)
    for batch in dataset.batch(99):
        assert batch["list"].to_list() == table["list"].to_pylist()
        assert batch["fixed"].shape == (len(table), 3, 2)
    for stream in (dataset.to_arrow(as_text=True), dataset.batch(2).to_arrow(as_text=True)):
        back = stream.read_all()
        back.validate(full=True)
        assert back.to_pylist() == expected


def test_other_producers_and_consumers():
    frame = polars.DataFrame({"word": WORDS, "ids": LISTS})
    assert rows(fm.Dataset.from_arrow(frame)) == frame.to_dicts()
    assert (
        polars.DataFrame(fm.Dataset.from_arrow(frame, ["ids"])).to_dicts()
        == frame[["ids"]].to_dicts()
    )
    assert rows(fm.Dataset.from_arrow(ARRAYS["list"])) == LISTS
    assert rows(fm.Dataset.from_tensor_slices(TABLE["list"])) == LISTS
    assert rows(fm.Dataset.from_arrow(pyarrow.dataset.dataset(TABLE), ["list"]).repeat(2)) == [
        {"list": x} for x in LISTS * 2
    ]


def test_nulls():
    hidden = pa.ListArray.from_arrays(
        [0, 2, 3, 4], [1, 2, 3, None], mask=pa.array([True, False, False])
    )
    table = pa.table({"ids": hidden, "n": [1, None, 3], "pair": [None, {"a": "x"}, {"a": None}]})
    filled = fm.Dataset.from_arrow(
        table,
        {"ids": "int8", "n": "float32", "pair": None},
        defaults={"ids": -1, "n": 0.5, "pair.a": "?"},
    )
    assert [[*row.values()] for row in rows(filled)] == [
        [[], 1, {"a": "?"}],
        [[3], 0.5, {"a": "x"}],
        [[-1], 3, {"a": "?"}],
    ]
    first, error, last = outcomes(fm.Dataset.from_arrow(table).map(fm.col("n")))
    assert (first, last) == (1, 3)
    assert 'element 1: column "n": a value is missing; give one for it in defaults' in str(error)
    optional = fm.Dataset.from_arrow(table, {"n": fm.io.RaggedFeature("int64")})
    assert rows(optional) == [{"n": [1]}, {"n": []}, {"n": [3]}]


def test_types_without_a_dtype_are_named():
    table = pa.table({"price": [decimal.Decimal(1)], "n": [1.5]})
    with pytest.raises(TypeError, match='column "price": it is a decimal'):
        fm.Dataset.from_arrow(table)
    with pytest.raises(TypeError, match='column "n": expected int64, but got float64'):
        fm.Dataset.from_arrow(table, {"n": "int64"})


def test_numbers_are_not_copied_and_are_released():
    gc.collect()
    list(fm.Dataset.range(1))
    before = pa.total_allocated_bytes()
    table = pa.table({"x": pa.array([[1.0] * 100] * 1000)})
    back = fm.Dataset.from_arrow(table).to_arrow(batch_size=1).read_next_batch()
    assert back["x"].values.buffers()[1].address == table["x"].chunk(0).values.buffers()[1].address
    row = fm.Dataset.from_arrow(table).peek()["x"]
    row[0] = 7
    assert table["x"][0][0].as_py() == 1
    del table
    gc.collect()
    assert back["x"][0].as_py() == [1.0] * 100
    del back
    list(fm.Dataset.range(1))
    assert pa.total_allocated_bytes() == before


def test_a_stream_is_read_once_and_a_function_each_time():
    once = fm.Dataset.from_arrow(TABLE.to_reader(2))
    assert rows(once) == TABLE.to_pylist()
    with pytest.raises(fm.DataError, match="read already"):
        list(once)
    assert_resumes(fm.Dataset.from_arrow(lambda: TABLE.to_reader(2)), range(6))

    def failing():
        yield TABLE.to_batches()[0]
        raise OSError("the disk is gone")

    *good, error = outcomes(
        fm.Dataset.from_arrow(pa.RecordBatchReader.from_batches(TABLE.schema, failing()))
    )
    assert len(good) == 5
    assert "the disk is gone" in str(error)


def test_to_arrow_gives_all_kinds_new_epochs_and_errors():
    sparse = fm.SparseTensor([[1, 2]], [5.0], [2, 3])
    assert pa.table(fm.Dataset.from_tensor_slices((sparse, [b"\xff", b""]))).to_pylist() == [
        {"0": {"indices": [], "values": [], "dense_shape": [3]}, "1": b"\xff"},
        {"0": {"indices": [[2]], "values": [5.0], "dense_shape": [3]}, "1": b""},
    ]
    numbers = fm.Dataset.range(50).shuffle(seed=1)
    epochs = [numbers.to_arrow().read_all()["value"].to_pylist() for _ in range(2)]
    assert epochs == [model.permuted(range(50), 1, epoch) for epoch in range(2)]
    with pytest.raises(OSError, match=r"ZeroDivisionError.*element 3"):
        fm.Dataset.range(9).map(lambda n: 1 // (int(n) - 3)).to_arrow().read_all()


def test_a_name_that_two_columns_have_is_refused():
    table = pa.table([[1], [2], [3]], names=["a", "b", "a"])
    with pytest.raises(fm.DataError, match='two columns are named "a"'):
        fm.Dataset.from_arrow(table, ["b", "a"])
    assert rows(fm.Dataset.from_arrow(table, ["b"])) == [{"b": 2}]


def test_capsules_that_were_used_are_refused():
    capsules = pa.array([1, 2]).__arrow_c_array__()
    array = types.SimpleNamespace(__arrow_c_array__=lambda: capsules)
    assert rows(fm.Dataset.from_arrow(array)) == [1, 2]
    with pytest.raises(ValueError, match="has been released"):
        fm.Dataset.from_arrow(array)


def test_a_stream_that_lacks_memory_is_not_skipped():
    def failing():
        yield TABLE.to_batches()[0]
        raise MemoryError("no room")

    stream = pa.RecordBatchReader.from_batches(TABLE.schema, failing())
    with pytest.raises(OSError, match="no room") as caught:
        list(fm.Dataset.from_arrow(stream).ignore_errors())
    assert caught.value.errno == errno.ENOMEM


SLOW_STREAM = """
    stream = fm.Dataset.counter().map(lambda n: time.sleep(0.001) or n).to_arrow(batch_size=1)
"""


def test_python_can_exit_while_a_thread_reads_to_arrow():
    program = """
    class SlowToGo:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)

    last = SlowToGo()
    threading.Thread(target=stream.read_all, daemon=True).start()
    time.sleep(0.2)
    print("exits")
    """
    assert run_python(SLOW_STREAM + program) == "exits"


def test_what_a_signal_handler_raises_gets_past_to_arrow():
    program = """
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("the handler's"))
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            stream.read_all()
        finally:
            time.sleep(0.01)
    except SystemExit as error:
        print(error)
    """
    assert run_python(SLOW_STREAM + program) == "the handler's"
