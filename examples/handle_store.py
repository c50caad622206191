"""Sparse rows wait in a store, while their handles are shuffled and batched."""

import feedmill as fm

matrix = fm.SparseTensor([[0, 1], [2, 0], [2, 3], [3, 2]], [10, 20, 30, 40], [4, 4])
store = fm.SparseTensorsMap.shared("rows")

handles = fm.Dataset.from_tensor_slices(matrix).map(store.add(fm.element))
batches = handles.shuffle(4, seed=1).batch(2).map(store.take_many(fm.element, "int32"))

for batch in batches:
    print("values", *batch.values, "at", *batch.indices.flat)
print(len(store), "entries are left")
