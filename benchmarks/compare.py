"""Times the reference workloads beside their peers. Exits 1 if one misses its target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import chart
import numpy as np
import page
from peers import peer_rates, peer_versions
from timing import cpp_seconds, rows_per_second
from workloads import PIPELINES, load_tokens, sparse_matrix

SECONDS = 1.0
ROUNDS = 3
CLEAR_MARGIN = 1.5  # A lead that is so far over its targets gets one round.
HEADLINES = {
    "sparse_rows": "sparse rows: shuffle, `log1p`, batch",
    "sparse_serialized": "sparse rows: serialize, shuffle, batch, deserialize",
    "padded_tokens": "token ids: shuffle, add start and end, padded batch",
    "clicks_tfrecord": "TFRecord: shuffle, parse 40 features, batch",
    "clicks_csv": "CSV of 40 numbers: batch",
    "text_lines": "text lines: shuffle, split, vocabulary, padded batch",
    "dense_images": "images: shuffle, normalize, batch",
}
# A target is over the fastest of these. Over any other peer, it is 2x.
TARGETS_PEERS = {"tf.data", "NumPy", "SciPy", "Polars"}


def fastest_first(rates: dict[str, float]) -> dict[str, float]:
    return dict(sorted(rates.items(), key=lambda item: -item[1]))


class Result(NamedTuple):
    """Rows a second."""

    python: float
    cpp: float
    peers: dict[str, float]  # The fastest first.
    target: float

    @property
    def fastest(self) -> str:
        return next(iter(self.peers))

    @property
    def reference(self) -> str:
        return next(name for name in self.peers if name in TARGETS_PEERS)

    def over_reference(self, rate: float) -> str:
        return page.lead(rate / self.peers[self.reference], self.target)

    def best_with(self, other: "Result") -> "Result":
        peers = {name: max(rate, other.peers.get(name, 0)) for name, rate in self.peers.items()}
        rates = max(self.python, other.python), max(self.cpp, other.cpp)
        return Result(*rates, fastest_first(peers), self.target)

    def margin(self) -> float:
        """Under 1 if a target is missed."""
        least = max(self.target * self.peers[self.reference], 2 * self.peers[self.fastest])
        return min(self.python, self.cpp) / least


def write_raw_arrays(data: Path, raw: Path) -> None:
    """The NumPy inputs, in the form that workloads.cc reads."""
    matrix = sparse_matrix(data)
    tokens, row_splits = load_tokens(data)
    arrays = {"tokens": tokens, "row_splits": row_splits, "images": np.load(data / "images.npy")}
    arrays |= {name: getattr(matrix, name) for name in ("indices", "values", "dense_shape")}
    for name, array in arrays.items():
        array.tofile(raw / name)
    os.sync()  # Else the kernel writes them out during the timing.


def measure(data: Path, program: Path, peers: dict[str, dict[str, float]]) -> dict[str, Result]:
    results = {}
    with tempfile.TemporaryDirectory(dir=data) as raw:
        write_raw_arrays(data, Path(raw))
        for name, rates in peers.items():
            build, target = PIPELINES[name]
            workload = build(data)
            results[name] = Result(
                rows_per_second(workload.rows, workload.epoch, SECONDS),
                workload.rows / cpp_seconds(program, [name], SECONDS, data, raw)[name],
                fastest_first(rates),
                target,
            )
    return results


def time_contenders(data: Path, earlier: dict[str, Result]) -> dict[str, dict[str, float]]:
    """Each workload's reference, and its two fastest peers in those results."""
    chosen = {name: {r.reference, *list(r.peers)[:2]} for name, r in earlier.items()}
    rates: dict[str, dict[str, float]] = {name: {} for name in earlier}
    for peer in set().union(*chosen.values()):
        names = [name for name in earlier if peer in chosen[name]]
        for name, by_peer in peer_rates(data, names, SECONDS, [peer]).items():
            rates[name] |= by_peer
    return rates


def with_close_ones_repeated(
    data: Path, program: Path, results: dict[str, Result]
) -> dict[str, Result]:
    """Both sides get their best of all rounds."""
    close = {name: result for name, result in results.items() if result.margin() < CLEAR_MARGIN}
    for _ in range(ROUNDS - 1):
        again = measure(data, program, time_contenders(data, close))
        close = {name: result.best_with(again[name]) for name, result in close.items()}
    return results | close


def publish(results: dict[str, Result]) -> None:
    versions = ", ".join(f"{name} {version}" for name, version in peer_versions().items())
    page.publish("machine", f"{os.cpu_count()} CPUs ({page.cpu_model()}); {versions}.")
    header = ["workload", "reference", "fastest peer", "from Python", "from C++"]
    header += ["over the reference", "target", "over the fastest"]
    rows = [
        [
            name,
            *(f"{peer} {page.rate(r.peers[peer])}" for peer in (r.reference, r.fastest)),
            *map(page.rate, (r.python, r.cpp)),
            ", ".join(r.over_reference(rate) for rate in (r.python, r.cpp)),
            f"{r.target}x",
            ", ".join(page.lead(rate / r.peers[r.fastest]) for rate in (r.python, r.cpp)),
        ]
        for name, r in results.items()
    ]
    page.publish("workloads", page.table(header, rows, 3))
    bars = {name: {"Feedmill": r.python} | r.peers for name, r in results.items()}
    page.PAGE.with_suffix(".svg").write_text(chart.bars(bars))
    rows = [
        [text, page.rate(r.python), f"{page.rounded(r.python / r.peers[r.fastest])}x {r.fastest}"]
        for text, r in ((text, results[name]) for name, text in HEADLINES.items())
    ]
    header = ["pipeline", "rows a second", "over the fastest peer"]
    page.publish("headlines", page.table(header, rows), page.ROOT / "README.md")


def publish_others(runs: dict[str, dict[str, Result]]) -> None:
    def cell(r: Result) -> str:
        own = min(r.python, r.cpp)
        return f"{r.over_reference(own)}; {page.lead(own / r.peers[r.fastest])} {r.fastest}"

    rows = [[name, *(cell(run[name]) for run in runs.values())] for name in PIPELINES]
    page.publish("other inputs", page.table(["workload", *runs], rows, 1 + len(runs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpp", type=Path, help="the workloads program")
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("others", type=Path, nargs="*", help="those of other seeds and scales")
    args = parser.parse_args()
    usual = measure(args.data, args.cpp, peer_rates(args.data, list(PIPELINES), SECONDS))
    usual = with_close_ones_repeated(args.data, args.cpp, usual)
    publish(usual)
    runs = {}
    for data in args.others:
        first = measure(data, args.cpp, time_contenders(data, usual))
        runs[data.name] = with_close_ones_repeated(data, args.cpp, first)
    if runs:
        publish_others(runs)
    margins = (r.margin() for run in (usual, *runs.values()) for r in run.values())
    sys.exit(0 if min(margins) >= 1 else 1)


if __name__ == "__main__":
    main()
