import bz2
import gzip
import itertools
import lzma
import os
import zlib

import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
import zstandard
from files import shared, written


def many_lines(count=40_000):
    rng = np.random.default_rng(0)
    return [b"%d " % i + rng.bytes(rng.integers(30)).hex().encode() for i in range(count)]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n",
        b"a",
        b"a\n",
        b"a\n\n\nb",
        b"a\r\nb\r\n",
        b"a\rb\nc",
        b"\xff\0 \t\n",
        b"a\n\r",
        b"BZh9 is text",
        b"80,1\n",
        b"x^2 + 1\n" * 999,
        b"x" * 700_000 + b"\ny",
    ],
    ids=lambda content: repr(content[:12]),
)
def test_lines_are_tensorflows(tmp_path, content):
    path = written(tmp_path, content)
    assert list(fm.TextLineDataset(path)) == list(
        tf.data.TextLineDataset(str(path)).as_numpy_iterator()
    )


@shared("text/*")
def test_real_files(path):
    assert list(fm.TextLineDataset(path)) == path.read_bytes().splitlines()


@pytest.mark.parametrize(
    "encode",
    [
        lambda lines: b"\xef\xbb\xbf" + b"\r\n".join(lines),
        lambda lines: b"\r".join(lines) + b"\r",
        lambda lines: gzip.compress(b"\n".join(lines)),
        lambda lines: zlib.compress(b"\n".join(lines), 2),
        lambda lines: zstandard.compress(b"\n".join(lines)),
        lambda lines: (
            b"\x50\x2a\x4d\x18\1\0\0\0?"
            + b"".join(
                zstandard.compress(b"\n".join(part) + b"\n") for part in (lines[:9], lines[9:])
            )
        ),
    ],
    ids=["bom_and_crlf", "cr", "gzip", "zlib", "zstd", "zstd_frames"],
)
def test_files_as_people_save_them_read_and_resume(tmp_path, encode):
    lines = many_lines()
    dataset = fm.TextLineDataset(written(tmp_path, encode(lines)))
    iterator = iter(dataset)
    assert list(itertools.islice(iterator, 30_000)) == lines[:30_000]
    assert list(dataset.iterator(state=iterator.save())) == lines[30_000:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb".encode("utf-16"), "UTF-16; give encoding"),
        ("a\nb".encode("utf-16-le"), "UTF-16; give encoding"),
        (bz2.compress(b"a"), "compressed with bzip2"),
        (lzma.compress(b"a"), "compressed with xz"),
    ],
    ids=["utf16", "no_mark", "bzip2", "xz"],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, content, message):
    with pytest.raises(fm.DataError, match=message):
        list(fm.TextLineDataset(written(tmp_path, content)))


def test_a_cut_off_file_is_an_error_after_its_whole_lines(tmp_path):
    lines = many_lines()
    cut = written(tmp_path, zstandard.compress(b"\n".join(lines))[:-2000])
    iterator, seen = iter(fm.TextLineDataset([cut, written(tmp_path, b"next", "other")])), []
    with pytest.raises(fm.DataError, match="TextLineDataset: the zstd data is cut short") as caught:
        seen.extend(iterator)
    assert len(seen) > 30_000
    assert seen == lines[: len(seen)]
    place = (str(cut), len(seen), sum(len(line) + 1 for line in seen))
    assert (caught.value.path, caught.value.record, caught.value.offset) == place
    assert list(iterator) == [b"next"]


def test_a_bad_line_is_located_after_a_restore_and_a_shuffle(tmp_path):
    lines = many_lines()
    lines[35_000] = b"oops"
    written(tmp_path, b"1\n", "a")
    path = written(tmp_path, b"\n".join(lines), "b")
    number = fm.strings.to_number(fm.strings.split(fm.element)[0])
    dataset = fm.TextLineDataset(tmp_path / "*").map(bytes).shuffle(500).map(number).batch(100)
    with iter(dataset) as iterator:
        list(itertools.islice(iterator, 300))
    with pytest.raises(
        fm.DataError, match=r'"oops" is not a valid float32 .* line 35001'
    ) as caught:
        list(dataset.iterator(state=iterator.save()))
    place = (str(path), 35_000, path.read_bytes().index(b"oops"))
    assert (caught.value.path, caught.value.record, caught.value.offset) == place


def test_the_line_limit_is_exact(tmp_path):
    iterator = iter(fm.TextLineDataset(written(tmp_path, b"1234\n12345\n"), max_line_bytes=4))
    assert next(iterator) == b"1234"
    with pytest.raises(fm.DataError, match=r"max_line_bytes, which is 4 .* line 2"):
        next(iterator)


def test_patterns_are_sorted_and_existing_names_are_literal(tmp_path):
    for name in ("b1", "B1", "a[1]", "a1"):
        written(tmp_path, name.encode(), name)
    (tmp_path / "folder1").mkdir()
    assert list(fm.TextLineDataset([tmp_path / "*1", tmp_path / "a[1]"])) == [
        b"B1",
        b"a1",
        b"b1",
        b"a[1]",
    ]
    with pytest.raises(FileNotFoundError, match=r"no file matches .*\*\.txt"):
        fm.TextLineDataset(tmp_path / "*.txt")
    with pytest.raises(ValueError, match="is a folder"):
        fm.TextLineDataset(tmp_path)


def test_a_state_is_refused_for_a_changed_file(tmp_path):
    dataset = fm.TextLineDataset(written(tmp_path, b"a\nb\n"))
    state = iter(dataset).save()
    for content in (b"a\nb\nc\n", b"c\nd\n"):
        path = written(tmp_path, content)
        with pytest.raises(ValueError, match=r"its TextLineDataset .* other data, files"):
            fm.TextLineDataset(path).iterator(state=state)


def test_lines_from_a_pipe_arrive_as_they_are_written(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    iterator = iter(fm.TextLineDataset(tmp_path / "pipe"))
    with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
        for line in (b"first", b"second"):
            pipe.write(line + b"\n")
            assert next(iterator) == line
    assert list(iterator) == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32-be", "cp1252", "shift_jis", "utf-8-sig"])
def test_another_encoding_is_converted(tmp_path, encoding):
    lines = [f"{n} §±" for n in range(50_000)]
    dataset = fm.TextLineDataset(
        written(tmp_path, "\n".join(lines).encode(encoding)), encoding=encoding
    )
    assert [line.decode() for line in dataset] == lines


def test_text_that_is_not_in_its_encoding_is_an_error(tmp_path):
    with pytest.raises(fm.DataError, match=r"not valid in the encoding ascii .* line 2"):
        list(fm.TextLineDataset(written(tmp_path, "a\né\n"), encoding="ascii"))
    with pytest.raises(ValueError, match='encoding "runes" is unknown'):
        fm.TextLineDataset(tmp_path / "data", encoding="runes")
