"""A dataset as PyTorch's IterableDataset."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch

from . import _torch_values
from ._dataset import Dataset
from ._iterator import Iterator as Elements
from ._pipeline import choice
from ._torch_batches import Batches
from ._torch_epochs import Epochs


class TorchDataset(torch.utils.data.IterableDataset[Any]):
    """What `Dataset.to_torch` gives. Under a DataLoader, give that `batch_size=None`."""

    def __init__(self, dataset: Dataset, sparse: str, ragged: str, device: Any) -> None:
        choice(sparse, _torch_values.SPARSE_LAYOUTS, "sparse")
        choice(ragged, _torch_values.RAGGED_LAYOUTS, "ragged")
        self._dataset = dataset
        self._layouts = sparse, ragged
        self._device = None if device is None else torch.device(device)
        self._epochs: Epochs = vars(dataset).setdefault("_torch_epochs", None) or Epochs()
        vars(dataset)["_torch_epochs"] = self._epochs
        if dataset._pipeline.next_epoch() > self._epochs.next:
            self._epochs.set_next(dataset._pipeline.next_epoch())
        self._loaded: dict[str, Any] | None = None
        self._batches: Batches | None = None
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
            self._epochs.resume_in_worker(worker, epoch)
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
        self._batches = Batches(elements, self._layouts, self._device, (offset, step))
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
