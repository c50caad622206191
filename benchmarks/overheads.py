"""Times what the engine costs where there is next to no work. Exits 1 if a target is missed."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import feedmill as fm
import numpy as np
from isolation import verdict
from workloads import PIPELINES, rows_per_second

ROWS = np.zeros((500_000, 4), np.int64)


def first_batch(name: str, data: Path) -> bool:
    epoch, times = PIPELINES[name][0](data)[1], []
    for _ in range(21):
        start = time.perf_counter()
        batches = iter(epoch())
        next(batches)
        times.append(1000 * (time.perf_counter() - start))
        del batches
    usual = statistics.median(times)
    return verdict(
        usual < 5, f"First batch of {name}: {usual:.2f} ms, and {times[0]:.2f} the first time"
    )


def from_python() -> list[bool]:
    def first(row: np.ndarray[tuple[int], np.dtype[np.int64]]) -> object:
        return row[0]

    rows = fm.Dataset.from_tensor_slices(ROWS)
    single = rows_per_second(len(ROWS), lambda: rows)
    mapped = 1e9 / rows_per_second(len(ROWS), lambda: rows.map(first).batch(1024))
    bare = 1e9 / rows_per_second(len(ROWS), lambda: (first(row) for row in ROWS))
    return [
        verdict(single >= 3e6, f"Single elements into Python: {single / 1e6:.1f} M a second"),
        verdict(
            mapped <= 2 * bare,
            f"A Python callable: {mapped:.0f} ns a row, {mapped / bare:.1f}x a bare loop's",
        ),
    ]


def from_cpp(program: Path) -> list[bool]:
    report = json.loads(subprocess.check_output([program, "--benchmark_format=json"]))
    single, mapped = (run["real_time"] for run in report["benchmarks"])
    return [
        verdict(single <= 20, f"Single elements into C++: {1000 / single:.0f} M a second"),
        verdict(mapped < 50, f"A C++ callable: {mapped:.0f} ns a row"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("cpp", type=Path, help="the overheads program")
    args = parser.parse_args()
    met = [
        first_batch(name, args.data) for name in ("sparse_rows", "padded_tokens", "dense_images")
    ]
    sys.exit(0 if all(met + from_python() + from_cpp(args.cpp)) else 1)


if __name__ == "__main__":
    main()
