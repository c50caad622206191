"""A Hugging Face tokenizer as a callable on batches. Needs tokenizers 1.0 or later.

The argument is a model's name on the Hugging Face Hub, or the path of a tokenizer.json.
"""

import os
import sys
from collections.abc import Iterable

import feedmill as fm
from tokenizers import Tokenizer

model = sys.argv[1] if len(sys.argv) > 1 else "google-t5/t5-small"
load = Tokenizer.from_file if os.path.isfile(model) else Tokenizer.from_pretrained
tokenizer = load(model).compile()


def encode(lines: Iterable[bytes]) -> list[list[int]]:
    return [encoding.ids for encoding in tokenizer.encode_batch([line.decode() for line in lines])]


sentences = fm.Dataset.from_tensor_slices(["the mill grinds", "the grain", "slowly the mill turns"])
for batch in sentences.map(encode, batch_size=1000).padded_batch(2):
    for ids in batch:
        print(*ids, "=", tokenizer.decode(ids.tolist()))
