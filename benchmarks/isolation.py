"""What the measurements of a long run share: a process each, and a look at what it holds."""

import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


def fresh_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def alone(function: Callable[..., Result], *args: Any) -> Result:
    with fresh_processes(1) as pool:
        return pool.submit(function, *args).result()


def megabytes(field: str = "VmRSS") -> float:
    """This process's resident size, or with "VmHWM" its peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def threads_and_files() -> tuple[int, int]:
    return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))


def verdict(is_met: bool, figures: str) -> bool:
    print(figures + ("" if is_met else "  MISSED"), flush=True)
    return is_met
