"""Sparse rows travel as TensorFlow's strings, and come back as one sparse batch."""

import feedmill as fm

matrix = fm.SparseTensor([[0, 1], [2, 0], [2, 3], [3, 2]], [10, 20, 30, 40], [4, 4])

strings = fm.Dataset.from_tensor_slices(matrix).map(fm.io.serialize_sparse(fm.element)).batch(2)

for batch in strings.map(fm.io.deserialize_many_sparse(fm.element, "int32")):
    print("values", *batch.values, "at", *batch.indices.flat)
