"""Times what the engine costs where there is next to no work. Exits 1 if a target is missed."""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import feedmill as fm
import numpy as np
import page
from timing import cpp_seconds, epoch_seconds
from workloads import PIPELINES

ROWS = np.zeros((500_000, 4), np.int64)
Row = tuple[str, str, bool, str]  # What, the figure, whether it meets the target, and that.


def first_milliseconds(start: Callable[[], Iterable[object]]) -> list[float]:
    times = []
    for _ in range(21):
        before = time.perf_counter()
        batches = iter(start())
        next(batches)
        times.append(1000 * (time.perf_counter() - before))
        del batches
    return times


def first_batches(data: Path) -> Row:
    names = "sparse_rows", "padded_tokens", "dense_images"
    times = [first_milliseconds(PIPELINES[name][0](data).epoch) for name in names]
    usual, first = max(map(statistics.median, times)), max(each[0] for each in times)
    figure = f"{usual:.2f} ms; {first:.1f} ms the first time"
    return "the first batch of an in-memory workload, at worst", figure, first < 5, "5 ms"


def restore() -> Row:
    batches = fm.Dataset.range(2 * 10**8).shuffle(seed=1).map(fm.element * 2).batch(10**4)
    elements = batches.iterator()
    for _ in range(10**4):
        next(elements)
    elements.close()
    usual = statistics.median(first_milliseconds(lambda: batches.iterator(state=elements.save())))
    return "the first batch after a restore at row 100 million", f"{usual:.2f} ms", True, ""


def importing() -> Row:
    program = "import numpy, time; t = time.time(); import feedmill; print(time.time() - t)"
    best = min(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))
    return "`import feedmill`, after NumPy", f"{1000 * best:.0f} ms", best < 0.05, "50 ms"


def from_python() -> list[Row]:
    def first(row: np.ndarray[tuple[int], np.dtype[np.int64]]) -> object:
        return row[0]

    rows = fm.Dataset.from_tensor_slices(ROWS)
    single, mapped, bare = (
        1e9 * epoch_seconds(epoch, 1.5) / len(ROWS)
        for epoch in (
            lambda: rows,
            lambda: rows.map(first).batch(1024),
            lambda: (first(row) for row in ROWS),
        )
    )
    calls = f"{mapped:.0f} ns a row, {mapped / bare:.1f}x a bare loop"
    return [
        (
            "single elements into Python",
            f"{page.rate(1e9 / single)} a second",
            single <= 333,
            "3 M",
        ),
        ("a Python callable", calls, mapped <= 2 * bare, "2x"),
    ]


def from_cpp(program: Path) -> list[Row]:
    seconds = cpp_seconds(program, ["single elements", "number", "tensor"], 1, len(ROWS))
    each = {name: 1e9 * total / len(ROWS) for name, total in seconds.items()}
    single = each.pop("single elements")
    return [
        ("single elements into C++", f"{page.rate(1e9 / single)} a second", single <= 20, "50 M"),
        *(
            (f"a C++ callable that gives a {name}", f"{cost:.0f} ns a row", cost < 50, "50 ns")
            for name, cost in each.items()
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpp", type=Path, help="the overheads program")
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    args = parser.parse_args()
    rows = [first_batches(args.data), restore(), importing(), *from_python(), *from_cpp(args.cpp)]
    cells = [[what, page.marked(figure, is_met), target] for what, figure, is_met, target in rows]
    page.publish("overheads", page.table(["what", "measured", "target"], cells))
    sys.exit(0 if all(row[2] for row in rows) else 1)


if __name__ == "__main__":
    main()
