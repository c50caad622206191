"""Reading one epoch of a dataset."""

from collections.abc import Mapping
from typing import Self

from . import _core


class Iterator(_core.Iterator):
    """One epoch of a dataset, read ahead on other threads. Safe from many threads.

    An element that failed raises in its turn, and `next` then goes on after it.
    """

    def __init__(
        self,
        dataset: _core.Dataset,
        callables: object,
        epoch: int | None = None,
        state: bytes | None = None,
        peek: bool = False,
        stride: tuple[int, int] = (0, 1),
        trace: bool = False,
    ) -> None:
        super().__init__()
        self._dataset = dataset
        self._callables = callables
        self._settings = (*stride, trace)
        self._restart(epoch, state, peek)

    def _restart(self, epoch: int | None, state: bytes | None, peek: bool) -> None:
        if epoch is not None and _core.to_int(epoch, "epoch") < 0:
            raise ValueError(f"epoch must be at least 0, not {epoch}")
        if state is not None and not isinstance(state, bytes | bytearray | memoryview):
            raise TypeError(f"state must be the bytes of save(), not {type(state).__name__}")
        self._start(
            self._dataset, epoch, None if state is None else bytes(state), peek, *self._settings
        )

    def state_dict(self) -> dict[str, bytes]:
        """`save()`, in the form that PyTorch's checkpoints use."""
        return {"state": self.save()}

    def load_state_dict(self, state_dict: Mapping[str, bytes]) -> None:
        """Goes on from where `state_dict()` was called."""
        self._restart(None, state_dict["state"], peek=False)

    def __iter__(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
