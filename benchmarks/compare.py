"""Times Feedmill beside its peers in one run.

Exits 1 if a workload misses its target, a multiple of the fastest peer's rate.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from peers import WORKLOADS
from workloads import PIPELINES, load_tokens, rows_per_second, sparse_matrix


def write_raw_arrays(data: Path, raw: Path) -> None:
    """The NumPy inputs, in the form that workloads.cc reads."""
    matrix = sparse_matrix(data)
    tokens, row_splits = load_tokens(data)
    arrays = {"tokens": tokens, "row_splits": row_splits, "images": np.load(data / "images.npy")}
    arrays |= {name: getattr(matrix, name) for name in ("indices", "values", "dense_shape")}
    for name, array in arrays.items():
        array.tofile(raw / name)


def meets_target(name: str, data: Path, cpp: Path | None, raw: Path) -> bool:
    """Prints Feedmill's rate, and its ratio to the fastest peer's."""
    pipeline, target = PIPELINES[name]
    forms = {peer: build for peer, build in WORKLOADS[name].items() if peer != "tfdata"}
    peers = {peer: rows_per_second(*build(data)) for peer, build in forms.items()}
    fastest = max(peers, key=peers.__getitem__)
    rates = {"Python": rows_per_second(*pipeline(data))}
    if cpp:
        rates["C++"] = float(subprocess.check_output([cpp, name, data, raw]))
    ours = ", ".join(f"{key} {r:,.0f} ({r / peers[fastest]:.1f}x)" for key, r in rates.items())
    print(f"{name:18} {fastest} {peers[fastest]:,.0f} rows/s; {ours}; target {target}x", flush=True)
    return min(rates.values()) >= target * peers[fastest]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("workloads", nargs="*", default=PIPELINES, help=", ".join(PIPELINES))
    parser.add_argument("--cpp", type=Path, help="the workloads program, to time C++ too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as raw:
        if args.cpp:
            write_raw_arrays(args.data, Path(raw))
        met = [meets_target(name, args.data, args.cpp, Path(raw)) for name in args.workloads]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
