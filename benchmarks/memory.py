"""Measures resident memory where loaders tend to lose it. Exits 1 if a target is missed."""

import itertools
import random
import statistics
import struct
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import feedmill as fm
import numpy as np
from isolation import alone, megabytes, threads_and_files, verdict


def shuffle_buffer(_: Path) -> bool:
    rows = fm.Dataset.range(100_000).map(fm.fill([500], fm.element)).filter(fm.element[0] >= 0)
    batches, peaks = rows.shuffle(50_000).batch(256), []
    for _epoch in range(30):
        peaks.append(max(megabytes() for _ in batches))
    late = statistics.median(peaks[20:])
    return verdict(
        late < 1.05 * max(peaks[:2]),
        f"A shuffle buffer of 200 MB: {peaks[0]:.0f} MB in epoch 1, {peaks[1]:.0f} in epoch 2, "
        f"{late:.0f} in the middle one of epochs 21 to 30, and at most {max(peaks):.0f}",
    )


def slow_consumer(folder: Path, is_callable: bool = False) -> bool:
    limit, size, before = 64 << 20, 4 << 20, megabytes()
    make = (lambda n: np.full(size // 8, n)) if is_callable else fm.fill([size // 8], fm.element)
    rows = fm.Dataset.range(300).map(make, 2).prefetch(1000).with_options(memory_limit=limit)
    for _ in rows:
        time.sleep(0.01)
    grown = megabytes("VmHWM") - before
    return verdict(
        grown < 1.5 * limit / 1e6,
        f"Elements of 4 MiB from {'a callable' if is_callable else 'an expression'}, a slow "
        f"consumer and a limit of 64 MiB: at most {grown:.0f} MB more",
    )


def slow_consumer_of_calls(folder: Path) -> bool:
    return slow_consumer(folder, is_callable=True)


def rare_rows(folder: Path) -> bool:
    (folder / "records").write_bytes(bytes(10**9))
    before = megabytes()
    rare = fm.FixedLengthRecordDataset(folder / "records", 200).enumerate()
    rare = rare.filter(fm.element[0] % 10_000 == 0)
    count = sum(1 for _ in rare.shuffle(10**6)) + sum(1 for _ in rare.cache())
    grown = megabytes("VmHWM") - before
    return verdict(
        count == 1000 and grown < 30,
        f"One row in 10,000 of 1 GB, shuffled and cached: at most {grown:.0f} MB more",
    )


def dropped_iterators(folder: Path) -> bool:
    (folder / "lines").write_text("one two three\n" * 200_000)
    lines = fm.TextLineDataset(folder / "lines")
    store = fm.SparseTensorsMap()
    sparse = fm.Dataset.from_tensor_slices(fm.SparseTensor.from_dense(np.ones((9999, 9))))
    datasets = [
        lines.shuffle(1000).map(fm.strings.split(fm.element)).padded_batch(9),
        lines.shuffle().map(len, 2),
        lines.cache(folder / "cache"),
        fm.Dataset.range(9).interleave(lambda _: lines, 3),
        fm.Dataset.from_generator(itertools.count).batch(3),
        sparse.map(store.add(fm.element)).batch(4).map(store.take_many(fm.element)),
    ]
    choose, samples = random.Random(0), []
    for count in (2000, 10_000):
        for _ in range(count):
            list(itertools.islice(choose.choice(datasets), choose.randrange(30)))
        time.sleep(2.5)  # Idle I/O threads end after 2 s.
        samples.append((round(megabytes()), *threads_and_files()))
    before, after = samples
    return verdict(
        after[0] < 1.05 * before[0]
        and after[1] <= before[1] + 1
        and after[2] == before[2]
        and len(store) == 0,
        f"MB, threads and files: {before} after 2,000 dropped iterators, {after} after 10,000 more",
    )


def bomb(folder: Path, head: bytes, filler: bytes) -> Path:
    """A file of some megabytes that inflates to 2 GB."""
    member = zlib.compress(filler * (50_000_000 // len(filler)), wbits=31)
    (folder / "bomb").write_bytes(zlib.compress(head, wbits=31) + member * 40)
    return folder / "bomb"


REFUSALS: dict[str, tuple[Callable[[Path], fm.Dataset], bytes, bytes, str]] = {
    "a line": (fm.TextLineDataset, b"", b"x", "max_line_bytes"),
    "a CSV header": (fm.CsvDataset, b"", b"x,", "max_line_bytes"),
    "an open quote": (fm.CsvDataset, b'a,b\n1,2\n3,"', b"x\n", "max_line_bytes"),
    "a JSON line": (fm.JsonLinesDataset, b'{"a": [', b"1,", "max_line_bytes"),
    "a LIBSVM line": (fm.LibsvmDataset, b"1", b" 1:1", "max_line_bytes"),
    "JSON's depth": (
        fm.JsonLinesDataset,
        b'{"a": ' + b"[" * 10**7 + b"]" * 10**7 + b"}\n",
        b"{}\n",
        "max_depth",
    ),
    "a record of 2^60 bytes": (
        fm.TFRecordDataset,
        struct.pack("<QI", 2**60, 0x8E4E23C4),
        b"\0",
        "max_record_bytes",
    ),
}


def refusal(name: str, path: Path) -> bool:
    reader, _, _, limit = REFUSALS[name]
    start, message = time.perf_counter(), ""
    try:
        for _batch in reader(path).batch(10):
            pass
    except fm.DataError as error:
        message = str(error)
    seconds, peak = time.perf_counter() - start, megabytes("VmHWM")
    return verdict(
        limit in message and seconds < 5 and peak < 1000,
        f"Refusing {name}: {seconds:.2f} s and {peak:.0f} MB"
        + (f": {message}" * (limit not in message)),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = shuffle_buffer, slow_consumer, slow_consumer_of_calls, rare_rows, dropped_iterators
        met = [alone(case, folder) for case in cases]
        for refused, (_, head, filler, _) in REFUSALS.items():
            met.append(alone(refusal, refused, bomb(folder, head, filler)))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
