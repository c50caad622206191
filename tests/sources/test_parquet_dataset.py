import os

import feedmill as fm
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from files import assert_resumes, outcomes, rows, shared, written


def filled(value, kind):
    """What the docs say of nulls and of times."""
    if pa.types.is_list(kind):
        return [filled(item, kind.value_type) for item in value or []]
    return value if value is not None else "?" if kind == pa.string() else -1


@shared("parquet/*")
def test_real_parquet_files(path):
    table = pq.read_table(path)
    table = table.cast(
        pa.schema(
            (f.name, pa.int64() if pa.types.is_timestamp(f.type) else f.type) for f in table.schema
        )
    )
    defaults = {
        f.name: "?" if "string" in str(f.type) else -1
        for f in table.schema
        if pa.types.is_list(f.type)
    }
    expected = [
        {f.name: filled(row[f.name], f.type) for f in table.schema} for row in table.to_pylist()
    ]
    assert rows(fm.ParquetDataset(path, defaults=defaults)) == expected


def test_parquet_files_follow_each_other(tmp_path):
    table = pa.table({"n": range(1000), "ids": [[1, 2]] * 1000})
    for name in "ab":
        pq.write_table(table, tmp_path / name, row_group_size=100)
    dataset = fm.ParquetDataset(tmp_path / "*")
    assert (len(dataset), rows(dataset)) == (2000, table.to_pylist() * 2)
    assert rows(fm.ParquetDataset(fm.Dataset.list_files(tmp_path / "*"))) == table.to_pylist() * 2
    assert_resumes(dataset.batch(130), [0, 3, 8, 16])
    assert list(dataset.map(fm.element).select("n").drop("n").enumerate().skip(1999)) == [
        (1999, {})
    ]


def test_a_parquet_restore_starts_at_its_row_group(tmp_path, monkeypatch):
    pq.write_table(
        pa.table({"n": range(1000), "other": range(1000)}), tmp_path / "a", row_group_size=100
    )
    numbers = fm.ParquetDataset(tmp_path / "a").map(fm.col("n"))
    iterator = iter(numbers)
    state = [iterator.save() for _ in iterator][849]
    calls, original = [], pq.ParquetFile.iter_batches
    monkeypatch.setattr(
        pq.ParquetFile, "iter_batches", lambda *x: calls.append(x[2:]) or original(*x)
    )
    assert list(numbers.iterator(state=state)) == [*range(850, 1000)]
    assert calls == [([8], ["n"]), ([9], ["n"])]


def test_a_shortage_does_not_shift_what_is_skipped(tmp_path, monkeypatch):
    for number in range(9):
        pq.write_table(pa.table({"n": range(50)}), tmp_path / str(number))
    dataset = fm.ParquetDataset(tmp_path / "*").skip(200)

    def fail_on_one(path):
        if path.endswith(b"/1"):
            raise MemoryError
        return open_file(path)

    open_file = pa.OSFile
    monkeypatch.setattr(pa, "OSFile", fail_on_one)
    with pytest.raises(MemoryError):
        next(iter(dataset))


def test_parquet_errors_name_the_file_and_the_row(tmp_path):
    pq.write_table(pa.table({"n": [1, None]}), tmp_path / "a")
    written(tmp_path, (tmp_path / "a").read_bytes()[:-9], "b")
    pq.write_table(pa.table({"n": ["x"]}), tmp_path / "c")
    pq.write_table(pa.table({"m": [1]}), tmp_path / "d")
    _, *errors = outcomes(fm.ParquetDataset(tmp_path / "*"))
    assert [(error.path[-1], error.record) for error in errors] == [
        ("a", 1),
        ("b", 0),
        ("c", 0),
        ("d", 0),
    ]
    for error, cause in zip(
        errors, ["missing", "Parquet", "expected int64", 'no column "n"'], strict=True
    ):
        assert cause in str(error)


def test_a_parquet_path_need_not_be_utf8(tmp_path):
    pq.write_table(pa.table({"n": [1]}), tmp_path / "a")
    (tmp_path / "a").rename(tmp_path / os.fsdecode(b"\xff"))
    assert rows(fm.ParquetDataset(tmp_path / "*")) == [{"n": 1}]
