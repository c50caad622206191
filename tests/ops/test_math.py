import contextlib
import functools
import itertools

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import scipy.special
import tensorflow as tf
from checking import check_with_tensorflow
from oracle import assert_same, to_tf

SPECIAL = [0, -0.0, 1, -1, -2, 0.5, 1e-30, 1e-9, -1e-9, 86.9, 88.5, 200, -95, -200, 705, 3e38]
SPECIAL += [np.inf, -np.inf, np.nan]
NUMBERS = samples.DTYPES[:-1]


def assert_close(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    tolerance = {2: 1e-2, 4: 1e-6}.get(ours.dtype.itemsize, 1e-6 if ours.dtype == "c8" else 1e-14)
    wide = "c16" if ours.dtype.kind == "c" else "f8"
    np.testing.assert_allclose(ours.astype(wide), theirs.astype(wide), tolerance, 1e-44)


UNARY = "negative abs sign square reciprocal floor ceil round sqrt exp expm1 log log1p"
UNARY += " sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
PLAIN_MODELS = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": scipy.special.expit,
    "softplus": lambda x: np.logaddexp(x, 0),
}


@pytest.mark.parametrize("name", [*UNARY.split(), *PLAIN_MODELS])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_unary_functions_are_numpys_at_the_edges_too(name, dtype):
    with np.errstate(all="ignore"):
        x = np.array(
            [*SPECIAL, *np.random.default_rng(0).normal(0, [[1], [9]], (2, 200)).flat]
        ).astype(dtype)
        expected = (PLAIN_MODELS.get(name) or getattr(np, name))(x.astype("f8")).astype(dtype)
    ours = getattr(fm.math, name)(x)
    assert_close(ours, expected)
    one_by_one = np.array([getattr(fm.math, name)(item) for item in x])
    assert one_by_one.tobytes() == ours.tobytes()


@pytest.mark.parametrize(
    "name", [*UNARY.split(), *PLAIN_MODELS, "real", "imag", "conj", "is_nan", "is_inf", "is_finite"]
)
def test_unary_functions_are_tensorflows_for_every_dtype_that_it_allows(name):
    allowed = []
    for dtype in ["int8", "int32", "int64", "bfloat16", "float32", "float64", "complex128"]:
        with contextlib.suppress(TypeError, tf.errors.OpError):
            getattr(tf.math, name)(np.ones(1, samples.numpy_dtype(dtype)))
            allowed.append(dtype)
    assert "float32" in allowed

    def make_case(rng, dtype):
        x = samples.tree(rng, 3, 1, dtype)
        if dtype == "complex128":  # Off the branch cuts, and well inside the range.
            return x / 50 + 0.01j
        return x if "int" in dtype else x / 10

    for dtype in allowed:
        check_with_tensorflow(
            lambda lib, x: x.with_flat_values(getattr(lib.math, name)(x.flat_values)),
            functools.partial(make_case, dtype=dtype),
            count=3,
        )


def test_float_powers_are_numpys_at_the_edges_too():
    edges = np.float32([*SPECIAL, 2, 3, -3, -0.5, 2**24 + 2])
    with np.errstate(all="ignore"):
        assert_close(fm.math.pow(edges[:, None], edges), edges[:, None] ** edges)
    assert fm.math.pow(np.float32([2, 10, -3]), 3).tolist() == [8, 1000, -27]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("name", ["squared_difference", "divide_no_nan"])
def test_other_binary_functions(name, dtype):
    def make_case(rng):
        x = samples.tree(rng, 2, 0, dtype)
        return x, samples.like(rng, x, dtype) * samples.like(rng, x, "bool")

    check_with_tensorflow(lambda lib, x, y: getattr(lib.math, name)(x, y), make_case)


def test_logic_and_clip():
    def function(lib, x, a, b):
        logic = [getattr(lib.math, f"logical_{name}")(a, b) for name in ("and", "or", "xor")]
        clip = fm.math.clip if lib is fm else tf.clip_by_value
        return *logic, lib.math.logical_not(a), clip(x, -3, 4)

    def make_case(rng):
        x = samples.tree(rng, 2, 1, "float32")
        return x, samples.like(rng, x, "bool"), samples.like(rng, x, "bool")

    check_with_tensorflow(function, make_case)


@pytest.mark.parametrize("boundaries", [[], [0.25], [-9.0, -1.5, 0.0, 0.0, 3.0, 11.0]])
@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_bucketize(boundaries, dtype):
    check_with_tensorflow(
        lambda lib, x: lib.math.bucketize(x, boundaries),
        lambda rng: samples.tree(rng, 3, 0, dtype),
        lambda x: tf.raw_ops.Bucketize(input=x, boundaries=boundaries),
    )


BINARY = "add subtract multiply divide floordiv floormod mod truediv pow minimum maximum"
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
    assert (sparse * np.float32([1, 2, 3, 4]) / [1, 1, 2, 1]).values.tolist() == [4.5]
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


@pytest.mark.parametrize("dtype", ["uint8", "bool", "int8", "float32"])
@pytest.mark.parametrize("size", [0, 1, 63, 64, 3000])
def test_a_chain_of_scalings_has_numpys_bits(dtype, size):
    def chain(x, square):
        return square(2.5 * (x / 255 - 0.485) / 0.229 + 1) * 3 - (7 - x)

    x = np.random.default_rng(size).integers(0, 256, size).astype(dtype)
    result = fm.evaluate(chain(fm.cast(fm.element, "float32"), fm.math.square), x)
    assert result.tobytes() == chain(x.astype("float32"), np.square).tobytes()
    result = fm.evaluate(fm.cast(fm.element, "float32") / 255 - 0.5, x)
    assert result.tobytes() == (x.astype("float32") / 255 - 0.5).tobytes()


@pytest.mark.parametrize("name", ["exp", "tanh", "cosh", "sigmoid"])
def test_float32_exponentials_are_within_a_few_last_places(name):
    rng = np.random.default_rng(0)
    x = np.float32([rng.uniform(-87, 87, 10**5), rng.normal(size=10**5) ** 5 % 80])
    expected = (PLAIN_MODELS.get(name) or getattr(np, name))(x.astype("f8")).astype("f4")
    np.testing.assert_array_max_ulp(getattr(fm.math, name)(x), expected, 4)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(9000, 3, 2), (7, 30, 700), (3, 2, 50_000)])
def test_large_values_meet_their_rows_and_columns(dtype, shape):
    rng = np.random.default_rng(0)
    whole = rng.integers(50, size=shape).astype(dtype)
    for kept in itertools.product([False, True], repeat=3):
        part = rng.integers(50, size=np.where(kept, shape, 1)).astype(dtype)
        assert np.array_equal(fm.math.subtract(whole, part), whole - part)
        assert np.array_equal(fm.math.subtract(part[0], whole), part[0] - whole)
        rows = fm.Dataset.from_tensor_slices((whole, part.repeat(len(whole) // len(part), 0)))
        differences = rows.map(fm.element[0] - fm.element[1] - part[0]).batch(len(whole))
        assert np.array_equal(differences.peek(), whole - part - part[0])
