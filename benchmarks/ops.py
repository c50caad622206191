"""Times every op beside TensorFlow, and SciPy where it has the op.

Prints a Markdown table of how many times faster Feedmill is. Arguments choose the cases whose names
hold one of them, and print the times too.
"""

import functools
import statistics
import sys
import time
from collections.abc import Callable

import feedmill as fm
import tensorflow as tf
from op_cases import ALL, CASES, Case
from op_inputs import Inputs

SIZES = (100, 5_000_000)


def seconds(call: Callable[[], object]) -> float:
    """The best of as many calls as fit in 0.1 s: at least 3, unless they take over a second."""
    times: list[float] = []
    call()  # Makes the inputs.
    while sum(times) < (1 if len(times) < 3 else 0.1) and len(times) < 300:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def tensorflows(case: Case, inputs: Inputs) -> object:
    """Dense strings end in NumPy, as Feedmill's do."""
    result = (case.tensorflow or case.call)(tf, inputs)
    return result.numpy() if isinstance(result, tf.Tensor) and result.dtype == tf.string else result


def measure(case: Case, ours: Inputs, theirs: Inputs) -> list[float]:
    """The times of Feedmill, TensorFlow and perhaps SciPy."""
    calls = [functools.partial(case.call, fm, ours), functools.partial(tensorflows, case, theirs)]
    if case.scipy is not None and ours.dtype != "string":
        calls.append(functools.partial(case.scipy, ours))
    return [seconds(call) for call in calls]


def main(wanted: list[str]) -> None:
    cases = {
        name: case for name, case in CASES.items() if not wanted or any(w in name for w in wanted)
    }
    leads: dict[tuple[str, int, str], list[float]] = {}
    for size in SIZES:
        for dtype in ALL:
            ours, theirs = Inputs(fm, size, dtype), Inputs(tf, size, dtype)
            for name, case in cases.items():
                if dtype in case.dtypes:
                    own, *peers = measure(case, ours, theirs)
                    leads[name, size, dtype] = [peer / own for peer in peers]
                    if wanted:
                        print(name, size, dtype, *(f"{1e3 * t:.3f} ms" for t in (own, *peers)))
    columns = [(size, dtype) for size in SIZES for dtype in ALL]
    print("| op |", *(f"{size:,} {dtype} |" for size, dtype in columns))
    print("|---|" + "--:|" * len(columns))
    for name in cases:
        cells = [leads.get((name, *column), []) for column in columns]
        texts = [
            " ".join(f"({x:.1f})" if i else f"{x:.1f}" for i, x in enumerate(c)) for c in cells
        ]
        print(f"| {name} |", *(f"{text} |" for text in texts))
    for size in SIZES:
        mean = statistics.geometric_mean(lead[0] for key, lead in leads.items() if key[1] == size)
        print(f"\n{size:,} values: {mean:.1f}x TensorFlow (geometric mean)")
    slower = [
        f"{name} ({size:,} {dtype}: {min(lead):.2f})"
        for (name, size, dtype), lead in leads.items()
        if min(lead) < 1
    ]
    print(f"\nSlower than a peer in {len(slower)} of {len(leads)} cells:", ", ".join(slower))


if __name__ == "__main__":
    main(sys.argv[1:])
