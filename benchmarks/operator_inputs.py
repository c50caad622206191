"""The rows that operators.py feeds to both libraries: an `id` from 0 to 99, and other fields."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Rng = np.random.Generator
Fields = dict[str, Any]


class Input(NamedTuple):
    rows: int
    batch_size: int
    fields: Callable[[Any, Rng, int], Fields]  # From the library, a generator and the rows.

    def columns(self, library: Any) -> Fields:
        rng = np.random.default_rng(0)
        return {"id": rng.integers(0, 100, self.rows), **self.fields(library, rng, self.rows)}


def nothing(library: Any, rng: Rng, rows: int) -> Fields:
    return {}


def large(library: Any, rng: Rng, rows: int) -> Fields:
    return {"x": rng.random((rows, 2 << 20), np.float32)}


def features(library: Any, rng: Rng, rows: int) -> Fields:
    return {f"f{number}": rng.random(rows, np.float32) for number in range(999)}


def sparse(library: Any, rng: Rng, rows: int) -> Fields:
    shape = rows, 50, 40, 30
    places = np.unique(rng.integers(0, np.prod(shape), 20 * rows))
    indices = np.stack(np.unravel_index(places, shape), 1)
    return {"x": library.SparseTensor(indices, rng.random(len(places), np.float32), shape)}


def strings(library: Any, rng: Rng, rows: int) -> Fields:
    return {"x": np.array([rng.bytes(length) for length in rng.integers(1, 200, rows)], object)}


def nested(library: Any, rng: Rng, rows: int) -> Fields:
    outer = rng.integers(0, 10, rows)
    inner = rng.integers(0, 20, outer.sum())
    ragged = library.RaggedTensor.from_row_lengths
    return {"x": ragged(ragged(rng.integers(0, 1000, inner.sum()), inner), outer)}


def skewed(library: Any, rng: Rng, rows: int) -> Fields:
    lengths = np.minimum(rng.zipf(1.6, rows), 20_000)
    values = rng.random(lengths.sum(), np.float32)
    return {"x": library.RaggedTensor.from_row_lengths(values, lengths)}


INPUTS = {
    "8 B, batch 1": Input(1_024, 1, nothing),
    "8 B, batch 32": Input(4_096, 32, nothing),
    "8 B, batch 65,536": Input(65_536, 65_536, nothing),
    "8 MB": Input(32, 2, large),
    "1,000 features": Input(128, 32, features),
    "rank-4 sparse": Input(4_096, 32, sparse),
    "strings": Input(4_096, 32, strings),
    "nested ragged": Input(4_096, 32, nested),
    "skewed lengths": Input(4_096, 32, skewed),
}
