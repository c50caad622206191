"""Feedmill streams dense, sparse and ragged data into training loops."""

from . import _preload  # noqa: F401

# isort: split
from . import (
    _core,
    _dtypes,
    _errors,
    _foreign,
    _progress,
    _specs,
    io,
    math,
    ragged,
    random,
    sparse,
    strings,
    text,
)
from ._array_ops import (
    argsort,
    boolean_mask,
    cast,
    concat,
    constant,
    ensure_shape,
    expand_dims,
    fill,
    gather,
    one_hot,
    ones_like,
    pad,
    pad_along_dimension,
    pad_to_size,
    range,
    reshape,
    roll,
    sequence_mask,
    shape,
    size,
    squeeze,
    stack,
    tile,
    transpose,
    where,
    zeros_like,
)
from ._dataset import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from ._dtypes import string, variant
from ._dynamic_shape import RaggedTensorDynamicShape
from ._errors import DataError, MissingFileError
from ._expr import Expr, col, dependent_inputs, element, evaluate, trace
from ._files import (
    CsvDataset,
    FixedLengthRecordDataset,
    JsonLinesDataset,
    LibsvmDataset,
    TextLineDataset,
    TFRecordDataset,
)
from ._iterator import Iterator
from ._limits import get_limits, set_limits
from ._parquet import ParquetDataset
from ._pipeline import AUTOTUNE
from ._ragged_tensor import RaggedTensor
from ._sparse_tensor import SparseTensor
from ._sparse_tensors_map import SparseTensorsMap
from ._specs import RaggedTensorSpec, SparseTensorSpec, TensorSpec
from ._vocabulary import Vocabulary

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "CsvDataset",
    "DataError",
    "Dataset",
    "Expr",
    "FixedLengthRecordDataset",
    "Iterator",
    "JsonLinesDataset",
    "LibsvmDataset",
    "MissingFileError",
    "ParquetDataset",
    "RaggedTensor",
    "RaggedTensorDynamicShape",
    "RaggedTensorSpec",
    "SparseTensor",
    "SparseTensorSpec",
    "SparseTensorsMap",
    "TFRecordDataset",
    "TensorSpec",
    "TextLineDataset",
    "Vocabulary",
    "argsort",
    "boolean_mask",
    "cast",
    "col",
    "concat",
    "constant",
    "dependent_inputs",
    "element",
    "ensure_shape",
    "evaluate",
    "expand_dims",
    "fill",
    "gather",
    "get_limits",
    "io",
    "math",
    "one_hot",
    "ones_like",
    "pad",
    "pad_along_dimension",
    "pad_to_size",
    "ragged",
    "random",
    "range",
    "reshape",
    "roll",
    "sequence_mask",
    "set_limits",
    "shape",
    "size",
    "sparse",
    "squeeze",
    "stack",
    "string",
    "strings",
    "text",
    "tile",
    "trace",
    "transpose",
    "variant",
    "where",
    "zeros_like",
]

_core.adopt_package(
    sparse_tensor=SparseTensor,
    ragged_tensor=RaggedTensor,
    expr=Expr,
    checked_bytes=_foreign.CheckedBytes,
    data_error=DataError,
    missing_file_error=MissingFileError,
    make_spec=_specs.make_spec,
    spec_fields=_specs.spec_fields,
    numpy_dtype=_dtypes.from_name,
    core_dtype=_dtypes.to_core,
    dataset=Dataset,
    is_hosts_fault=_errors.is_hosts_fault,
    progress=_progress.Progress,
    as_array=_foreign.as_array,
)
