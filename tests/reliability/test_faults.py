"""What a shared machine does to a job ends in the right data or a clear error, and is not final."""

import errno
import os
import subprocess

import feedmill as fm
import pytest
from files import written
from processes import PRELUDE, run_python

# Each kind writes and reads the numbers from `first` on, in the working folder.
STORES = (
    PRELUDE
    + """
os.chdir(sys.argv[1])
os.environ["XDG_CACHE_HOME"] = os.getcwd()
COUNT = 20_000

def numbers(first):
    return fm.Dataset.range(first, first + COUNT).map({"n": fm.element})

def values(rows):
    return np.sort(np.concatenate([batch["n"] for batch in rows.batch(COUNT)]))

def parsed(pattern):
    features = {"n": fm.io.FixedLenFeature([], "int64")}
    return fm.TFRecordDataset(pattern).map(fm.io.parse_example(fm.element, features))

def cache(first):
    return values(numbers(first).cache("file"))

def index(first):
    return values(parsed(sys.argv[2]).shuffle()) + first

def records(_):
    return values(parsed("file*"))

WRITE, READ = {
    "cache": (cache, cache),
    "index": (index, index),
    "save": (lambda first: numbers(first).save("file"), lambda _: values(fm.Dataset.load("file"))),
    "tfrecord": (lambda first: numbers(first).write_tfrecord("file.gz"), records),
    "shards": (lambda first: numbers(first).write_tfrecord("file", 8), records),
}[KIND := sys.argv[3]]

def is_whole(found, first):
    return np.array_equal(found, np.arange(first, first + COUNT))
"""
)
KINDS = ["cache", "index", "save", "tfrecord", "shards"]


def run_store(program, kind, folder, launcher=()):
    (folder / "work").mkdir()
    fm.Dataset.range(20_000).map({"n": fm.element}).write_tfrecord(folder / "records")
    return run_python(
        program, folder / "work", folder / "records", kind, prelude=STORES, launcher=launcher
    )


@pytest.mark.parametrize("kind", KINDS)
def test_200_kills_while_writing(kind, tmp_path):
    """The delay drifts to where about half of the writers finish, so many die as they publish."""
    program = """
        import random
        choose, typical, finished, stored = random.Random(0), 0.002, 0, 0
        WRITE(0)
        for first in range(1, 10**6):
            os.utime(sys.argv[2])  # So that its index is out of date.
            if (child := os.fork()) == 0:
                WRITE(first)
                os._exit(0)
            time.sleep(typical * choose.random() ** 0.3)
            os.kill(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.wait()[1])
            assert status in (0, -signal.SIGKILL)
            finished += status == 0
            typical *= 0.8 if status == 0 else 1.06
            try:
                found = READ(first)
            except fm.DataError as error:
                assert KIND == "shards" and status != 0 and "Unfinished shards" in str(error)
                WRITE(first)
                found = READ(first)
            may_be_old = status != 0 and WRITE is not READ
            assert is_whole(found, first) or (may_be_old and is_whole(found, stored))
            stored = found[0]
            if first - finished >= 200 and finished > 0:
                break
    """
    run_store(program, kind, tmp_path)


OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
needs_own_mounts = pytest.mark.skipif(
    subprocess.run([*OWN_MOUNTS, "true"], check=False).returncode != 0,
    reason="this user may not make a mount namespace",
)


@needs_own_mounts
@pytest.mark.parametrize(("options", "code"), [("size=4k", "ENOSPC"), ("ro", "EROFS")])
@pytest.mark.parametrize("kind", KINDS)
def test_a_full_or_read_only_disk(kind, options, code, tmp_path):
    program = f"""
        import errno, subprocess
        subprocess.check_call(["mount", "-t", "tmpfs", "-o", "{options}", "none", sys.argv[1]])
        os.chdir(sys.argv[1])
        if "{code}" == "ENOSPC":
            with open("ballast", "wb") as file:
                file.write(bytes(4096))
        try:
            print(is_whole(WRITE(5), 5))
        except OSError as error:
            assert error.errno == errno.{code} and "file" in str(error)
            assert set(os.listdir()) <= {{"ballast"}}
            print("refused")
        subprocess.check_call(["mount", "-o", "remount,rw,size=9m", sys.argv[1]])
        WRITE(5)
        assert is_whole(READ(5), 5)
    """
    assert run_store(program, kind, tmp_path, OWN_MOUNTS) == (
        "True" if kind == "index" else "refused"
    )


@needs_own_mounts
def test_a_finished_cache_is_read_from_a_read_only_folder(tmp_path):
    program = """
        import subprocess
        WRITE(5)
        subprocess.check_call(["mount", "--bind", "-o", "ro", sys.argv[1], sys.argv[1]])
        os.chdir(sys.argv[1])
        print(os.access(".", os.W_OK), is_whole(READ(5), 5))
    """
    assert run_store(program, "cache", tmp_path, OWN_MOUNTS) == "False True"


COUNT = 100_000


def saved(path, first):
    fm.Dataset.range(first, first + COUNT).map(fm.random.uniform([16], seed=first)).save(path)
    return fm.Dataset.load(path)


def records(path, first):
    fm.Dataset.range(first, first + COUNT).map({"n": fm.fill([16], fm.element)}).write_tfrecord(
        path
    )
    return fm.TFRecordDataset(path)


def lines(path, first):
    path.write_text("".join(f"{n:90}\n" for n in range(first, first + COUNT)))
    return fm.TextLineDataset(path)


def cut(path, _):
    os.truncate(path, path.stat().st_size * 3 // 4)


def written_over(path, other):
    with open(path, "r+b") as file:
        file.write(other.read_bytes())


CHANGES = {
    "cut": cut,
    "written over": written_over,
    "replaced": lambda path, other: other.replace(path),
    "removed": lambda path, _: path.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("shuffles", [False, True])
@pytest.mark.parametrize("write", [saved, records, lines])
def test_a_file_that_changes_while_it_is_read(write, shuffles, change, tmp_path):
    path = tmp_path / "file"
    write(tmp_path / "other", 3 * 10**8)
    rows = write(path, 4 * 10**8)
    batches = (rows.shuffle(seed=1) if shuffles else rows).batch(5000).with_options(memory_limit=0)
    expected = list(batches.iterator(0))
    iterator, received, path_at_fault = batches.iterator(0), [], None
    received.append(next(iterator))
    CHANGES[change](path, tmp_path / "other")
    try:
        received.extend(iterator)
    except fm.DataError as error:
        path_at_fault = error.path
    assert all((a == b).all() for a, b in zip(received, expected, strict=False))
    assert len(received) == len(expected) if path_at_fault is None else path_at_fault == str(path)
    assert path_at_fault is None or change in ("cut", "written over")


SCARCE_DESCRIPTORS = """
    import errno, resource
    os.chdir(sys.argv[1])

    def allow(count):
        resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    lines = fm.TextLineDataset([f"in/{number}" for number in range(40)])
    lengths = lambda rows: sum(map(np.sum, rows.map(fm.strings.length(fm.element)).batch(9999)))
    run = lambda: JOB
    for count in (3, 4, 6, 20, 999):
        allow(count)
        try:
            print(run())
        except OSError as error:
            assert error.errno == errno.EMFILE and count < 999, error
            print("refused")
"""


@pytest.mark.parametrize(
    "job",
    [
        "lengths(lines.ignore_errors())",
        "lengths(lines.shuffle().ignore_errors())",
        "lengths(fm.TextLineDataset('*/*', num_parallel_reads=40).ignore_errors())",
        "lengths(fm.CsvDataset('in/*', header=False).map(fm.col('column_0')).ignore_errors())",
        "lengths(fm.TFRecordDataset(lines.write_tfrecord('out', 30)))",
        "lengths(lines.cache('cache').ignore_errors())",
    ],
)
def test_too_few_descriptors_lose_no_file(job, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(40):
        written(tmp_path / "in", ("x" * 999 + "\n") * 1500, str(number))
    results = run_python(SCARCE_DESCRIPTORS.replace("JOB", job), tmp_path).split()
    assert set(results) == {"refused", str(40 * 1500 * 999)}


@pytest.mark.parametrize("fault", [MemoryError(), OSError(errno.EMFILE, "Too many open files")])
def test_a_shortage_in_a_callable_is_not_skipped(fault):
    def load(number):
        if number > 0:
            raise OSError("not an image") if number == 1 else fault
        return number

    with pytest.raises(type(fault)) as caught:
        list(fm.Dataset.range(3).map(load).ignore_errors())
    assert caught.value is fault


AS_NOBODY = """
    import errno, resource
    os.chdir(sys.argv[1])
    if os.getuid() == 0:  # Root passes every check.
        os.setuid(65534)
"""


def test_a_folder_that_cannot_be_listed_is_not_left_out(tmp_path):
    for name, mode in [("open", 0o777), ("lost+found", 0o000), ("shut", 0o311)]:
        (tmp_path / name).mkdir()
        written(tmp_path / name, "1").chmod(0o644)
        (tmp_path / name).chmod(mode)
    tmp_path.chmod(0o777)
    program = """
    print(list(fm.TextLineDataset("[lo]*/*")))
    try:
        fm.TextLineDataset("*/*")
    except PermissionError as error:
        print(error)
    """
    found, refusal = run_python(AS_NOBODY + program, tmp_path).splitlines()
    assert found == "[b'1']"
    assert "cannot list shut" in refusal


def test_a_host_that_allows_no_more_threads(tmp_path):
    written(tmp_path, "1").chmod(0o644)
    tmp_path.chmod(0o777)
    program = """
    limits = resource.getrlimit(resource.RLIMIT_NPROC)
    resource.setrlimit(resource.RLIMIT_NPROC, (0, limits[1]))
    print(sum(fm.Dataset.range(100).map(abs, 4).shuffle(9)), fm.math.abs(np.ones(10**6)).sum())
    try:
        list(fm.TextLineDataset("data").ignore_errors())
    except OSError as error:
        print("cannot start a thread" in str(error))
    resource.setrlimit(resource.RLIMIT_NPROC, limits)
    print(list(fm.TextLineDataset("data")))
    """
    assert run_python(AS_NOBODY + program, tmp_path).split() == [
        "4950",
        "1000000.0",
        "True",
        "[b'1']",
    ]
