import csv
import gzip
import io
import json
import os
import random
import threading

import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
from files import assert_resumes, natives, outcomes, rows, shared, written
from oracle import assert_same

CLEAN = "name,price,count\nflour,2.5,1\nrye,-0.25,20\noats,1000.75,3\n"
ROWS = [
    {"name": "flour", "price": 2.5, "count": 1},
    {"name": "rye", "price": -0.25, "count": 20},
    {"name": "oats", "price": 1000.75, "count": 3},
]
TYPES = {"name": "string", "price": "float32", "count": "int32"}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def pythons(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@shared("csv*/**/*.csv")
def test_real_files(path):
    expected = pythons(path)
    assert rows(fm.CsvDataset(path, dict.fromkeys(expected[0], "string"))) == expected
    if path.parent.name == "csvs":
        assert expected == json.loads((path.parents[1] / f"json/{path.stem}.json").read_bytes())
    for ours, theirs in zip(rows(fm.CsvDataset(path)), expected, strict=True):
        np.testing.assert_equal(
            ours,
            {
                k: theirs[k] if type(x) is str else float(theirs[k] or "nan")
                for k, x in ours.items()
            },
        )


@pytest.mark.parametrize("columns", [None, TYPES], ids=["inferred", "given"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        "\n" + CLEAN.replace("\n", "\n \n") + ",,\n,,\n",
        GERMAN,
        GERMAN.replace("1000", "1.000"),
        GERMAN.replace("1000", "1\u202f000").replace("-", "\u2212"),
        CLEAN.replace("1000.75", '"1,000.75"'),
        "sep=;\n" + GERMAN,
        "Prices\n" + CLEAN,
        "Prices, by the sack\n\n" + CLEAN,
        "Prices;;\nExported today;;\n;;\n" + GERMAN,
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, content, columns):
    assert rows(fm.CsvDataset(written(tmp_path, content), columns)) == ROWS


@pytest.mark.parametrize(
    ("content", "cause", "options", "first"),
    [
        ("1,2\n3,4\n", "header=False", {"header": False}, {"column_0": 1, "column_1": 2}),
        (
            "ann,2\nbo,4\n",
            "header",
            {"header": False, "column_names": ["n", "a"]},
            {"n": "ann", "a": 2},
        ),
        ("land,2020\nPeru,4\n", "skip_rows=0", {"skip_rows": 0}, {"land": "Peru", "2020": 4}),
        ("a;b\n1,234;x\n", "decimal", {"decimal": ","}, {"a": 1.234, "b": "x"}),
        ("a;b\n1.234;x\n", "decimal", {"decimal": ","}, {"a": 1234, "b": "x"}),
        ('a,b\n"1,5",x\n', "decimal", {"decimal": ","}, {"a": 1.5, "b": "x"}),
        ("a\n1,5\n2,5\n", "skip_rows", {"decimal": ","}, {"a": 1.5}),
        ("a,b;c\nx,y;z\n", "field_delim", {"field_delim": ";"}, {"a,b": "x,y", "c": "z"}),
        ("a\nb,c\nd,e\n", "skip_rows", {"skip_rows": 1}, {"b": "d", "c": "e"}),
        ("Title\na\n1\n2\n", "skip_rows", {"skip_rows": 1}, {"a": 1}),
        (
            "a,b\nNA,x\n1,y\n",
            "na_value",
            {"na_value": "NA", "defaults": {"a": 7}},
            {"a": 7, "b": "x"},
        ),
        ('a\tb\n"x\t1\n', "use_quote_delim", {"use_quote_delim": False}, {"a": '"x', "b": 1}),
        ("a\n$5\n(3)\n", "columns", {"columns": {"a": "string"}}, {"a": "$5"}),
        ("a,a\n1,2\n", "column_names", {"column_names": ["a", "b"]}, {"a": 1, "b": 2}),
        ("a,b\né,1\n".encode("cp1252"), "encoding", {"encoding": "cp1252"}, {"a": "é", "b": 1}),
        ("é,b\n1,2\n".encode("latin-1"), "encoding", {"encoding": "latin-1"}, {"é": 1, "b": 2}),
        ("a,b\né,1\n".encode("utf-16"), "encoding", {"encoding": "utf-16"}, {"a": "é", "b": 1}),
        (
            "a,b\né,1\n".encode("utf-16-be"),
            "encoding",
            {"encoding": "utf-16-be"},
            {"a": "é", "b": 1},
        ),
    ],
)
def test_an_ambiguous_file_names_the_argument_that_settles_it(
    tmp_path, content, cause, options, first
):
    path = written(tmp_path, content, "x")
    with pytest.raises(fm.DataError) as caught:
        list(fm.CsvDataset(path))
    assert cause in str(caught.value).replace(str(path), "")
    assert caught.value.path == str(path)
    assert rows(fm.CsvDataset(path, **options))[0] == first


@pytest.mark.parametrize("seed", range(4))
def test_random_tables_are_pythons(tmp_path, seed):
    rng = random.Random(seed)
    delimiter, ending = rng.choice(",;\t"), ("\r\n", "\n")[seed % 2]
    table = [
        [
            str(n),
            *("".join(rng.choices('a,;"\t é' + ending, k=rng.randrange(12))) for _ in range(2)),
        ]
        for n in range(30_000)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(
        [["n", "a", "b"], *table]
    )
    dataset = fm.CsvDataset(written(tmp_path, text.getvalue()), dict.fromkeys("nab", "string"))
    assert [[*row.values()] for row in rows(dataset)] == table
    assert_resumes(dataset.batch(7000), [3])


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
def test_numbers_are_rounded_correctly(tmp_path, dtype):
    rng = random.Random(0)

    def digits():
        return str(rng.randrange(10 ** rng.randrange(1, 19 if dtype == "int64" else 8)))

    tails = (
        [str]
        if dtype == "int64"
        else [str, lambda: ".", *[lambda: f".{digits()}"] * 5, lambda: "e-3"]
    )
    cells = [rng.choice(["", "-", "+"]) + digits() + rng.choice(tails)() for _ in range(100_000)]
    column = fm.CsvDataset(written(tmp_path, "\n".join(["x", *cells])), {"x": dtype}).batch(10**6)
    assert column.peek()["x"].tobytes() == tf.strings.to_number(cells, dtype).numpy().tobytes()


@pytest.mark.parametrize(
    "cell", [".", "-", "1.2.3", "1 2", "1:", "1/", "0x1", "--1", "½", "12345678x"]
)
@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_what_is_no_number_is_refused(tmp_path, cell, dtype):
    with pytest.raises(fm.DataError, match=f'column "b": .* not a valid {dtype}.* line 3'):
        list(fm.CsvDataset(written(tmp_path, f"a,b\n1,2\n1,{cell}\n"), {"b": dtype}))


def test_inferred_dtypes_lose_nothing(tmp_path):
    text = "flag,code,id,gap,huge,none,\n"
    text += "True,007,9007199254740993,,99999999999999999999,,\nfalse,12,1,2,1,,\n"
    first, second = rows(fm.CsvDataset(written(tmp_path, text)))
    assert np.isnan(first.pop("gap"))
    assert first == {"flag": True, "code": "007", "id": 2**53 + 1, "huge": "9" * 20, "none": ""}
    assert second["gap"] == 2


def test_an_inferred_dtype_never_changes(tmp_path):
    path = written(tmp_path, "a,b\n" + "1,2\n" * 400_000 + "1,2.5\n1,\n1\n1,2,3\n4,5\n")
    batch, *errors, last = outcomes(fm.CsvDataset(path).skip(399_999))
    assert natives(batch) == {"a": 1, "b": 2}
    causes = [
        '"b": "2.5" is not a valid int64, as the first rows',
        "defaults",
        "1 fields",
        "3 fields",
    ]
    for line, (error, cause) in enumerate(zip(errors, causes, strict=True), 400_002):
        assert cause in str(error)
        assert (f"line {line}:" in str(error), error.record) == (True, line - 2)
    assert natives(last) == {"a": 4, "b": 5}


def test_columns_defaults_and_features(tmp_path):
    path = written(tmp_path, " Id ,x,tag,extra\n1,,a,?\n,,,\n3,-1,,?\n")
    columns = {
        "tag": fm.io.VarLenFeature("string"),
        "id": fm.io.FixedLenFeature([1], "uint8", [9]),
        "x": "float16",
    }
    batch = fm.CsvDataset(path, columns, na_value=-1, defaults={"x": 0.5}).batch(3).peek()
    assert natives(batch.pop("tag").to_dense()) == [["a"], [""], [""]]
    assert natives(batch) == {"id": [[1], [9], [3]], "x": [0.5] * 3}
    with pytest.raises(fm.DataError, match=r'no column "y", only \["Id", "x", "tag", "extra"\]'):
        fm.CsvDataset(path, ["y"])
    with pytest.raises(fm.DataError, match='defaults: there is no column "y"'):
        fm.CsvDataset(path, defaults={"y": 1})
    with pytest.raises(fm.DataError, match=r'"a": 300 is out of range for int8.* line 2'):
        list(fm.CsvDataset(written(tmp_path, "a\n300"), {"a": "int8"}))
    assert rows(fm.CsvDataset(written(tmp_path, "1,2"), ["a", "b"], header=False)) == [
        {"a": 1, "b": 2}
    ]


def test_files_may_differ_in_layout_but_not_in_columns(tmp_path):
    contents = [
        "",
        CLEAN,
        "name,price,count\n",
        GERMAN,
        "count,name,price\n7,bran,8\n",
        "name\nx\n",
    ]
    for name, content in enumerate([*contents, "name,price,count,more\nx,1,2,3\n"]):
        written(tmp_path, content, str(name))
    *good, lacking, extra = outcomes(fm.CsvDataset(tmp_path / "*"))
    assert natives(good) == [*ROWS, *ROWS, {"name": "bran", "price": 8, "count": 7}]
    assert 'no column "price"' in str(lacking)
    assert "columns that the first file lacks" in str(extra)
    names = fm.Dataset.list_files(tmp_path / "[134]", shuffle=True)
    assert sorted(row["count"] for row in fm.CsvDataset(names)) == [1, 1, 3, 3, 7, 20, 20]


def test_columns_that_nothing_reads_are_not_parsed(tmp_path, capsys):
    dataset = fm.CsvDataset(written(tmp_path, "a,b\n1,oops\n"), {"a": "int64", "b": "int64"})
    assert list(dataset.map(fm.col("a"))) == [1]
    dataset.map(fm.col("a")).explain()
    assert "CsvDataset: only the fields [a]" in capsys.readouterr().out


def test_a_pipe_needs_its_dtypes(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="is a pipe"):
        fm.CsvDataset(tmp_path / "pipe")
    threading.Thread(target=written, args=(tmp_path, GERMAN, "pipe")).start()
    assert rows(fm.CsvDataset(tmp_path / "pipe", TYPES)) == ROWS


@pytest.mark.parametrize(
    ("records", "options"),
    [
        (["1,2.5,a", ' 3 ,,"b,""c"""', "-4,1e3,"], {}),
        ("7,NA,NA", {"na_value": "NA"}),
        ([['1;2;"x']], {"field_delim": ";", "use_quote_delim": False}),
        (["x,1,y,2,z,w", 'x,3,y,4,"a\nb",w'], {"select_cols": [1, 3, 4]}),
    ],
)
def test_decode_csv_is_tensorflows(records, options):
    defaults = [np.array([], np.int64), [0.5], "none"]
    expected = tuple(tf.io.decode_csv(records, defaults, **options))
    assert_same(fm.io.decode_csv(records, defaults, **options), expected)
    in_pipeline = fm.Dataset.from_tensors(records).map(
        fm.io.decode_csv(fm.element, defaults, **options)
    )
    assert_same(in_pipeline.peek(), expected)


@pytest.mark.parametrize("record", [",1", "1", "1,2,3", "1,2\n3,4", '1,"2'])
def test_decode_csv_refuses_what_tensorflow_does(record):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.decode_csv(record, [tf.constant([], tf.int32), [0]])
    with pytest.raises(fm.DataError):
        fm.io.decode_csv(record, [np.int32, [0]])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fields_that_are_all_quoted_are_pythons(tmp_path, ending):
    rng = random.Random(0)
    table = [
        [n, rng.random(), "".join(rng.choices('a," \r\n', k=rng.choice([0, 1, 3, 300])))]
        for n in range(5000)
    ]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator=ending).writerows([[*"nxs"], *table])
    columns = {"n": "int64", "x": "float64", "s": "string"}
    dataset = fm.CsvDataset(written(tmp_path, text.getvalue()), columns)
    assert [[*row.values()] for row in rows(dataset)] == table


@pytest.mark.parametrize("share_of_inches", [0, 0.002, 0.3])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_quotes_that_open_nothing_stand_among_those_that_do(tmp_path, share_of_inches, ending):
    rng = random.Random(0)

    def field():
        if rng.random() < share_of_inches:
            return rng.choice(['5" disk', '5""', 'a"b"'])
        inner = rng.choices(["a", ",", '""', "\r", ending], k=rng.choice([0, 1, 2, 40]))
        return f'"{"".join(inner)}"'

    text = "n,a,b\n" + "".join(f"{n},{field()},{field()}{ending}" for n in range(30_000))
    path = written(tmp_path, text)
    dataset = fm.CsvDataset(path, dict.fromkeys("nab", "string"), field_delim=",")
    assert rows(dataset) == pythons(path)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "float32", "float64"])
@pytest.mark.parametrize("decimal", ".,")
def test_short_numbers_with_gaps_are_pythons(tmp_path, dtype, decimal):
    rng = random.Random(0)

    def cell():
        digits = "".join(rng.choices("0123456789", k=rng.randrange(1, 10)))
        at = rng.randrange(len(digits) + 2)
        if "float" in dtype and at <= len(digits):
            digits = f"{digits[:at]}.{digits[at:]}"
        return rng.choice(["", digits, digits, digits if dtype == "uint64" else f"-{digits}"])

    cells = [cell() for _ in range(20_003)]
    text = "".join(f"{x.replace('.', decimal)};1\n" for x in ["x", *cells])
    dataset = fm.CsvDataset(
        written(tmp_path, text), {"x": dtype}, decimal=decimal, defaults={"x": 7}
    )
    expected = np.array([float(x or 7) for x in cells]).astype(dtype)
    assert dataset.batch(10**6).peek()["x"].tobytes() == expected.tobytes()


@pytest.mark.parametrize("collection", [frozenset, dict.fromkeys, iter, np.array])
def test_na_value_takes_any_collection(tmp_path, collection):
    path = written(tmp_path, "a,b\nNA,x\n-,y\n")
    dataset = fm.CsvDataset(path, na_value=collection(["NA", "-"]), defaults={"a": "?"})
    assert [row["a"] for row in rows(dataset)] == ["?", "?"]
