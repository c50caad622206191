import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
from oracle import assert_same, assert_same_elements, to_tf


def texts(shape, seed=0):
    rng = np.random.default_rng(seed)
    pieces = ["a", "Bc", "É", "word" * 5, " ", "  ", "\t", "\n", "\v", ",", ", ", "\0"]
    items = [
        "".join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(30)))
        for _ in np.ndindex(shape)
    ]
    return np.array([item.encode() for item in items], object).reshape(shape)


@pytest.mark.parametrize("sep", [None, ",", ", "])
@pytest.mark.parametrize("maxsplit", [-1, 0, 2])
def test_split_is_tensorflows(sep, maxsplit):
    ragged = fm.RaggedTensor.from_row_lengths(texts((5,)), [2, 0, 3])
    for value in (texts(()), texts((200,)), texts((0,)), texts((3, 2, 2)), ragged):
        assert_same(
            fm.strings.split(value, sep, maxsplit), tf.strings.split(to_tf(value), sep, maxsplit)
        )
    for rows in (texts((30,)), texts((30, 2))):
        ours = fm.Dataset.from_tensor_slices(rows).map(fm.strings.split(fm.element, sep, maxsplit))
        assert_same_elements(ours, [tf.strings.split(row, sep, maxsplit) for row in to_tf(rows)])


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("lower", ()),
        ("strip", ()),
        ("length", ()),
        ("to_hash_bucket_fast", (1000,)),
        ("to_hash_bucket_fast", (2**63 - 1,)),
        ("regex_full_match", (r"(?s).*É\s.*",)),
        ("regex_replace", (r"(\w)\s+", r"<\1>")),
        ("regex_replace", (r"\W", "", False)),
    ],
)
def test_functions_of_each_string_are_tensorflows(name, args):
    value = texts((40, 5))
    assert_same(getattr(fm.strings, name)(value, *args), getattr(tf.strings, name)(value, *args))


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
@pytest.mark.parametrize(
    "text",
    [
        "7",
        "-07",
        "+1",
        " 1 ",
        "1.5",
        "1e3",
        ".5",
        "1e999",
        "-inf",
        "3000000000",
        "",
        "1x",
        "+-1",
        "1,5",
    ],
)
def test_to_number_accepts_what_tensorflow_does(text, dtype):
    try:
        expected = tf.strings.to_number(text, dtype)
    except tf.errors.InvalidArgumentError:
        with pytest.raises(fm.DataError, match=f"is not a valid {dtype}"):
            fm.strings.to_number(text, dtype)
    else:
        assert_same(fm.strings.to_number(text, dtype), expected)


def test_a_bad_pattern_is_refused_at_once():
    with pytest.raises(ValueError, match=r'the pattern "\(" is invalid'):
        fm.strings.regex_full_match(fm.element, "(")


def test_vocabulary_buckets_are_tensorflows():
    words = fm.strings.split(texts((300,))).flat_values
    known = sorted(set(words))[::2]
    table = tf.lookup.KeyValueTensorInitializer(known, np.arange(len(known)))
    theirs = tf.lookup.StaticVocabularyTable(table, 7).lookup(to_tf(words))
    assert_same(fm.Vocabulary(known, num_oov_buckets=7).lookup(words), theirs)


def test_vocabulary_from_a_file(tmp_path):
    (tmp_path / "words").write_bytes(b"\xef\xbb\xbfa \r\nb c\r\n\t\r\n")
    vocabulary = fm.Vocabulary.from_file(tmp_path / "words", first_id=4, default=3, dtype="int32")
    ids = vocabulary.lookup(["b c", "z", "a"])
    assert (len(vocabulary), ids.dtype, ids.tolist()) == (2, np.int32, [5, 3, 4])
    assert vocabulary.reverse_lookup([5, 4]).tolist() == [b"b c", b"a"]
    (tmp_path / "words").write_text("a\n\nb\n")
    with pytest.raises(fm.DataError, match="words: line 2 is blank"):
        fm.Vocabulary.from_file(tmp_path / "words")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: fm.Vocabulary(["a", "b", "a"]), '"a" is both number 1 and number 3'),
        (lambda: fm.Vocabulary(["a"]).lookup("b"), '"b" is unknown'),
        (lambda: fm.Vocabulary(["a"]).reverse_lookup(1), "no token has the id 1"),
        (lambda: fm.Vocabulary(["a", "b"], 127, dtype="int8"), "128 is out of range for int8"),
        (lambda: fm.Vocabulary(["a"], default=0, num_oov_buckets=1), "not both"),
        (lambda: fm.Vocabulary.from_file("absent.txt"), "absent.txt: cannot open"),
    ],
)
def test_vocabulary_mistakes(use, message):
    with pytest.raises(ValueError, match=message):
        use()
