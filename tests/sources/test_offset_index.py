import ctypes
import gzip
import os
import sys

import feedmill as fm
import pytest
from files import assert_resumes, natives, outcomes, rows, tfrecords, written
from processes import run_python

NUMBERS = range(3000)
FORMATS = {
    "tfrecord": (fm.TFRecordDataset, None, lambda n: b"%d" % n * (n % 9)),
    "text": (fm.TextLineDataset, "\ufeff", lambda n: f"{n}\r\n" + "\n" * (n % 7 == 0)),
    "csv": (fm.CsvDataset, "n,text\n", lambda n: f'{n},"a\n{n}"\n' + "\n" * (n % 7 == 0)),
    "json": (fm.JsonLinesDataset, "\n", lambda n: f'{{"n": {[n] * (n % 3)}}}\n'),
    "libsvm": (
        lambda paths: fm.LibsvmDataset(paths).select("label"),
        "#\n",
        lambda n: f"{n} 1:1\n#\n",
    ),
    "fixed": (lambda paths: fm.FixedLengthRecordDataset(paths, 4, 1), ">", lambda n: f"{n:4}"),
}

EXPECTED = {
    "tfrecord": [str(n) * (n % 9) for n in NUMBERS],
    "text": [line for n in NUMBERS for line in [str(n), *[""] * (n % 7 == 0)]],
    "csv": [{"n": n, "text": f"a\n{n}"} for n in NUMBERS],
    "json": [{"n": [n] * (n % 3)} for n in NUMBERS],
    "libsvm": [{"label": n} for n in NUMBERS],
    "fixed": [f"{n:4}" for n in NUMBERS],
}


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
    return lambda: [path for path in folder.rglob("*") if path.is_file()]


def indexes_of(dataset):
    return [int(index) for index in dataset]


@pytest.mark.parametrize("kind", FORMATS)
def test_files_are_read_by_index_as_they_are_in_order(tmp_path, kind, cache):
    reader, head, record = FORMATS[kind]
    for name, part in enumerate((NUMBERS[:1000], (), NUMBERS[1000:])):
        if head is None:
            tfrecords(tmp_path / str(name), map(record, part))
        else:
            written(tmp_path, head + "".join(map(record, part)), str(name))
    streamed = rows(iter(reader(tmp_path / "*")))
    assert streamed == EXPECTED[kind]
    assert not cache()
    places = fm.Dataset.range(len(streamed))
    for transform in (
        lambda rows: rows.shuffle(seed=1),
        lambda rows: rows.split([0.3, 0.7], seed=2)[1],
        lambda rows: rows.skip(5).take(2000).shard(3, 1).shuffle(seed=3).repeat(2),
        lambda rows: rows.concatenate(rows).shuffle(seed=4),
    ):
        dataset = transform(reader(tmp_path / "*"))
        assert rows(iter(dataset)) == [streamed[i] for i in indexes_of(transform(places))]
        assert len(dataset) == len(transform(places))
    assert len(cache()) == 3
    assert_resumes(reader(tmp_path / "*").shuffle(seed=1).enumerate().take(500), [0, 300])


def test_an_index_is_kept_and_follows_its_file(tmp_path, cache):
    path = written(tmp_path, "a\nb\nc\n")
    dataset = fm.TextLineDataset(path)
    shuffled, (part, _) = dataset.shuffle(), dataset.split([0.5, 0.5], seed=0)
    (index,) = cache()
    first = index.stat().st_ino
    assert len(fm.TextLineDataset(path)) == 3
    assert index.stat().st_ino == first
    times = path.stat()
    path.write_text("ab\ncd\n")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert len(fm.TextLineDataset(path)) == len(dataset) == 2
    assert sorted(shuffled) == [b"ab", b"cd"]
    assert cache() == [index]
    with pytest.raises(fm.DataError, match="split it again"):
        list(part)


def test_a_damaged_or_unwritable_index_does_no_harm(tmp_path, cache, monkeypatch):
    path = written(tmp_path, "a\nb\nc\n")
    assert len(fm.TextLineDataset(path)) == 3
    whole = cache()[0].read_bytes()
    for damaged in (b"", whole[:-1], whole[:-12] + b"\1" + whole[-11:]):
        cache()[0].write_bytes(damaged)
        assert sorted(fm.TextLineDataset(path).shuffle()) == [b"a", b"b", b"c"]
        assert cache()[0].read_bytes() == whole
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert len(fm.TextLineDataset(path)) == 3


def test_a_look_at_the_first_records_builds_no_index(tmp_path, cache):
    dataset = fm.TextLineDataset(written(tmp_path, "line\n" * 200_000))
    assert len(list(dataset.shuffle(10).batch(32).take(3))) == 3
    assert len(list(dataset.shard(2, 0).take(5))) == 5
    assert not cache()
    assert len(dataset.batch(32).take(10**6)) == 6250


def test_other_files_have_no_length_and_say_why(tmp_path):
    written(tmp_path, "a\n", "plain")
    written(tmp_path, gzip.compress(b"a\n"), "zipped")
    with pytest.raises(TypeError, match="unknown"):
        len(fm.TextLineDataset(tmp_path / "*"))
    with pytest.raises(ValueError, match=r"only plain, local files .* give a buffer_size"):
        fm.TextLineDataset(tmp_path / "*").shuffle()


@pytest.mark.parametrize("place", [0, 1, 39])
def test_one_compressed_file_among_many_leaves_no_length(tmp_path, place):
    for number in range(40):
        written(tmp_path, gzip.compress(b"a") if number == place else "a", f"{number:02}")
    for bounded in (lambda lines: lines, lambda lines: lines.take(1)):
        with pytest.raises(TypeError, match="unknown"):
            len(bounded(fm.TextLineDataset(tmp_path / "*")))


def test_indexing_opens_most_files_once(tmp_path):
    for number in range(100):
        written(tmp_path, "a", str(number))
    dataset = fm.TextLineDataset(tmp_path / "*")
    libc, opened_or_closed, event_bytes = ctypes.CDLL(None), 0x30, 32
    with open(libc.inotify_init(), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(tmp_path), opened_or_closed) > 0
        assert len(dataset) == 100
        assert 100 <= len(events.read(1 << 16)) / event_bytes / 2 <= 108


def test_a_cut_file_has_no_length_or_parts(tmp_path):
    path = written(tmp_path, tfrecords(tmp_path / "a", [b"a", b"b"]).read_bytes()[:-1])
    for use in (len, lambda dataset: dataset.split([0.5, 0.5], seed=0)):
        with pytest.raises(fm.DataError, match="cut short"):
            use(fm.TFRecordDataset(path))


def test_errors_keep_their_place_and_each_file_its_layout(tmp_path):
    written(tmp_path, 'a,b\n1,"x\ny"\n\n2,z\nbad,w\n', "0")
    written(tmp_path, "b;a\nv;3\n", "1")
    results = outcomes(fm.CsvDataset(tmp_path / "*", {"a": "int64", "b": "string"}).shuffle())
    (error,) = [result for result in results if isinstance(result, fm.DataError)]
    assert "line 6: record 2 at byte offset 17" in str(error)
    good = sorted(tuple(natives(row).values()) for row in results if row is not error)
    assert good == [(1, "x\ny"), (2, "z"), (3, "v")]


@pytest.mark.parametrize("transform", [lambda lines: lines, lambda lines: lines.shuffle()])
def test_a_file_that_is_written_over_meanwhile_is_an_error(tmp_path, transform):
    path = written(tmp_path, "old line\n" * 2_000_000)
    iterator = iter(transform(fm.TextLineDataset(path)).batch(100))
    next(iterator)
    with open(path, "r+") as file:
        file.write("new line\n" * 2_000_000)
    with pytest.raises(fm.DataError, match="changed while it was read"):
        list(iterator)


def test_more_files_than_descriptors(tmp_path):
    for number in range(600):
        written(tmp_path, f"{number}\n", str(number))
    program = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        lines = fm.TextLineDataset(sys.argv[1])
        print(sum(map(int, lines)), sum(map(int, lines.shuffle())))
    """
    assert run_python(program, tmp_path / "*") == "179700 179700"


def test_a_long_build_shows_progress_on_a_terminal(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fm._progress, "_QUIET_SECONDS", 0)
    dataset = fm.TextLineDataset(written(tmp_path, "\n" * 20_000_000))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert len(dataset) == 20_000_000
    assert "Indexing 1 file: " in capsys.readouterr().err
