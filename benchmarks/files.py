"""Times the readers of files beside their peers, and measures their memory.

Exits 1 if a target is missed.
"""

import argparse
import http.server
import json
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import feedmill as fm
import numpy as np
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import tensorflow as tf
from sklearn.datasets import load_svmlight_file
from workloads import line_count, rows_per_second

Epoch = Callable[[], Iterable[object]]
DELAY_SECONDS = 0.05


def report(name: str, rows: int, ours: Epoch, target: float = 0, **peers: Epoch) -> bool:
    """The target is over the first peer."""
    rate = rows_per_second(rows, ours, 1)
    leads = {peer: rate / rows_per_second(rows, epoch, 1) for peer, epoch in peers.items()}
    shown = ", ".join(f"{lead:.2f}x {peer}" for peer, lead in leads.items())
    print(f"| {name} | {rate:,.0f} | {shown} | {f'{target}x' if target else ''} |", flush=True)
    return next(iter(leads.values())) >= target


def epochs(dataset: fm.Dataset) -> Epoch:
    return lambda: dataset


def json_lines(name: str, objects: list[dict[str, Any]], folder: Path) -> bool:
    path = folder / "objects.jsonl"
    path.write_text("".join(json.dumps(item) + "\n" for item in objects))
    # Strings would mostly time the making of Python's bytes, which neither peer does.
    lengths = {k: fm.strings.length(fm.col(k)) for k, x in objects[0].items() if isinstance(x, str)}
    ours = fm.JsonLinesDataset(path).assign(**lengths).batch(4096)
    return report(
        f"JSON Lines, {name}",
        len(objects),
        epochs(ours),
        2,
        pyarrow=lambda: [pyarrow.json.read_json(path)],
        Polars=lambda: [polars.read_ndjson(path)],
    )


def libsvm(name: str, value: Callable[[float], str], folder: Path) -> bool:
    rng, path, rows = np.random.default_rng(0), folder / "rows.libsvm", 100_000
    with path.open("w") as file:
        for _ in range(rows):
            indices = np.unique(rng.integers(1, 10**6, rng.integers(1, 60)))
            print(1, *(f"{i}:{value(rng.normal())}" for i in indices), file=file)
    ours = fm.LibsvmDataset(path).batch(4096)
    return report(
        f"LIBSVM, {name}", rows, epochs(ours), 10, sklearn=lambda: [load_svmlight_file(path)]
    )


def formats(data: Path, folder: Path) -> list[bool]:
    rng, table = np.random.default_rng(0), pyarrow.csv.read_csv(data / "clicks.csv")
    lines = (data / "glosses.txt").read_text().splitlines()[:200_000]
    texts = [{"id": i, "text": line, "score": rng.random()} for i, line in enumerate(lines)]
    tokens = [{"label": 1, "ids": rng.integers(0, 32_000, len(x)).tolist()} for x in lines[:50_000]]
    met = [
        json_lines("40 numbers", table.slice(0, 50_000).to_pylist(), folder),
        json_lines("text", texts, folder),
        json_lines("token lists", tokens, folder),
        libsvm("short values", "{:.4f}".format, folder),
        libsvm("17 digits", str, folder),
    ]
    path = folder / "table"
    pyarrow.csv.write_csv(pa.Table.from_pylist(texts), path)
    ours = fm.CsvDataset(path).assign(text=fm.strings.length(fm.col("text"))).batch(4096)
    report(
        "CSV, quoted text",
        len(texts),
        epochs(ours),
        Polars=lambda: [polars.read_csv(path)],
        pyarrow=lambda: [pyarrow.csv.read_csv(path)],
    )
    pq.write_table(table, path, row_group_size=50_000)
    report(
        "Parquet",
        len(table),
        epochs(fm.ParquetDataset(path).batch(4096)),
        pyarrow=lambda: (
            [column.to_numpy() for column in batch]
            for batch in pq.ParquetFile(path).iter_batches(4096)
        ),
    )
    report(
        "Arrow table, shuffled",
        len(table),
        epochs(fm.Dataset.from_arrow(table).shuffle().batch(4096)),
        pyarrow=lambda: (
            [column.to_numpy() for column in table.take(rows)]
            for rows in np.array_split(rng.permutation(len(table)), len(table) // 4096)
        ),
    )
    return met


def lengths_of(records: fm.Dataset) -> Epoch:
    return epochs(records.map(fm.strings.length(fm.element)).batch(4096))


def records(data: Path, folder: Path, rows: int) -> None:
    paths = sorted(map(str, data.glob("clicks-*.tfrecord")))
    ours, theirs = fm.TFRecordDataset(paths), tf.data.TFRecordDataset(paths)
    buffered = theirs.shuffle(10_000).batch(4096)
    report(
        "TFRecord, full shuffle by index",
        rows,
        lengths_of(ours.shuffle()),
        buffered_tfdata=lambda: buffered,
    )
    for compression in ("", "GZIP"):

        def write(compression: str = compression) -> Iterable[object]:
            tf.data.experimental.TFRecordWriter(str(folder / "theirs"), compression).write(theirs)
            return []

        def write_ours(compression: str = compression) -> Iterable[object]:
            return ours.write_tfrecord(folder / "ours", compression=compression)

        report(f"write_tfrecord {compression}".strip(), rows, write_ours, tfdata=write)


class DelayingHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments: object) -> None:
        pass

    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        size = os.path.getsize(self.path)
        first, last = re.split("[=-]", self.headers["Range"])[1:]
        begin, end = int(first), min(int(last or size) + 1, size)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {begin}-{end - 1}/{size}")
        self.send_header("Content-Length", str(end - begin))
        self.end_headers()
        with open(self.path, "rb") as file:
            self.connection.sendfile(file, begin, end - begin)


class DelayingServer(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *arguments: object) -> None:
        """Clients hang up on responses that they no longer need."""


def remote(data: Path, folder: Path, rows: int) -> list[bool]:
    shards = sorted(data.resolve().glob("clicks-*.tfrecord"))
    (folder / "large").write_bytes(b"".join(path.read_bytes() for path in shards) * 8)
    small = fm.TFRecordDataset(shards).write_tfrecord(folder / "small", 100)
    parsed = fm.io.parse_example(fm.element, fm.io.infer_features(shards[0]))

    def batches(paths: Iterable[str]) -> Epoch:
        return epochs(fm.TFRecordDataset(paths).shuffle(10_000).map(parsed).batch(4096))

    with DelayingServer(("127.0.0.1", 0), DelayingHandler) as server:
        process = multiprocessing.get_context("fork").Process(
            target=server.serve_forever, daemon=True
        )
        process.start()
        cases: dict[str, tuple[Iterable[object], int]] = {
            "4 files": (shards, rows),
            "100 files": (small, rows),
            "1 GB file": ([folder / "large"], 8 * rows),
        }
        met = [
            report(
                f"HTTP, {name}",
                count,
                batches([f"http://127.0.0.1:{server.server_port}{path}" for path in paths]),
                0.5,
                local=batches(map(str, paths)),
            )
            for name, (paths, count) in cases.items()
        ]
        process.kill()
    return met


def peak_megabytes(pattern: Path) -> int:
    program = """if True:
        import re, sys, feedmill as fm
        for _ in fm.TFRecordDataset(sys.argv[1]).shuffle(10_000).batch(4096): pass
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    return int(subprocess.check_output([sys.executable, "-c", program, pattern])) // 1000


def memory(data: Path, folder: Path) -> bool:
    shard = data / "clicks-0.tfrecord"
    with open(folder / "huge", "wb") as huge:
        while huge.tell() < 6e9:
            huge.write(shard.read_bytes())
    fm.TFRecordDataset(shard).take(50).write_tfrecord(folder / "tiny-0")
    for number in range(1, 20_000):
        shutil.copy(folder / "tiny-0", folder / f"tiny-{number}")
    peaks = {
        name: peak_megabytes(path)
        for name, path in {
            "4 files of 29 MB": data / "clicks-*.tfrecord",
            "one of 6 GB": folder / "huge",
            "20,000 of 29 kB": folder / "tiny-*",
        }.items()
    }
    print("Peak resident MB:", peaks)
    tiny = tf.data.TFRecordDataset(sorted(map(str, folder.glob("tiny-*")))).batch(4096)
    report(
        "TFRecord, 20,000 files",
        10**6,
        lengths_of(fm.TFRecordDataset(folder / "tiny-*")),
        tfdata=lambda: tiny,
    )
    return max(peaks.values()) < 1.5 * min(peaks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    rows = line_count(data / "clicks.csv") - 1
    with tempfile.TemporaryDirectory(dir=data) as name:
        folder = Path(name).resolve()
        os.environ["XDG_CACHE_HOME"] = str(folder)
        met = formats(data, folder) + remote(data, folder, rows)
        records(data, folder, rows)
        met.append(memory(data, folder))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
