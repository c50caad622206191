"""Each invalid argument of the array, ragged, math, string, text and random ops, and its error."""

import re

import feedmill as fm
import numpy as np
import pytest

M, S, R, T = fm.math, fm.strings, fm.RaggedTensor, fm.text
Shape = fm.RaggedTensorDynamicShape
v, m = np.arange(3), np.ones((2, 3))
r = fm.ragged.constant([[1, 2], [3]])
s = fm.SparseTensor([[0, 1]], [1], [2, 2])


def draw(name, *args, **kwargs):
    return fm.evaluate(getattr(fm.random, name)(*args, **kwargs))


TYPE_ERRORS = {
    "gather: indices is needed": lambda: fm.gather(v),
    "there are 3 arguments for (x, dtype)": lambda: fm.cast(v, "int8", 1),
    'there is no argument "axes"': lambda: fm.squeeze(v, axes=0),
    "input is given twice": lambda: fm.squeeze(v, input=v),
    "x is needed, and cannot be None": lambda: M.exp(None),
    "axis must be an int, not 1.5": lambda: fm.concat([v], 1.5),
    "axis is fixed when the op is built": lambda: fm.concat([v], fm.element),
    "values must be a list, not a": lambda: fm.concat(m, 0),
    "sep must be a string, not a float": lambda: S.split("a", 1),
    "keepdims cannot be []": lambda: M.reduce_sum(v, 0, []),
    "the operands are int64 and float64": lambda: fm.concat([v, m[0]], 0),
    "expected int64, but got a float": lambda: fm.pad(v, [[1, 1]], constant_values=0.5),
    "each of values must be dense or ragged, not sparse": lambda: fm.stack([s]),
    "tensor must be dense, but is ragged": lambda: fm.reshape(r, [-1]),
    "a must be dense, but is sparse": lambda: fm.transpose(s),
    "indices must hold integers": lambda: fm.gather(v, m),
    "mask must be bool": lambda: fm.boolean_mask(v, v),
    "condition must be bool": lambda: fm.where(v, 1, 2),
    "a ragged value has no one shape": lambda: fm.shape(r),
    "out_type must hold integers": lambda: fm.size(v, "float32"),
    "dtype must be a number or bool, not string": lambda: fm.ones_like(["a"]),
    "values must hold real numbers": lambda: fm.argsort(["a"]),
    "each of on_value and off_value must be int8": lambda: fm.one_hot(v, 3, v[0], dtype="int8"),
    "the value must be sparse or ragged": lambda: fm.evaluate(fm.element.values, v),
    "an index must be an int, not 0.5": lambda: r[:, 0.5],
    "math.sqrt: int64 is not supported": lambda: M.sqrt(v),
    "a sparse value takes a scalar, or a dense factor": lambda: s + [1, 2],  # noqa: RUF005
    "input_tensor must be bool": lambda: M.reduce_any(v),
    "input_tensor must hold real numbers": lambda: M.reduce_max([1j]),
    "input_tensor must be dense or ragged": lambda: M.reduce_sum(s),
    "segment_ids must hold integers": lambda: M.unsorted_segment_sum(m, m, 2),
    "string cannot be cast to int32; use strings.to_number": lambda: fm.cast("1", "int32"),
    "input must be string": lambda: S.lower(v),
    "each of inputs must be string": lambda: S.join([v]),
    "shape must be a RaggedTensorDynamicShape": lambda: fm.ragged.broadcast_to(v, [3]),
    "dtype must be a float, not int32": lambda: draw("normal", [], dtype="int32"),
}

VALUE_ERRORS = {
    "values is empty": lambda: fm.concat([], 0),
    "axis is 2 and the rank k is 2": lambda: fm.concat([m], 2),
    "each of values must have rank 2": lambda: fm.concat([m, m[0]], 0),
    "the sizes along axis 1 differ: 3 and 2": lambda: fm.concat([m, m.T], 0),
    "the sizes along axis 1 differ: 2 and 1": lambda: fm.stack([r, r[::-1]], 2),
    "the shape [3] cannot be made [2, -1]": lambda: fm.reshape(v, [2, -1]),
    "has more than one -1": lambda: fm.reshape(v, [-1, -1]),
    "shape [-2] has a negative dimension": lambda: fm.reshape(v, [-2]),
    "the rank is 65, and the limit max_rank is 64": lambda: fm.fill([1] * 65, 0),
    "overflows int64": lambda: fm.fill([2**40, 2**40], 0),
    "value must have rank 0": lambda: fm.fill([1], v),
    "axis 0 has size 2, not 1": lambda: fm.squeeze(m, 0),
    "a ragged input needs an axis": lambda: fm.squeeze(r),
    "the shape [2, 3] is not [None, 4]": lambda: fm.ensure_shape(m, [None, 4]),
    "perm [0, 0] is not a permutation of 2 axes": lambda: fm.transpose(m, [0, 0]),
    "the index 3 is out of range for axis 0 of size 3": lambda: fm.gather(v, [3]),
    "the index -1 is out of range": lambda: fm.gather(v, [-1]),
    "the index 1 is out of range for axis 1 of size 1": lambda: r[:, 1],
    "batch_dims is 2, but indices has rank 1": lambda: fm.gather(m, v, batch_dims=2),
    "axis 0 is among the 1 batch_dims": lambda: fm.gather(m, [0, 0], 0, 1),
    "the first 1 dimensions of [2, 3] and [3] differ": lambda: fm.gather(m, v, batch_dims=1),
    "step cannot be 0": lambda: r[::0],
    "a mask of shape [3] does not fit the shape [2, 3]": lambda: fm.boolean_mask(m, v > 0),
    "give both x and y, or neither": lambda: fm.where(v > 0, v),
    "multiples must have shape [2]": lambda: fm.tile(m, [2]),
    "multiples [-2] has a negative dimension": lambda: fm.tile(v, [-2]),
    "shift must have shape [2]": lambda: fm.roll(m, 1, [0, 1]),
    "paddings must have shape [2, 2]": lambda: fm.pad(m, [[1, 1]]),
    "each of paddings must be at least 0, not -1": lambda: fm.pad(v, [[-1, 1]]),
    "paddings [3, 0] exceed the 2 items": lambda: fm.pad(v, [[3, 0]], "REFLECT"),
    'mode must be CONSTANT, REFLECT or SYMMETRIC, not "wrap"': lambda: fm.pad(v, [[0, 0]], "wrap"),
    "delta cannot be 0": lambda: fm.range(0, 3, 0),
    "a delta of 1 does not lead from 3 to 0": lambda: fm.range(3, 0),
    "depth must be at least 0, not -1": lambda: fm.one_hot(v, -1),
    "axis 0 must come after the 1 ragged ones": lambda: fm.one_hot(r, 2, axis=0),
    "maxlen must be at least 0": lambda: fm.sequence_mask(v, -1),
    "direction must be ASCENDING or DESCENDING": lambda: fm.argsort(v, direction="up"),
    "can be sorted only along their last axis": lambda: fm.argsort(r, 0),
    "row_lengths add up to 2, but there are 3 values": lambda: R.from_row_lengths(v, [2]),
    "row_starts must start at 0": lambda: R.from_row_starts(v, [1]),
    "row_starts ends at 4, but there are 3 values": lambda: R.from_row_starts(v, [0, 4]),
    "row_limits[1] = 1 follows 2": lambda: R.from_row_limits(v, [2, 1, 3]),
    "row_limits ends at 2": lambda: R.from_row_limits(v, [2]),
    "value_rowids[1] = 0 follows 1": lambda: R.from_value_rowids(v, [1, 0, 1]),
    "there are 1 value_rowids for 3 values": lambda: R.from_value_rowids(v, [0]),
    "value_rowids[2] = 2 is out of range for 2 rows": lambda: R.from_value_rowids(v, v, 2),
    "3 values do not make whole rows of length 2": lambda: R.from_uniform_row_length(v, 2),
    "give lengths or padding, not both": lambda: R.from_tensor(m, [1, 1], 0),
    "lengths must have shape [2]": lambda: R.from_tensor(m, v),
    "padding must broadcast to []": lambda: R.from_tensor(m, padding=[0, 0]),
    "tensor must have rank 3 or more": lambda: R.from_tensor(m, ragged_rank=2),
    "there are lengths for 2 of 3 dimensions": lambda: R.from_tensor(m, [v, v], ragged_rank=3),
    "the row of the entry at [0, 1] has a gap": lambda: R.from_sparse(s),
    "there are 2 new values for 3 old ones": lambda: r.with_values([1, 2]),
    "outer_axis 1 comes after inner_axis 0": lambda: r.merge_dims(1, 0),
    "default_value must have rank 0": lambda: r.to_tensor([0]),
    "starts must have shape [3]": lambda: fm.ragged.cut(v, [True]),
    "axis 0 cannot be ragged": lambda: Shape.from_dim_sizes([[1, 2]]),
    "rank must be at least 2, not 1": lambda: Shape.from_tensor(r).broadcast_to_rank(1),
    "cannot broadcast to rank 1": lambda: fm.ragged.broadcast_to(m, Shape.from_tensor(v)),
    "the shapes [2, 3] and [2] do not broadcast": lambda: M.add(m, [1, 2]),
    "axis 1 differ and do not broadcast: 2 and 1": lambda: r + [1, 2],  # noqa: RUF005
    "boundaries must be sorted": lambda: M.bucketize(v, [2, 1]),
    "must start with that of segment_ids": lambda: M.unsorted_segment_sum(m, v, 3),
    "the segment id 2 is out of range for 2 segments": lambda: M.unsorted_segment_sum(v, v, 2),
    "encoding must be UTF-8": lambda: S.lower("a", "latin-1"),
    "input_encoding must be UTF-8": lambda: S.unicode_split("a", "UTF-16"),
    "errors must be replace, ignore or strict": lambda: S.unicode_split("a", errors="x"),
    "replacement_char 55296 is no Unicode": lambda: S.unicode_split("a", replacement_char=0xD800),
    r'unicode_split: "\xff" is not UTF-8': lambda: S.unicode_split(b"\xff", errors="strict"),
    r'normalize: "\xff" is not UTF-8': lambda: S.normalize(b"\xff"),
    "normalization_form must be NFC": lambda: S.normalize("a", "NF"),
    "unit must be BYTE or UTF8_CHAR": lambda: S.length("a", "char"),
    'pos 2 is out of range for "a"': lambda: S.substr("a", 2, 1),
    "num_buckets must be at least 1": lambda: S.to_hash_bucket_fast("a", 0),
    "the rewrite": lambda: S.regex_replace("a", "a", r"\1"),
    "ngram_width must be from 1 to 65536, not 0": lambda: S.ngrams(["a"], 0),
    "ngram_width is empty": lambda: S.ngrams(["a"], []),
    "padding_width needs pad_values": lambda: S.ngrams(["a"], 2, padding_width=1),
    "pad_values must be a string or a pair": lambda: S.ngrams(["a"], 2, pad_values=["a"]),
    "by must be space or character": lambda: T.tokenize("a", "word"),
    "subword_token is empty": lambda: T.tokens_to_words(["a"], ""),
    "the index 4 is out of range": lambda: T.add_sequence_controls([v], [4], 1, 2),
    "integers need a maxval": lambda: draw("uniform", [], dtype="int32"),
    "minval 2 must be below maxval 2": lambda: draw("uniform", [], 2, 2, "int32"),
    "stddev must broadcast to []": lambda: draw("normal", [], 0, [1, 2]),
    "value must have rank 1 or more": lambda: draw("shuffle", 1),
}


@pytest.mark.parametrize("message", [*TYPE_ERRORS, *VALUE_ERRORS])
def test_message(message):
    with pytest.raises(
        TypeError if message in TYPE_ERRORS else ValueError, match=re.escape(message)
    ):
        (TYPE_ERRORS | VALUE_ERRORS)[message]()
