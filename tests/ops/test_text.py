import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
from checking import check_op
from files import natives

LINES = ["Hello  wörld !", "", "a"]


@pytest.mark.parametrize(
    ("by", "split", "glue"), [("space", str.split, " "), ("character", list, "")]
)
def test_tokenize_and_detokenize(by, split, glue):
    expected = [split(line) for line in LINES]
    joined = [glue.join(tokens) for tokens in expected]
    one, ragged = fm.text.tokenize(LINES[0], by), fm.text.tokenize(LINES, by)
    assert (natives(one), natives(ragged)) == (expected[0], expected)
    assert natives(fm.text.detokenize(one, by=by)) == joined[0]
    assert natives(fm.text.detokenize(ragged, by=by)) == joined
    padded, lengths = fm.text.tokenize(LINES, by, padded=True)
    assert natives(padded) == [row + [""] * (len(expected[0]) - len(row)) for row in expected]
    assert natives(fm.text.detokenize(padded, lengths, by)) == joined
    both = fm.text.detokenize(*fm.text.tokenize(fm.element, by, padded=True), by)
    assert natives(fm.Dataset.from_tensor_slices(LINES).batch(3).map(both).peek()) == joined


def test_tokens_to_chars():
    assert natives(fm.text.tokens_to_chars(["ab", "", "é"])) == [["a", "b"], [], ["é"]]


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("￭", [["He￭", "llo"], ["W", "￭or", "￭ld"], ["a", "￭", "b"], ["!￭"]]),
        ("@@", [["He@@", "llo"], ["you"]]),
        ("##", [["##He", "##llo"], ["you"]]),
        ("▁", [["He", "llo"], ["▁W", "orld"], ["▁"], ["▁!"]]),
    ],
)
def test_tokens_to_words(marker, words):
    tokens = [token for word in words for token in word]
    assert natives(fm.text.tokens_to_words(tokens, marker)) == words
    batch = fm.ragged.constant([tokens, [], tokens])
    assert natives(fm.text.tokens_to_words(batch, marker)) == [words, [], words]


@pytest.mark.parametrize(("start", "end"), [(1, 2), (1, None), (None, 2)])
def test_add_sequence_controls(start, end):
    def controlled(row):
        return [token for token in [start, *row, end] if token is not None]

    def model(ids, lengths):
        rows = [controlled(row[:length]) for row, length in zip(ids, lengths, strict=True)]
        padded = tf.ragged.constant(rows, "int64").to_tensor(shape=[None, len(controlled(ids[0]))])
        return padded, tf.constant([len(row) for row in rows])

    cases = [
        (np.array([[5, 6, 7], [8, 0, 0], [0, 0, 0]]), np.int32([3, 1, 0])),
        (np.array([[9]]), np.int32([1])),
    ]
    check_op(lambda *case: fm.text.add_sequence_controls(*case, start, end), cases, model)
    ids, length = fm.text.add_sequence_controls([5, 6], start_id=start, end_id=end)
    assert (ids.tolist(), length) == (controlled([5, 6]), len(controlled([5, 6])))


def test_word_count():
    tokens = fm.text.tokenize(LINES)
    assert fm.text.word_count(tokens).tolist() == [3, 0, 1]
    assert fm.text.word_count(tokens.to_sparse()).tolist() == [3, 0, 1]
