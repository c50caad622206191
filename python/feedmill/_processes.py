"""Calls to a function in other processes, on loky's pool."""

import multiprocessing
import os
import threading
import traceback
import weakref
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any

from ._extras import optional

_function: Callable[..., object]
_starting: dict[int, threading.Lock] = {}  # By process, since a fork can leave one locked.
_endings: list[Callable[[], object]] = []


def _start_worker(function: Callable[..., object], parent: int) -> None:
    global _function
    _function = function

    def end_with_parent() -> None:
        while not threading.Event().wait(1) and os.getppid() == parent:
            pass
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _call(function: Callable[..., object], element: Any) -> object:
    try:
        return function(*element) if type(element) is tuple else function(element)
    except Exception as error:
        error.add_note("".join(["In a worker:\n", *traceback.format_tb(error.__traceback__)[1:]]))
        return error


def _call_each(elements: list[object]) -> list[object]:
    return [_call(_function, element) for element in elements]


class ProcessPool:
    """Takes a list of elements, and gives each one's result or exception. Starts on first use."""

    def __init__(self, function: Callable[..., object], processes: int) -> None:
        self._loky = optional("loky", "processes")
        self._function = function
        self._processes = processes
        self._executors: dict[int, Any] = {}  # By process, since a forked child needs its own.

    def _executor(self) -> Any:
        pid = os.getpid()
        with _starting.setdefault(pid, threading.Lock()):
            if pid not in self._executors:
                self._executors[pid] = executor = self._loky.ProcessPoolExecutor(
                    self._processes, initializer=_start_worker, initargs=(self._function, pid)
                )
                _endings.append(weakref.finalize(self, _end, executor, pid))
                # At a pool's first call, loky adds such a hook, which waits for the calls of every
                # pool. Hooks run last to first.
                executor.submit(int)
                threading._register_atexit(_end_all)  # type: ignore[attr-defined]
            return self._executors[pid]

    def __call__(self, elements: list[object]) -> list[object]:
        if multiprocessing.current_process().daemon:  # Python allows it no children.
            return [_call(self._function, element) for element in elements]
        executor = self._executor()
        try:
            results: list[object] = executor.submit(_call_each, elements).result()
        except BrokenExecutor as error:
            # Only the elements under way fail; later ones get new workers.
            if self._executors.get(os.getpid()) is executor:
                self._executors.pop(os.getpid(), None)
            raise ChildProcessError(str(error)) from error
        return results


def _end(executor: Any, owner: int) -> None:
    if os.getpid() == owner:
        executor.shutdown(wait=False, kill_workers=True)


def _end_all() -> None:
    while _endings:
        _endings.pop()()
