import itertools

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from oracle import assert_same, to_tf

SPECIAL = [0, -0.0, 1, -1, -2, 0.5, 1e-30, 1e-9, -1e-9, 86.9, 88.5, 200, -95, -200, 705, 3e38]
SPECIAL += [np.inf, -np.inf, np.nan]
NUMBERS = samples.DTYPES[:-1]


def assert_close(ours, theirs):
    assert ours.dtype == theirs.dtype
    tolerance = {2: 1e-2, 4: 1e-6}.get(ours.dtype.itemsize, 1e-6 if ours.dtype == "c8" else 1e-14)
    wide = "c16" if ours.dtype.kind == "c" else "f8"
    np.testing.assert_allclose(ours.astype(wide), theirs.astype(wide), tolerance, 1e-44)


@pytest.mark.parametrize(
    "name", ["negative", "abs", "floor", "ceil", "sqrt", "exp", "log", "log1p"]
)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_unary_functions_are_numpys_at_the_edges_too(name, dtype):
    with np.errstate(all="ignore"):
        x = np.array([*SPECIAL, *np.random.default_rng(0).normal(0, 9, 300)]).astype(dtype)
        expected = getattr(np, name)(x.astype("f8")).astype(dtype)
    ours = getattr(fm.math, name)(x)
    assert_close(ours, expected)
    one_by_one = np.array([getattr(fm.math, name)(item) for item in x])
    assert one_by_one.tobytes() == ours.tobytes()


BINARY = "add subtract multiply divide floordiv floormod pow minimum maximum"
BINARY += " equal not_equal less less_equal greater greater_equal"


@pytest.mark.parametrize("name", BINARY.split())
@pytest.mark.parametrize(
    "dtype", ["int8", "int32", "int64", "uint8", "bfloat16", "float32", "float64"]
)
def test_binary_functions_are_tensorflows(name, dtype):
    if (name, dtype) == ("pow", "uint8"):
        dtype = "int16"  # TensorFlow has no unsigned power.
    rng = np.random.default_rng(0)
    for a_shape, b_shape in [
        ((2000,), (2000,)),
        ((2000,), ()),
        ((), (3,)),
        ((3, 1, 2), (4, 1)),
        ((0, 2), (2,)),
    ]:
        a, b = samples.dense(rng, a_shape, dtype), samples.dense(rng, b_shape, dtype)
        b = np.where(b == 0, 1, np.abs(b.astype(int)) % 4 if name == "pow" else b).astype(b.dtype)
        assert_close(
            getattr(fm.math, name)(a, b), getattr(tf.math, name)(to_tf(a), to_tf(b)).numpy()
        )


def test_nan_wins_in_minimum_and_maximum():
    for function in (fm.math.minimum, fm.math.maximum):
        assert np.isnan(function([np.nan, 1], [1, np.nan])).all()


def test_integer_edge_cases_do_not_trap():
    least = np.int64(-(2**63))
    assert (fm.math.floordiv(least, -1), fm.math.floormod(least, -1)) == (least, 0)
    with pytest.raises(fm.DataError, match="negative power -1"):
        fm.math.pow(2, -1)


@pytest.mark.filterwarnings("ignore")
def test_casts_are_tensorflows():
    rng = np.random.default_rng(0)
    for source, target in itertools.product(NUMBERS, NUMBERS):
        x = samples.dense(rng, (70,), source)
        if target.startswith("uint") and source not in ("bool", "int8", "int64"):
            x = np.abs(x).astype(x.dtype)  # A negative float has no defined result.
        if not (source.startswith("complex") and target == "bool"):
            assert_same(fm.cast(x, target), tf.cast(to_tf(x), target))
    halfway = np.float32([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-11, 1 + 3 * 2**-11, 1e30, np.inf])
    for half in ("float16", "bfloat16"):
        assert_same(fm.cast(halfway, half), tf.cast(halfway, half))
    assert fm.cast([np.nan, 1e20, -1e20], "int32").tolist() == [0, 2**31 - 1, -(2**31)]


def test_operators_on_rows_of_different_shapes():
    rng = np.random.default_rng(0)
    rows = [
        (rng.integers(1, 9, (n % 3, 1 + n % 2)), rng.integers(1, 9, 1 + n % 2), np.int64(n))
        for n in range(40)
    ]

    def formula(a, b, c):
        return (
            -a * b + 7 // b - c % 3,
            abs(1 - a) ** 2 / b,
            ((a > b) | ~(c <= 5)) & (a != 2),
            3 - c,
        )

    ours = fm.Dataset.from_generator(lambda: rows).map(formula(*(fm.element[i] for i in range(3))))
    for block_rows in (1, 40):
        actual = ours.with_options(block_rows=block_rows)
        assert [model.plain(x) for x in actual] == [model.plain(formula(*row)) for row in rows]


def test_sparse_and_ragged_operands_keep_their_structure():
    sparse, ragged = fm.SparseTensor([[2]], [3.0], [4]), fm.ragged.constant([[1, 2], [], [3]])
    assert (2 * sparse + 1).to_dense().tolist() == [0, 0, 7, 0]
    assert (ragged * ragged - 1).to_list() == [[0, 3], [], [8]]
    with pytest.raises(fm.DataError, match="sizes along axis 1 differ: 2 and 1"):
        ragged + fm.ragged.constant([[1], [2], [3]])
    with pytest.raises(TypeError, match="cannot be combined"):
        sparse + sparse


def test_an_op_never_overwrites_what_something_else_uses():
    x = np.float32([1, 2])
    shared = fm.element * 2
    results = fm.evaluate((shared + 1, -shared, shared), x)
    assert [r.tolist() for r in (*results, x)] == [[3, 5], [-2, -4], [2, 4], [1, 2]]


@pytest.mark.parametrize("misuse", [bool, len, list, np.asarray])
def test_an_expression_is_not_a_value(misuse):
    with pytest.raises(TypeError, match="has no value until it runs"):
        misuse(fm.element > 1)
