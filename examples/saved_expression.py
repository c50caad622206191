"""Defines preprocessing for training, and saves it for saved_expression.cc to serve."""

import sys

import feedmill as fm

vocabulary = fm.Vocabulary(["the", "mill", "grain"], first_id=1, num_oov_buckets=2)
preprocessing = {
    "price": fm.math.bucketize(fm.col("price"), [10, 20, 50]),
    "clicks": fm.sparse.cross_hashed([fm.col("clicks"), fm.col("clicks")], num_buckets=100).values,
    "titles": vocabulary.lookup(fm.strings.lower(fm.col("titles"))).to_tensor(),
}
fm.io.save_expression(preprocessing, sys.argv[1])

request = {
    "price": [15.0, 99.0],
    "clicks": fm.SparseTensor([[0, 0], [0, 1], [1, 0]], ["a", "b", "c"], [2, 2]),
    "titles": fm.ragged.constant([["The", "Mill"], ["Flour"]]),
}
for name, value in fm.Dataset.from_tensors(request).map(preprocessing).peek().items():
    print(f"{name}:", *value.flat)
