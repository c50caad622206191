"""Each sparse op beside TensorFlow's, which gets its input in row-major order."""

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import tensorflow as tf
from checking import assert_close, check_op
from oracle import from_tf, to_tf

RANKS = [1, 2, 3, 4]
REAL = [
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "float16",
    "bfloat16",
    "float32",
    "float64",
]
NUMBERS = [*REAL, "complex64", "complex128"]
ANY = ["bool", "int32", "float32", "complex128", "string"]
raw = tf.raw_ops


@pytest.fixture
def rng(request):
    return np.random.default_rng(list(request.node.name.encode()))


def shapes(rng, rank, least=0):
    """Some shapes, the first with a dimension of the least size."""
    result = rng.integers(max(least, 1), 5 if rank > 1 else 30, (5, rank))
    result[0, rng.integers(rank)] = least
    return result.tolist()


def sparse(rng, shape, dtype, ordered=False):
    return model.to_feedmill(samples.sparse(rng, shape, dtype, ordered))


def ordered(value):
    if not isinstance(value, fm.SparseTensor):
        return to_tf(value)
    order = np.lexsort(value.indices.T[::-1])
    return tf.SparseTensor(value.indices[order], to_tf(value.values[order]), value.dense_shape)


def on_ordered(function):
    return lambda *args: function(*map(ordered, args))


def parts(tensor):
    return tensor.indices, tensor.values, tensor.dense_shape


def keywords(tensor, *names):
    return dict(zip(names, parts(tensor), strict=True))


def reordered(function):
    """For an op that keeps the order of its input's entries."""
    return lambda *args: model.each(fm.sparse.reorder, function(*args))


@pytest.mark.parametrize(
    "dtype", ["int8", "int16", "int32", "int64", "float32", "float64", "complex64"]
)
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("threshold", [0, 6])
def test_add(rng, dtype, rank, threshold):
    cases = [(sparse(rng, s, dtype), sparse(rng, s, dtype)) for s in shapes(rng, rank, 1)]
    oracle = on_ordered(lambda a, b: tf.sparse.add(a, b, threshold))
    check_op(lambda a, b: fm.sparse.add(a, b, threshold), cases, oracle)


def test_add_keeps_nan_and_compares_in_the_values_precision():
    a, b = (fm.SparseTensor([[0], [1]], np.float32(x), [2]) for x in ([np.inf, 0.7], [-np.inf, 0]))
    np.testing.assert_equal(fm.sparse.add(a, b, 0.7).values, np.float32([np.nan, 0.7]))


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("rank", RANKS)
def test_add_to_dense(rng, dtype, rank):
    cases = [(sparse(rng, s, dtype), samples.dense(rng, s, dtype)) for s in shapes(rng, rank)]
    check_op(fm.sparse.add, cases, on_ordered(tf.sparse.add))
    check_op(lambda a, b: fm.sparse.add(b, a), cases, on_ordered(tf.sparse.add))


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_extrema(rng, dtype, rank, name):
    cases = [(sparse(rng, s, dtype), sparse(rng, s, dtype)) for s in shapes(rng, rank, 1)]
    check_op(getattr(fm.sparse, name), cases, on_ordered(getattr(tf.sparse, name)))


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("name", ["Mul", "Div", "Add"])
def test_cwise(rng, dtype, rank, name):
    def side(shape):
        values = samples.dense(
            rng, [n if rng.random() < 0.6 else 1 for n in shape[rank // 2 :]], dtype
        )
        return values if "float" in dtype else np.where(values == 0, 1, values).astype(dtype)

    def oracle(x, dense):
        x = to_tf(x)
        names = keywords(x, "sp_indices", "sp_values", "sp_shape")
        return x.with_values(getattr(raw, f"SparseDenseCwise{name}")(**names, dense=dense))

    cases = [(sparse(rng, s, dtype), side(s)) for s in shapes(rng, rank, 1)]
    check_op(getattr(fm.sparse, f"cwise_{name.lower()}"), cases, oracle)


@pytest.mark.parametrize(
    "dtype", ["int32", "float16", "float32", "float64", "complex64", "complex128"]
)
@pytest.mark.parametrize("adjoint_a", [False, True])
@pytest.mark.parametrize("adjoint_b", [False, True])
@pytest.mark.parametrize("sparse_first", [True, False])
def test_matmul(rng, dtype, adjoint_a, adjoint_b, sparse_first):
    def case(m, k, n):
        sizes = (k, m) if adjoint_a else (m, k), (n, k) if adjoint_b else (k, n)
        makers = (sparse, samples.dense) if sparse_first else (samples.dense, sparse)
        return tuple(make(rng, size, dtype) for make, size in zip(makers, sizes, strict=True))

    def oracle(a, b):
        a, b = (x.to_dense() if isinstance(x, fm.SparseTensor) else x for x in (a, b))
        return tf.matmul(a, b, adjoint_a=adjoint_a, adjoint_b=adjoint_b)

    cases = [case(*sizes) for sizes in [*shapes(rng, 3), (3, 4, 37)]]
    check_op(lambda a, b: fm.sparse.sparse_dense_matmul(a, b, adjoint_a, adjoint_b), cases, oracle)
    if sparse_first:
        ours = fm.sparse.sparse_dense_matmul(*cases[-1], adjoint_a, adjoint_b)
        assert_close(
            ours, tf.sparse.sparse_dense_matmul(*map(ordered, cases[-1]), adjoint_a, adjoint_b)
        )


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint16", "float16", "float32", "complex64"])
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("name", ["reduce_sum", "reduce_max"])
@pytest.mark.parametrize("output_is_sparse", [False, True])
def test_reductions(rng, dtype, rank, name, output_is_sparse):
    dtype = "float64" if (name, dtype) == ("reduce_max", "complex64") else dtype
    cases = [(sparse(rng, s, dtype),) for s in shapes(rng, rank, 1)]
    for axis in (None, 0, -1, rng.permutation(rank)[:2].tolist()):
        options = {
            "axis": axis,
            "keepdims": bool(rng.integers(2)),
            "output_is_sparse": output_is_sparse,
        }
        oracle = on_ordered(lambda x, options=options: getattr(tf.sparse, name)(x, **options))
        check_op(lambda x, options=options: getattr(fm.sparse, name)(x, **options), cases, oracle)


@pytest.mark.parametrize("values", [[np.nan, 1, -2], [1, np.nan, -2]])
def test_reduce_max_lets_nan_win_in_any_order(values):
    tensor = fm.SparseTensor([[0, 0], [0, 1], [2, 0]], values, [3, 2])
    np.testing.assert_equal(fm.sparse.reduce_max(tensor, 1), [np.nan, 0, -2])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("rank", [2, 3, 4])
def test_softmax(rng, dtype, rank):
    cases = [(sparse(rng, s, dtype),) for s in shapes(rng, rank)]
    check_op(fm.sparse.softmax, cases, on_ordered(tf.sparse.softmax))


def test_softmax_at_the_edges():
    indices = [[row, column] for row in range(3) for column in range(2)]
    tensor = fm.SparseTensor(indices, [1000, 999, -np.inf, 0, np.inf, 0], [3, 2])
    assert_close(fm.sparse.softmax(tensor), tf.sparse.softmax(to_tf(tensor)))


@pytest.mark.parametrize("dtype", ANY)
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("expand", [False, True])
def test_concat(rng, dtype, rank, expand):
    for axis in range(-1, rank):

        def varied(shape, axis=axis):
            return [
                rng.integers(4) if expand or i == axis % rank else n for i, n in enumerate(shape)
            ]

        cases = [tuple(sparse(rng, varied(s), dtype) for _ in range(3)) for s in shapes(rng, rank)]
        oracle = on_ordered(lambda *xs, axis=axis: tf.sparse.concat(axis, list(xs), expand))
        check_op(lambda *xs, axis=axis: fm.sparse.concat(axis, xs, expand), cases, oracle)


@pytest.mark.parametrize("dtype", ANY)
@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("count", [1, 3])
def test_split(rng, dtype, rank, count):
    cases = [(sparse(rng, s, dtype),) for s in shapes(rng, rank, 3)]
    for axis in {0, -1}:
        ours = reordered(lambda x, axis=axis: tuple(fm.sparse.split(x, count, axis)))
        check_op(ours, cases, on_ordered(lambda x, axis=axis: tf.sparse.split(x, count, axis)))


@pytest.mark.parametrize("dtype", ANY)
@pytest.mark.parametrize("rank", RANKS)
def test_slice_and_retain(rng, dtype, rank):
    cases = [
        (sparse(rng, s, dtype), rng.integers(3, size=rank), rng.integers(6, size=rank))
        for s in shapes(rng, rank)
    ]
    check_op(reordered(fm.sparse.slice), cases, on_ordered(tf.sparse.slice))
    cases = [(x, rng.random(len(x.values)) < 0.5) for x, _, _ in cases]
    check_op(fm.sparse.retain, cases, lambda x, keep: tf.sparse.retain(to_tf(x), keep))


def test_a_slice_may_be_as_long_as_an_int64():
    part = fm.sparse.slice(fm.SparseTensor([[0], [2]], [5, 6], [3]), [1], [2**63 - 1])
    assert part.to_dense().tolist() == [0, 6]


@pytest.mark.parametrize("dtype", ["int32", "string"])
@pytest.mark.parametrize("rank", RANKS)
def test_reshape_and_transpose(rng, dtype, rank):
    tensors = [sparse(rng, s, dtype) for s in shapes(rng, rank, 1)]
    cases = [(x, np.array([1, -1, *x.shape[1:][::-1]])) for x in tensors]
    check_op(fm.sparse.reshape, cases, lambda x, shape: tf.sparse.reshape(to_tf(x), shape))
    for perm in (None, rng.permutation(rank).tolist()):
        oracle = on_ordered(lambda x, perm=perm: tf.sparse.transpose(x, perm))
        check_op(lambda x, perm=perm: fm.sparse.transpose(x, perm), [(x,) for x in tensors], oracle)


@pytest.mark.parametrize("largest", [50, 2**40, 2**62])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_reorder_with_indices_of_any_width(rng, largest, rank):
    indices = rng.permutation(np.unique(rng.integers(largest, size=(3000, rank)), axis=0))
    tensor = fm.SparseTensor(indices, np.arange(len(indices)), [largest] * rank)
    assert_close(fm.sparse.reorder(tensor), ordered(tensor))


@pytest.mark.parametrize("dtype", ANY)
@pytest.mark.parametrize("rank", RANKS)
def test_fill_empty_rows(rng, dtype, rank):
    def oracle(x, default):
        x = to_tf(x)
        names = keywords(x, "indices", "values", "dense_shape")
        indices, values, *rest = raw.SparseFillEmptyRows(**names, default_value=to_tf(default))
        return tf.SparseTensor(indices, values, x.dense_shape), *rest

    cases = [(sparse(rng, s, dtype), samples.dense(rng, (), dtype)) for s in shapes(rng, rank, 1)]
    check_op(lambda x, default: fm.sparse.fill_empty_rows(x, default, True), cases, oracle)
    assert len(fm.sparse.fill_empty_rows(*cases[0])) == 2


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize("rank", RANKS)
def test_gradients(rng, dtype, rank):
    def gradient(tensor):
        return samples.dense(rng, [len(tensor.values)], dtype)

    def by_name(op, *names):
        return lambda *args: op(**dict(zip(names, args, strict=True)))

    sums, slices, fills = [], [], []
    for shape in shapes(rng, rank, 2):
        a, b = sparse(rng, shape, "int32", True), sparse(rng, shape, "int32", True)
        total = from_tf(tf.sparse.add(to_tf(a), to_tf(b), 20))
        sums.append((gradient(total), a.indices, b.indices, total.indices))
        start = rng.integers(2, size=rank)
        part = from_tf(tf.sparse.slice(to_tf(a), start, [2] * rank))
        slices.append((gradient(part), a.indices, start, part.indices))
        filled, _, reverse = fm.sparse.fill_empty_rows(a, 0, True)
        fills.append((reverse, gradient(filled)))
    oracle = by_name(
        raw.SparseAddGrad, "backprop_val_grad", "a_indices", "b_indices", "sum_indices"
    )
    check_op(fm.sparse.add_grad, sums, oracle)
    oracle = by_name(
        raw.SparseSliceGrad, "backprop_val_grad", "input_indices", "input_start", "output_indices"
    )
    check_op(fm.sparse.slice_grad, slices, oracle)
    oracle = by_name(raw.SparseFillEmptyRowsGrad, "reverse_index_map", "grad_values")
    check_op(fm.sparse.fill_empty_rows_grad, fills, oracle)

    backprop, a_indices, b_indices, sum_indices = sums[-1]
    backwards = fm.sparse.add_grad(backprop[::-1], a_indices[::-1], b_indices, sum_indices[::-1])
    assert backwards[0][::-1].tolist() == fm.sparse.add_grad(*sums[-1])[0].tolist()


def cross_cases(rng, kinds):
    def feature(kind, rows):
        make = sparse if kind[0] == "s" else samples.dense
        value = make(
            rng, (rows, 6 if kind[0] == "s" else 2), "string" if kind[1] == "s" else "int64"
        )
        return value if kind[1] == "s" else fm.math.multiply(value, 0x123456789AB)

    return [tuple(feature(kind, rows) for kind in kinds.split()) for rows in (1, 4, 9)]


# Sparse or dense, and then strings or integers.
CROSSED = ["ss", "si", "ss si", "ds ss", "di si ds ss", "ds di"]


@pytest.mark.parametrize("kinds", CROSSED)
def test_cross_and_cross_hashed(rng, kinds):
    cases = cross_cases(rng, kinds)
    for name, options in [
        ("cross", {}),
        ("cross", {"separator": ""}),
        ("cross_hashed", {}),
        ("cross_hashed", {"num_buckets": 97, "hash_key": 0}),
        ("cross_hashed", {"num_buckets": 1000, "hash_key": 12345}),
    ]:
        ours, theirs = getattr(fm.sparse, name), getattr(tf.sparse, name)
        oracle = on_ordered(lambda *xs, f=theirs, options=options: f(list(xs), **options))
        check_op(lambda *xs, f=ours, options=options: f(xs, **options), cases, oracle)


@pytest.mark.parametrize(
    ("kinds", "strong"),  # TensorFlow crashes on a dense integer with the strong hash.
    [
        (kinds, strong)
        for kinds in CROSSED
        for strong in (False, True)
        if not (strong and "di" in kinds)
    ],
)
@pytest.mark.parametrize("num_buckets", [0, 101])
def test_sparse_cross_hashed(rng, kinds, strong, num_buckets):
    options = {"num_buckets": num_buckets, "strong_hash": strong, "salt": [137, 173]}

    def oracle(*xs):
        tensors = [x for x in xs if isinstance(x, tf.SparseTensor)]
        return tf.SparseTensor(
            *raw.SparseCrossHashed(
                indices=[x.indices for x in tensors],
                values=[x.values for x in tensors],
                shapes=[x.dense_shape for x in tensors],
                dense_inputs=[x for x in xs if not isinstance(x, tf.SparseTensor)],
                **options,
            )
        )

    check_op(
        lambda *xs: fm.sparse.cross_hashed(xs, **options),
        cross_cases(rng, kinds),
        on_ordered(oracle),
    )


def test_a_result_of_another_rank_fails_alone():
    targets = [[4], [4], [2, 2], [4]]
    rows = fm.Dataset.from_tensor_slices(fm.ragged.constant(targets)).with_options(block_rows=4)
    iterator = iter(rows.map(fm.sparse.reshape(fm.SparseTensor([[3]], [1], [4]), fm.element)))
    assert [next(iterator).shape for _ in range(2)] == [(4,), (4,)]
    with pytest.raises(fm.DataError, match=r"element 2: .* the first result fixed"):
        next(iterator)
    assert next(iterator).shape == (4,)


def test_cost_follows_the_entries_and_not_the_shape():
    wide = fm.SparseTensor([[1, 2**40 - 1], [0, 5]], [3, 4], [2, 2**40])
    tall = fm.sparse.transpose(wide)
    assert fm.sparse.add(wide, wide).values.tolist() == [8, 6]
    assert fm.sparse.reduce_sum(wide, 1).tolist() == [4, 3]
    assert fm.sparse.reduce_max(wide, 0, output_is_sparse=True).indices.tolist() == [
        [5],
        [2**40 - 1],
    ]
    assert fm.sparse.reshape(wide, [-1]).indices.tolist() == [[2**41 - 1], [5]]
    assert fm.sparse.concat(1, [wide, wide]).shape == (2, 2**41)
    assert [len(part.values) for part in fm.sparse.split(wide, 3, 1)] == [1, 0, 1]
    assert fm.sparse.cwise_mul(wide, [[2], [3]]).values.tolist() == [9, 8]
    assert fm.sparse.cross([tall, tall]).values.tolist() == [b"4_X_4", b"3_X_3"]


X = fm.SparseTensor([[0, 1]], [1.0], [2, 3])
IDS = X.with_values([1])
TWICE = fm.SparseTensor([[0, 1], [0, 1]], [1.0, 2.0], [2, 3])
OTHER = fm.SparseTensor([[0, 1]], [1.0], [4, 2])
sp = fm.sparse


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda: sp.add(X, OTHER), ValueError, r"the shapes \[2, 3\] and \[4, 2\] differ"),
        (lambda: sp.add(X, [[1.0]]), ValueError, r"the shapes \[2, 3\] and \[1, 1\] differ"),
        (lambda: sp.add([1], [1]), TypeError, "one operand must be sparse"),
        (lambda: sp.add(X, IDS), TypeError, "float32 and int32"),
        (lambda: sp.add(X, TWICE), fm.DataError, r"\[0, 1\] is repeated"),
        (lambda: sp.maximum(X, [1.0]), TypeError, "sp_b must be sparse"),
        (lambda: sp.minimum(*[X.with_values([1j])] * 2), TypeError, "must hold real numbers"),
        (lambda: sp.cwise_mul(X, [1, 2]), ValueError, r"\[2\] does not broadcast"),
        (lambda: sp.cwise_add(X, [[[1]]]), ValueError, "does not broadcast"),
        (lambda: sp.cwise_div(IDS, 0), fm.DataError, "1 is divided by zero"),
        (lambda: sp.sparse_dense_matmul(X, [[1], [1]]), ValueError, "inner dimensions .* 3 and 2"),
        (lambda: sp.sparse_dense_matmul(X, [1, 1, 1]), ValueError, "b must have rank 2"),
        (lambda: sp.sparse_dense_matmul(X, X), TypeError, "one operand must be sparse"),
        (lambda: sp.reduce_sum(X, 2), ValueError, "axis is 2 and the rank k is 2"),
        (lambda: sp.reduce_sum(X, 0.5), TypeError, "must be an int"),
        (lambda: sp.reduce_sum(X.with_values(["a"])), TypeError, "must hold numbers"),
        (lambda: sp.reduce_max(TWICE), fm.DataError, "is repeated"),
        (lambda: sp.softmax(IDS), TypeError, "must hold floats"),
        (lambda: sp.concat(0, []), ValueError, "sp_inputs is empty"),
        (lambda: sp.concat(0, [X, OTHER]), ValueError, "differ along axis 1"),
        (lambda: sp.concat(0, [X, sp.reshape(X, [6])]), ValueError, "must have rank 2"),
        (lambda: sp.concat(0, [fm.SparseTensor([], [], [2**62])] * 2), ValueError, "overflows"),
        (lambda: sp.split(X, 3, 0), ValueError, "num_split must be from 1 to 2, not 3"),
        (lambda: sp.slice(X, [-1, 0], [1, 1]), ValueError, "start must be at least 0, not -1"),
        (lambda: sp.slice(X, [0, 0], [1, -1]), ValueError, "size must be at least 0, not -1"),
        (lambda: sp.slice(X, [0], [1, 1]), ValueError, r"start must have shape \[2\]"),
        (lambda: sp.reshape(X, [4, -1]), ValueError, r"\[2, 3\] cannot be made \[4, -1\]"),
        (lambda: sp.reshape(X, [-1, -1]), ValueError, "more than one -1"),
        (lambda: sp.reshape(X, [0, -1]), ValueError, "could be any size"),
        (lambda: sp.reshape(X, [-2, -3]), ValueError, "negative dimension"),
        (lambda: sp.transpose(X, [0, 0]), ValueError, r"perm \[0, 0\] is not a permutation"),
        (lambda: sp.retain(X, [True, True]), fm.DataError, "2 values for 1 entries"),
        (lambda: sp.fill_empty_rows(X, [0]), ValueError, "default_value must have rank 0"),
        (lambda: sp.fill_empty_rows(fm.SparseTensor([], [], [2, 0]), 0), fm.DataError, "no place"),
        (lambda: sp.fill_empty_rows_grad([2], [1.0]), fm.DataError, "holds 2, but there are 1"),
        (lambda: sp.add_grad([1.0], [[0]], [[0]], [[0], [1]]), ValueError, "sum_indices must have"),
        (lambda: sp.slice_grad([1.0], [[0]], [0, 0], [[0]]), ValueError, "input_start must have"),
        (lambda: sp.cross([]), ValueError, "inputs is empty"),
        (lambda: sp.cross([X]), TypeError, "of strings or integers"),
        (lambda: sp.cross([IDS, [[1]]]), ValueError, "the inputs have 2 and 1 rows"),
        (lambda: sp.cross([np.ones((1, 2**16), int)] * 4), ValueError, "overflows"),
        (lambda: sp.cross_hashed([IDS], -1), ValueError, "num_buckets must be at least 0"),
        (lambda: sp.cross_hashed([IDS], strong_hash=True), ValueError, "needs a salt"),
        (lambda: sp.cross_hashed([IDS], salt=[1]), ValueError, "salt must be two numbers"),
        (lambda: sp.cross_hashed([IDS], 0, 5, salt=[1, 2]), ValueError, "hash_key cannot be"),
    ],
)
def test_mistakes(use, error, message):
    with pytest.raises(error, match=message):
        use()


@pytest.mark.parametrize(("start", "size"), [(0, 1), (7, 50), (199, 9), (300, 5), (20, 0)])
@pytest.mark.parametrize("is_ordered", [True, False])
def test_some_rows_of_a_large_tensor(start, size, is_ordered):
    dense = np.random.default_rng(0).integers(0, 2, (200, 9, 9))
    indices = np.argwhere(dense)[:: 1 if is_ordered else -1]
    tensor = fm.SparseTensor(indices, dense[tuple(indices.T)], dense.shape)
    part = fm.sparse.to_dense(fm.sparse.slice(tensor, [start, 2, 0], [size, 4, 9]))
    assert part.tolist() == dense[start : start + size, 2:6].tolist()
