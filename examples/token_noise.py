"""Token dropout and T5's span corruption as pure expressions, which draw anew in each epoch."""

from typing import Any

import feedmill as fm


def token_dropout(ids: Any, rate: float, seed: int) -> Any:
    return fm.boolean_mask(ids, fm.random.uniform(fm.shape(ids), seed=seed) >= rate)


def _span_lengths(total: Any, spans: Any, seed: int) -> Any:
    """`spans` random lengths of at least 1 that add up to `total`."""
    is_cut = fm.random.shuffle(fm.cast(fm.range(total - 1) < spans - 1, "int32"), seed=seed)
    span_ids = fm.math.cumsum(fm.pad_along_dimension(is_cut, left_pad=[0]))
    return fm.math.unsorted_segment_sum(fm.ones_like(span_ids), span_ids, spans)


def _with_sentinels(ids: Any, is_hidden: Any, first_sentinel: int) -> Any:
    """Each run of hidden tokens becomes one sentinel; those count down."""
    starts_run = is_hidden & ~fm.pad_along_dimension(is_hidden[:-1], left_pad=[False])
    sentinels = first_sentinel + 1 - fm.math.cumsum(fm.cast(starts_run, "int64"))
    return fm.boolean_mask(fm.where(starts_run, sentinels, ids), starts_run | ~is_hidden)


def span_corruption(
    ids: Any, first_sentinel: int, seed: int, density: float = 0.15, mean_span: float = 3.0
) -> dict[str, Any]:
    """For int64 sequences of two tokens or more."""

    def rounded(count: Any, factor: float) -> Any:
        return fm.cast(fm.math.round(fm.cast(count, "float32") * factor), "int32")

    length = fm.size(ids)
    noise = fm.math.clip(rounded(length, density), 1, length - 1)
    spans = fm.math.clip(rounded(noise, 1 / mean_span), 1, length - noise)
    kept_then_noise = [
        _span_lengths(length - noise, spans, seed),
        _span_lengths(noise, spans, seed + 1),
    ]
    lengths = fm.reshape(fm.stack(kept_then_noise, axis=1), [-1])
    is_noise = fm.RaggedTensor.from_row_lengths(ids, lengths).value_rowids() % 2 == 1
    return {
        "inputs": _with_sentinels(ids, is_noise, first_sentinel),
        "targets": _with_sentinels(ids, ~is_noise, first_sentinel),
    }


if __name__ == "__main__":
    sequences = fm.Dataset.range(30, 33).map(fm.range(fm.element))
    for kept in sequences.map(token_dropout(fm.element, rate=0.3, seed=1)):
        print("dropout:", *kept)
    for pair in sequences.map(span_corruption(fm.element, first_sentinel=99, seed=2)):
        print("inputs:", *pair["inputs"], "\ntargets:", *pair["targets"])
