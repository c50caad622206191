"""How everything is timed: the best whole epoch, start-up included."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path

Epoch = Callable[[], Iterable[object]]


def epoch_seconds(epoch: Epoch, seconds: float, least: int = 2) -> float:
    """The best of as many as fit in the time."""
    times: list[float] = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        for _ in epoch():
            pass
        times.append(time.perf_counter() - start)
    return min(times)


def rows_per_second(rows: int, epoch: Epoch, seconds: float = 3) -> float:
    return rows / epoch_seconds(epoch, seconds)


def cpp_seconds(program: Path, names: list[str], seconds: float, *args: object) -> dict[str, float]:
    """The same for the named cases of a program that uses timing.h."""
    pattern = "|".join(re.sub(r"([][().*+?^$|\\{}])", r"\\\1", name) for name in names)
    flags = [f"--benchmark_filter=^({pattern})/real_time$", f"--benchmark_min_time={seconds}"]
    output = subprocess.check_output(
        [program, *flags, "--benchmark_format=json", *map(str, args)], stderr=subprocess.DEVNULL
    )
    runs = json.loads(output)["benchmarks"]
    return {run["name"].removesuffix("/real_time"): run["best"] for run in runs}
