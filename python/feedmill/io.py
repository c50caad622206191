"""Records and their features, serialized tensors, and saved expressions."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core, _dtypes, _specs
from ._dataset import Dataset
from ._features import (
    Feature,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
    from_native,
    to_native,
)
from ._files import TFRecordDataset
from ._operand import op
from ._pipeline import ported

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "RaggedFeature",
    "SparseFeature",
    "VarLenFeature",
    "decode_csv",
    "decode_raw",
    "deserialize_many_sparse",
    "deserialize_sparse",
    "feature_spec",
    "infer_features",
    "infer_sequence_features",
    "load_expression",
    "parse_example",
    "parse_sequence_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "parse_tensor",
    "read_file",
    "save_expression",
    "serialize_example",
    "serialize_many_sparse",
    "serialize_sparse",
    "serialize_tensor",
]

serialize_sparse = op("io.serialize_sparse")
serialize_many_sparse = op("io.serialize_many_sparse")
deserialize_sparse = op("io.deserialize_sparse")
deserialize_many_sparse = op("io.deserialize_many_sparse")
serialize_tensor = op("io.serialize_tensor")
parse_tensor = op("io.parse_tensor")
decode_raw = op("io.decode_raw")
_read_file = op("io.read_file")
_decode_csv = op("io.decode_csv")

Features = Mapping[str, Feature]


def _strings(records: object) -> object:
    """An empty list tells no dtype."""
    return np.array([], object) if isinstance(records, list) and not records else records


@ported
def read_file(filename: object, max_record_bytes: int = _core.MAX_RECORD_BYTES) -> Any:
    """The bytes of each file or URL, as they are stored."""
    name = os.fsencode(filename) if isinstance(filename, os.PathLike) else filename
    return _read_file(name, max_record_bytes)


@ported
def parse_example(serialized: object, features: Features, example_names: object = None) -> Any:
    """A dict with a field for each feature, from one tf.Example or a vector of them.

    In a pipeline, the fields that nothing reads are not decoded.
    """
    return _core.parse_example(_strings(serialized), to_native(features, "features"))


parse_single_example = parse_example


@ported
def parse_sequence_example(
    serialized: object,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: object = None,
) -> Any:
    """Three dicts from one tf.SequenceExample or a vector of them.

    They hold the context, the feature lists, and the lengths of the FixedLenSequenceFeatures.
    """
    return _core.parse_sequence_example(
        _strings(serialized),
        to_native(context_features, "context_features"),
        to_native(sequence_features, "sequence_features"),
    )


@ported
def parse_single_sequence_example(
    serialized: object,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: object = None,
) -> Any:
    """The first two results of `parse_sequence_example`."""
    return parse_sequence_example(serialized, context_features, sequence_features)[:2]


def serialize_example(fields: object) -> Any:
    """One tf.Example from a dict of values. `feature_spec` gives the features that read it."""
    return _core.serialize_example(fields)


def feature_spec(batch: Mapping[str, object]) -> dict[str, Feature]:
    """The features that give such a batch back from its serialized rows. Specs serve too.

    A dense value gives a FixedLenFeature, a sparse one of rank 2 a VarLenFeature, and a ragged one
    a RaggedFeature.
    """
    if not isinstance(batch, Mapping):
        raise TypeError(f"feature_spec: batch must be a dict, not {type(batch).__name__}")
    return from_native(_core.feature_spec({key: _specs.spec_of(x) for key, x in batch.items()}))


def _sample(records: Any, sample_size: int) -> object:
    if isinstance(records, str | os.PathLike):
        records = TFRecordDataset(records)
    if isinstance(records, Dataset):
        records = records._first(sample_size)
    sample = [records] if isinstance(records, bytes) else [*itertools.islice(records, sample_size)]
    if not sample:
        raise ValueError("infer_features: there are no records")
    return sample


def infer_features(records: object, sample_size: int = 10_000) -> dict[str, Feature]:
    """Features for the first records of a dataset, a list, or the TFRecord files of a pattern.

    A key with the same number of values in all of them gets a FixedLenFeature, and any other a
    VarLenFeature. Of SequenceExamples, this is the context.
    """
    return from_native(_core.infer_features(_sample(records, sample_size), False))


def infer_sequence_features(records: object, sample_size: int = 10_000) -> dict[str, Feature]:
    """`infer_features` for the feature lists of SequenceExamples."""
    return from_native(_core.infer_features(_sample(records, sample_size), True))


def _csv_column(default: Any) -> Feature:
    if isinstance(default, type | np.dtype | _dtypes.ObjectDType):
        return FixedLenFeature([], default)
    value = np.asarray(
        _core.constant(default), object if isinstance(default, str | bytes) else None
    )
    return FixedLenFeature([], _dtypes.of_array(value), value if value.size else None)


@ported
def decode_csv(
    records: object,
    record_defaults: Iterable[object],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Iterable[int] | None = None,
) -> Any:
    """A tuple with a tensor for each column of CSV lines.

    Each of `record_defaults` is the column's default or, if it has none, an empty array or a dtype
    such as `np.int64` or `fm.string`. A str is a default, and not the name of a dtype.
    """
    columns = _core.encode_features([("", _csv_column(x)._native()) for x in record_defaults])
    chosen = None if select_cols is None else [*select_cols]
    return _decode_csv(_strings(records), columns, field_delim, use_quote_delim, na_value, chosen)


def save_expression(expression: object, path: str | os.PathLike[str]) -> None:
    """Writes an expression, or a tuple or dict of them, with its constants and vocabularies."""
    _core.save_expression(expression, os.fsencode(path))


def load_expression(path: str | os.PathLike[str]) -> Any:
    """What `save_expression` wrote, in Python or C++. Loading runs no code."""
    return _core.load_expression(os.fsencode(path))
