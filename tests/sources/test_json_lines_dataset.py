import json
import random

import feedmill as fm
import numpy as np
import pytest
from files import assert_resumes, natives, outcomes, rows, shared, written


def lines(tmp_path, *objects):
    return written(tmp_path, "".join(json.dumps(item) + "\n" for item in objects))


@shared("jsonl/*")
def test_real_files(path):
    assert rows(fm.JsonLinesDataset(path)) == [json.loads(line) for line in path.open()]


def test_random_objects_are_pythons(tmp_path):
    rng = random.Random(0)

    def some(make):
        return [make() for _ in range(rng.randrange(4))]

    def make():
        fields = {
            "id": rng.randrange(-(2**63), 2**63),
            "text": "".join(some(lambda: rng.choice('a"\\\n😀é\x01'))),
            "deep": some(lambda: some(lambda: some(lambda: rng.choice([1, rng.random()])))),
            "inner": {"flag": rng.random() < 0.5, "words": some(lambda: "word")},
        }
        return dict(rng.sample([*fields.items()], 4))

    objects = [make() for _ in range(5000)]
    dataset = fm.JsonLinesDataset(lines(tmp_path, *objects))
    assert rows(dataset) == objects
    assert dataset.element_spec["deep"] == fm.RaggedTensorSpec([None] * 3, "float64", 2)
    assert dataset.batch(99).peek()["deep"].to_list() == [item["deep"] for item in objects[:99]]
    assert_resumes(dataset.batch(1000), [4])


def test_a_list_of_objects_is_a_dict_of_lists(tmp_path):
    path = lines(tmp_path, {"chat": [{"who": "a", "ids": [1]}, {"ids": None}]}, {"chat": None}, {})
    empty = {"chat": {"who": [], "ids": []}}
    expected = [{"chat": {"who": ["a", "?"], "ids": [[1], []]}}, empty, empty]
    assert rows(fm.JsonLinesDataset(path, defaults={"chat.who": "?"})) == expected


def test_what_python_writes_beyond_the_standard(tmp_path):
    objects = [{"x": [np.nan, np.inf, -np.inf], "text": 'NaN \\" Infinity'}]
    np.testing.assert_equal(rows(fm.JsonLinesDataset(lines(tmp_path, *objects))), objects)
    path = written(tmp_path, '\ufeff{"a": 1, "a": 2}\r\n\r\n  {"a": 3}')
    assert rows(fm.JsonLinesDataset(path)) == [{"a": 2}, {"a": 3}]


def test_columns_take_dtypes_and_features(tmp_path):
    path = lines(
        tmp_path, {"a": 1, "b": [[1, 2], [3, 4]], "c": [5, 0], "other": "x"}, {"a": 2.0, "other": 1}
    )
    columns = {
        "a": "int8",
        "b": fm.io.FixedLenFeature([2, 2], "float32", [[0, 0], [0, 9]]),
        "c": fm.io.VarLenFeature("int64"),
    }
    batch = fm.JsonLinesDataset(path, columns).batch(2).peek()
    assert (batch["a"].dtype, batch["a"].tolist()) == ("int8", [1, 2])
    assert batch["b"].tolist() == [[[1, 2], [3, 4]], [[0, 0], [0, 9]]]
    assert (batch["c"].indices.tolist(), batch["c"].values.tolist()) == ([[0, 0], [0, 1]], [5, 0])
    with pytest.raises(fm.DataError, match='no column "d"'):
        fm.JsonLinesDataset(path, ["d"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": 1.5}', 'column "a": "1.5" is not a valid int64, as it is in the first lines'),
        ('{"a": "1"}', "is not a valid int64"),
        ('{"a": null}', 'column "a": a value is missing; give one for it in defaults'),
        ('{"a": 1, "b": 2}', 'column "b": "2" is not a list'),
        ('{"a": 1, "c": 2}', 'the key "c" is in none of the lines'),
        ('{"a": 1,}', "is not valid JSON"),
        ('{"a": 1', "not one whole JSON object"),
        ('{"a": 1} {"a": 2}', "is not valid JSON"),
        ('{"a": "é"}', "encoding"),
    ],
)
def test_a_bad_line_fails_alone(tmp_path, line, cause):
    path = written(
        tmp_path, ('{"a": 1, "b": [2]}\n' * 90_000 + f'\n{line}\n{{"a": 3}}').encode("latin-1")
    )
    error, last = outcomes(fm.JsonLinesDataset(path).skip(90_000))
    assert cause in str(error)
    assert "line 90002: record 90000" in str(error)
    assert natives(last) == {"a": 3, "b": []}


def test_an_object_that_spans_lines_is_no_line(tmp_path):
    results = outcomes(fm.JsonLinesDataset(written(tmp_path, '{"a": 1}\n{"a":\n2}\n{"a": 3}\n')))
    assert [type(result) for result in results] == [dict, fm.DataError, fm.DataError, dict]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_document_is_refused(tmp_path, indent):
    with pytest.raises(fm.DataError, match="as each line must be"):
        fm.JsonLinesDataset(written(tmp_path, json.dumps([{"a": 1}], indent=indent)))


def test_nesting_has_a_limit(tmp_path):
    with pytest.raises(fm.DataError, match="the limit max_depth is 64"):
        fm.JsonLinesDataset(written(tmp_path, '{"a":' + "[" * 500 + "]" * 500 + "}"))


@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":")])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_lines_of_numbers_are_pythons(tmp_path, separators, ending):
    rng = random.Random(0)

    def make():
        real = round(rng.gauss(0, 1) * 10 ** rng.randrange(-9, 9), rng.randrange(20))
        whole = rng.randrange(-(2**63), 2**63) >> rng.randrange(64)
        return {"n": whole, "a key: 1 of more than 16 bytes": real, "x": rng.choice([0, 1.5])}

    objects = [make() for _ in range(20_000)]
    objects[9000] = dict(reversed(objects[9000].items()))
    path = written(tmp_path, ending.join(json.dumps(x, separators=separators) for x in objects))
    assert rows(fm.JsonLinesDataset(path)) == objects
    assert list(fm.JsonLinesDataset(path).map(fm.col("x"))) == [x["x"] for x in objects]
    chosen = rows(fm.JsonLinesDataset(path, ["x", "n"]))
    assert [[*row.items()] for row in chosen] == [[("x", x["x"]), ("n", x["n"])] for x in objects]


def test_lines_that_nearly_hold_numbers_are_pythons(tmp_path):
    numbers = "0 -0 -0.0 01 -01 00.5 1. .5 -.5 +1 - 1e5 1.e5 1.00000000e 1E-400 0x1 1_0 1-1 nan inf"
    texts = [f'{{"a": 1.5, "b": {number}}}' for number in [*numbers.split(), "", "1 ", "1 2"]]
    texts += ['{"a": 1.5, "c": 2}', '{"a": 1.5} "b": 2}', '{"a": 1.5, "b": 2,', '{"a": 1, "b": 2}x']
    for text in texts:
        path = written(tmp_path, f'{{"a": 1.5, "b": 2.5}}\n{text}\n')
        _, ours = outcomes(fm.JsonLinesDataset(path, {"a": "float64", "b": "float64"}))
        try:
            expected = float(json.loads(text)["b"])
        except (ValueError, KeyError):
            assert isinstance(ours, fm.DataError), text
        else:
            assert repr(float(ours["b"])) == repr(expected), text


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":")])
def test_lines_of_strings_and_numbers_are_pythons(tmp_path, ensure_ascii, separators):
    rng = random.Random(0)

    def text():
        return "".join(rng.choices('ab \\\\\\",:}{/\né😀', k=rng.choice([0, 1, 5, 200])))

    objects = [{'a,"b}:': text(), "n": n, "x": rng.random(), "t": text()} for n in range(8000)]
    dump = json.JSONEncoder(ensure_ascii=ensure_ascii, separators=separators).encode
    path = written(tmp_path, "\n".join(map(dump, objects)))
    assert rows(fm.JsonLinesDataset(path)) == objects
    assert rows(fm.JsonLinesDataset(path, ["t"])) == [{"t": x["t"]} for x in objects]


def test_lines_that_nearly_hold_strings_are_pythons(tmp_path):
    values = r'"" "\\" "\/" "\u00e9" " "a "a\" "a"\" "a"b" "a""b" "\x" "\u12" "\" a" 1 null'
    for value in [*values.split(), '"a" ', ' "a"', '"a\tb"', '"a" "b"', '"a", "b": "c"']:
        text = f'{{"a": "x", "b": {value}}}'
        path = written(tmp_path, f'{{"a": "x", "b": "y"}}\n{text}\n')
        _, ours = outcomes(fm.JsonLinesDataset(path))
        try:
            expected = json.loads(text)["b"].encode()
        except (ValueError, AttributeError):
            assert isinstance(ours, fm.DataError), text
        else:
            assert ours["b"] == expected, text
    path = written(tmp_path, b'{"a": "x"}\n{"a": "\xe9"}\n')
    assert "not UTF-8" in str(outcomes(fm.JsonLinesDataset(path))[1])
