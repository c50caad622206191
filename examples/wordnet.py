"""Learns a word's category from its definition, on the 117,659 entries of WordNet."""

import sys
import time
from typing import Any

import feedmill as fm
import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 18
CLASSES = 45
EPOCHS = 3
LEARNING_RATE = 0.3


def load_corpus(folder: str) -> Any:
    """Gives x, a sparse matrix of word counts with a row for each entry, and y, the categories."""
    line = fm.element
    category = fm.strings.split(line, maxsplit=2)[1]
    definition = fm.strings.split(line, " | ", maxsplit=1)[1]
    words = fm.strings.split(fm.strings.regex_replace(fm.strings.lower(definition), "[^a-z]+", " "))
    entries = fm.TextLineDataset(f"{folder}/data.*").filter(
        fm.strings.regex_full_match(line, r"\d.*")  # Each file starts with its licence.
    )
    features = {
        "x": fm.sparse.bag_of_ids(fm.strings.to_hash_bucket_fast(words, BUCKETS), BUCKETS),
        "y": fm.strings.to_number(category, "int32"),
    }
    return entries.map(features).batch(1_000_000).peek()


def batches_of(rows: fm.Dataset) -> fm.Dataset:
    return rows.assign(x=fm.math.log1p(fm.cast(fm.col("x"), "float32"))).batch(128)


def used_columns(x: fm.SparseTensor) -> tuple[NDArray[Any], NDArray[Any]]:
    """The words that occur in a batch, and the dense matrix of just their columns."""
    words, columns = np.unique(x.indices[:, 1], return_inverse=True)
    matrix = np.zeros((x.shape[0], len(words)), np.float32)
    matrix[x.indices[:, 0], columns] = x.values
    return words, matrix


class Model:
    """Softmax regression, trained with Adagrad."""

    def __init__(self) -> None:
        self.weights = np.zeros((BUCKETS, CLASSES), np.float32)
        self.squares = np.zeros((BUCKETS, CLASSES), np.float32)

    def predict(self, x: fm.SparseTensor) -> Any:
        words, matrix = used_columns(x)
        return (matrix @ self.weights[words]).argmax(axis=1)

    def step(self, x: fm.SparseTensor, y: NDArray[Any]) -> None:
        words, matrix = used_columns(x)
        scores = matrix @ self.weights[words]
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(y)), y] -= 1
        gradient = matrix.T @ errors
        self.squares[words] += gradient**2
        self.weights[words] -= LEARNING_RATE * gradient / np.sqrt(self.squares[words] + 1e-3)


def train(model: Model, rows: fm.Dataset) -> None:
    batches = batches_of(rows.shuffle(seed=7))
    for epoch in range(1, EPOCHS + 1):
        start, seen = time.perf_counter(), 0
        for step, batch in enumerate(batches, 1):
            model.step(batch["x"], batch["y"])
            seen += len(batch["y"])
            if step % 100 == 0 or seen == len(rows):
                rate = seen / (time.perf_counter() - start)
                progress = f"epoch {epoch}: {seen:6} of {len(rows)} rows, {rate:7.0f} rows/s"
                print(f"\r{progress}", end="", flush=True)
        print()
    start = time.perf_counter()
    seen = sum(len(batch["y"]) for batch in batches)
    print(f"the pipeline alone: {seen / (time.perf_counter() - start):.0f} rows/s")


def main(folder: str = "/usr/share/wordnet") -> None:
    rows = fm.Dataset.from_tensor_slices(load_corpus(folder))
    print(len(rows), "definitions")
    training, held_out = rows.split([0.9, 0.1], seed=1)
    model = Model()
    train(model, training)
    right = sum((model.predict(batch["x"]) == batch["y"]).sum() for batch in batches_of(held_out))
    print(f"held-out accuracy: {right / len(held_out):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
