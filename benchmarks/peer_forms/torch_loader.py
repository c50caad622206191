"""PyTorch's DataLoader, with a whole task as an element.

Only text gets workers. Elsewhere, sending a batch between processes costs more than making it.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from workloads import Form

from . import CORES
from .jobs import JOBS, Array, Batch, Job, shuffled


def dense_images(data: Path) -> Job:
    """PyTorch's operators use all cores."""
    images = torch.from_numpy(np.load(data / "images.npy"))

    def gather(rows: Array) -> Any:
        return [(images.index_select(0, torch.from_numpy(rows)).float().div_(255).sub_(0.5),)]

    return Job(len(images), lambda: shuffled(len(images), 256), gather)


class Results(IterableDataset[list[Batch]]):
    """Each worker lists the tasks and runs its share, so with workers they must not be random."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __iter__(self) -> Iterator[list[Batch]]:
        worker = get_worker_info()
        share = slice(worker.id, None, worker.num_workers) if worker else slice(None)
        return map(self.job.run, self.job.tasks()[share])


def form(workload: str, data: Path) -> Form:
    job = (JOBS | {"dense_images": dense_images})[workload](data)
    workers = CORES if workload == "text_lines" else 0
    loader = DataLoader(
        Results(job),
        batch_size=None,
        collate_fn=lambda batches: batches,
        num_workers=workers,
        persistent_workers=workers > 0,
    )
    return job.rows, lambda: chain.from_iterable(loader)
