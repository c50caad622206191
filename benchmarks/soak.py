"""Runs each reference workload for long, with a new iterator for each epoch, all at once.

Exits 1 unless resident memory in the last fifth of the run is within 5% of that in the second.
"""

import argparse
import itertools
import statistics
import sys
import time
from pathlib import Path

import feedmill as fm
import numpy as np
from isolation import fresh_processes, megabytes, threads_and_files, verdict
from timing import Epoch
from workloads import PIPELINES


def endless(data: Path) -> Epoch:
    """One iterator through nested files, callables that raise and a store, with its state saved."""

    def weigh(line: bytes) -> dict[str, object]:
        return {"ids": np.frombuffer(line, np.uint8), "weight": 1 / (len(line) % 50)}

    store = fm.SparseTensorsMap()
    names = fm.Dataset.from_tensors(str(data / "glosses.txt")).repeat()
    lines = names.interleave(lambda name: fm.TextLineDataset(name).take(3000), 4).shuffle(1000)
    rows = lines.map(weigh, 2).ignore_errors()
    rows = rows.assign(ids=store.add(fm.SparseTensor.from_dense(fm.col("ids"))))
    batches = iter(rows.batch(64).assign(ids=store.take_many(fm.col("ids"))))
    return lambda: (batches.save() for _ in itertools.islice(batches, 100))


RUNS = [*PIPELINES, "endless"]


def soak(name: str, data: Path, seconds: float) -> bool:
    epoch = PIPELINES[name][0](data).epoch if name in PIPELINES else endless(data)
    fifths: list[list[tuple[float, int, int]]] = [[] for _ in range(5)]
    start = time.monotonic()
    while (share := (time.monotonic() - start) / seconds) < 1:
        for _ in epoch():
            pass
        fifths[int(5 * share)].append((megabytes(), *threads_and_files()))
    resident = [statistics.median(sample[0] for sample in fifth) for fifth in fifths]
    threads, files = (max(sample[i] for sample in fifths[-1]) for i in (1, 2))
    change = resident[-1] / resident[1] - 1
    return verdict(
        change <= 0.05,
        f"{name}: {sum(map(len, fifths))} epochs; MB by fifths {[round(mb) for mb in resident]}, "
        f"{change:+.1%}; at the end {threads} threads and {files} files",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("seconds", type=float, nargs="?", default=600)
    args = parser.parse_args()
    with fresh_processes(len(RUNS)) as pool:
        runs = [pool.submit(soak, name, args.data, args.seconds) for name in RUNS]
    sys.exit(0 if all(run.result() for run in runs) else 1)


if __name__ == "__main__":
    main()
