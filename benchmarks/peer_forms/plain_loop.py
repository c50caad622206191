"""NumPy, SciPy, Polars or PyArrow with no loader."""

from pathlib import Path

from workloads import Form

from .jobs import JOBS


def form(workload: str, data: Path) -> Form:
    job = JOBS[workload](data)
    return job.rows, lambda: (batch for task in job.tasks() for batch in job.run(task))
