import gc
import itertools
import threading
import weakref

import feedmill as fm
import pytest
from processes import run_python


def test_an_element_arrives_though_its_source_then_waits():
    release = threading.Event()

    def generate():
        yield from range(5)
        release.wait()

    with iter(fm.Dataset.from_generator(generate).prefetch(2).batch(2).prefetch(2)) as iterator:
        assert [next(iterator).tolist() for _ in range(2)] == [[0, 1], [2, 3]]
    release.set()


@pytest.mark.parametrize("calls", [None, 4])
def test_a_stuck_call_holds_back_neither_earlier_results_nor_close(calls):
    release = threading.Event()
    dataset = fm.Dataset.range(10_000).map(lambda x: x if x < 777 or release.wait() else 0, calls)
    with iter(dataset) as iterator:
        assert list(itertools.islice(iterator, 777)) == list(range(777))
    assert list(fm.Dataset.range(3).map(abs)) == [0, 1, 2]
    release.set()


def test_close_wakes_a_waiting_thread():
    release, errors = threading.Event(), []
    iterator = iter(fm.Dataset.range(1).map(lambda x: release.wait()))

    def read():
        with pytest.raises(ValueError, match="the iterator is closed") as caught:
            next(iterator)
        errors.append(caught)

    reader = threading.Thread(target=read)
    reader.start()
    iterator.close()
    reader.join()
    release.set()
    assert len(errors) == 1


def test_closing_runs_a_generators_finally_block():
    closed = threading.Event()

    def generate():
        try:
            yield from itertools.count()
        finally:
            closed.set()

    with iter(fm.Dataset.from_generator(generate)) as iterator:
        next(iterator)
    assert closed.wait(60)


def test_threads_on_one_iterator_get_each_element_once():
    iterator = iter(fm.Dataset.range(20_000).map(abs, 2))
    shares = [[], [], []]
    threads = [threading.Thread(target=share.extend, args=[iterator]) for share in shares]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(itertools.chain(*shares)) == list(range(20_000))


def test_nested_pipelines_finish_on_one_thread():
    def total(n):
        return sum(fm.Dataset.range(n).map(abs).with_options(threads=1))

    assert list(fm.Dataset.range(5).map(total).with_options(threads=1)) == [0, 0, 1, 3, 6]


def test_repeating_nothing_for_ever_ends():
    assert list(fm.Dataset.range(3).filter(fm.element < 0).repeat()) == []
    assert list(fm.Dataset.range(0).repeat(2**62)) == []


def test_a_cycle_through_a_callable_is_collected():
    class Loader:
        def __init__(self):
            self.dataset = fm.Dataset.range(3).map(self.function)

        def function(self, x):
            return x

    loader = Loader()
    assert list(loader.dataset) == [0, 1, 2]
    alive = weakref.ref(loader)
    del loader
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    "dataset",
    [
        "fm.Dataset.from_generator(lambda: iter(lambda: time.sleep(0.001) or 1, 0))",
        "fm.Dataset.from_generator(lambda: iter(lambda: 1, 0))",
        "fm.Dataset.range(10**9).map(lambda x: np.ones(99).sum(), 4).prefetch(10**6)",
        "fm.Dataset.range(10**9).map(lambda x: x if x == 0 else time.sleep(1000) or x, 2)",
        "fm.Dataset.range(10**12).shuffle().batch(999).prefetch(10**4)",
    ],
)
@pytest.mark.parametrize(
    "ending", ["pass", "threading.Thread(target=list, args=[it], daemon=True).start()"]
)
def test_exit_with_a_live_iterator_is_clean(dataset, ending):
    assert run_python(f"it = iter({dataset}); next(it); {ending}; print('done')") == "done"


@pytest.mark.parametrize(
    "transform", ["map(lambda x: __import__('logging').INFO)", "random_map(lambda x, rng: 20)"]
)
def test_exit_is_clean_after_a_callable_is_the_first_to_need_threading(transform):
    program = f"print(fm.Dataset.range(1).{transform}.peek())"
    assert run_python(program, prelude="import feedmill as fm\n") == "20"


@pytest.mark.parametrize(
    "dataset",
    [
        "fm.Dataset.range(1).map(lambda x: time.sleep(1000))",
        "fm.Dataset.range(10**18).filter(fm.element < 0)",
        "fm.TextLineDataset(sys.argv[1])",
        "fm.io.read_file(sys.argv[1])",
        "fm.Dataset.from_tensors(sys.argv[1]).map(fm.io.read_file(fm.element))",
        "fm.Dataset.range(9).concatenate(fm.Dataset.sample_from_datasets([far] * 2).skip(10**15))",
    ],
)
def test_ctrl_c_interrupts_a_wait(dataset, tmp_path):
    program = f"""
        os.mkfifo(sys.argv[1])
        far = fm.Dataset.counter()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            list({dataset})
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(program, tmp_path / "pipe") == "interrupted"


def test_after_a_fork_new_iterators_work_and_inherited_ones_raise():
    program = """
        dataset = fm.TextLineDataset(sys.argv[1]).map(len, 2).batch(10)
        inherited = iter(dataset)
        total = next(inherited).sum()
        if os.fork() == 0:
            try:
                next(inherited)
            except ValueError as error:
                print(error)
            del inherited
            print(sum(map(sum, dataset)))
            sys.exit()
        assert os.wait()[1] == 0
        print(total + sum(map(sum, inherited)))
    """
    with open(__file__, "rb") as file:
        total = len(file.read().replace(b"\n", b""))
    message, *totals = run_python(program, __file__).splitlines()
    assert "made before a fork" in message
    assert totals == [str(total)] * 2


def test_a_fork_just_as_the_threads_go_idle():
    program = """
        dataset = fm.Dataset.range(9).map(int)
        for delay in range(200):
            list(dataset)
            time.sleep(delay * 2e-6)
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(sum(dataset))
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 36
    """
    run_python(program)


def test_a_fork_while_workers_use_a_store_and_a_cache():
    program = """
        store = fm.SparseTensorsMap()
        rows = fm.Dataset.from_tensor_slices(fm.SparseTensor.from_dense(np.ones((50_000, 1))))
        handles = rows.cache().map(store.add(fm.element)).batch(5000)
        stored = handles.map(store.take_many(fm.element))
        busy = iter(stored.repeat().filter(fm.size(fm.element.values) < 0))
        for _ in range(60):
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(0 if stored.peek().values.sum() == 5000 else 1)
            assert os.wait()[1] == 0
    """
    run_python(program)


def test_a_fork_while_workers_match_a_pattern():
    """The pattern has so many states that RE2 keeps its cache locked."""
    program = """
        texts = [bytes(row) for row in np.random.default_rng(0).integers(97, 99, (999, 999), "u1")]
        matches = fm.strings.regex_full_match(fm.element, ".*a.{20}c")
        busy = iter(fm.Dataset.from_tensor_slices(texts).repeat().filter(matches))
        for _ in range(20):
            time.sleep(0.001)
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(int(fm.evaluate(matches, texts[:9]).any()))
            assert os.wait()[1] == 0
    """
    run_python(program)


def test_dropped_iterators_leave_no_thread_or_file(tmp_path):
    (tmp_path / "lines").write_text("1\n" * 600_000)
    program = """
        import itertools, random
        lines = fm.TextLineDataset(sys.argv[1] + "/lines")
        datasets = [
            lines.shuffle(100).batch(9),
            lines.shuffle(),
            lines.cache(sys.argv[1] + "/cache"),
            fm.Dataset.range(9).interleave(lambda _: lines, 3),
            fm.Dataset.from_generator(itertools.count).map(abs, 2),
        ]
        files = len(os.listdir("/proc/self/fd"))
        choose = random.Random(0)
        for _ in range(500):
            list(itertools.islice(choose.choice(datasets), choose.randrange(30)))

        def is_left_behind():
            threads = len(os.listdir("/proc/self/task"))
            return len(os.listdir("/proc/self/fd")) > files or threads > 8 + 4 * os.cpu_count()

        while is_left_behind():
            time.sleep(0.01)
        print(*os.listdir(sys.argv[1]))
    """
    assert run_python(program, tmp_path) == "lines"
