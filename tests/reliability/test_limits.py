"""Each limit refuses by its name, and can be moved."""

import contextlib
import json

import feedmill as fm
import numpy as np
import pyarrow
import pytest
import tensorflow as tf
import zstandard
from files import written
from processes import run_python


@contextlib.contextmanager
def limits(**changed):
    before = fm.get_limits()
    fm.set_limits(**changed)
    try:
        yield
    finally:
        fm.set_limits(**before)


def nested(depth, wrap):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    return value


def serialized_sparse(rank):
    theirs = tf.io.serialize_sparse(tf.SparseTensor([[0] * rank], [1], [1] * rank))
    return fm.io.deserialize_sparse(theirs.numpy(), "int32").dense_shape


def sparse_tensor(rank):
    return fm.SparseTensor([[0] * rank], [1], [1] * rank).dense_shape


def tensor_proto(rank):
    proto = tf.make_tensor_proto(1, shape=[1] * rank).SerializeToString()
    return fm.evaluate(fm.shape(fm.io.parse_tensor(fm.element, "int32")), proto)


@pytest.mark.parametrize("shape_of", [serialized_sparse, sparse_tensor, tensor_proto])
def test_rank(shape_of):
    assert len(shape_of(64)) == 64
    with pytest.raises(ValueError, match="the limit max_rank is 64"):
        shape_of(65)
    with limits(max_rank=200):
        assert len(shape_of(200)) == 200


def in_json(value, folder):
    return fm.JsonLinesDataset(written(folder, json.dumps(value))).peek()


def in_memory(value, _):
    return fm.Dataset.from_tensors(value).peek()


def in_arrow(value, _):
    return fm.Dataset.from_arrow(pyarrow.array([value])).peek()


def in_a_block_file(value, folder):
    with limits(max_depth=1000):
        fm.Dataset.from_tensors(value).save(folder / "saved")
    return fm.Dataset.load(folder / "saved").peek()


@pytest.mark.parametrize("through", [in_json, in_memory, in_arrow, in_a_block_file])
def test_depth(through, tmp_path):
    value = nested(40, lambda inner: {"a": inner})
    assert through(value, tmp_path) == value
    with limits(max_depth=39), pytest.raises(ValueError, match="the limit max_depth is 39"):
        through(value, tmp_path)


@pytest.mark.parametrize("depth", [65, 1000, 10**6])
def test_json_that_nests_without_end(depth, tmp_path):
    path = written(tmp_path, '{"a":' * depth + "1" + "}" * depth)
    with pytest.raises(fm.DataError, match="the limit max_depth is 64"):
        fm.JsonLinesDataset(path)


def test_the_greatest_depth_fits_the_stack(tmp_path):
    program = """
        import json
        sys.setrecursionlimit(10_000)
        fm.set_limits(max_depth=1000)
        with open(sys.argv[1], "w") as file:
            file.write(text := '{"a": ' * 1000 + "1" + "}" * 1000)
        fm.JsonLinesDataset(sys.argv[1]).map(lambda row: row).save(sys.argv[1] + ".blocks")
        print(json.dumps(fm.Dataset.load(sys.argv[1] + ".blocks").peek(), default=int) == text)
    """
    assert run_python(program, tmp_path / "deep") == "True"


def test_a_block_counts_with_all_its_columns(tmp_path):
    fm.Dataset.from_tensors((np.zeros(100_000),) * 3).save(tmp_path / "zeros")
    loaded = fm.Dataset.load(tmp_path / "zeros")
    with (
        limits(max_decompressed_bytes=2 << 20),
        pytest.raises(fm.DataError, match="the limit max_decompressed_bytes is 2097152"),
    ):
        loaded.peek()
    assert [len(zeros) for zeros in loaded.peek()] == [100_000] * 3


def test_the_window_of_zstd_long(tmp_path):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, hash_log=8, chain_log=8)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    lines = fm.TextLineDataset(
        written(
            tmp_path,
            stream.compress(b"a\nb\n")
            + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            + stream.flush(),
        )
    )
    assert list(lines) == [b"a", b"b"]
    with (
        limits(max_decompressed_bytes=1 << 30),
        pytest.raises(fm.DataError, match="max_decompressed_bytes, which is 1073741824"),
    ):
        list(lines)


def test_an_array():
    with pytest.raises(ValueError, match="the limit max_array_bytes"):
        fm.fill([2**50], 0)
    with (
        limits(max_array_bytes=1 << 20),
        pytest.raises(ValueError, match="max_array_bytes is 1048576"),
    ):
        fm.fill([300_000], 0)


@pytest.mark.parametrize(
    ("reader", "line"),
    [
        (fm.TextLineDataset, "x" * 2_000_000),
        (fm.CsvDataset, "x" * 2_000_000 + "\n1"),
        (fm.JsonLinesDataset, json.dumps({"a": "x" * 2_000_000})),
        (fm.LibsvmDataset, "1" + " " * 2_000_000),
    ],
    ids=["text", "csv", "json", "libsvm"],
)
def test_a_first_line(reader, line, tmp_path):
    path = written(tmp_path, line + "\n")
    assert len(reader(path, max_line_bytes=len(line))) == 1
    with pytest.raises(fm.DataError, match="longer than max_line_bytes, which is 1999999"):
        list(reader(path, max_line_bytes=1_999_999))


def test_a_whole_file(tmp_path):
    path = str(written(tmp_path, b"12345"))
    assert fm.io.read_file(path, max_record_bytes=5) == b"12345"
    for endless_or_long in (path, "/dev/zero"):
        with pytest.raises(fm.DataError, match="max_record_bytes, which is 4"):
            fm.io.read_file(endless_or_long, max_record_bytes=4)


def test_the_environment_sets_a_limit_and_a_bad_one_is_named(monkeypatch):
    monkeypatch.setenv("FEEDMILL_MAX_RANK", "70")
    assert run_python("print(fm.get_limits()['max_rank'])") == "70"
    with pytest.raises(ValueError, match="max_depth must be from 8 to 1000, not 1001"):
        fm.set_limits(max_depth=1001)
