"""A first look at data and at pipelines."""

import argparse
import ast
import collections
import functools
import itertools
import json
import operator
import os
import runpy
import signal
import sys
import time
from typing import Any

import numpy as np

from . import _core
from ._dataset import Dataset
from ._errors import DataError
from ._expr import element
from ._iterator import Iterator
from ._nests import keys_of_leaves, leaves, map_leaves
from ._progress import readable_bytes, watching
from ._ragged_tensor import RaggedTensor
from ._sniffing import FORMATS, open_files
from ._sparse_tensor import SparseTensor

_SHOWN_ERRORS = 20


def _read_all(dataset: Dataset, task: str) -> tuple[int, list[DataError]]:
    """How many elements there are, and the errors. Nothing is converted for Python."""
    nothing = dataset.map((False,)).filter(element[0]).with_options(optimize=False)
    errors: list[DataError] = []
    with nothing.iterator() as iterator:

        def state() -> str:
            source = iterator.stats().stages[0]
            return f"{source.rows:,} rows, {readable_bytes(source.bytes)}"

        with watching(task, state):
            while True:
                try:
                    next(iterator)
                except DataError as error:
                    errors.append(error)
                except StopIteration:
                    return iterator.stats().stages[0].rows - len(errors), errors


def _length(value: Any, spec: Any) -> int | None:
    """How many values it holds, or bytes if it is one string; None if that cannot vary."""
    if isinstance(value, SparseTensor | RaggedTensor):
        return len(value.flat_values if isinstance(value, RaggedTensor) else value.values)
    return len(value) if isinstance(value, bytes) or None in spec.shape else None


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def inspect(arguments: argparse.Namespace) -> None:
    opened = open_files(arguments)
    count, errors = _read_all(opened.stored, "Counting")
    print(f"format: {opened.description}\nrows: {count:,}")
    if errors:
        print(f"failed: {len(errors):,}; the first: {errors[0]}")
    specs = opened.parsed.element_spec
    lengths = collections.defaultdict(list)
    with opened.parsed.take(arguments.sample).ignore_errors().iterator() as sample:
        for row in itertools.islice(sample, min(count, arguments.sample)):
            for number, (value, spec) in enumerate(zip(leaves(row), leaves(specs), strict=True)):
                lengths[number].append(_length(value, spec))
    table = [["field", "kind", "dtype", "shape", "least", "median", "mean", "99%", "most"]]
    for number, (path, spec) in enumerate(zip(keys_of_leaves(specs), leaves(specs), strict=True)):
        sizes = [size for size in lengths[number] if size is not None]
        spread = (
            [*np.percentile(sizes, [0, 50]), np.mean(sizes), *np.percentile(sizes, [99, 100])]
            if sizes
            else []
        )
        kind = type(spec).__name__.removesuffix("TensorSpec").lower() or "dense"
        name = ".".join(str(part) if str(part).isprintable() else repr(part) for part in path)
        figures = [f"{round(figure, 1):.10g}" for figure in spread] or [""] * 5
        table.append([name or "(element)", kind, spec.dtype.name, str([*spec.shape]), *figures])
    print(f"\nLengths are of the first {len(lengths[0]):,} rows, in values or a string's bytes.")
    _print_table(table)
    print(f"\nimport feedmill as fm\n\n{opened.code}")


def _plain(value: Any) -> Any:
    if isinstance(value, SparseTensor):
        return {"indices": value.indices.tolist(), "values": value.values.tolist()}
    if isinstance(value, bytes):
        return value
    return value.to_list() if isinstance(value, RaggedTensor) else value.tolist()


def head(arguments: argparse.Namespace) -> None:
    as_text = functools.partial(bytes.decode, errors="backslashreplace")
    with open_files(arguments).parsed.take(arguments.count).iterator() as rows:
        for row in rows:
            print(json.dumps(map_leaves(_plain, row), default=as_text, ensure_ascii=False))


def verify(arguments: argparse.Namespace) -> None:
    count, errors = _read_all(open_files(arguments).stored, "Verifying")
    for error in errors[:_SHOWN_ERRORS]:
        print(error)
    print(f"{count:,} rows are sound" + (f", and {len(errors):,} failed" if errors else ""))
    sys.exit(1 if errors else 0)


def _trace(stats: _core.Stats) -> dict[str, object]:
    """In Chrome's trace event format, where times are microseconds."""
    spans = [
        (f"{number} {stage.name}", *span)
        for number, stage in enumerate(stats.stages, 1)
        for span in stage._spans
    ]
    first = min((start for _, _, start, _ in spans), default=0)
    events = [
        {
            "name": name,
            "ph": "X",
            "pid": 1,
            "tid": thread,
            "ts": (start - first) / 1e3,
            "dur": length / 1e3,
        }
        for name, thread, start, length in spans
    ]
    return {"traceEvents": sorted(events, key=operator.itemgetter("ts"))}


def profile(arguments: argparse.Namespace) -> None:
    script, _, name = arguments.target.rpartition(":")
    if not script:
        raise ValueError(f"give the script and its dataset as {name}:dataset")
    sys.path.insert(0, os.path.dirname(os.path.abspath(script)))
    sys.argv = [script]
    dataset = runpy.run_path(script).get(name)
    dataset = dataset() if callable(dataset) else dataset
    if not isinstance(dataset, Dataset):
        raise ValueError(f"{script} has no dataset {name}, or function of that name that gives one")
    dataset.explain()
    deadline, count = time.monotonic() + arguments.seconds, 0
    with Iterator(dataset._pipeline, dataset._callables, trace=True) as elements:
        for _ in elements:
            count += 1
            if time.monotonic() > deadline:
                break
    stats = elements.stats()
    print(f"\n{stats}\n{count:,} elements in {stats.seconds:.2f} s, with no training step between.")
    with open(arguments.trace, "w") as file:
        json.dump(_trace(stats), file)
    print(f"Perfetto opens {arguments.trace}.")


def _option(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return name, value


def _parser() -> argparse.ArgumentParser:
    files = argparse.ArgumentParser(add_help=False)
    files.add_argument("paths", nargs="+", help="files, patterns or URLs")
    files.add_argument("--format", choices=FORMATS, help="by default, what the first file shows")
    files.add_argument(
        "-o",
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument of the reader, such as encoding=cp1252",
    )
    parser = argparse.ArgumentParser(prog="feedmill", description=__doc__)
    add = parser.add_subparsers(dest="command", required=True).add_parser
    command = add(
        "inspect", parents=[files], help="the format, rows, fields, and code to read them"
    )
    command.add_argument("--sample", type=int, default=10_000, help="rows to measure lengths on")
    command = add("head", parents=[files], help="the first rows, as JSON")
    command.add_argument("-n", "--count", type=int, default=10)
    add("verify", parents=[files], help="read all, check checksums, and exit with 1 on damage")
    command = add("profile", help="where a pipeline's time goes")
    command.add_argument("target", metavar="script.py:dataset")
    command.add_argument("--seconds", type=float, default=10, help="the longest to run")
    command.add_argument("--trace", default="feedmill-trace.json", help="where to write the trace")
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    commands = {"inspect": inspect, "head": head, "verify": verify, "profile": profile}
    # An error in a user's script needs its traceback.
    expected = (
        DataError
        if arguments.command == "profile"
        else (ValueError, TypeError, ImportError, OSError)
    )
    try:
        commands[arguments.command](arguments)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except expected as error:
        sys.exit("\n".join([f"feedmill: {error}", *getattr(error, "__notes__", [])]))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
