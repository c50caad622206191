"""Times Ctrl-C, `close` and exit on pipelines that are stuck or busy, and an idle iterator's CPU.

Exits 1 if a target is missed.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import feedmill as fm
from isolation import alone, verdict

LONGEST_SECONDS = 0.2
Dataset = fm.Dataset


def spin(_: object) -> int:
    while True:
        pass


def silent_server() -> str:
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    listener.detach()  # So it goes on listening, and nothing ever accepts.
    return url


def blank_lines(folder: Path) -> Path:
    (folder / "blank").write_bytes(zlib.compress(b"1\n" * 9 + b"\n" * 10**8, wbits=31) * 100)
    return folder / "blank"


def pipe(folder: Path) -> str:
    os.mkfifo(path := f"{folder}/pipe-{os.getpid()}")
    return path


# None of them gives an element for seconds.
WAITS: dict[str, Callable[[Path], Dataset]] = {
    "a sleeping callable": lambda _: Dataset.range(9).map(lambda _: time.sleep(999), 2),
    "a spinning callable": lambda _: Dataset.range(9).map(spin),
    "a blocked generator": lambda _: Dataset.from_generator(lambda: map(time.sleep, [999])),
    "a pipe": lambda folder: fm.TextLineDataset(pipe(folder)),
    "read_file on a pipe": lambda f: Dataset.from_tensors(pipe(f)).map(fm.io.read_file(fm.element)),
    "a silent server": lambda _: fm.TextLineDataset(silent_server()),
    "gigabytes of blank lines": lambda folder: fm.LibsvmDataset(blank_lines(folder)).batch(10**6),
    "a filter that keeps nothing": lambda _: Dataset.counter().filter(fm.element < 0),
    "filling a shuffle buffer": lambda _: Dataset.counter().shuffle(10**10),
    "one long task": lambda _: (
        Dataset.range(10**9).shuffle().batch(3 * 10**7).map(fm.argsort(fm.element))
    ),
    "a long skip": lambda _: Dataset.sample_from_datasets([Dataset.counter()] * 2).skip(10**15),
}


def stopping(name: str, folder: Path) -> bool:
    iterator, sent = iter(WAITS[name](folder)), []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, interrupt).start()
    try:
        next(iterator)
    except KeyboardInterrupt:
        interrupted = time.perf_counter()
    iterator.close()
    ctrl_c, close = interrupted - sent[0], time.perf_counter() - interrupted
    figures = f"{name}: Ctrl-C {1000 * ctrl_c:.0f} ms, close {1000 * close:.0f} ms"
    return verdict(max(ctrl_c, close) < LONGEST_SECONDS, figures)


def exiting() -> bool:
    program = """if True:
        import time, feedmill as fm
        stuck = iter(fm.Dataset.range(9).map(lambda x: x and time.sleep(999) or x, 2))
        next(stuck)
        print(time.monotonic())"""
    ended = float(subprocess.check_output([sys.executable, "-c", program]))
    seconds = time.monotonic() - ended
    return verdict(
        seconds < LONGEST_SECONDS, f"Exit with a stuck callable: {1000 * seconds:.0f} ms"
    )


def idling(folder: Path) -> bool:
    (folder / "lines").write_text("one two\n" * 5_000_000)
    lines, counts = fm.TextLineDataset(folder / "lines"), Dataset.counter()
    datasets = (
        lines.shuffle(99).batch(9),
        counts.map(abs, 4),
        Dataset.from_generator(lambda: counts),
    )
    iterators = [iter(dataset) for dataset in datasets]
    for iterator in iterators:
        next(iterator)
    time.sleep(3)
    before = time.process_time()
    time.sleep(5)
    used = time.process_time() - before
    return verdict(used < 0.002, f"Three idle iterators: {1000 * used:.2f} ms of CPU in 5 s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        met = [alone(stopping, name, Path(folder)) for name in WAITS]
        met += [exiting(), alone(idling, Path(folder))]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
