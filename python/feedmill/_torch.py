"""A dataset as PyTorch's IterableDataset."""

import collections
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from . import _torch_values
from ._dataset import Dataset
from ._iterator import Iterator as Elements
from ._nests import map_leaves
from ._pipeline import choice

_MOST_WORKERS = 1024
_TOKEN_BITS = 24
_BATCHES_AHEAD = 2


class _Epochs:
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


class TorchDataset(torch.utils.data.IterableDataset[Any]):
    """What `Dataset.to_torch` gives. Under a DataLoader, give that `batch_size=None`."""

    def __init__(self, dataset: Dataset, sparse: str, ragged: str, device: Any) -> None:
        choice(sparse, _torch_values.SPARSE_LAYOUTS, "sparse")
        choice(ragged, _torch_values.RAGGED_LAYOUTS, "ragged")
        self._dataset = dataset
        self._layouts = sparse, ragged
        self._device = None if device is None else torch.device(device)
        self._epochs: _Epochs = vars(dataset).setdefault("_torch_epochs", None) or _Epochs()
        vars(dataset)["_torch_epochs"] = self._epochs
        if dataset._pipeline.next_epoch() > self._epochs.next:
            self._epochs.set_next(dataset._pipeline.next_epoch())
        self._loaded: dict[str, Any] | None = None
        self._batches: _Batches | None = None
        self._is_epoch_set = False

    def __len__(self) -> int:
        return len(self._dataset)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_batches": None}

    def __repr__(self) -> str:
        return f"<TorchDataset of {self._dataset!r}>"

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's epoch. Without it, each pass reads the next."""
        self._epochs.set_next(epoch)
        self._batches, self._is_epoch_set = None, True

    def __iter__(self) -> Iterator[Any]:
        worker = torch.utils.data.get_worker_info()
        loaded, self._loaded = self._loaded or {}, None
        if worker is None:
            epoch, offset, step = self._epochs.next, 0, 1
            self._epochs.set_next(epoch + 1)
        elif self._device is not None:
            raise ValueError(
                "to_torch(device=) needs no DataLoader, and does not work in its workers"
            )
        elif loaded.get("workers"):  # As torchdata's StatefulDataLoader does it.
            if loaded["workers"] != worker.num_workers:
                raise ValueError(
                    f"the state is of {loaded['workers']} workers, not {worker.num_workers}"
                )
            epoch, offset, step = loaded["epoch"], loaded["offset"], worker.num_workers
            self._epochs._slots[worker.id] = (epoch + 1) << _TOKEN_BITS
        else:
            epoch, offset, step = (
                self._epochs.start_in_worker(worker),
                worker.id,
                worker.num_workers,
            )
        state = loaded["state"] if loaded.get("epoch") == epoch else None
        # Leaving the epoch out lets the dataset refuse one that ranks may not agree on.
        is_implied = (
            worker is None
            and not self._is_epoch_set
            and epoch == self._dataset._pipeline.next_epoch()
        )
        self._is_epoch_set = False
        elements = Elements(
            self._dataset._pipeline,
            self._dataset._callables,
            None if is_implied else epoch,
            state,
            stride=(offset, step),
        )
        self._batches = _Batches(elements, self._layouts, self._device, (offset, step))
        return self._batches

    def state_dict(self) -> dict[str, Any]:
        """Where the loop is: in the pass under way, or else at the start of the next."""
        worker, batches = torch.utils.data.get_worker_info(), self._batches
        if worker is None and self._epochs.was_started_by_workers:
            raise RuntimeError(
                "a DataLoader's workers have the state, and it cannot ask them; iterate over "
                "to_torch() itself, which is parallel, or use torchdata's StatefulDataLoader"
            )
        if self._loaded is not None:
            return self._loaded
        if batches is None or (batches.has_ended and worker is None):
            epoch = self._epochs.next
            return {"state": self._dataset._pipeline.start_state(epoch), "epoch": epoch}
        state = {"state": batches.save(), "epoch": batches.epoch}
        return (
            state
            if worker is None
            else state | {"workers": worker.num_workers, "offset": batches.offset}
        )

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """The next pass goes on from there."""
        self._dataset.iterator(state=state_dict["state"]).close()  # Checks it, and takes its seeds.
        self._loaded, self._batches = dict(state_dict), None
        if torch.utils.data.get_worker_info() is None:
            self._epochs.set_next(state_dict["epoch"])


class _Batches:
    """One pass. For a device, it keeps some batches on their way, each with the state before it."""

    def __init__(
        self,
        elements: Elements,
        layouts: tuple[str, str],
        device: torch.device | None,
        stride: tuple[int, int],
    ) -> None:
        self.epoch, self.has_ended = elements.epoch, False
        self.offset, self._step = stride
        self._elements, self._layouts, self._device = elements, layouts, device
        self._ahead: collections.deque[tuple[bytes, Any, Any]] = collections.deque()
        is_cuda = device is not None and device.type == "cuda"
        self._stream = torch.cuda.Stream(device) if is_cuda else None  # type: ignore[no-untyped-call]

    def save(self) -> bytes:
        return self._ahead[0][0] if self._ahead else self._elements.save()

    def __iter__(self) -> "_Batches":
        return self

    def __next__(self) -> Any:
        try:
            batch = (
                self._next(_torch_values.stay) if self._device is None else self._next_on_device()
            )
        except StopIteration:
            self.has_ended = True
            raise
        return batch

    def _next(self, move: _torch_values.Move) -> Any:
        element = next(self._elements)
        self.offset = self._step - 1
        return map_leaves(lambda x: _torch_values.from_value(x, *self._layouts, move), element)

    def _move(self, tensor: torch.Tensor) -> torch.Tensor:
        if self._stream is None:
            return tensor.to(self._device)
        with torch.cuda.stream(self._stream):
            moved = tensor.pin_memory().to(self._device, non_blocking=True)
        moved.record_stream(torch.cuda.current_stream(self._device))
        return moved

    def _next_on_device(self) -> Any:
        while len(self._ahead) <= _BATCHES_AHEAD and not (
            self._ahead and isinstance(self._ahead[-1][1], Exception)
        ):
            state = self._elements.save()
            try:
                outcome = self._next(self._move)
            except Exception as error:  # The end too. It comes in its turn.
                outcome = error
            self._ahead.append((state, outcome, self._stream and self._stream.record_event()))
        _, outcome, copied = self._ahead.popleft()
        if copied:
            torch.cuda.current_stream(self._device).wait_event(copied)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
