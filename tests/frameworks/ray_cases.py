"""Run by test_frameworks.py, on a Ray of its own that stays on loopback."""

import os
import runpy

import feedmill as fm
import pytest
from frameworks import LOCAL_ONLY, ROOT


@pytest.fixture(autouse=True, scope="module")
def _cluster(tmp_path_factory):
    # Without this file, Ray asks the clouds' metadata addresses where it runs, even with usage
    # reports off. It reads the variables when it is imported.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(
        LOCAL_ONLY,
        HOME=str(home),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    )
    import ray  # noqa: PLC0415

    ray.init(
        "local",
        num_cpus=4,
        include_dashboard=False,
        object_store_memory=200 << 20,
        _node_ip_address="127.0.0.1",
    )
    yield
    ray.shutdown()


def sorted_rows(table):
    return sorted(table, key=lambda row: row["n"])


@pytest.mark.parametrize("shards", [2, 5])
def test_shards_give_the_rows_of_the_whole(tmp_path, shards):
    for name in range(3):
        (tmp_path / str(name)).write_text("".join(f"{n}\n" for n in range(name, 300, 3)))
    n = fm.strings.to_number(fm.element, "int64")
    rows = fm.TextLineDataset(tmp_path / "*").map({"n": n, "ids": fm.range(n % 3)})
    for dataset in (
        rows.filter(lambda row: row["n"] % 2 == 0).shuffle(9).ragged_batch(7),
        rows.assign(noise=fm.random.uniform([])).take(50),
    ):
        remote = dataset.to_ray(shards).take_all()
        dataset._pipeline.set_next_epoch(0)
        local = dataset.to_arrow().read_all().to_pylist()
        assert sorted_rows(row | {"ids": list(row["ids"])} for row in remote) == sorted_rows(local)


def test_a_worker_that_is_killed_costs_no_row(tmp_path):
    def work(n):
        if n == 3001 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        return {"n": n}

    rows = fm.Dataset.range(5000).map(work).to_ray(2).take_all()
    assert (tmp_path / "killed").exists()
    assert sorted(row["n"] for row in rows) == [*range(5000)]


def test_the_example_trains(capsys):
    runpy.run_path(str(ROOT / "examples/ray_train.py"), run_name="__main__")
    assert float(capsys.readouterr().out.rpartition("last loss: ")[2]) < 0.01
