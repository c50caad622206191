"""Plain files of some megabytes are read in stripes, from places that only look like starts."""

import csv
import io
import os
import re

import feedmill as fm
import numpy as np
import pytest
from files import assert_resumes, outcomes, tfrecords, written

MEGABYTE = 1 << 20


def records_of(count, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.bytes(size) for size in rng.integers(0, 2000, count)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines(tmp_path, ending):
    lines = [b"%d" % i * (i % 40) for i in range(60_000)]
    lines[30_000] = b"x" * MEGABYTE
    dataset = fm.TextLineDataset(written(tmp_path, ending.encode().join(lines)))
    assert list(dataset) == lines
    assert_resumes(dataset.batch(9000), [1, 2, 5])


@pytest.mark.parametrize("share_with_lines", [0, 0.01, 1])
def test_quoted_fields_that_hold_rows(tmp_path, share_with_lines):
    rng, text = np.random.default_rng(0), io.StringIO()
    fields = [
        '7,"a"\n8,b\n' * 9 if x < share_with_lines else "a,b" * 30 for x in rng.random(50_000)
    ]
    csv.writer(text).writerows([("id", "text"), *enumerate(fields)])
    (batch,) = fm.CsvDataset(written(tmp_path, text.getvalue())).batch(len(fields) + 1)
    assert batch["id"].tolist() == list(range(len(fields)))
    assert batch["text"].tolist() == [field.encode() for field in fields]


def test_errors_count_the_lines_of_earlier_stripes(tmp_path):
    lines = ["x,y", *(f"{i},{'1' * 15}.5" if i % 7 else "" for i in range(250_000))]
    bad = [50_000, 120_000, 190_000, 249_999]
    for number in bad:
        lines[number - 1] = "1,no"
    path = written(tmp_path, "\n".join(lines))
    dataset = fm.CsvDataset(path, {"x": "int64", "y": "float64"})
    errors = [x for x in outcomes(dataset.batch(1000)) if isinstance(x, Exception)]
    assert [int(re.search(r"line (\d+)", str(error))[1]) for error in errors] == bad
    assert [error.offset for error in errors] == [len("\n".join(lines[: n - 1])) + 1 for n in bad]


def test_records_that_hold_records(tmp_path):
    inner = tfrecords(tmp_path / "inner", records_of(20)).read_bytes()
    records = [*records_of(2000), *[inner] * 200, *records_of(2000, 1)]
    dataset = fm.TFRecordDataset(tfrecords(tmp_path / "outer", records))
    assert list(dataset) == records
    assert_resumes(dataset.batch(700), [1, 3, 4])


@pytest.mark.parametrize(("at", "goes_on"), [(3, False), (13, True)])
def test_damage_in_a_stripe_is_located(tmp_path, at, goes_on):
    records = records_of(6000)
    content = bytearray(tfrecords(tmp_path / "a", records).read_bytes())
    offset = sum(len(record) + 16 for record in records[:2500])
    content[offset + at] ^= 1
    results = outcomes(fm.TFRecordDataset(written(tmp_path, bytes(content))))
    error = results.pop(2500)
    assert (error.record, error.offset) == (2500, offset)
    assert results == records[:2500] + records[2501:] * goes_on


@pytest.mark.parametrize("options", [{}, {"threads": 1}, {"memory_limit": MEGABYTE}])
@pytest.mark.parametrize("is_cached", [True, False])
def test_large_and_small_files_follow_each_other(tmp_path, options, is_cached):
    lines = []
    for number, (count, end) in enumerate(
        [(60_000, ""), (9, "\n"), (90_000, "\n\r"), (50_000, "")]
    ):
        own = [b"%d %d" % (number, i) * 7 for i in range(count)]
        with written(tmp_path, b"\n".join(own) + end.encode(), str(number)).open() as file:
            if not is_cached:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        lines += own
    batches = fm.TextLineDataset(tmp_path / "*").batch(20_000).with_options(**options)
    assert np.concatenate(list(batches)).tolist() == lines
    assert_resumes(batches, [2, 4, 9])


def test_a_cut_in_the_last_stripe_is_located(tmp_path):
    records = records_of(4000)
    content = tfrecords(tmp_path / "a", records).read_bytes()
    *good, error = outcomes(fm.TFRecordDataset(written(tmp_path, content[:-1])))
    assert good == records[:-1]
    assert (error.record, "cut short" in str(error)) == (3999, True)
