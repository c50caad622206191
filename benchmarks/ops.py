"""Times every op from Python and C++, beside TensorFlow and, where they have it, SciPy or Python.

With --only, it prints those timings and leaves the docs alone.
"""

import argparse
import contextlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import feedmill as fm
import numpy as np
import page
import tensorflow as tf
from op_cases import GROUPS, Case, through_a_map
from op_inputs import FORMS, SMALL, USUAL, Form, Inputs
from timing import cpp_seconds

SECONDS = 0.02
WORST = 12


class Timing(NamedTuple):
    group: str
    op: str  # With the dtype, as in "concat, float32".
    form: Form
    peers: dict[str, float]
    python: float
    cpp: float | None

    def lead(self, seconds: float | None = None) -> float:
        return min(self.peers.values()) / (seconds or self.python)

    def cells(self) -> list[str]:
        fastest = min(self.peers, key=self.peers.__getitem__)
        leads = (page.lead(self.lead(own)) if own else "" for own in (self.python, self.cpp))
        return [f"{self.group}: `{self.op}`", self.form.name, fastest, *leads]


def best_seconds(call: Callable[[Any], object], inputs: Inputs) -> float:
    """The best of as many calls as fit in the time: at least 3, unless they take ten times that."""
    times: list[float] = []
    while sum(times) < (10 if len(times) < 3 else 1) * SECONDS and len(times) < 200:
        made = len(vars(inputs))
        start = time.perf_counter()
        call(inputs)
        if len(vars(inputs)) == made:  # Else the time includes making an input.
            times.append(time.perf_counter() - start)
    return min(times)


def tensorflows(case: Case, inputs: Inputs) -> object:
    """Dense strings end in NumPy, as Feedmill's do."""
    result = (case.tensorflow or case.call)(tf, inputs)
    return result.numpy() if isinstance(result, tf.Tensor) and result.dtype == tf.string else result


def time_in_python(case: Case, ours: Inputs, theirs: Inputs) -> tuple[dict[str, float], float]:
    if case.is_lazy:
        seconds = best_seconds(lambda inputs: fm.evaluate(case.call(fm, inputs)), ours)
    else:
        seconds = best_seconds(lambda inputs: case.call(fm, inputs), ours)
    if case.python:
        return {"Python": best_seconds(case.python, ours)}, seconds
    peers = {"TensorFlow": best_seconds(lambda inputs: tensorflows(case, inputs), theirs)}
    if case.scipy and ours.dtype != "string" and ours.form.sparse_rank == 2:
        peers["SciPy"] = best_seconds(case.scipy, ours)
    return peers, seconds


class Fields:
    """Stands in for Inputs, with a field of the element for each tensor. Saves those tensors."""

    def __init__(self, inputs: Inputs, folder: Path) -> None:
        self._inputs, self._folder = inputs, folder

    def __getattr__(self, name: str) -> object:
        return self._field(name, getattr(self._inputs, name))

    def _field(self, name: str, value: object) -> object:
        if isinstance(value, list):
            return [self._field(f"{name} {i}", item) for i, item in enumerate(value)]
        if not isinstance(value, np.ndarray | fm.SparseTensor | fm.RaggedTensor):
            return value
        if not (self._folder / name).exists():
            fm.io.save_expression(value, self._folder / name)
        return fm.col(name)


def time_in_cpp(cases: dict[str, Case], inputs: Inputs, program: Path) -> dict[str, float]:
    """Of the store, and of the cases that are an expression of their inputs."""
    with tempfile.TemporaryDirectory() as folder:
        calls, fields, stored = (Path(folder, name) for name in ("calls", "fields", "stored"))
        for each in calls, fields, stored:
            each.mkdir()
        for name, case in cases.items():
            if case.call is through_a_map:
                fm.io.save_expression(inputs.a, stored / name)
                continue
            with contextlib.suppress(TypeError, ValueError, AttributeError):
                call = case.call(fm, Fields(inputs, fields))
                if isinstance(call[0] if isinstance(call, tuple) else call, fm.Expr):
                    fm.io.save_expression(call, calls / name)
        names = [path.name for path in (*calls.iterdir(), *stored.iterdir())]
        return cpp_seconds(program, names, SECONDS / 2, folder) if names else {}


def timings(program: Path, only: list[str]) -> Iterator[Timing]:
    for form, dtype in [(each, dtype) for each in FORMS for dtype in each.dtypes]:
        ours, theirs = Inputs(fm, form, dtype), Inputs(tf, form, dtype)
        cases = {
            f"{group.name}: {name}, {dtype}": case
            for group in GROUPS
            for name, case in group.cases_for(form, dtype)
            if all(word in f"{group.name}: {name}, {dtype}, {form.name}" for word in only)
        }
        in_cpp = time_in_cpp(cases, ours, program)
        for key, case in cases.items():
            group, op = key.split(": ")
            yield Timing(group, op, form, *time_in_python(case, ours, theirs), in_cpp.get(key))


def summary(name: str, chosen: list[Timing]) -> list[object]:
    def mean(leads: list[float]) -> str:
        return page.lead(statistics.geometric_mean(leads)) if leads else ""

    small = [t for t in chosen if t.form == SMALL]
    large = [t for t in chosen if t.form in USUAL and t.form != SMALL]
    others = [t for t in chosen if t.form not in USUAL]
    means = [mean([t.lead() for t in part]) for part in (small, large, others)]
    means.append(mean([t.lead(t.cpp) for t in chosen if t.cpp]))
    return [name, len(chosen), *means, *(sum(t.lead() < x for t in chosen) for x in (2, 1))]


def publish(found: list[Timing]) -> None:
    rows = [summary(group.name, [t for t in found if t.group == group.name]) for group in GROUPS]
    header = ["ops", "timings", "small", "large", "other forms", "all from C++", "under 2x"]
    page.publish("ops", page.table([*header, "under 1x"], [*rows, summary("all", found)]))
    worst = map(Timing.cells, sorted(found, key=Timing.lead)[:WORST])
    header = ["op", "input", "fastest peer", "from Python", "from C++"]
    page.publish("slowest ops", page.table(header, worst, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpp", type=Path, help="the ops program")
    parser.add_argument("--only", nargs="+", help='words in "GROUP: OP, DTYPE, INPUT"')
    args = parser.parse_args()
    if not args.only:
        return publish(list(timings(args.cpp, [])))
    for timing in timings(args.cpp, args.only):
        print(*timing.cells(), f"{1e3 * timing.python:.3f} ms", sep="; ", flush=True)


if __name__ == "__main__":
    main()
