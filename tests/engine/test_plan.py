import time

import feedmill as fm
import numpy as np
import pytest

D = fm.Dataset


def wide_rows():
    return D.from_tensor_slices({"x": np.arange(1000), "image": np.ones((1000, 1000), "uint8")})


def test_explain_shows_fused_tasks_moved_operators_and_dropped_fields(capsys):
    rows = wide_rows().shuffle(seed=1).assign(y=fm.col("x") * 2).filter(fm.col("x") > 5).select("y")
    rows.shuffle(9, 1).batch(2).with_options(threads=3, memory_limit=2**26).explain()
    assert capsys.readouterr().out.splitlines() == [
        "3 threads run these tasks ahead of need, within 64 MiB:",
        "task 1",
        "  from_tensor_slices: read by index; only the fields [x]",
        "  shuffle: moved to its input's indices; only the fields [x]",
        "  assign: only the fields [x, y]",
        "  filter: only the fields [y]",
        "  select",
        "task 2",
        "  shuffle",
        "  batch",
        "  with_options",
    ]


@pytest.mark.parametrize("stored", [False, True])
def test_unused_fields_are_not_read(stored, tmp_path):
    wide_rows().save(tmp_path / "saved")
    rows = (
        (D.load(tmp_path / "saved") if stored else wide_rows())
        .shuffle(seed=1)
        .batch(10)
        .map(fm.col("x"))
    )
    sizes = []
    for optimize in (True, False):
        elements = rows.with_options(optimize=optimize).iterator()
        assert sorted(np.concatenate(list(elements))) == [*range(1000)]
        sizes.append(elements.stats().stages[0].bytes)
    assert sizes == [8000, 1_008_000]


@pytest.mark.filterwarnings("ignore:ignore_errors skipped")
def test_unread_work_and_its_errors_go_but_not_before_ignore_errors():
    rows = D.range(3).map({"x": fm.element, "bad": 1 // fm.element}).select("x")
    assert len(list(rows)) == 3
    assert len(list(rows.ignore_errors())) == 2
    with pytest.raises(fm.DataError):
        list(rows.with_options(optimize=False))


def test_leaving_out_a_random_field_changes_no_other():
    rows = D.range(9).map({"a": fm.random.uniform([]), "b": fm.random.uniform([])}).map(fm.col("b"))
    assert list(rows.iterator(0)) == list(rows.with_options(optimize=False).iterator(0))


def test_skip_shard_and_restore_compute_only_their_own_rows():
    calls = []

    def costly(x):
        calls.append(x)
        return x

    rows = D.range(2 * 10**8).map(costly)
    assert list(rows.shard(10**7, 3).skip(18)) == calls == [180_000_003, 190_000_003]
    assert rows.repeat().skip(10**9 + 1).peek() == 1 and len(calls) == 3

    batches = rows.take(300_000).batch(2).with_options(block_rows=16)
    elements = batches.iterator()
    for _ in range(100_000):
        next(elements)
    elements.close()
    calls.clear()
    assert next(batches.iterator(state=elements.save())).tolist() == [200_000, 200_001]
    assert min(calls) == 200_000


def test_stats_name_the_bottleneck():
    def slow(x):
        time.sleep(0.005)
        return x

    elements = D.range(40).filter(fm.element < 20).map(slow).batch(4).iterator()
    list(elements)
    stats = elements.stats()
    assert [(s.name, s.rows, s.bytes) for s in stats.stages] == [
        ("range", 40, 320),
        ("filter", 20, 160),
        ("map", 20, 160),
        ("batch", 5, 160),
    ]
    assert stats.stages[2].wait_seconds >= 0.09 > stats.stages[2].cpu_seconds
    assert "The input is the bottleneck" in repr(stats) and "map (stage 3)" in stats.bottleneck

    elements = D.range(10).iterator()
    for _ in elements:
        time.sleep(0.03)
    assert elements.stats().bottleneck.startswith("The trainer is the bottleneck")


def test_a_state_stays_small_for_a_large_buffer_of_nested_files(tmp_path):
    (tmp_path / "lines").write_text("line\n" * 20_000)
    lines = D.from_tensors(str(tmp_path / "lines")).repeat(64).interleave(fm.TextLineDataset)
    batches = (
        lines.shuffle(200_000)
        .prefetch(2)
        .bucket_by_sequence_length(fm.size(fm.element), [5], [9999, 9999])
    )
    elements = batches.iterator()
    for _ in range(60):
        next(elements)
    assert len(elements.save()) < 2000
    assert [len(x) for x in batches.iterator(state=elements.save())] == [len(x) for x in elements]
