"""Sentences of different lengths become padded batches of token ids."""

import feedmill as fm

sentences = ["the mill grinds", "the grain", "slowly the mill turns", "flour"]
vocabulary = fm.Vocabulary(["the", "mill", "grain", "grinds", "turns"], first_id=4, default=3)

ids = vocabulary.lookup(fm.strings.split(fm.element))
with_controls = fm.pad_along_dimension(ids, left_pad=[1], right_pad=[2])

for batch in fm.Dataset.from_tensor_slices(sentences).map(with_controls).padded_batch(2):
    print(*batch.flat, "in shape", *batch.shape)
