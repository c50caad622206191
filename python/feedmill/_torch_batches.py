"""One pass's elements as PyTorch's tensors, on any device."""

import collections
from typing import Any

import torch

from . import _torch_values
from ._iterator import Iterator as Elements
from ._nests import map_leaves

_BATCHES_AHEAD = 2


class Batches:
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

    def __iter__(self) -> "Batches":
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
