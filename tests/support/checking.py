"""Compares an op with its oracle, and its three forms with each other."""

import functools
import pickle

import feedmill as fm
import model
import numpy as np
import tensorflow as tf
from oracle import from_tf, to_tf

TOLERANCE = {"float16": 2e-2, "bfloat16": 1e-1, "float32": 1e-5, "complex64": 1e-5}


def _parts(value):
    """All that must be exact, and the stored values."""
    if isinstance(value, fm.SparseTensor):
        return ["sparse", value.shape, value.indices.tolist()], value.values
    if isinstance(value, fm.RaggedTensor):
        return ["ragged", [level.tolist() for level in value.nested_row_splits]], value.flat_values
    return ["dense"], np.array(value, object) if isinstance(value, bytes) else np.asarray(value)


def _assert_close_value(ours, expected):
    (our_frame, our_values), (frame, values) = _parts(ours), _parts(expected)
    assert (our_frame, our_values.dtype, our_values.shape) == (frame, values.dtype, values.shape)
    if values.dtype.kind in "biuO":
        assert our_values.tolist() == values.tolist()
    else:
        tolerance = TOLERANCE.get(values.dtype.name, 1e-12)
        wide = complex if values.dtype.kind == "c" else float
        np.testing.assert_allclose(
            our_values.astype(wide), values.astype(wide), tolerance, tolerance
        )


def as_tuple(results):
    return tuple(results) if isinstance(results, list | tuple) else results


def assert_close(ours, theirs):
    """Floats agree to TOLERANCE, with NaN and infinities in the same places; all else exactly."""
    model.each(_assert_close_value, as_tuple(ours), from_tf(as_tuple(theirs)))


def check_op(function, cases, oracle):
    """Each case is a tuple of arguments for both, and all have the same kinds, dtypes and ranks.

    The eager result must be the oracle's. The expression, saved and loaded, must give the same on a
    block of all the cases, and its inferred spec must fit, with shapes known and unknown.
    """
    results = [as_tuple(function(*case)) for case in cases]
    for case, result in zip(cases, results, strict=True):
        assert_close(result, oracle(*case))
    expression = as_tuple(function(*(fm.element[i] for i in range(len(cases[0])))))
    expression = pickle.loads(pickle.dumps(expression))
    datasets = [fm.Dataset.from_tensors(case).repeat(2).map(expression) for case in cases]
    rows = fm.Dataset.range(len(cases)).map(cases.__getitem__).map(expression)
    pairs = [(dataset, [result] * 2) for dataset, result in zip(datasets, results, strict=True)]
    for dataset, expected in [*pairs, (rows.with_options(block_rows=len(cases)), results)]:
        actual = list(dataset)
        assert repr([model.plain(x) for x in actual]) == repr([model.plain(x) for x in expected])
        for element in actual:
            fits = model.each(
                lambda spec, x: spec.is_compatible_with(x), dataset.element_spec, element
            )
            assert all(model.components(fits))


def check_with_tensorflow(function, make_case, theirs=None, count=5):
    """`function(library, *case)` for both libraries, on seeded cases."""
    cases = [make_case(np.random.default_rng(seed)) for seed in range(count)]
    cases = [case if isinstance(case, tuple) else (case,) for case in cases]
    oracle = theirs or functools.partial(function, tf)
    check_op(functools.partial(function, fm), cases, lambda *case: oracle(*to_tf(case)))
