import inspect
import pathlib
import runpy

import feedmill as fm
import model
import numpy as np
import pytest

a, b = fm.col("a"), fm.col("b")


def test_dependent_inputs():
    assert fm.dependent_inputs({"x": a + 1, "y": (b["inner"], 3)}) == {"a", "b"}
    assert fm.dependent_inputs(fm.element[1] * 2) == {1}
    assert fm.dependent_inputs((a, fm.element)) is None
    assert fm.dependent_inputs(fm.random.normal([])) == set()


def test_evaluate_composes_expressions_and_drops_what_is_not_read():
    first = {"a": fm.col("x") * 2, "b": fm.col("unused")}
    both = fm.evaluate({"sum": a + 1}, first)
    assert fm.dependent_inputs(both) == {"x"}
    assert fm.evaluate(both, {"x": 3}) == {"sum": 7}


def test_trace_unpacks_tuples_as_map_does():
    pairs = fm.Dataset.from_tensor_slices(([1, 2], [10, 20]))
    assert list(pairs.map(fm.trace(lambda x, y, scale=2: x * scale + y))) == [12, 24]
    assert list(pairs.map(fm.trace(lambda pair: pair[1]))) == [10, 20]
    with pytest.raises(TypeError, match="has no value until it runs"):
        fm.trace(lambda x: 1 if x > 0 else 2)


def test_functions_take_tensorflows_keywords_and_show_them():
    assert str(inspect.signature(fm.gather)) == "(params, indices, axis=None, batch_dims=0)"
    assert fm.gather(params=[5, 6], indices=1, name="ported") == 6
    assert fm.constant(2, "int8", [2]).tolist() == [2, 2]


def test_constant_parts_are_the_same_in_every_row():
    table = fm.evaluate(fm.col("table") * 2, {"table": np.arange(5), "row": fm.element})
    assert list(fm.Dataset.range(3).map(fm.gather(table, fm.element))) == [0, 2, 4]


def test_every_op_has_a_python_function_and_the_generated_files_are_current():
    root = pathlib.Path(__file__).parents[2]
    source = "".join(path.read_text() for path in (root / "python/feedmill").glob("*.py"))
    unbound = {name for name in fm._core.op_names() if f'op("{name}")' not in source}
    with_features = (
        "count_feature_lists",
        "parse_example",
        "parse_feature_lists",
        "serialize_example",
    )
    assert unbound == {"if_else", *(f"io.{name}" for name in with_features)}
    for path, content in runpy.run_path(str(root / "docs/generate.py"))["FILES"].items():
        assert path.read_text() == content(), "run ./dev generate"


def test_a_callable_on_batches_may_give_rows_of_any_length():
    sizes = []

    def encode(numbers):
        sizes.append(len(numbers))
        return {"ids": [[7] * (n % 3 * (n < 6)) for n in numbers], "twice": numbers * 2}

    rows = list(fm.Dataset.range(8).map(encode, batch_size=3))
    assert sizes == [3, 3, 2]
    assert [(len(row["ids"]), row["twice"]) for row in rows] == [
        (n % 3 * (n < 6), 2 * n) for n in range(8)
    ]


def test_a_value_that_was_written_to_is_validated_again():
    x = fm.SparseTensor([[0], [1]], [1, 2], [3])
    before = fm.Dataset.from_tensors(x)
    x.indices[1] = 2
    values = x.values
    assert x.to_dense().tolist() == [1, 0, 2]
    values[0] = 5
    assert x.to_dense().tolist() == [5, 0, 2]
    assert model.plain(before.peek().to_dense()) == model.plain(np.int32([1, 2, 0]))
    x.indices[1] = 3
    with pytest.raises(fm.DataError, match="out of range"):
        x.to_dense()
