"""Opens files whose format is not known."""

import argparse
import os
import re
from typing import Any, NamedTuple

from . import _core, io
from ._dataset import Dataset
from ._errors import DataError
from ._expr import element
from ._extras import optional
from ._files import CsvDataset, JsonLinesDataset, LibsvmDataset, TextLineDataset, TFRecordDataset
from ._parquet import ParquetDataset

FORMATS = ("tfrecord", "csv", "jsonl", "libsvm", "text", "parquet", "arrow", "blocks")
_MAGIC = {b"PAR1": "parquet", b"ARROW1": "arrow", b"FMBF": "blocks"}
_LIBSVM_LINE = re.compile(rb"[-+\d.,eE]*(\s+qid:\d+)?(\s+\d+:\S+)+\s*(#.*)?")


class Opened(NamedTuple):
    description: str
    stored: Dataset
    """As the reader gives it."""
    parsed: Dataset
    code: str
    """Makes `parsed`."""


def _format_of(path: bytes, head: bytes, is_tfrecord: bool) -> str:
    for magic, name in _MAGIC.items():
        if head.startswith(magic):
            return name
    lines = [line.strip() for line in head.removeprefix(b"\xef\xbb\xbf").splitlines()[:20]]
    lines = [line for line in lines if line and not line.startswith(b"#")]
    if is_tfrecord:
        return "tfrecord"
    if re.search(rb"\.[ct]sv(\.\w+)?$", path.lower()):
        return "csv"
    if b"\0" in head[:256]:
        raise DataError(f"{_core.printable(path)} has no format that is known; give --format")
    if lines and lines[0].startswith(b"{"):
        return "jsonl"
    if any(map(_LIBSVM_LINE.fullmatch, lines[:3])):
        return "libsvm"
    counts = [{line.count(delimiter) for line in lines[-8:-1] or lines} for delimiter in b",;\t|"]
    return "csv" if any(len(own) == 1 and own != {0} for own in counts) else "text"


def _dict_code(name: str, items: dict[str, Any]) -> str:
    return "".join([f"{name} = {{\n", *(f"    {k!r}: {x!r},\n" for k, x in items.items()), "}\n"])


def _examples(description: str, records: Dataset, reader: str) -> Opened:
    try:
        context, lists = io.infer_features(records), io.infer_sequence_features(records)
    except ValueError as error:
        if isinstance(error, DataError) and error.path is not None:
            raise
        context, lists = {}, {}
    if not context and not lists:
        return Opened(
            f"{description} of records that are no tf.Examples",
            records,
            records,
            f"dataset = {reader}",
        )
    code = _dict_code("features", context)
    if not lists:
        code += f"dataset = {reader}.map(fm.io.parse_example(fm.element, features))"
        parsed = records.map(io.parse_example(element, context))
        return Opened(f"{description} of tf.Examples", records, parsed, code)
    code += _dict_code("sequence_features", lists)
    code += (
        "parsed = fm.io.parse_single_sequence_example(fm.element, features, sequence_features)\n"
    )
    parsed = records.map(io.parse_single_sequence_example(element, context, lists))
    return Opened(
        f"{description} of tf.SequenceExamples",
        records,
        parsed,
        f"{code}dataset = {reader}.map(parsed)",
    )


def open_files(arguments: argparse.Namespace) -> Opened:
    """The first file decides the format of all."""
    paths = _core.expand_paths([*map(os.fsencode, arguments.paths)], _core.Remote())
    compression, head, is_tfrecord = _core.head_of(paths[0])
    kind = arguments.format or _format_of(paths[0], head, is_tfrecord)
    description = f"{kind} ({compression})" if compression else kind
    shown = [_core.printable(os.fsencode(path)) for path in arguments.paths]
    options = dict(arguments.option)
    call = ", ".join(
        [repr(shown if len(shown) > 1 else shown[0]), *(f"{k}={x!r}" for k, x in options.items())]
    )
    if kind in ("arrow", "blocks") and len(paths) > 1:
        raise ValueError(f"give one file of the format {kind} at a time")
    if kind == "blocks":
        dataset, code = Dataset.load(paths[0]), f"fm.Dataset.load({call})"
    elif kind == "arrow":
        table = optional("pyarrow.feather", "arrow").read_table(
            os.fsdecode(paths[0]), memory_map=True
        )
        dataset = Dataset.from_arrow(table, **options)
        code = f"fm.Dataset.from_arrow(pyarrow.feather.read_table({shown[0]!r}))"
    else:
        readers: dict[str, Any] = {
            "tfrecord": TFRecordDataset,
            "csv": CsvDataset,
            "jsonl": JsonLinesDataset,
        }
        readers |= {"libsvm": LibsvmDataset, "text": TextLineDataset, "parquet": ParquetDataset}
        dataset, code = readers[kind](paths, **options), f"fm.{readers[kind].__name__}({call})"
    if kind == "tfrecord" and arguments.command != "verify":
        return _examples(description, dataset, code)
    if kind in ("csv", "jsonl") and "columns" not in options:
        specs = dataset.element_spec.items()
        columns = {k: None if isinstance(spec, dict) else spec.dtype.name for k, spec in specs}
        # An inferred column takes NaN for a gap, and one with a dtype would not.
        columns = {k: None if (kind, x) == ("csv", "float64") else x for k, x in columns.items()}
        code = code.replace(call, f"{call}, columns=columns")
        return Opened(
            description, dataset, dataset, f"{_dict_code('columns', columns)}dataset = {code}"
        )
    return Opened(description, dataset, dataset, f"dataset = {code}")
