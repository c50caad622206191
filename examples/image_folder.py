"""Reads FOLDER/label/*.jpg, and augments each image in a way that the seed and the epoch decide."""

import io
import sys
from typing import Any

import feedmill as fm
import numpy as np
from PIL import Image

SIZE = 128


def decode_and_augment(jpeg: bytes, rng: np.random.Generator) -> Any:
    """Pillow releases the GIL while it decodes and resizes, so this scales over threads."""
    image = Image.open(io.BytesIO(jpeg)).convert("RGB")
    side = min(image.size) * rng.uniform(0.6, 1)
    left, top = (rng.uniform(0, extent - side) for extent in image.size)
    crop = image.resize(
        (SIZE, SIZE), Image.Resampling.BILINEAR, (left, top, left + side, top + side)
    )
    return np.asarray(crop)[:, :: rng.choice([1, -1])]


def make_batches(folder: str, seed: int = 0) -> fm.Dataset:
    files = fm.Dataset.list_files(f"{folder}/*/*.jpg")
    label = fm.strings.split(fm.element, "/")[-2]
    labels = fm.Vocabulary(files.map(label).unique())
    pairs = files.shuffle(seed=seed).map((fm.io.read_file(fm.element), labels.lookup(label)))
    images = pairs.random_map(
        lambda jpeg, label, rng: (decode_and_augment(jpeg, rng), label), seed, fm.AUTOTUNE
    )
    return images.batch(32).map((fm.cast(fm.element[0], "float32") / 255, fm.element[1]))


if __name__ == "__main__":
    for images, labels in make_batches(sys.argv[1]):
        print(images.shape, labels[:8])
