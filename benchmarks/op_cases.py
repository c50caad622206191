"""How each op is called in the op benchmark. `m` is Feedmill or TensorFlow, and `i` its Inputs."""

import functools
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import feedmill as fm
import numpy as np
import scipy.sparse
import tensorflow as tf
from op_inputs import (
    ALL,
    FLOATS,
    HOLLOW,
    INTEGERS,
    NARROW,
    NESTED,
    NUMBERS,
    RANK_4,
    SKEWED,
    STRINGS,
    USUAL,
    WIDE,
    Form,
)
from tensorflow.python.ops.ragged import ragged_tensor_shape as tf_shapes

Call = Callable[[Any, Any], object]
DENSE_FORMS = (NARROW, WIDE)
ONLY_RAGGED = (SKEWED, HOLLOW, NESTED)
RAGGED_FORMS = DENSE_FORMS + ONLY_RAGGED
SPARSE_FORMS = (*DENSE_FORMS, SKEWED, HOLLOW, RANK_4)


@dataclass
class Case:
    dtypes: tuple[str, ...]
    call: Call
    tensorflow: Call | None = None
    """Where TensorFlow's form differs."""
    scipy: Callable[[Any], object] | None = None
    python: Callable[[Any], object] | None = None
    """The peer, where TensorFlow has no such op."""
    unfit: tuple[Form, ...] = ()
    """The forms of its group that the op does not take, or that make no difference to it."""
    is_lazy: bool = False
    """Feedmill's call gives an expression, which is then evaluated."""


@dataclass
class Group:
    name: str
    cases: dict[str, Case]
    unusual: tuple[Form, ...] = ()
    """On these, a case runs with its first dtype alone."""

    def cases_for(self, form: Form, dtype: str) -> Iterator[tuple[str, Case]]:
        for name, case in self.cases.items():
            is_unusual = form in self.unusual and form not in case.unfit
            if dtype in case.dtypes and (form in USUAL or (is_unusual and dtype == case.dtypes[0])):
                yield name, case


def _math(name: str, dtypes: tuple[str, ...], *operands: str) -> tuple[str, Case]:
    return f"math.{name}", Case(
        dtypes, lambda m, i: getattr(m.math, name)(*[getattr(i, operand) for operand in operands])
    )


def _reductions(numbers: str, bools: str) -> dict[str, Case]:
    def case(name: str, axis: int) -> Case:
        dtypes, operand = (FLOATS, bools) if name in ("any", "all") else (NUMBERS, numbers)
        return Case(
            dtypes, lambda m, i: getattr(m.math, f"reduce_{name}")(getattr(i, operand), axis)
        )

    names = ("sum", "prod", "mean", "min", "max", "any", "all")
    return {
        f"math.reduce_{name} axis {axis}": case(name, axis) for name in names for axis in (0, 1)
    }


_ON_FLOATS = """reciprocal floor ceil sqrt rsqrt is_nan is_inf is_finite exp expm1 log log1p sin cos
    tan asin acos atan sinh cosh tanh asinh atanh sigmoid softplus"""
_BINARY = """add subtract multiply divide squared_difference floordiv floormod minimum maximum equal
not_equal less less_equal greater greater_equal"""

ELEMENTWISE = dict(
    [
        *(_math(name, NUMBERS, "x") for name in ("negative", "abs", "sign", "square", "round")),
        *(_math(name, FLOATS, "x") for name in _ON_FLOATS.split()),
        *(_math(name, FLOATS, "complex") for name in ("real", "imag", "conj")),
        _math("acosh", FLOATS, "above_one"),
        *(_math(name, NUMBERS, "x", "y") for name in _BINARY.split()),
        _math("divide_no_nan", FLOATS, "x", "y"),
        _math("pow", NUMBERS, "x", "small"),
        _math("logical_not", FLOATS, "bools"),
        *(_math(f"logical_{name}", FLOATS, "bools", "bools") for name in ("and", "or", "xor")),
    ]
) | {
    "math.clip": Case(
        NUMBERS, lambda m, i: m.math.clip(i.x, 0, 1), lambda m, i: m.clip_by_value(i.x, 0, 1)
    ),
    "math.bucketize": Case(
        NUMBERS,
        lambda m, i: m.math.bucketize(i.x, [0.1, 0.5, 0.7, 30.0, 200.0, 600.0]),
        lambda m, i: m.raw_ops.Bucketize(input=i.x, boundaries=[0.1, 0.5, 0.7, 30.0, 200.0, 600.0]),
    ),
    "cast": Case(NUMBERS, lambda m, i: m.cast(i.x, "float64")),
}

ALONG_AXES = _reductions("x", "bools") | {
    "math.add column": Case(NUMBERS, lambda m, i: m.math.add(i.x, i.column)),
    "math.add row": Case(NUMBERS, lambda m, i: m.math.add(i.x, i.row)),
    "math.cumsum axis 0": Case(NUMBERS, lambda m, i: m.math.cumsum(i.x, 0)),
    "math.cumsum axis 1": Case(NUMBERS, lambda m, i: m.math.cumsum(i.x, 1)),
    "math.unsorted_segment_sum": Case(
        NUMBERS, lambda m, i: m.math.unsorted_segment_sum(i.x, i.row_ids, i.rows)
    ),
}

ARRAY = {
    "argsort": Case(NUMBERS, lambda m, i: m.argsort(i.x)),
    "boolean_mask": Case(ALL, lambda m, i: m.boolean_mask(i.x, i.bools)),
    "concat": Case(ALL, lambda m, i: m.concat([i.x, i.y], 1)),
    "ensure_shape": Case(ALL, lambda m, i: m.ensure_shape(i.x, [None, i.width])),
    "expand_dims": Case(ALL, lambda m, i: m.expand_dims(i.x, 1)),
    "fill": Case(ALL, lambda m, i: m.fill(i.dims, i.scalar)),
    "gather": Case(ALL, lambda m, i: m.gather(i.x, i.row_ids)),
    "gather columns": Case(NUMBERS, lambda m, i: m.gather(i.x, i.column_ids, axis=1)),
    "gather values": Case(ALL, lambda m, i: m.gather(i.flat, i.rowids)),
    "one_hot": Case(NUMBERS, lambda m, i: m.one_hot(i.classes, i.width, dtype=i.dtype)),
    "ones_like": Case(NUMBERS, lambda m, i: m.ones_like(i.x)),
    "pad": Case(ALL, lambda m, i: m.pad(i.x, [[1, 1], [2, 3]], constant_values=i.zero)),
    "pad reflect": Case(NUMBERS, lambda m, i: m.pad(i.x, [[1, 1], [1, 1]], "REFLECT")),
    "pad_to_size": Case(
        NUMBERS,
        lambda m, i: m.pad_to_size(i.x, i.rows + 9),
        lambda m, i: m.pad(i.x, [[0, 9], [0, 0]]),
    ),
    "range": Case(NUMBERS, lambda m, i: m.range(i.limit)),
    "reshape": Case(ALL, lambda m, i: m.reshape(i.x, [-1, 10])),
    "roll": Case(ALL, lambda m, i: m.roll(i.x, 3, 1)),
    "sequence_mask": Case(INTEGERS, lambda m, i: m.sequence_mask(i.classes, i.width)),
    "shape": Case(ALL, lambda m, i: m.shape(i.x)),
    "size": Case(ALL, lambda m, i: m.size(i.x)),
    "squeeze": Case(ALL, lambda m, i: m.squeeze(i.column, [1])),
    "stack": Case(ALL, lambda m, i: m.stack([i.x, i.y], 1)),
    "tile": Case(ALL, lambda m, i: m.tile(i.column, [1, i.width])),
    "transpose": Case(ALL, lambda m, i: m.transpose(i.x)),
    "where": Case(ALL, lambda m, i: m.where(i.bools, i.x, i.y)),
    "where indices": Case(FLOATS, lambda m, i: m.where(i.bools)),
    "zeros_like": Case(ALL, lambda m, i: m.zeros_like(i.x)),
}

RANDOM = {
    "random.uniform": Case(
        NUMBERS, lambda m, i: m.random.uniform([i.size], 0, 9, i.dtype), is_lazy=True
    ),
    "random.normal": Case(FLOATS, lambda m, i: m.random.normal([i.size]), is_lazy=True),
    "random.shuffle": Case(ALL, lambda m, i: m.random.shuffle(i.flat), is_lazy=True),
}


def _shape_of(m: Any, value: Any) -> Any:
    return (fm if m is fm else tf_shapes).RaggedTensorDynamicShape.from_tensor(value)


def _broadcast(m: Any, i: Any) -> object:
    shapes = fm.ragged if m is fm else tf_shapes
    shape = shapes.broadcast_dynamic_shape(_shape_of(m, i.r), _shape_of(m, i.column))
    return shapes.broadcast_to(i.column, shape)


RAGGED = _reductions("r", "r_mask") | {
    "math.equal": Case(STRINGS, lambda m, i: m.math.equal(i.r, "7")),
    "math.add": Case(NUMBERS, lambda m, i: m.math.add(i.r, i.column), unfit=(NESTED,)),
    "RaggedTensor.from_row_splits": Case(
        ALL, lambda m, i: m.RaggedTensor.from_row_splits(i.items, i.splits)
    ),
    "RaggedTensor.from_row_lengths": Case(
        ALL, lambda m, i: m.RaggedTensor.from_row_lengths(i.items, i.lengths)
    ),
    "RaggedTensor.from_row_starts": Case(
        ALL, lambda m, i: m.RaggedTensor.from_row_starts(i.items, i.starts)
    ),
    "RaggedTensor.from_row_limits": Case(
        ALL, lambda m, i: m.RaggedTensor.from_row_limits(i.items, i.limits)
    ),
    "RaggedTensor.from_value_rowids": Case(
        ALL, lambda m, i: m.RaggedTensor.from_value_rowids(i.items, i.rowids)
    ),
    "RaggedTensor.from_uniform_row_length": Case(
        ALL,
        lambda m, i: m.RaggedTensor.from_uniform_row_length(i.flat, i.width),
        unfit=ONLY_RAGGED,
    ),
    "RaggedTensor.from_tensor": Case(
        ALL, lambda m, i: m.RaggedTensor.from_tensor(i.x, i.classes), unfit=ONLY_RAGGED
    ),
    "RaggedTensor.from_tensor padding": Case(
        ALL, lambda m, i: m.RaggedTensor.from_tensor(i.x, padding=i.zero), unfit=ONLY_RAGGED
    ),
    "RaggedTensor.from_sparse": Case(
        ALL, lambda m, i: m.RaggedTensor.from_sparse(i.r_sparse), unfit=(NESTED,)
    ),
    "RaggedTensor.bounding_shape": Case(FLOATS, lambda m, i: i.r.bounding_shape()),
    "RaggedTensor.merge_dims": Case(ALL, lambda m, i: i.r_nested.merge_dims(0, 1)),
    "RaggedTensor.row_lengths": Case(FLOATS, lambda m, i: i.r.row_lengths()),
    "RaggedTensor.row_limits": Case(FLOATS, lambda m, i: i.r.row_limits()),
    "RaggedTensor.row_starts": Case(FLOATS, lambda m, i: i.r.row_starts()),
    "RaggedTensor.value_rowids": Case(FLOATS, lambda m, i: i.r.value_rowids()),
    "RaggedTensor.to_tensor": Case(ALL, lambda m, i: i.r.to_tensor(), unfit=(SKEWED,)),
    "SparseTensor.from_sequence": Case(ALL, lambda m, i: i.r.to_sparse()),
    "with_values": Case(NUMBERS, lambda m, i: i.r.with_values(i.items)),
    "with_flat_values": Case(NUMBERS, lambda m, i: i.r.with_flat_values(i.flat)),
    "index": Case(ALL, lambda m, i: i.r[3]),
    "slice": Case(ALL, lambda m, i: i.r[:, 1:-1]),
    "concat": Case(ALL, lambda m, i: m.concat([i.r, i.r], 1)),
    "gather": Case(ALL, lambda m, i: m.gather(i.r, i.row_ids)),
    "ragged.boolean_mask": Case(ALL, lambda m, i: m.ragged.boolean_mask(i.r, i.r_mask)),
    "ragged.stack": Case(ALL, lambda m, i: m.ragged.stack([i.r, i.r])),
    "ragged.broadcast_to": Case(ALL, _broadcast, unfit=(NESTED,)),
    "RaggedTensorDynamicShape.broadcast_dimension": Case(
        FLOATS,
        lambda m, i: _shape_of(m, i.column).broadcast_dimension(1, i.lengths).dimension_size(1),
    ),
    "pad_along_dimension": Case(
        ALL,
        lambda m, i: m.pad_along_dimension(i.r, 1, i.pad, i.pad),
        lambda m, i: m.concat([i.column, i.r, i.column], 1),  # As TensorFlow Text does.
        unfit=(NESTED,),
    ),
}


def _raw(name: str, *arguments: str) -> Callable[[list[Any]], object]:
    return lambda values: getattr(tf.raw_ops, name)(**dict(zip(arguments, values, strict=True)))


_add_grad = _raw("SparseAddGrad", "backprop_val_grad", "a_indices", "b_indices", "sum_indices")
_slice_grad = _raw(
    "SparseSliceGrad", "backprop_val_grad", "input_indices", "input_start", "output_indices"
)
_fill_grad = _raw("SparseFillEmptyRowsGrad", "reverse_index_map", "grad_values")
_cwise_add = _raw("SparseDenseCwiseAdd", "sp_indices", "sp_values", "sp_shape", "dense")


def through_a_map(m: Any, i: Any) -> object:
    if m is fm:
        store = fm.SparseTensorsMap()
        return store.take_many(store.add_many(i.a))
    parts = {
        "sparse_indices": i.a.indices,
        "sparse_values": i.a.values,
        "sparse_shape": i.a.dense_shape,
    }
    handles = tf.raw_ops.AddManySparseToTensorsMap(**parts, shared_name="map")
    return tf.raw_ops.TakeManySparseFromTensorsMap(
        sparse_handles=handles, dtype=i.dtype, shared_name="map"
    )


SPARSE = {
    "SparseTensor.from_dense": Case(
        ALL,
        lambda m, i: m.sparse.from_dense(i.narrow_dense),
        scipy=lambda i: scipy.sparse.coo_array(i.narrow_dense),
    ),
    "sparse.to_dense": Case(
        ALL, lambda m, i: m.sparse.to_dense(i.narrow), scipy=lambda i: i.csr_narrow.toarray()
    ),
    "sparse.reorder": Case(
        ALL, lambda m, i: m.sparse.reorder(i.unordered), scipy=lambda i: i.coo_unordered.tocsr()
    ),
    "sparse.coalesce": Case(
        NUMBERS,
        lambda m, i: m.sparse.coalesce(i.unordered),
        lambda m, i: m.sparse.reorder(i.unordered),
        lambda i: i.coo_unordered.tocsr(),
    ),
    "sparse.transpose": Case(
        ALL, lambda m, i: m.sparse.transpose(i.a), scipy=lambda i: i.csr_a.T.tocsr()
    ),
    "sparse.reshape": Case(
        ALL, lambda m, i: m.sparse.reshape(i.a, [-1, 10]), scipy=lambda i: i.csr_a.reshape(-1, 10)
    ),
    "sparse.concat": Case(
        ALL,
        lambda m, i: m.sparse.concat(1, [i.a, i.b]),
        scipy=lambda i: scipy.sparse.hstack([i.csr_a, i.csr_b]),
    ),
    "sparse.split": Case(ALL, lambda m, i: m.sparse.split(i.a, 4, 1)),
    "sparse.slice": Case(
        ALL,
        lambda m, i: m.sparse.slice(i.a, *i.box),
        scipy=lambda i: i.csr_a[1:, 1 : 1 + i.columns // 2],
    ),
    "sparse.retain": Case(ALL, lambda m, i: m.sparse.retain(i.a, i.keep)),
    "sparse.fill_empty_rows": Case(
        ALL, lambda m, i: m.sparse.fill_empty_rows(i.gaps, i.zero), unfit=(RANK_4,)
    ),
    "sparse.cross": Case(
        INTEGERS + STRINGS,
        lambda m, i: m.sparse.cross([i.a, i.column]),
        lambda m, i: m.sparse.cross([i.a, m.constant(i.column)]),
        unfit=(RANK_4,),
    ),
    "sparse.cross_hashed": Case(
        INTEGERS + STRINGS,
        lambda m, i: m.sparse.cross_hashed([i.a, i.column], 1000),
        lambda m, i: m.sparse.cross_hashed([i.a, m.constant(i.column)], 1000),
        unfit=(RANK_4,),
    ),
    "sparse.add": Case(
        NUMBERS, lambda m, i: m.sparse.add(i.a, i.b), scipy=lambda i: i.csr_a + i.csr_b
    ),
    "sparse.add dense": Case(
        NUMBERS,
        lambda m, i: m.sparse.add(i.narrow, i.narrow_dense),
        scipy=lambda i: i.csr_narrow + i.narrow_dense,
    ),
    "sparse.maximum": Case(
        NUMBERS, lambda m, i: m.sparse.maximum(i.a, i.b), scipy=lambda i: i.csr_a.maximum(i.csr_b)
    ),
    "sparse.minimum": Case(
        NUMBERS, lambda m, i: m.sparse.minimum(i.a, i.b), scipy=lambda i: i.csr_a.minimum(i.csr_b)
    ),
    "sparse.cwise_mul": Case(
        NUMBERS,
        lambda m, i: m.sparse.cwise_mul(i.a, i.side),
        lambda m, i: i.a * i.side,
        lambda i: i.csr_a * i.side,
    ),
    "sparse.cwise_div": Case(
        FLOATS,
        lambda m, i: m.sparse.cwise_div(i.a, i.side),
        lambda m, i: i.a / i.side,
        lambda i: i.csr_a / i.side,
    ),
    "sparse.cwise_add": Case(
        NUMBERS,
        lambda m, i: m.sparse.cwise_add(i.a, i.side),
        lambda m, i: _cwise_add([i.a.indices, i.a.values, i.a.dense_shape, i.side]),
    ),
    "sparse.reduce_sum": Case(
        NUMBERS, lambda m, i: m.sparse.reduce_sum(i.a, 1), scipy=lambda i: i.csr_a.sum(1)
    ),
    "sparse.reduce_sum axis 0": Case(
        NUMBERS, lambda m, i: m.sparse.reduce_sum(i.a, 0), scipy=lambda i: i.csr_a.sum(0)
    ),
    "sparse.reduce_sum sparse": Case(
        NUMBERS, lambda m, i: m.sparse.reduce_sum(i.a, 1, output_is_sparse=True)
    ),
    "sparse.reduce_max": Case(
        NUMBERS, lambda m, i: m.sparse.reduce_max(i.a, 1), scipy=lambda i: i.csr_a.max(1)
    ),
    "sparse.reduce_max sparse": Case(
        NUMBERS, lambda m, i: m.sparse.reduce_max(i.a, 1, output_is_sparse=True)
    ),
    "sparse.softmax": Case(FLOATS, lambda m, i: m.sparse.softmax(i.a)),
    "sparse.sparse_dense_matmul": Case(
        FLOATS,
        lambda m, i: m.sparse.sparse_dense_matmul(i.a, i.weights),
        scipy=lambda i: i.csr_a @ i.weights,
        unfit=(RANK_4,),
    ),
    "sparse.add_grad": Case(
        NUMBERS, lambda m, i: m.sparse.add_grad(*i.add_grad), lambda m, i: _add_grad(i.add_grad)
    ),
    "sparse.slice_grad": Case(
        NUMBERS,
        lambda m, i: m.sparse.slice_grad(*i.slice_grad),
        lambda m, i: _slice_grad(i.slice_grad),
    ),
    "sparse.fill_empty_rows_grad": Case(
        NUMBERS,
        lambda m, i: m.sparse.fill_empty_rows_grad(*i.fill_grad),
        lambda m, i: _fill_grad(i.fill_grad),
        unfit=SPARSE_FORMS,
    ),
    "sparse.bag_of_ids": Case(
        INTEGERS,
        lambda m, i: m.sparse.bag_of_ids(i.flat, 1000),
        lambda m, i: m.sparse.bincount(i.flat, minlength=1000),
        unfit=SPARSE_FORMS,
    ),
}

SERIALIZING = {
    "io.serialize_sparse": Case(ALL, lambda m, i: m.io.serialize_sparse(i.a)),
    "io.serialize_many_sparse": Case(ALL, lambda m, i: m.io.serialize_many_sparse(i.a)),
    "io.deserialize_sparse": Case(
        ALL,
        lambda m, i: m.io.deserialize_sparse(i.serialized_whole, i.dtype),
        lambda m, i: m.raw_ops.DeserializeSparse(
            serialized_sparse=i.serialized_whole, dtype=i.dtype
        ),
    ),
    "io.deserialize_many_sparse": Case(
        ALL, lambda m, i: m.io.deserialize_many_sparse(i.serialized, i.dtype)
    ),
    "SparseTensorsMap.add_many and take_many": Case(ALL, through_a_map),
}

_TOKENS = [b"%d" % n for n in range(1000)]


@functools.cache
def _vocabulary(m: Any) -> Any:
    if m is fm:
        return fm.Vocabulary(_TOKENS)
    return tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(_TOKENS, np.arange(1000)), -1
    )


_token_table = functools.cache(lambda: tf.constant(_TOKENS))

EACH_STRING = {
    "strings.split": Case(STRINGS, lambda m, i: m.strings.split(i.lines)),
    "strings.unicode_split": Case(STRINGS, lambda m, i: m.strings.unicode_split(i.lines, "UTF-8")),
    "strings.join": Case(STRINGS, lambda m, i: m.strings.join([i.r, i.r], " ")),
    "strings.lower": Case(STRINGS, lambda m, i: m.strings.lower(i.lines)),
    "strings.lower utf-8": Case(STRINGS, lambda m, i: m.strings.lower(i.lines, "utf-8")),
    "strings.normalize": Case(
        STRINGS,
        lambda m, i: m.strings.normalize(i.lines),
        python=lambda i: [unicodedata.normalize("NFKC", line) for line in i.decoded_lines],
    ),
    "strings.strip": Case(STRINGS, lambda m, i: m.strings.strip(i.lines)),
    "strings.length": Case(STRINGS, lambda m, i: m.strings.length(i.r)),
    "strings.substr": Case(STRINGS, lambda m, i: m.strings.substr(i.lines, 2, 5)),
    "strings.regex_full_match": Case(
        STRINGS, lambda m, i: m.strings.regex_full_match(i.lines, r"\w+ to.*")
    ),
    "strings.regex_replace": Case(
        STRINGS, lambda m, i: m.strings.regex_replace(i.lines, "to|a", "_")
    ),
    "strings.starts_with": Case(
        STRINGS,
        lambda m, i: m.strings.starts_with(i.r, "1"),
        lambda m, i: m.strings.regex_full_match(i.r, "1.*"),
    ),
    "strings.ends_with": Case(
        STRINGS,
        lambda m, i: m.strings.ends_with(i.r, "1"),
        lambda m, i: m.strings.regex_full_match(i.r, ".*1"),
    ),
    "strings.to_number": Case(STRINGS, lambda m, i: m.strings.to_number(i.r)),
    "strings.to_hash_bucket_fast": Case(
        STRINGS, lambda m, i: m.strings.to_hash_bucket_fast(i.r, 1000)
    ),
    "Vocabulary.lookup": Case(STRINGS, lambda m, i: _vocabulary(m).lookup(i.r)),
    "Vocabulary.reverse_lookup": Case(
        STRINGS,
        lambda m, i: _vocabulary(m).reverse_lookup(i.r_ids),
        lambda m, i: m.gather(_token_table(), i.r_ids),
    ),
}


def _to_words(m: Any, i: Any) -> object:
    starts = m.strings.regex_full_match(i.subwords, "▁.*")
    words = m.RaggedTensor.from_row_starts(i.subwords.values, m.where(starts.values)[:, 0])
    return m.RaggedTensor.from_row_lengths(words, m.reduce_sum(m.cast(starts, "int64"), 1))


def _with_controls(m: Any, i: Any) -> object:
    ids = m.concat([i.column, i.r, i.column], 1)
    return ids, ids.row_lengths()


SEQUENCES = {
    "strings.reduce_join": Case(STRINGS, lambda m, i: m.strings.reduce_join(i.r, 1, separator=" ")),
    "strings.ngrams": Case(STRINGS, lambda m, i: m.strings.ngrams(i.r, 2)),
    "text.tokenize": Case(
        STRINGS,
        lambda m, i: m.text.tokenize(i.lines),
        lambda m, i: m.strings.split(i.lines),
        unfit=RAGGED_FORMS,
    ),
    "text.detokenize": Case(
        STRINGS,
        lambda m, i: m.text.detokenize(i.r),
        lambda m, i: m.strings.reduce_join(i.r, -1, separator=" "),
    ),
    "text.tokens_to_chars": Case(
        STRINGS,
        lambda m, i: m.text.tokens_to_chars(i.r),
        lambda m, i: m.strings.unicode_split(i.r, "UTF-8"),
        unfit=RAGGED_FORMS,
    ),
    "text.tokens_to_words": Case(
        STRINGS, lambda m, i: m.text.tokens_to_words(i.subwords, "▁"), _to_words, unfit=(NESTED,)
    ),
    "text.add_sequence_controls": Case(
        INTEGERS,
        lambda m, i: m.text.add_sequence_controls(i.r, None, 1, 2),
        _with_controls,
        unfit=(NESTED,),
    ),
    "text.word_count": Case(
        STRINGS, lambda m, i: m.text.word_count(i.r), lambda m, i: i.r.row_lengths()
    ),
}

GROUPS = [
    Group("sparse", SPARSE, SPARSE_FORMS),
    Group("serializing", SERIALIZING, SPARSE_FORMS),
    Group("ragged", RAGGED, RAGGED_FORMS),
    Group("dense arrays", ARRAY, DENSE_FORMS),
    Group("random", RANDOM),
    Group("element-wise math", ELEMENTWISE),
    Group("math along axes", ALONG_AXES, DENSE_FORMS),
    Group("strings", EACH_STRING),
    Group("token sequences", SEQUENCES, RAGGED_FORMS),
]
