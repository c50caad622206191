import os

import feedmill as fm
import pytest
from files import outcomes
from processes import run_python


def test_results_and_errors_come_in_order_from_other_processes():
    def work(n, text):
        if n == 700:
            raise ValueError("seven hundred")
        return n, os.getpid(), text + b"!"

    pairs = fm.Dataset.range(2000).map((fm.element, "x"))
    results = outcomes(pairs.map(work, processes=2))
    error = results.pop(700)
    assert (type(error), error.args) == (ValueError, ("seven hundred",))
    assert "in work" in error.__notes__[0]
    assert "element 700" in error.__notes__[1]
    assert [(n, text) for n, _, text in results] == [(n, b"x!") for n in range(2000) if n != 700]
    assert os.getpid() not in {pid for _, pid, _ in results}


def test_random_draws_are_the_same_as_in_threads():
    def noisy(**options):
        return list(
            fm.Dataset.range(50)
            .shuffle(seed=1)
            .random_map(lambda n, rng: rng.random(), 2, **options)
        )

    assert noisy(processes=2) == noisy()


def test_a_dead_worker_is_an_error_and_the_next_epoch_works(tmp_path):
    def work(n):
        if n == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return n

    dataset = fm.Dataset.range(10).map(work, processes=2)
    with pytest.raises(ChildProcessError, match="unexpectedly terminated"):
        list(dataset.ignore_errors())
    assert list(dataset) == [*range(10)]


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_workers_end_with_their_process(ending):
    program = f"""
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        # Blocks may reach the worker in any order, so only those after the first element stall.
        def work(n):
            if "HAS_FIRST" in os.environ:
                time.sleep(999)
            os.environ.update({{"HAS_FIRST": ""}} if n == 0 else {{}})
            return os.getpid()
        iterator = iter(fm.Dataset.range(9).map(work, processes=1))
        print(next(iterator), flush=True)
        {ending}
    """
    # This returns only once the worker, too, has closed the standard output that it inherited.
    assert int(run_python(program)) != os.getpid()
