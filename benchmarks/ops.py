"""Times every op beside TensorFlow, and beside SciPy or plain Python where they have it.

Prints each timing whose line holds one of the arguments, or all. `sparse.+skewed` asks for both
words.
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import feedmill as fm
import tensorflow as tf
from op_cases import GROUPS, Case
from op_inputs import FORMS, Inputs


class Timing(NamedTuple):
    group: str
    op: str
    """With the dtype, as in "concat, float32"."""
    input: str
    """The name of one of op_inputs.FORMS."""
    seconds: float
    peers: dict[str, float]


def best_seconds(call: Callable[[Any], object], inputs: Inputs) -> float:
    """The best of as many calls as fit in 20 ms: at least 3, unless they take over 0.2 s."""
    times: list[float] = []
    while sum(times) < (0.2 if len(times) < 3 else 0.02) and len(times) < 200:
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


def time_case(case: Case, ours: Inputs, theirs: Inputs) -> tuple[float, dict[str, float]]:
    seconds = best_seconds(lambda inputs: case.call(fm, inputs), ours)
    if case.python:
        return seconds, {"Python": best_seconds(case.python, ours)}
    peers = {"TensorFlow": best_seconds(lambda inputs: tensorflows(case, inputs), theirs)}
    if case.scipy and ours.dtype != "string" and ours.form.sparse_rank == 2:
        peers["SciPy"] = best_seconds(case.scipy, ours)
    return seconds, peers


def timings(is_wanted: Callable[[str], bool]) -> Iterator[Timing]:
    for form in FORMS:
        for dtype in form.dtypes:
            ours, theirs = Inputs(fm, form, dtype), Inputs(tf, form, dtype)
            for group in GROUPS:
                for name, case in group.cases_for(form, dtype):
                    op = f"{name}, {dtype}"
                    if is_wanted(f"{group.name}: {op}, {form.name}"):
                        yield Timing(group.name, op, form.name, *time_case(case, ours, theirs))


def measure() -> list[Timing]:
    return list(timings(lambda line: True))


def main(wanted: list[str]) -> None:
    choices = [choice.split("+") for choice in wanted or [""]]
    for timing in timings(lambda line: any(all(w in line for w in words) for words in choices)):
        leads = (f"{peer / timing.seconds:.1f}x {name}" for name, peer in timing.peers.items())
        print(f"{timing.group}: {timing.op}, {timing.input}: {1e3 * timing.seconds:.3f} ms", *leads)


if __name__ == "__main__":
    main(sys.argv[1:])
