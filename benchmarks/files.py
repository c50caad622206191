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
from typing import Any, NamedTuple

import feedmill as fm
import numpy as np
import page
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import tensorflow as tf
from sklearn.datasets import load_svmlight_file
from timing import Epoch, rows_per_second
from workloads import line_count

DELAY_SECONDS = 0.05


class Job(NamedTuple):
    name: str
    rate: float
    leads: dict[str, float]
    target: float  # Over each peer.

    def cells(self) -> list[str]:
        leads = (f"{page.lead(lead, self.target)} {peer}" for peer, lead in self.leads.items())
        return [self.name, ", ".join(leads), page.rate(self.rate), f"{self.target}x"]


def report(name: str, rows: int, ours: Epoch, target: float = 2, **peers: Epoch) -> Job:
    rate = rows_per_second(rows, ours, 0.5)
    leads = {peer: rate / rows_per_second(rows, epoch, 0.5) for peer, epoch in peers.items()}
    return Job(name, rate, {peer.replace("_", "."): x for peer, x in leads.items()}, target)


def epochs(dataset: fm.Dataset) -> Epoch:
    return lambda: dataset


def json_lines(name: str, objects: list[dict[str, Any]], folder: Path) -> Job:
    path = folder / "objects.jsonl"
    path.write_text("".join(json.dumps(item) + "\n" for item in objects))
    # Strings would mostly time the making of Python's bytes, which neither peer does.
    lengths = {k: fm.strings.length(fm.col(k)) for k, x in objects[0].items() if isinstance(x, str)}
    ours = fm.JsonLinesDataset(path).assign(**lengths).batch(4096)
    return report(
        f"JSON Lines, {name}",
        len(objects),
        epochs(ours),
        pyarrow=lambda: [pyarrow.json.read_json(path)],
        Polars=lambda: [polars.read_ndjson(path)],
    )


def libsvm(name: str, value: Callable[[float], str], folder: Path) -> Job:
    rng, path, rows = np.random.default_rng(0), folder / "rows.libsvm", 100_000
    with path.open("w") as file:
        for _ in range(rows):
            indices = np.unique(rng.integers(1, 10**6, rng.integers(1, 60)))
            print(1, *(f"{i}:{value(rng.normal())}" for i in indices), file=file)
    ours = fm.LibsvmDataset(path).batch(4096)
    return report(
        f"LIBSVM, {name}", rows, epochs(ours), 10, sklearn=lambda: [load_svmlight_file(path)]
    )


def formats(data: Path, folder: Path) -> Iterable[Job]:
    rng, table = np.random.default_rng(0), pyarrow.csv.read_csv(data / "clicks.csv")
    lines = (data / "glosses.txt").read_text().splitlines()[:200_000]
    texts = [{"id": i, "text": line, "score": rng.random()} for i, line in enumerate(lines)]
    tokens = [{"label": 1, "ids": rng.integers(0, 32_000, len(x)).tolist()} for x in lines[:50_000]]
    yield from [
        json_lines("40 numbers", table.slice(0, 50_000).to_pylist(), folder),
        json_lines("text", texts, folder),
        json_lines("token lists", tokens, folder),
        libsvm("short values", "{:.4f}".format, folder),
        libsvm("17 digits", str, folder),
    ]
    path = folder / "table"
    pyarrow.csv.write_csv(pa.Table.from_pylist(texts), path)
    ours = fm.CsvDataset(path).assign(text=fm.strings.length(fm.col("text"))).batch(4096)
    yield report(
        "CSV, quoted text",
        len(texts),
        epochs(ours),
        Polars=lambda: [polars.read_csv(path)],
        pyarrow=lambda: [pyarrow.csv.read_csv(path)],
    )
    pq.write_table(table, path, row_group_size=50_000)
    yield report(
        "Parquet",
        len(table),
        epochs(fm.ParquetDataset(path).batch(4096)),
        pyarrow=lambda: (
            [column.to_numpy() for column in batch]
            for batch in pq.ParquetFile(path).iter_batches(4096)
        ),
    )
    yield report(
        "Arrow table, shuffled",
        len(table),
        epochs(fm.Dataset.from_arrow(table).shuffle().batch(4096)),
        pyarrow=lambda: (
            [column.to_numpy() for column in table.take(rows)]
            for rows in np.array_split(rng.permutation(len(table)), len(table) // 4096)
        ),
    )


def lengths_of(records: fm.Dataset) -> Epoch:
    return epochs(records.map(fm.strings.length(fm.element)).batch(4096))


def records(data: Path, folder: Path, rows: int) -> Iterable[Job]:
    paths = sorted(map(str, data.glob("clicks-*.tfrecord")))
    ours, theirs = fm.TFRecordDataset(paths), tf.data.TFRecordDataset(paths)
    buffered = theirs.shuffle(10_000).batch(4096)
    yield report(
        "TFRecord, full shuffle by index, beside a buffer",
        rows,
        lengths_of(ours.shuffle()),
        tf_data=lambda: buffered,
    )
    for compression in ("", "GZIP"):

        def write(compression: str = compression) -> Iterable[object]:
            tf.data.experimental.TFRecordWriter(str(folder / "theirs"), compression).write(theirs)
            return []

        def write_ours(compression: str = compression) -> Iterable[object]:
            return ours.write_tfrecord(folder / "ours", compression=compression)

        yield report(f"write_tfrecord {compression}".strip(), rows, write_ours, tf_data=write)


def cold(data: Path, rows: int) -> Iterable[Job]:
    """Each epoch starts by dropping the files from the page cache."""

    def uncached(paths: list[str], epoch: Epoch) -> Epoch:
        def run() -> Iterable[object]:
            for path in paths:
                with open(path) as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return epoch()

        return run

    os.sync()
    shards, table = sorted(map(str, data.glob("clicks-*.tfrecord"))), str(data / "clicks.csv")
    theirs = tf.data.TFRecordDataset(shards, num_parallel_reads=4).batch(4096)
    ours = uncached(shards, lengths_of(fm.TFRecordDataset(shards)))
    yield report("TFRecord, cold cache", rows, ours, tf_data=uncached(shards, lambda: theirs))
    ours = uncached([table], epochs(fm.CsvDataset(table).batch(4096)))
    polars_epoch = uncached([table], lambda: [polars.read_csv(table)])
    yield report("CSV, cold cache", rows, ours, Polars=polars_epoch)


def fixed_length(data: Path) -> Job:
    path = data / "images.npy"  # Its header has 128 bytes.
    ours = fm.FixedLengthRecordDataset(path, 3072, 128).map(fm.io.decode_raw(fm.element, "uint8"))
    theirs = tf.data.FixedLengthRecordDataset(str(path), 3072, 128).batch(256)
    decoded = theirs.map(lambda x: tf.io.decode_raw(x, "uint8"), -1).prefetch(-1)
    rows = path.stat().st_size // 3072
    return report("fixed-length records", rows, epochs(ours.batch(256)), tf_data=lambda: decoded)


def stored_sizes(folder: Path) -> str:
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 64, 20_000)
    ids, floats = rng.zipf(1.2, lengths.sum()) % 50_000, rng.normal(size=(20_000, 32))
    lines = Path("/usr/share/wordnet/data.noun").read_bytes().splitlines()[:20_000]
    samples: dict[str, Callable[[Any], Any]] = {
        "floats": lambda _: floats.astype("float32"),
        "token ids": lambda library: library.RaggedTensor.from_row_lengths(ids, lengths),
        "text": lambda _: np.array(lines, object),
    }

    def size(name: str, library: Any, dataset: Any) -> int:
        path = folder / f"{library.__name__} {name}"
        dataset.from_tensor_slices(samples[name](library)).save(str(path), compression="GZIP")
        return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())

    return ", ".join(
        f"{size(name, fm, fm.Dataset) / size(name, tf, tf.data.Dataset):.2f} for {name}"
        for name in samples
    )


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


def remote(data: Path, folder: Path, rows: int) -> Iterable[Job]:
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
        yield from [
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


def peak_megabytes(pattern: Path) -> int:
    program = """if True:
        import re, sys, feedmill as fm
        for _ in fm.TFRecordDataset(sys.argv[1]).shuffle(10_000).batch(4096): pass
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    return int(subprocess.check_output([sys.executable, "-c", program, pattern])) // 1000


def small_files(data: Path, folder: Path) -> Job:
    fm.TFRecordDataset(data / "clicks-0.tfrecord").take(50).write_tfrecord(folder / "tiny-0")
    for number in range(1, 20_000):
        shutil.copy(folder / "tiny-0", folder / f"tiny-{number}")
    theirs = tf.data.TFRecordDataset(sorted(map(str, folder.glob("tiny-*")))).batch(4096)
    ours = lengths_of(fm.TFRecordDataset(folder / "tiny-*"))
    return report("TFRecord, 20,000 files of 29 kB", 10**6, ours, tf_data=lambda: theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    rows = line_count(data / "clicks.csv") - 1
    with tempfile.TemporaryDirectory(dir=data) as name:
        folder = Path(name).resolve()
        os.environ["XDG_CACHE_HOME"] = str(folder)
        jobs = [*cold(data, rows), *formats(data, folder), fixed_length(data)]
        jobs += [*records(data, folder, rows), small_files(data, folder)]
        jobs += remote(data, folder, rows)
        files = data / "clicks-*.tfrecord", folder / "large", folder / "tiny-*"
        peaks, sizes = [peak_megabytes(pattern) for pattern in files], stored_sizes(folder)
    header = ["job", "over the peers", "rows a second", "target"]
    memory = "{} MB on 4 files, {} MB on one of 1 GB, and {} MB on 20,000".format(*peaks)
    page.publish(
        "files",
        f"{page.table(header, map(Job.cells, jobs), 2)}\n\nPeak resident memory is {memory}.\n"
        f"A saved dataset's size, over that of tf.data's in gzip, is {sizes}.",
    )
    are_fast = all(min(job.leads.values()) >= job.target for job in jobs)
    sys.exit(0 if are_fast and max(peaks) < 1.5 * min(peaks) else 1)


if __name__ == "__main__":
    main()
