"""Times each source and transform beside tf.data, on inputs of many forms, from Python and C++.

Exits 1 if a lead is under 2x. With --only, it prints those cases and leaves the docs alone.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import feedmill as fm
import page
import tensorflow as tf
from operator_inputs import INPUTS
from operator_pipelines import Data, Pipelines
from timing import cpp_seconds, epoch_seconds

SECONDS = 0.04


class Case(NamedTuple):
    pipeline: str
    input: str


def seconds(dataset: Data) -> float:
    """Of two epochs or more, since tf.data's first also optimizes its graph."""
    return epoch_seconds(lambda: dataset, SECONDS)


def time_input(name: str, program: Path, only: str) -> dict[Case, tuple[float, float]]:
    """The leads from Python and from C++."""
    given, leads = INPUTS[name], {}
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Pipelines(fm, given, folder), Pipelines(tf, given, folder)
        fm.io.save_expression(ours.columns, f"{folder}/columns")
        chosen = {key: build for key, build in ours.all().items() if only in f"{key}; {name}"}
        arguments = f"{folder}/columns", str(given.batch_size), folder
        in_cpp = cpp_seconds(program, list(chosen), SECONDS, *arguments) if chosen else {}
        forms = theirs.all(), theirs.batch_first()
        for key, build in chosen.items():
            datasets = [form[key]() for form in forms if key in form]
            if key.startswith("cache"):
                epoch_seconds(datasets[0].__iter__, 0, 1)  # It is full after that.
            own = seconds(build())
            peer = min(seconds(form.prefetch(-1)) for form in datasets)
            leads[Case(key, name)] = peer / own, peer / in_cpp[key]
            if only:
                times = (f"{1e3 * x:.3f} ms" for x in (own, in_cpp[key], peer))
                print(f"{key}; {name}: Python, C++, tf.data:", *times, flush=True)
    return leads


def publish(leads: dict[Case, tuple[float, float]]) -> None:
    for side, language in enumerate(["Python", "C++"]):
        cells = {case: page.lead(both[side]) for case, both in leads.items()}
        rows = [
            [pipeline, *(cells.get(Case(pipeline, name), "") for name in INPUTS)]
            for pipeline in sorted({case.pipeline for case in leads})
        ]
        misses = sum(both[side] < 2 for both in leads.values())
        summary = f"From {language}, {misses} of {len(leads)} cases are under 2x."
        page.publish(
            f"operators from {language}", f"{summary}\n\n{page.table(['', *INPUTS], rows)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpp", type=Path, help="the operators program")
    parser.add_argument("--only", default="", help='a part of "PIPELINE; INPUT"')
    args = parser.parse_args()
    leads: dict[Case, tuple[float, float]] = {}
    for name in INPUTS:
        leads |= time_input(name, args.cpp, args.only)
    if not args.only:
        publish(leads)
    sys.exit(0 if all(min(both) >= 2 for both in leads.values()) else 1)


if __name__ == "__main__":
    main()
