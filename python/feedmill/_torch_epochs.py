"""Epochs that a DataLoader's workers agree on."""

from typing import Any

import torch

_MOST_WORKERS = 1024
_TOKEN_BITS = 24


class Epochs:
    """Counts a dataset's epochs across the copies of it that a DataLoader's workers have.

    Each worker notes the epoch that it starts, plus 1, in a slot of shared memory, beside a token
    of its loader's pass. The last slot is that of the main process.
    """

    def __init__(self) -> None:
        self._slots = torch.zeros(_MOST_WORKERS + 1, dtype=torch.int64)
        self._slots.share_memory_()  # type: ignore[no-untyped-call]

    @property
    def next(self) -> int:
        return int(self._slots.max()) >> _TOKEN_BITS

    @property
    def was_started_by_workers(self) -> bool:
        return int(self._slots[-1]) >> _TOKEN_BITS < self.next

    def set_next(self, epoch: int) -> None:
        self._slots.fill_(epoch << _TOKEN_BITS)

    def start_in_worker(self, worker: Any) -> int:
        """The first of a pass's workers starts an epoch, and the others join it."""
        token = (worker.seed - worker.id) % ((1 << _TOKEN_BITS) - 1) + 1
        latest = int(self._slots.max())
        joins = latest % (1 << _TOKEN_BITS) == token and int(self._slots[worker.id]) != latest
        epoch = (latest >> _TOKEN_BITS) - joins
        self._slots[worker.id] = (epoch + 1) << _TOKEN_BITS | token
        return epoch

    def resume_in_worker(self, worker: Any, epoch: int) -> None:
        self._slots[worker.id] = (epoch + 1) << _TOKEN_BITS
