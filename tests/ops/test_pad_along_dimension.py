import importlib.metadata
import runpy

import feedmill as fm
import model
import numpy as np
import pytest
import samples
from checking import check_op
from files import natives
from oracle import to_tf

# The op is pure Python. The package's compiled parts do not load beside tensorflow-cpu.
SOURCE = "tensorflow_text/python/ops/pad_along_dimension_op.py"
THEIRS = runpy.run_path(str(importlib.metadata.distribution("tensorflow-text").locate_file(SOURCE)))


def value(rng, shape, ragged_rank, dtype):
    """A value of `shape`, whose sizes along the ragged axes are random instead."""
    if ragged_rank <= 0:
        return samples.dense(rng, shape, dtype)
    inner = tuple(shape[ragged_rank + 1 :])
    return model.to_feedmill(samples.ragged(rng, ragged_rank, dtype, inner, rows=shape[0]))


def padded(lists, axis, left, right):
    return (
        [*left, *lists, *right] if axis == 0 else [padded(x, axis - 1, left, right) for x in lists]
    )


CASES = [(rank, r, axis) for rank in (1, 2, 3, 4) for r in range(rank) for axis in range(rank)]


@pytest.mark.parametrize(("rank", "ragged_rank", "axis"), CASES)
@pytest.mark.parametrize("dtype", ["int32", "string"])
@pytest.mark.parametrize("sides", ["left_pad right_pad", "left_pad", "right_pad"])
def test_results_are_tensorflow_texts(rank, ragged_rank, axis, dtype, sides):
    rng = np.random.default_rng([rank, ragged_rank, axis])

    def case():
        shape = rng.integers(1, 4, rank).tolist()
        pad_shapes = [[rng.integers(1, 3), *shape[axis + 1 :]] for _ in sides.split()]
        pads = [value(rng, pad_shape, ragged_rank - axis, dtype) for pad_shape in pad_shapes]
        return value(rng, shape, ragged_rank, dtype), *pads

    def pad_with(function, axis):
        return lambda data, *pads: function(
            data, axis, **dict(zip(sides.split(), pads, strict=True))
        )

    def oracle(*args):
        result = pad_with(THEIRS["pad_along_dimension"], axis)(*map(to_tf, args))
        if getattr(result, "ragged_rank", 0) > ragged_rank:  # It made a dense axis ragged.
            result = result.with_values(result.values.to_tensor())
        return result

    check_op(
        pad_with(fm.pad_along_dimension, axis - rank * int(rng.integers(2))),
        [case() for _ in range(3)],
        oracle,
    )


@pytest.mark.parametrize(("rank", "ragged_rank", "axis"), CASES)
def test_empty_parts_and_any_mix_of_dense_and_ragged(rank, ragged_rank, axis):
    rng = np.random.default_rng([rank, ragged_rank, axis])
    for _ in range(10):
        shape = rng.integers(0, 3, rank).tolist()
        data = value(rng, shape, ragged_rank, "int32")
        left, right = (
            value(rng, [rng.integers(3), *shape[axis + 1 :]], rng.integers(rank - axis), "int32")
            for _ in range(2)
        )
        result = fm.pad_along_dimension(data, axis, left, right)
        assert natives(result) == padded(natives(data), axis, natives(left), natives(right))
    assert natives(fm.pad_along_dimension(data, axis)) == natives(data)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"axis": 2}, ValueError, "axis must be between -k <= axis <= -1 OR 0 <= axis < k"),
        ({"axis": 0.5}, TypeError, "axis must be an int"),
        (
            {"axis": 0, "left_pad": [[1, 2]]},
            ValueError,
            r"must have shape \[None, 3\], not \[1, 2\]",
        ),
        ({"left_pad": [0.5]}, TypeError, "expected int64, but got a float"),
    ],
)
def test_mistakes(options, error, message):
    with pytest.raises(error, match=message):
        fm.pad_along_dimension(np.ones((2, 3), int), **options)
