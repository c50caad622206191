"""Helpers for token sequences."""

from ._operand import op

add_sequence_controls = op("text.add_sequence_controls")
detokenize = op("text.detokenize")
tokenize = op("text.tokenize")
tokens_to_chars = op("text.tokens_to_chars")
tokens_to_words = op("text.tokens_to_words")
word_count = op("text.word_count")
