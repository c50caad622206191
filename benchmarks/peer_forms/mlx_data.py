"""mlx-data on threads. A sample is a whole task, which beats its native pad and batch of rows."""

from collections.abc import Iterator
from pathlib import Path

import mlx.data
import numpy as np
from workloads import Form

from . import CORES
from .jobs import JOBS, Array, Batch


def to_sample(batches: list[Batch]) -> dict[str, Array]:
    """A sample is a flat dict of writable arrays."""
    return {
        f"{number} {field}": np.require(array, requirements="W")
        for number, batch in enumerate(batches)
        for field, array in enumerate(batch)
    }


def to_batches(sample: dict[str, Array]) -> list[Batch]:
    fields = range(sum(key.startswith("0 ") for key in sample))
    numbers = range(len(sample) // len(fields))
    return [tuple(sample[f"{number} {field}"] for field in fields) for number in numbers]


def form(workload: str, data: Path) -> Form:
    job = JOBS[workload](data)

    def epoch() -> Iterator[Batch]:
        tasks = job.tasks()
        numbers = mlx.data.buffer_from_vector([{"task": i} for i in range(len(tasks))])
        samples = numbers.sample_transform(lambda x: to_sample(job.run(tasks[x["task"].item()])))
        for sample in samples.ordered_prefetch(2 * CORES, CORES):
            yield from to_batches(sample)

    return job.rows, epoch
