"""Grain on threads. Its own shuffle and batch work row by row, so an element is a whole task."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import grain
from workloads import Form

from . import CORES
from .jobs import JOBS, Batch


def form(workload: str, data: Path) -> Form:
    job = JOBS[workload](data)
    threads = grain.ReadOptions(num_threads=CORES, prefetch_buffer_size=2 * CORES)

    def epoch() -> Iterator[Batch]:
        results = grain.MapDataset.source(job.tasks()).map(job.run)
        return chain.from_iterable(results.to_iter_dataset(threads))

    return job.rows, epoch
