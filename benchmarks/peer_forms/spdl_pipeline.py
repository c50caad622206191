"""SPDL on threads, in one pipeline for all epochs: ending a pipeline waits for a poll of 0.1 s."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from spdl.pipeline import PipelineBuilder
from workloads import Form

from . import CORES
from .jobs import JOBS, Batch, cut

# An item costs SPDL about 0.3 ms, so it takes short tasks in groups.
GROUPS = {"sparse_rows": 2, "padded_tokens": 4, "dense_images": 8}


def form(workload: str, data: Path) -> Form:
    job = JOBS[workload](data)

    class Groups:
        def __iter__(self) -> Iterator[list[Any]]:
            return iter(cut(job.tasks(), GROUPS.get(workload, 1)))

    def run(tasks: list[Any]) -> list[Batch]:
        return [batch for task in tasks for batch in job.run(task)]

    pipeline = (
        PipelineBuilder[list[Any], list[Batch]]()
        .add_source(Groups(), continuous=True)
        .pipe(run, concurrency=2 * CORES, output_order="input")  # type: ignore[arg-type]
        .add_sink(CORES)
        .build(num_threads=CORES, max_failures=0, task_hook_factory=lambda _: [])
    )
    return job.rows, lambda: chain.from_iterable(pipeline)
