"""Times the reference workloads on more rows, more cores, more threads and a lesser CPU.

Exits 1 if a target is missed.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import page
from isolation import alone, megabytes
from timing import epoch_seconds
from workloads import PIPELINES

SECONDS = 0.5
ROUNDS = 5
STREAMING = "clicks_tfrecord", "clicks_gzip", "clicks_csv", "text_lines"
Figure = tuple[str, bool]  # And whether it meets its target.
NOTHING = "", True


def cost(name: str, data: Path) -> tuple[float, float]:
    """The seconds of an epoch, and the most megabytes that were resident during one."""
    workload = PIPELINES[name][0](data)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of counting the rows.
    return epoch_seconds(workload.epoch, SECONDS), megabytes("VmHWM")


def seconds_on(cpus: int, name: str, data: Path) -> float:
    """A new process inherits the CPUs that this one may use."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cpus])
    try:
        return alone(cost, name, data)[0]
    finally:
        os.sched_setaffinity(0, allowed)


def serial_share(name: str, data: Path) -> float:
    """Of an epoch's CPU time: the stages' serial work but for inflating, and the loop's own."""
    workload, shares = PIPELINES[name][0](data), []
    for _ in range(7):
        before, batches = time.process_time(), workload.batches.iterator()
        for _ in workload.consume(batches):
            pass
        total, stats = time.process_time() - before, batches.stats()
        stages = stats.stages[1:] if name == "clicks_gzip" else stats.stages
        in_loop = stats.seconds - stats.consumer_wait_seconds
        shares.append((in_loop + sum(stage.serial_seconds for stage in stages)) / total)
    return min(shares)


def rate_with_64_threads(name: str, data: Path) -> float:
    """Over that with the default."""
    usual = PIPELINES[name][0](data)
    crowded = usual._replace(batches=usual.batches.with_options(threads=64))
    times = [epoch_seconds(each.epoch, SECONDS / 3) for each in (usual, crowded) * 3]
    return min(times[::2]) / min(times[1::2])


def figure(text: str, value: float, is_met: Callable[[float], bool]) -> Figure:
    return text.format(value), is_met(value)


def with_avx2(name: str, data: Path) -> float:
    with mock.patch.dict(os.environ, FEEDMILL_CPU="avx2"):
        return alone(cost, name, data)[0]


def growth(name: str, data: Path, tenfold: Path) -> list[Figure]:
    """Each time is the best of some rounds, in which the settings take turns."""
    has_avx512 = "avx512" in Path("/proc/cpuinfo").read_text()
    rounds = [
        (
            *alone(cost, name, data),
            *alone(cost, name, tenfold),
            *(seconds_on(cpus, name, data) for cpus in (1, 2)),
            with_avx2(name, data) if has_avx512 else 0,
        )
        for _ in range(ROUNDS)
    ]
    seconds, resident, longer, larger, on_one, on_two, lesser = map(min, zip(*rounds, strict=True))
    memory = f"{resident:.0f}, {larger:.0f}", larger < 1.1 * resident
    return [
        figure("{:.1f}x", longer / seconds, lambda x: x <= 11),
        memory if name in STREAMING else NOTHING,
        figure("{:.2f}x", on_one / on_two, lambda x: x >= 1.8),
        figure("{:.1%}", alone(serial_share, name, data), lambda x: x < 0.03),
        figure("{:.2f}x", alone(rate_with_64_threads, name, data), lambda x: x > 0.85),
        figure("{:.2f}x", seconds / lesser, lambda x: x >= 0.75) if has_avx512 else NOTHING,
    ]


def publish_growth(data: Path, tenfold: Path) -> bool:
    figures = {name: growth(name, data, tenfold) for name in PIPELINES}
    header = ["workload", "time for 10x the rows", "peak MB for 1x, 10x", "2 CPUs over 1"]
    header += ["serial share", "64 threads", "AVX2"]
    rows = [[name, *(page.marked(*each) for each in row)] for name, row in figures.items()]
    rows.append(["target", "11x", "the same", "1.8x", "3%", "0.85x", "0.75x"])
    page.publish("growth", page.table(header, rows))
    return all(is_met for row in figures.values() for _, is_met in row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("tenfold", type=Path, help="one with ten times the rows")
    args = parser.parse_args()
    sys.exit(0 if publish_growth(args.data, args.tenfold) else 1)


if __name__ == "__main__":
    main()
