import gzip
import json
import subprocess
import sys

import feedmill as fm
import pytest
from files import natives, shared, written


def feedmill(*arguments, status=0):
    command = [sys.executable, "-m", "feedmill", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return result.stdout + (result.stderr if status else "")


def pasted(report):
    exec(report[report.index("import feedmill") :], variables := {})
    return variables["dataset"]


@pytest.fixture
def records(tmp_path):
    rows = fm.Dataset.range(101).map({"n": fm.element, "ids": fm.range(fm.element)})
    return rows.write_tfrecord(tmp_path / "records")[0]


def test_inspect(records):
    report = feedmill("inspect", records)
    assert report.startswith("format: tfrecord of tf.Examples\nrows: 101\n")
    assert "ids sparse int64 [None] 0 50 50 99 100" in " ".join(report.split())
    assert [row["n"] for row in pasted(report)] == [*range(101)]


@pytest.mark.parametrize(
    ("content", "kind", "first"),
    [
        ("a;b\n1;x\n2;y\n", "csv", {"a": 1, "b": "x"}),
        (gzip.compress(b'{"a": [1], "b\'": {"c": 2}}'), "jsonl (gzip)", {"a": [1], "b'": {"c": 2}}),
        ("Some words, and more\nof them\nhere\n", "text", "Some words, and more"),
    ],
)
def test_formats_are_told_from_the_content(tmp_path, content, kind, first):
    path = written(tmp_path, content, 'it\'s "data"')
    report = feedmill("inspect", path)
    assert report.startswith(f"format: {kind}\n")
    assert natives(pasted(report).peek()) == first == json.loads(feedmill("head", "-n", 1, path))


@shared("*/*.*")
def test_real_files(path):
    report = feedmill("inspect", "--sample", 50, path)
    assert report.split()[1] == path.parent.name
    pasted(report)


def test_options_reach_the_reader(tmp_path):
    path = written(tmp_path, "a,b\né,1\n".encode("cp1252"), "a.csv")
    assert "encoding" in feedmill("head", path, status=1)
    assert feedmill("head", path, "-o", "encoding=cp1252") == '{"a": "é", "b": 1}\n'
    assert len(list(pasted(feedmill("inspect", path, "-o", "encoding=cp1252")))) == 1
    assert feedmill("head", tmp_path / "absent", status=1).startswith("feedmill: no file matches")


def test_verify(records):
    assert feedmill("verify", records) == "101 rows are sound\n"
    with open(records, "r+b") as file:
        file.seek(15)
        file.write(b"?")
    report = feedmill("verify", records, status=1)
    assert "checksum does not match" in report
    assert report.endswith("100 rows are sound, and 1 failed\n")


def test_profile(tmp_path):
    script = written(
        tmp_path, "import feedmill as fm\ndataset = fm.Dataset.counter().map(abs).batch(9)"
    )
    report = feedmill(
        "profile", f"{script}:dataset", "--seconds", 0.1, "--trace", tmp_path / "trace"
    )
    assert "CPU s" in report
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    assert {event["name"] for event in events} == {"1 counter", "2 map", "3 batch"}
    assert all(event["ph"] == "X" and event["dur"] >= 0 for event in events)
