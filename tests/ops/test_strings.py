import unicodedata

import feedmill as fm
import numpy as np
import pytest
import samples
import tensorflow as tf
from checking import check_with_tensorflow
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


PIECES = ["a", "Z", " ", "É", "e\u0301", "ß", "İ", "ΑΣ", "Σ", "ﬁ", "한", "😀", "①", "'"]
BAD_PIECES = [b"\x80", b"\xe2\x82", b"\xf0\x9f\x98", b"\xc0\xaf", b"\xed\xa0\x80", b"\xff"]


def unicode_tree(rng, rank, ragged_rank, bad=False, least=0):
    pieces = [piece.encode() for piece in PIECES] + (BAD_PIECES if bad else [])
    numbers = samples.tree(rng, rank, ragged_rank, least=least)
    flat = numbers.flat_values if ragged_rank else numbers
    items = [
        b"".join(pieces[i] for i in rng.integers(len(pieces), size=rng.integers(least, 6)))
        for _ in range(flat.size)
    ]
    strings = np.array(items, object).reshape(flat.shape)
    return numbers.with_flat_values(strings) if ragged_rank else strings


FORMS = pytest.mark.parametrize(("rank", "ragged_rank"), [(0, 0), *samples.FORMS])


@FORMS
def test_unicode(rank, ragged_rank):
    def function(lib, x, bad):
        return (
            lib.strings.split(x),
            lib.strings.unicode_split(x, "UTF-8"),
            lib.strings.unicode_split(bad, "UTF-8"),
            lib.strings.lower(x, "utf-8"),
            lib.strings.length(bad, unit="UTF8_CHAR"),
        )

    check_with_tensorflow(
        function, lambda rng: tuple(unicode_tree(rng, rank, ragged_rank, bad) for bad in (0, 1))
    )


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_normalize_is_pythons(form):
    words = [*unicode_tree(np.random.default_rng(0), 4, 0, least=3).flat, "\ufdfa\0".encode()]
    expected = [unicodedata.normalize(form, word.decode()).encode() for word in words]
    assert fm.strings.normalize(words, form).tolist() == expected


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_normalize_finds_all_characters_that_change_or_combine(form):
    known = [c for c in map(chr, range(0x12000)) if unicodedata.category(c) not in ("Cn", "Cs")]
    apart = [unicodedata.normalize("NFD", c) for c in known]
    pool = sorted({*"".join(text for text in apart if len(text) > 1), *"éﬁ각가 a"})
    mixed = map("".join, np.random.default_rng(0).choice(pool, (20_000, 4)))
    words = [*known, *apart, *(f"é{text}\u0323" for text in known), *mixed]
    expected = [unicodedata.normalize(form, word).encode() for word in words]
    assert fm.strings.normalize(words, form).tolist() == expected


def test_bad_bytes_are_replaced_or_dropped_as_python_does():
    for text in unicode_tree(np.random.default_rng(0), 4, 0, bad=True, least=3).flat:
        for errors in ("replace", "ignore"):
            characters = fm.strings.unicode_split(text, errors=errors)
            assert [c.decode() for c in characters] == list(text.decode(errors=errors))


@FORMS
def test_join_and_substr(rank, ragged_rank):
    def function(lib, x):
        return (
            lib.strings.join([x, "-", x], ", "),
            *(
                lib.strings.substr(x, pos, length, unit=unit)
                for pos, length in [(0, 2), (1, 99), (-1, 5), (0, 0)]
                for unit in ("BYTE", "UTF8_CHAR")
            ),
        )

    check_with_tensorflow(function, lambda rng: unicode_tree(rng, rank, ragged_rank, least=1))


@pytest.mark.parametrize(("rank", "ragged_rank"), samples.FORMS)
@pytest.mark.parametrize("separator", ["", "+"])
def test_reduce_join(rank, ragged_rank, separator):
    axes = [None, *range(rank), *([[0, 1], [1, 0]] if rank > 1 else [])]
    check_with_tensorflow(
        lambda lib, x: [lib.strings.reduce_join(x, axis, separator=separator) for axis in axes],
        lambda rng: unicode_tree(rng, rank, ragged_rank, least=1),
    )


@pytest.mark.parametrize(("rank", "ragged_rank"), [(1, 0), (2, 0), (2, 1), (3, 2)])
@pytest.mark.parametrize("width", [1, 2, [3, 1], 5])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"separator": "|", "preserve_short_sequences": True},
        {"pad_values": ("<", ">")},
        {"pad_values": "_", "padding_width": 1, "preserve_short_sequences": True},
    ],
)
def test_ngrams(rank, ragged_rank, width, options):
    check_with_tensorflow(
        lambda lib, x: lib.strings.ngrams(x, width, **options),
        lambda rng: unicode_tree(rng, rank, ragged_rank, least=1),
    )


def test_a_negative_length_takes_the_rest_in_either_unit():
    assert {fm.strings.substr("aéc", 1, -1, unit).decode() for unit in ("BYTE", "UTF8_CHAR")} == {
        "éc"
    }


def test_starts_with_and_ends_with():
    words = texts((100,))
    assert fm.strings.starts_with(words, "a").tolist() == [w.startswith(b"a") for w in words]
    assert fm.strings.ends_with(words, "É").tolist() == [w.decode().endswith("É") for w in words]
