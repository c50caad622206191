"""Tells a word's part of speech from its definition in WordNet, in Keras, on bucketed batches."""

import feedmill as fm
import keras

PARTS = ["a", "n", "r", "s", "v"]
BUCKETS = 1 << 15


def batches_of(lines: fm.Dataset) -> fm.Dataset:
    """Padding to each bucket's boundary leaves three shapes to compile."""
    halves = fm.strings.split(fm.element, " | ")
    words = fm.strings.split(fm.strings.lower(halves[1]))[:63]
    ids = fm.cast(fm.strings.to_hash_bucket_fast(words, BUCKETS - 1) + 1, "int32")
    part = fm.Vocabulary(PARTS).lookup(fm.strings.split(halves[0])[2])
    return lines.map((ids, part)).bucket_by_sequence_length(
        fm.size(fm.element[0]),
        [9, 17, 65],
        [256] * 4,
        pad_to_bucket_boundary=True,
        drop_remainder=True,
    )


def main() -> None:
    lines = fm.TextLineDataset("/usr/share/wordnet/data.*")
    train, held_out = lines.split([0.9, 0.1], seed=0)
    is_entry = ~fm.strings.starts_with(fm.element, " ")  # The licence stands at the top.

    layers = keras.layers
    model = keras.Sequential(
        [
            layers.Embedding(BUCKETS, 16, mask_zero=True),
            layers.GlobalAveragePooling1D(),
            layers.Dense(len(PARTS), activation="softmax"),
        ]
    )
    model.compile(
        keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    model.fit(batches_of(train.shuffle().filter(is_entry)).to_keras(), epochs=2, verbose=2)
    _, accuracy = model.evaluate(batches_of(held_out.filter(is_entry)).to_keras(), verbose=0)
    print(f"held-out accuracy: {accuracy:.3f}")


if __name__ == "__main__":
    main()
