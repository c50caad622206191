import functools

import feedmill as fm
import files
import numpy as np
import pytest

outcomes = functools.partial(files.outcomes, caught=Exception)


def test_an_error_stands_in_its_elements_place():
    seen = outcomes(fm.Dataset.range(50_000).map(1 // (fm.element - 31_415)))
    assert [i for i, x in enumerate(seen) if isinstance(x, Exception)] == [31_415]
    assert isinstance(seen[31_415], fm.DataError)
    assert str(seen[31_415]) == "map, element 31415: math.floordiv: 1 is divided by zero"
    assert len(seen) == 50_000


def test_the_position_is_the_one_written_though_a_shuffle_follows():
    seen = outcomes(fm.Dataset.range(100).map(1 // (fm.element - 42)).shuffle(seed=1))
    (error,) = (x for x in seen if isinstance(x, Exception))
    assert "element 42:" in str(error)


def test_a_callables_exception_comes_through_as_itself():
    thrown = KeyError("mine")

    def function(x):
        if x == 2:
            raise thrown
        return x

    seen = outcomes(fm.Dataset.range(4).map(function, 2))
    assert seen == [0, 1, thrown, 3]
    assert thrown.__notes__ == ["map, element 2: raised here"]
    assert thrown.__traceback__.tb_next.tb_frame.f_code.co_name == "function"


def test_stop_iteration_in_a_callable_is_not_an_end():
    with pytest.raises(RuntimeError, match="raised StopIteration"):
        list(fm.Dataset.range(3).map(lambda x: next(iter(()))))


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (np.float32(1), "the result is dense float32.*first result fixed it as dense int64"),
        (np.arange(2), r"the result is dense int64\[2\]"),
        (1.5, "the result is dense float64"),
        ({"a": 1}, "the first result was a single tensor"),
    ],
)
def test_the_first_result_fixes_the_type(odd, message, threads):
    dataset = fm.Dataset.range(2000).map(lambda x: odd if x % 500 == 1 else x, fm.AUTOTUNE)
    seen = outcomes(dataset.with_options(threads=threads))
    assert [i for i, x in enumerate(seen) if isinstance(x, Exception)] == [1, 501, 1001, 1501]
    with pytest.raises(fm.DataError, match=f"map, element 501: .*{message}"):
        raise seen[501]


def test_dropping_the_remainder_keeps_its_error():
    seen = outcomes(fm.Dataset.range(5).map(1 // (fm.element - 4)).batch(2, drop_remainder=True))
    assert [type(x) for x in seen] == [np.ndarray, np.ndarray, fm.DataError]


def test_shapes_that_differ_name_the_component_and_the_way_out():
    rows = fm.Dataset.range(4).map(lambda n: {"x": np.zeros(n // 3)}).batch(2)
    with pytest.raises(fm.DataError, match=r'element 2: component \["x"\].*\[0\].*\[1\]; padded_b'):
        list(rows)


PAIRS = fm.Dataset.from_tensor_slices({"x": np.zeros((4, 3), np.float32), "y": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: PAIRS.map(fm.col("z")), ValueError, 'map: there is no field "z" in {"x"'),
        (lambda: PAIRS.map(fm.col("x") + fm.col("y")), TypeError, "float32 and int32"),
        (lambda: PAIRS.map(fm.col("y") * 0.5), TypeError, "expected int32, but got a float"),
        (lambda: PAIRS.map(fm.col("y") + 2**40), ValueError, "1099511627776 is out of range"),
        (lambda: PAIRS.map(fm.math.log1p(fm.col("y"))), TypeError, "log1p: int32 is not"),
        (lambda: PAIRS.map(fm.col("x") + [1, 2]), ValueError, r"\[3\] and \[2\] do not broad"),  # noqa: RUF005
        (lambda: PAIRS.map(fm.col("x")[3]), ValueError, "3 is out of range .* size 3"),
        (lambda: PAIRS.map(fm.element + 1), TypeError, "expected a single tensor"),
        (lambda: PAIRS.map(3), TypeError, "map_func must be an expression or a callable"),
        (lambda: PAIRS.map(abs, 0), ValueError, "num_parallel_calls must be .* not 0"),
        (lambda: PAIRS.filter(fm.col("y")), TypeError, "filter: .* scalar bool, not dense int32"),
        (lambda: PAIRS.batch(0), ValueError, "batch: batch_size must be at least 1, not 0"),
        (lambda: PAIRS.batch(2.0), TypeError, "batch_size must be an int, not 2.0"),
        (lambda: PAIRS.batch(2**70), ValueError, "batch_size is .* overflows"),
        (lambda: PAIRS.unbatch(), ValueError, r'unbatch: component \["y"\]: a scalar'),
        (lambda: PAIRS.padded_batch(2, {"x": [2]}), ValueError, "size 2 along axis 0 is too small"),
        (lambda: PAIRS.padded_batch(2, {"x": [3, 1]}), ValueError, r"\[3, 1\] does not fit"),
        (lambda: PAIRS.padded_batch(2, {"z": [3]}), ValueError, 'padded_shapes: .* no field "z"'),
        (lambda: PAIRS.padded_batch(2, [3]), TypeError, "padded_shapes: its structure"),
        (lambda: PAIRS.padded_batch(2, None, "a"), TypeError, "padding_values: .*expected float32"),
        (lambda: PAIRS.padded_batch(2, None, [1]), ValueError, "padding value must have rank 0"),
        (lambda: PAIRS.shuffle(0), ValueError, "buffer_size must be at least 1, not 0"),
        (lambda: PAIRS.repeat(2).shuffle(), ValueError, "repeat is not; give a buffer_size"),
        (lambda: PAIRS.repeat(-2), ValueError, "repeat: count must be at least -1, not -2"),
        (lambda: PAIRS.take(-2), ValueError, "take: count must be at least -1, not -2"),
        (lambda: PAIRS.split([0.5, 0.2], 1), ValueError, "add up to 1, not to 0.7"),
        (lambda: PAIRS.split([1.5, -0.5], 1), ValueError, "the fraction -0.5"),
        (lambda: PAIRS.shuffle(seed=1).split([1], 1), ValueError, "parts would overlap"),
        (lambda: PAIRS.shuffle(3, None, False).split([1], 1), ValueError, "parts would overlap"),
        (lambda: PAIRS.with_options(threads=0), ValueError, "threads must be at least 1, not 0"),
        (lambda: PAIRS.map(fm.col("y")).assign(a=abs), TypeError, "assign: only a dict"),
        (lambda: PAIRS.iterator(state="text"), TypeError, "state must be the bytes"),
    ],
)
def test_mistakes_fail_when_the_pipeline_is_built(build, error, message):
    with pytest.raises(error, match=message):
        build()
