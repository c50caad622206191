"""A line on a terminal for calls that take long."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN = 0.1


def readable_bytes(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} TB"


class Progress:
    """Shows nothing unless stderr is a terminal and the call has taken a while."""

    def __init__(self, task: str) -> None:
        self.is_wanted = sys.stderr is not None and sys.stderr.isatty()
        self._task = task
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False

    def show(self, state: str) -> None:
        if self.is_wanted and time.monotonic() >= self._due:
            print(f"\r{self._task}: {state}\x1b[K", end="", file=sys.stderr, flush=True)
            self._due = time.monotonic() + _SECONDS_BETWEEN
            self._is_shown = True

    def show_bytes(self, done: int, total: int) -> None:
        self.show(f"{done / max(total, 1):.0%} of {readable_bytes(total)}")

    def close(self) -> None:
        if self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def watching(task: str, state: Callable[[], str]) -> Iterator[None]:
    """Shows `state()` from another thread while the block runs."""
    progress, is_over = Progress(task), threading.Event()

    def keep_showing() -> None:
        while not is_over.wait(_SECONDS_BETWEEN):
            progress.show(state())

    watcher = threading.Thread(target=keep_showing, daemon=True)
    if progress.is_wanted:
        watcher.start()
    try:
        yield
    finally:
        is_over.set()
        if progress.is_wanted:
            watcher.join()
        progress.close()
