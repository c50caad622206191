"""Datasets beside their models. To add an operator, add a line to one of the tables."""

import itertools
import re
import tempfile
from dataclasses import dataclass, replace

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import zstandard
from model import FAILED

ROWS = 13

# Each gives one row's value. Rows of the first group stack into one value; the others do not.
STACKABLE = {
    "scalar": lambda rng: samples.dense(rng, (), "float64"),
    "matrix": lambda rng: samples.dense(rng, (2, 3), "uint8"),
    "no_values": lambda rng: samples.dense(rng, (2, 0)),
    "string": lambda rng: samples.dense(rng, (), "string"),
    "sparse_scalar": lambda rng: samples.sparse(rng, ()),
    "sparse_vector": lambda rng: samples.sparse(rng, (7,)),
    "sparse_strings": lambda rng: samples.sparse(rng, (3, 4), "string", ordered=False),
    "ragged_row": lambda rng: samples.ragged(rng, 0),
    "ragged_strings": lambda rng: samples.ragged(rng, 1, "string"),
    "ragged_deep": lambda rng: samples.ragged(rng, 2, "float32", inner=(2,)),
    "nested": lambda rng: (
        samples.sparse(rng, (2, 3), "int64"),
        {"b": samples.ragged(rng, 1, rows=2), "a": samples.dense(rng, (2,), "string")},
    ),
}
VALUES = STACKABLE | {
    "varying_matrix": lambda rng: samples.dense(rng, rng.integers(3, size=2)),
    "varying_sparse": lambda rng: samples.sparse(rng, rng.integers(5, size=2).tolist()),
}


@dataclass
class Pair:
    """A dataset and its model."""

    dataset: fm.Dataset
    rows: object  # From the epoch to the list of elements.
    indexable: bool = True
    streams: bool = False  # An error may stand for many elements.
    folder: object = None  # For files.


def plainly_dense(row):
    return model.each(lambda v: v.array if isinstance(v, model.Row) else v, row)


def make_rows(kind, count):
    rng = np.random.default_rng(list(kind.encode()))
    return [{"id": np.array(i), "x": VALUES[kind](rng)} for i in range(count)]


def slices(kind, count=ROWS):
    rows = make_rows(kind, count)
    whole = model.to_feedmill(model.each(model.stack, *rows))
    return Pair(fm.Dataset.from_tensor_slices(whole), lambda epoch: rows)


def generated(kind):
    rows = [plainly_dense(row) for row in make_rows(kind, ROWS)]
    dataset = fm.Dataset.from_generator(lambda: map(model.to_feedmill, rows))
    return Pair(dataset, lambda epoch: rows, indexable=False, streams=True)


def single(kind):
    row = generated(kind).rows(0)[5]
    return Pair(fm.Dataset.from_tensors(model.to_feedmill(row)), lambda epoch: [row])


def empty(kind):
    pair = slices(kind)
    return Pair(pair.dataset.take(0), lambda epoch: [])


def failing(kind):
    """Rows 0, 4, 8 and 12 fail, since they divide by zero."""
    pair = slices(kind)
    dataset = pair.dataset.assign(id=fm.col("id") + 0 // (fm.col("id") % 4))
    return Pair(dataset, lambda epoch: [r if r["id"] % 4 else FAILED for r in pair.rows(epoch)])


def numbers(count):
    dataset = fm.Dataset.range(count).map({"id": fm.element, "x": -fm.element})
    return Pair(
        dataset, lambda epoch: [{"id": np.array(i), "x": np.array(-i)} for i in range(count)]
    )


def sparse_tuples():
    rows = [row["x"] for row in make_rows("sparse_strings", ROWS)]
    dataset = fm.Dataset.from_sparse_tensor_slices(model.to_feedmill(model.stack(*rows)))
    dataset = dataset.map({"id": fm.size(fm.element[1], "int64"), "x": fm.element})
    parts = [(t.indices, t.values, t.dense_shape) for t in map(model.to_feedmill, rows)]
    return Pair(dataset, lambda epoch: [{"id": np.array(len(x[1])), "x": x} for x in parts])


def lines(folder):
    texts = [b"%d %s" % (i, b"x" * (i % 3)) for i in range(ROWS)]
    (folder / "a").write_bytes(b"\n".join(texts[:4]))
    (folder / "b").write_bytes(b"")
    (folder / "c").write_bytes(zstandard.compress(b"\r\n".join(texts[4:9]) + b"\r\n"))
    (folder / "d").write_bytes(b"\n".join(texts[9:]) + b"\n")
    number = fm.strings.to_number(fm.strings.split(fm.element)[0], "int64")
    dataset = fm.TextLineDataset(folder / "*").map({"id": number, "x": fm.element})
    rows = [{"id": np.array(i), "x": np.array(text, object)} for i, text in enumerate(texts)]
    return Pair(dataset, lambda epoch: rows, indexable=False, streams=True)


def sequence(kind):
    rows = generated(kind).rows(0)
    return Pair(fm.Dataset.from_sequence([*map(model.to_feedmill, rows)]), lambda epoch: rows)


def loaded(kind, folder):
    pair = slices(kind)
    pair.dataset.save(folder / "saved")
    return replace(pair, dataset=fm.Dataset.load(folder / "saved"))


SOURCES = {
    **{f"slices-{kind}": lambda _, kind=kind: slices(kind) for kind in STACKABLE},
    **{f"generator-{kind}": lambda _, kind=kind: generated(kind) for kind in VALUES},
    **{f"tensors-{kind}": lambda _, kind=kind: single(kind) for kind in ("nested", "matrix")},
    **{f"failing-{kind}": lambda _, kind=kind: failing(kind) for kind in ("nested", "ragged_row")},
    "empty-nested": lambda _: empty("nested"),
    "range": lambda _: numbers(ROWS),
    "range-empty": lambda _: numbers(0),
    "sparse_tensor_slices": lambda _: sparse_tuples(),
    "text_lines": lines,
    "counter": lambda _: replace(
        numbers(ROWS),
        dataset=fm.Dataset.counter().take(ROWS).map({"id": fm.element, "x": -fm.element}),
        indexable=False,
    ),
    "sequence": lambda _: sequence("varying_sparse"),
    **{
        f"loaded-{kind}": lambda folder, kind=kind: loaded(kind, folder)
        for kind in ("nested", "ragged_row")
    },
}


def step(transform, expected, *, keeps_index=False, needs_index=False, nests=False):
    """`expected` gets the input's rows and the epoch."""

    def apply(pair):
        if needs_index and not pair.indexable:
            with pytest.raises(ValueError, match="must be indexable"):
                transform(pair.dataset)
            return pair
        return Pair(
            transform(pair.dataset),
            lambda epoch: expected(pair.rows(epoch), epoch),
            pair.indexable and keeps_index,
            pair.streams or nests,
            pair.folder,
        )

    return apply


def mapping(transform, function):
    return step(transform, lambda rows, _: model.mapped(rows, function), keeps_index=True)


def batch(size, drop=False):
    return step(lambda d: d.batch(size, drop), lambda rows, _: model.batch(rows, size, drop))


def padded_batch(size, drop=False):
    return step(
        lambda d: d.padded_batch(size, drop_remainder=drop),
        lambda rows, _: model.batch(rows, size, drop, model.pad_and_stack),
    )


def shuffle(size):
    return step(lambda d: d.shuffle(size, 5), lambda rows, e: model.shuffled(rows, size, 5, e))


def take(count):
    return step(lambda d: d.take(count), lambda rows, _: rows[:count], keeps_index=True)


def repeat(count):
    def apply(pair):
        def rows(epoch):
            return [row for i in range(count) for row in pair.rows(epoch * count + i)]

        return replace(pair, dataset=pair.dataset.repeat(count), rows=rows, indexable=False)

    return apply


def repeat_for_ever(pair):
    def rows(epoch):
        return [row for i in range(30) for row in pair.rows((epoch << 32) + i)][:30]

    return replace(pair, dataset=pair.dataset.repeat().take(30), rows=rows, indexable=False)


def split(part):
    def apply(pair):
        def rows(epoch):
            return model.split(pair.rows(epoch), [0.25, 0.75], part, 3, pair.indexable)

        return replace(pair, dataset=pair.dataset.split([0.25, 0.75], 3)[part], rows=rows)

    return apply


def keep(predicate):
    return step(
        lambda d: d.filter(predicate),
        lambda rows, _: model.filtered(rows, lambda r: r["id"] % 3 != 1),
    )


def swapped(row):
    return plainly_dense((row["x"], row["id"]))


def with_double(row):
    return row | {"double": np.array(row["id"] * 2)}


unbatch = step(fm.Dataset.unbatch, lambda rows, _: model.unbatch(rows))
prefetch = mapping(lambda d: d.prefetch(2), lambda row: row)
keep_some = keep(fm.col("id") % 3 != 1)
permute = step(
    lambda d: d.shuffle(seed=5),
    lambda rows, epoch: model.permuted(rows, 5, epoch),
    keeps_index=True,
    needs_index=True,
)
permute_once = step(
    lambda d: d.shuffle(seed=6, reshuffle_each_iteration=False),
    lambda rows, _: model.permuted(rows, 6, 0),
    keeps_index=True,
    needs_index=True,
)
call = mapping(lambda d: d.map(swapped), swapped)
call_in_parallel = mapping(lambda d: d.map(swapped, fm.AUTOTUNE), swapped)


# These give elements of the form that they get, so they can follow each other in any order.


def skip(count):
    def apply(pair):
        def rows(epoch):
            return model.share(pair.rows(epoch), lambda i: i >= count, pair.streams)

        return replace(pair, dataset=pair.dataset.skip(count), rows=rows)

    return apply


def shard(count, index):
    def apply(pair):
        def rows(epoch):
            return model.share(pair.rows(epoch), lambda i: i % count == index, not pair.indexable)

        return replace(pair, dataset=pair.dataset.shard(count, index), rows=rows)

    return apply


def with_sibling(combine, expected, keeps_index=False):
    """Combines the input with a part of itself, which makes the pipeline a diamond."""

    def apply(pair):
        other = keep_some(pair) if not keeps_index else take(6)(pair)
        return replace(
            pair,
            dataset=combine(pair.dataset, other.dataset),
            rows=lambda epoch: expected(pair.rows(epoch), other.rows(epoch)),
            indexable=pair.indexable and keeps_index,
        )

    return apply


def cached(in_file):
    def apply(pair):
        path = tempfile.mkdtemp(dir=pair.folder) + "/cache" if in_file else ""
        return replace(
            pair, dataset=pair.dataset.cache(path, version=1), rows=lambda _: pair.rows(0)
        )

    return apply


def copies(row):
    return fm.Dataset.from_tensors(row).repeat(row["id"] % 4)


def interleave(cycle, block):
    def expected(rows, _):
        return model.interleaved(
            model.mapped(rows, lambda r: [plainly_dense(r)] * (r["id"] % 4)), cycle, block
        )

    return step(lambda d: d.interleave(copies, cycle, block, 2), expected, nests=True)


def windows(size, shift, stride, drop):
    def expected(rows, _):
        return model.interleaved(model.windows(rows, size, shift, stride, drop), 1, 1)

    return step(
        lambda d: d.window(size, shift, stride, drop).flat_map(fm.Dataset.zip), expected, nests=True
    )


def grouped(max_wait):
    def expected(rows, _):
        return model.interleaved(
            model.buckets(rows, lambda r: r["id"] % 3, lambda key: key + 2, max_wait), 1, 1
        )

    def transform(dataset):
        return dataset.group_by_window(
            fm.col("id") % 3, lambda _, window: window, None, fm.element + 2, max_wait=max_wait
        )

    return step(transform, expected, nests=True)


def running_total(rows, _):
    totals = itertools.accumulate(0 if row is FAILED else int(row["id"]) for row in rows)
    return [
        row if row is FAILED else plainly_dense(row) | {"id": np.array(total)}
        for row, total in zip(rows, totals, strict=True)
    ]


def add_up(total, row):
    return total + row["id"], row | {"id": total + row["id"]}


def numbered(rows, _):
    return [row if row is FAILED else row | {"id": np.array(i + 2)} for i, row in enumerate(rows)]


def until_large(rows, _):
    return [*itertools.takewhile(lambda row: row is FAILED or row["id"] != 9, rows)]


def resampled(rows, epoch):
    return model.resampled(rows, lambda r: r["id"] % 2, [0.3, 0.7], 4, epoch)


def as_row(pair):
    """From tuples of a number and a row."""
    return {"id": pair[0], "x": pair[1]["x"]}


CHOICES = [0, 1, 1, 0, 0, 0, 1] * 4
PRESERVING = {
    "take": take(9),
    "skip": skip(3),
    "shard": shard(3, 1),
    "split": split(1),
    "repeat": repeat(2),
    "prefetch": prefetch,
    "filter": keep_some,
    "take_while": step(lambda d: d.take_while(fm.col("id") != 9), until_large),
    "shuffle": shuffle(4),
    "permute": permute,
    "permute_once": permute_once,
    "call": mapping(lambda d: d.map(lambda row: row, 2), plainly_dense),
    "fail": mapping(
        lambda d: d.assign(id=fm.col("id") + 0 // ((fm.col("id") + 2) % 5)),
        lambda row: row if (row["id"] + 2) % 5 else FAILED,
    ),
    "ignore_errors": step(
        lambda d: d.ignore_errors(max_errors=3), lambda rows, _: model.without_errors(rows, 3)
    ),
    "unique": step(fm.Dataset.unique, lambda rows, _: model.unique(rows)),
    "enumerate": step(lambda d: d.enumerate(2).map(as_row(fm.element)), numbered, keeps_index=True),
    "scan": step(lambda d: d.scan(np.int64(0), add_up), running_total),
    "edit": mapping(
        lambda d: (
            d.assign(unused=fm.col("id") * 2, key=fm.col("id"))
            .drop("id")
            .rename(key="id")
            .select("id", "x")
        ),
        lambda row: row,
    ),
    "zip": with_sibling(
        lambda a, b: fm.Dataset.zip(a.map(fm.col("id")), b).map(as_row(fm.element)),
        lambda a, b: [
            FAILED if x is FAILED or y is FAILED else y | {"id": x["id"]}
            for x, y in zip(a, b, strict=False)
        ],
        keeps_index=True,
    ),
    "concatenate": with_sibling(fm.Dataset.concatenate, lambda a, b: a + b, keeps_index=True),
    "sample": with_sibling(
        lambda *both: fm.Dataset.sample_from_datasets(both, [1, 3], seed=2),
        lambda *both: model.sampled(both, [1, 3], 2),
    ),
    "choose": with_sibling(
        lambda *both: fm.Dataset.choose_from_datasets(
            both, fm.Dataset.from_tensor_slices(CHOICES), False
        ),
        lambda *both: model.chosen(both, CHOICES),
    ),
    "resample": step(
        lambda d: d.rejection_resample(fm.col("id") % 2, [0.3, 0.7], seed=4).map(fm.element[1]),
        resampled,
    ),
    "flat_map": interleave(1, 1),
    "interleave": interleave(3, 2),
    "window": windows(3, 2, 2, False),
    "window-gaps": windows(2, 3, 1, True),
    "group_by_window": grouped(100),
    "group_by_window-impatient": grouped(5),
    "cache": cached(in_file=False),
    "file_cache": cached(in_file=True),
}


def batches_of(transform, groups):
    def expected(rows, _):
        return [
            group if group is FAILED else model.each(model.pad_and_stack, *group)
            for group in groups(rows)
        ]

    return step(transform, expected)


def distribute(rank, remainder):
    def expected(rows, _):
        whole = len(rows) - len(rows) % 3
        failures = [row for row in rows[whole:] if row is FAILED]
        return rows[rank::3] if remainder == "keep" else rows[rank:whole:3] + failures[:1]

    return step(lambda d: d.distribute(rank, 3, remainder), expected)


def length_of(row):
    return int(row["id"]) % 5


LAST = {
    "batch": batch(3),
    "padded_batch": padded_batch(4, drop=True),
    "buckets": batches_of(
        lambda d: d.bucket_by_sequence_length(length_of, [1, 3], [4, 3, 2], max_wait=8),
        lambda rows: model.buckets(rows, lambda r: (length_of(r) + 1) // 2, lambda key: 4 - key, 8),
    ),
    "tokens": batches_of(
        lambda d: d.batch_by_tokens(12, fm.col("id") % 5, batch_size_multiple=2),
        lambda rows: model.by_tokens(rows, length_of, 12, 2),
    ),
    "distribute-drop": distribute(0, "drop"),
    "distribute-keep": distribute(1, "keep"),
}

REFUSALS = "use split for fixed|the parts would overlap"


def source(name, folder):
    return replace(SOURCES[name](folder), folder=folder)


def random_pipeline(seed, folder):
    """Up to 8 steps, and their names. A step that is refused is left out."""
    rng = np.random.default_rng(seed)
    names = [rng.choice([name for name in SOURCES if "empty" not in name])]
    pair = source(names[0], folder)
    steps = [*rng.choice([*PRESERVING], rng.integers(2, 8)), *rng.choice([*LAST], rng.integers(2))]
    for name in steps:
        try:
            longer = (PRESERVING | LAST)[name](pair)
        except ValueError as error:
            assert re.search(REFUSALS, str(error)), error
            continue
        if 2 < len(longer.rows(0)) < 150:
            pair = longer
            names.append(name)
    return pair, " | ".join(names)


TRANSFORMS = {
    **{name: [PRESERVING[name]] for name in PRESERVING},
    **{name: [LAST[name]] for name in LAST},
    "none": [],
    "map": [mapping(lambda d: d.map((fm.col("x"), fm.col("id"))), swapped)],
    "map-callable": [call],
    "map-parallel": [mapping(lambda d: d.map(swapped, 3), swapped)],
    "assign": [mapping(lambda d: d.assign(double=fm.col("id") * 2), with_double), batch(2)],
    "assign-callable": [mapping(lambda d: d.assign(double=lambda e: e["id"] * 2), with_double)],
    "filter-callable": [keep(lambda e: e["id"] % 3 != 1), batch(2)],
    "batch": [batch(4)],
    "batch-drop": [batch(5, drop=True)],
    "batch-twice": [batch(2), padded_batch(3)],
    "padded_batch": [padded_batch(4)],
    "padded_batch-drop": [call_in_parallel, padded_batch(3, drop=True)],
    "unbatch": [batch(1), batch(3), unbatch, unbatch],
    "unbatch-padded": [padded_batch(4), unbatch, batch(2)],
    "shuffle-exact": [permute, batch(3)],
    "shuffle-exact-composed": [permute_once, split(1), call, take(7), permute],
    "shuffle-streaming": [shuffle(3)],
    "shuffle-streaming-copying": [shuffle(10**8)],
    "shuffle-streaming-whole": [keep_some, shuffle(100), padded_batch(2)],
    "repeat": [shuffle(2), repeat(2), batch(5)],
    "repeat-nested": [permute, take(3), repeat(2), prefetch, repeat(2)],
    "repeat-for-ever": [shuffle(4), batch(6), repeat_for_ever],
    "take": [take(5)],
    "take-more": [keep_some, take(50), repeat(2)],
    "split": [split(0)],
    "split-rest": [split(1), batch(4)],
    "prefetch": [prefetch, batch(2), prefetch],
    "concatenate-shuffled": [PRESERVING["concatenate"], permute, skip(0), batch(4)],
    "cache-shuffled": [PRESERVING["cache"], permute],
    "file_cache-shuffled": [PRESERVING["file_cache"], permute],
    "rebatch": [
        batch(1),
        step(
            lambda d: d.rebatch([2, 3]),
            lambda rows, _: model.cycled_batches(model.unbatch(rows), [2, 3]),
        ),
    ],
}


def advance(iterator):
    try:
        return next(iterator)
    except fm.DataError:
        return FAILED


def remaining(iterator):
    """The elements, and the state before each and after the last."""
    elements, states = [], [iterator.save()]
    while True:
        try:
            elements.append(advance(iterator))
        except StopIteration:
            return elements, [*states, iterator.save()]
        states.append(iterator.save())
