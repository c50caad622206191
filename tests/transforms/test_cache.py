import collections
import concurrent.futures
import os
import pathlib
import signal
import subprocess
import sys

import feedmill as fm
import model
import numpy as np
import pipelines
import pytest
import samples
import zstandard
from processes import PRELUDE, run_python

D = fm.Dataset


def counted(calls, count=50):
    def function(x):
        calls.append(x)
        return x * 2

    return D.range(count).map(function, version=1)


def test_the_memory_cache_keeps_the_part_that_was_read():
    calls = []
    cached = counted(calls).cache()
    assert list(cached.take(20)) == [*range(0, 40, 2)]
    assert list(cached) == list(cached) == [*range(0, 100, 2)]
    assert calls == [*range(50)]


@pytest.mark.parametrize("kind", ["memory", "file", "snapshot"])
def test_a_cache_computes_once_and_is_never_shortened(kind, tmp_path):
    calls = []
    source = counted(calls).shuffle(9, seed=1)
    cached = (
        source.snapshot(tmp_path / "new")
        if kind == "snapshot"
        else source.cache(tmp_path / "new/file" if kind == "file" else "")
    )
    expected = [2 * x for x in model.shuffled(range(50), 9, 1, 0)]
    assert list(cached.take(5)) == expected[:5]
    assert next(iter(cached.with_options(block_rows=1, threads=1))) == expected[0]
    assert list(cached) == expected
    calls.clear()
    assert list(cached.repeat(2)) == expected * 2 and calls == []


def test_changing_a_cached_element_changes_no_later_one():
    cached = D.range(3).map(fm.fill([500], fm.element)).cache()
    for _ in range(3):
        for i, row in enumerate(cached.map(fm.element + 1)):
            assert (row == i + 1).all()
            row[:] = 9
        for row in cached:
            row[:] = 9


def test_old_results_are_not_served(tmp_path):
    def run(factor=1, version=None):
        numbers = fm.strings.to_number(fm.element, "int64") * factor
        return list(
            fm.TextLineDataset(tmp_path / "lines")
            .map(numbers)
            .cache(tmp_path / "cache", version=version)
        )

    padding = " " * 5000
    (tmp_path / "lines").write_text(f"1{padding}\n2\n")
    assert (run(), run(3)) == ([1, 2], [3, 6])
    times = os.stat(tmp_path / "lines")
    (tmp_path / "lines").write_text(f"1{padding}\n7\n")
    os.utime(tmp_path / "lines", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run(3) == [3, 21]

    array = np.zeros(20_000)
    for middle in (1, 2):
        array[10_000] = middle
        assert (
            next(
                iter(D.from_tensor_slices(array).batch(10**5).cache(tmp_path / "cache").take(1))
            ).sum()
            == middle
        )
    for factor in (2, 3):
        cached = (
            D.range(3)
            .map(lambda x, factor=factor: x * factor)
            .cache(tmp_path / "cache", version=factor)
        )
        assert list(cached) == [0, factor, 2 * factor]


@pytest.mark.parametrize("source", ["lines", "twice nested", "load"])
def test_the_files_of_nested_datasets_count_as_sources(source, tmp_path):
    opened = []

    def write(name, word):
        if source == "load":
            fm.Dataset.from_tensors(word).save(tmp_path / name)
        else:
            (tmp_path / name).write_text(word)

    def open_file(name):
        opened.append(name)
        path = str(tmp_path / name.decode())
        if source == "twice nested":
            return fm.TextLineDataset(fm.Dataset.from_tensors(path))
        return fm.Dataset.load(path) if source == "load" else fm.TextLineDataset(path)

    def read(*caches):
        words = fm.Dataset.from_tensor_slices(["a", "b"]).interleave(open_file, version=1)
        for cache in caches:
            words = words.cache(tmp_path / cache)
        return b" ".join(words)

    write("a", "one")
    write("b", "two")
    assert read("first") == read("first") == read("first", "second") == b"one two"
    assert opened == [b"a", b"b"]
    write("b", "three")
    assert read("first", "second") == read("first") == b"one three"
    (tmp_path / "a").unlink()
    with pytest.raises(FileNotFoundError):
        read("first")


def test_a_pass_with_an_error_is_not_kept_and_named_tuples_are(tmp_path):
    pipelines.remaining(iter(D.range(5).map(1 // fm.element).cache(tmp_path / "cache")))
    with pytest.raises(fm.DataError, match="divided by zero"):
        D.range(5).map(1 // fm.element).save(tmp_path / "saved")
    assert list(tmp_path.iterdir()) == []
    pair = collections.namedtuple("Pair", "a b")
    cached = D.from_tensors(pair(1, 2)).cache(tmp_path / "cache")
    assert [x.b for _ in range(2) for x in cached] == [2, 2]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda d: d.map(lambda x: x), "when the code in map changes; give cache a version"),
        (lambda d: D.from_generator(lambda: [1]), "the code in from_generator"),
        (lambda d: d.shuffle(3), "give shuffle a seed"),
        (lambda d: d.repeat(), "the input is infinite"),
        (lambda d: d.window(2), "variants and datasets cannot be stored"),
        (lambda d: d.map(fm.SparseTensorsMap().add(fm.sparse.from_dense(fm.element))), "handles"),
    ],
)
def test_what_a_file_cache_refuses(build, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        build(D.range(3)).cache(tmp_path / "cache")


def test_a_cache_replaces_no_other_file(tmp_path):
    (tmp_path / "notes").write_text("precious")
    D.range(3).save(tmp_path / "saved")
    for name in ("notes", "saved"):
        with pytest.raises(ValueError, match=f"{name} exists and is no cache"):
            list(D.range(5).cache(tmp_path / name))
    assert (tmp_path / "notes").read_text() == "precious" and len(D.load(tmp_path / "saved")) == 3


WRITER = """
def slow(x):
    if x == 500 and len(sys.argv) > 2:
        print("halfway", flush=True)
        time.sleep(60)
    return np.random.default_rng(x).random(1000)

print(sum(x.sum() for x in fm.Dataset.range(1000).map(slow).cache(sys.argv[1], version=1)))
"""


def test_a_killed_run_leaves_nothing_and_two_then_run_at_once(tmp_path):
    command = [sys.executable, "-c", PRELUDE + WRITER, tmp_path / "cache", "stall"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"halfway\n"
        run.send_signal(signal.SIGKILL)
    assert not (tmp_path / "cache").exists()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        sums = list(pool.map(run_python, [WRITER] * 2, [tmp_path / "cache"] * 2))
    expected = sum(np.random.default_rng(x).random(1000).sum() for x in range(1000))
    assert [*sums, run_python(WRITER, tmp_path / "cache")] == [str(expected)] * 3


@pytest.mark.parametrize("kind", [*pipelines.VALUES, *samples.DTYPES])
def test_load_gives_what_was_saved(kind, tmp_path):
    if kind in samples.DTYPES:
        dataset = D.from_tensor_slices(
            samples.dense(np.random.default_rng(0), (3000, 50), kind)
        ).batch(7)
    else:
        dataset = pipelines.generated(kind).dataset
    dataset.save(tmp_path / "saved")
    loaded = D.load(tmp_path / "saved")
    expected = [model.plain(x) for x in dataset]
    assert [model.plain(x) for x in loaded] == expected
    assert [
        model.plain(x) for x in loaded.shuffle(seed=1).with_options(memory_limit=0)
    ] == model.permuted(expected, 1, 0)
    assert loaded.element_spec == dataset.element_spec


def test_an_empty_dataset_is_saved_with_its_spec(tmp_path):
    D.range(0).save(tmp_path / "saved")
    assert (list(D.load(tmp_path / "saved")), D.load(tmp_path / "saved").element_spec) == (
        [],
        fm.TensorSpec([], "int64"),
    )


def test_format_1_opens(tmp_path):
    (tmp_path / "stored").write_bytes(
        bytes.fromhex(pathlib.Path(__file__).with_name("blocks_format_1.hex").read_text())
    )
    expected = pipelines.slices("nested").rows(0)
    assert [model.plain(x) for x in D.load(tmp_path / "stored")] == [
        model.plain(x) for x in expected
    ]


def test_any_damage_is_an_error_that_names_the_file(tmp_path):
    path = tmp_path / "saved"
    pipelines.slices("nested", 3).dataset.save(path)
    content = path.read_bytes()
    flipped = [
        content[:i] + bytes([content[i] ^ 4]) + content[i + 1 :] for i in range(len(content))
    ]
    for damaged in [*flipped, *(content[:size] for size in range(len(content))), content + b"\0"]:
        path.write_bytes(damaged)
        with pytest.raises(fm.DataError) as error:
            list(D.load(path))
        assert error.value.path == str(path)


def test_a_damaged_block_spares_the_others(tmp_path):
    path = tmp_path / "saved"
    D.range(200_000).save(path)
    path.write_bytes(path.read_bytes()[:20] + b"?" + path.read_bytes()[21:])
    elements = D.load(path).ignore_errors().batch(200_000).iterator()
    rest = next(elements)
    assert (
        rest.tolist() == [*range(elements.stats().stages[1].skipped_errors, 200_000)]
        and len(rest) > 100_000
    )


def test_a_block_is_laid_out_as_the_docs_say(tmp_path):
    def planes(numbers, dtype="<i8"):
        array = np.array(numbers, dtype)
        return array.view("u1").reshape(array.size, -1).T.tobytes()

    words = fm.ragged.constant([["ab", "c"], ["def"]])
    pairs = np.array([[1, 258], [3, 4]], "int16")
    fm.Dataset.from_tensor_slices((words, pairs)).with_options(block_rows=2).save(tmp_path / "file")
    data = (tmp_path / "file").read_bytes()
    index_start = len(data) - 8 - int.from_bytes(data[-8:], "little")
    assert data[:5] == data[index_start : index_start + 5] == b"FMBF\x01"
    reader = zstandard.ZstdDecompressor().stream_reader(
        data[5:index_start], read_across_frames=True
    )
    strings = b"\x02" + planes([2, 1]) + planes([2, 1, 3]) + b"abcdef"
    assert reader.read() == strings + b"\x00" + planes([2]) + planes(pairs.ravel(), "<i2")
