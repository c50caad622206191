"""Feedmill streams dense, sparse and ragged data into training loops."""

from . import _core, _dtypes, _foreign, _specs, io, math, ragged, sparse, strings
from ._array_ops import cast, constant, pad_along_dimension, size
from ._dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from ._dtypes import string, variant
from ._errors import DataError, MissingFileError
from ._expr import Expr, col, element, evaluate
from ._files import TextLineDataset
from ._iterator import Iterator
from ._ragged_tensor import RaggedTensor
from ._sparse_tensor import SparseTensor
from ._sparse_tensors_map import SparseTensorsMap
from ._specs import RaggedTensorSpec, SparseTensorSpec, TensorSpec
from ._vocabulary import Vocabulary

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "DataError",
    "Dataset",
    "Expr",
    "Iterator",
    "MissingFileError",
    "RaggedTensor",
    "RaggedTensorSpec",
    "SparseTensor",
    "SparseTensorSpec",
    "SparseTensorsMap",
    "TensorSpec",
    "TextLineDataset",
    "Vocabulary",
    "cast",
    "col",
    "constant",
    "element",
    "evaluate",
    "io",
    "math",
    "pad_along_dimension",
    "ragged",
    "size",
    "sparse",
    "string",
    "strings",
    "variant",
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
    as_array=_foreign.as_array,
)
