"""Every source and transform against the row-by-row model, saved and restored at every step.

To add an operator, add a line to SOURCES or TRANSFORMS.
"""

from dataclasses import dataclass

import feedmill as fm
import model
import numpy as np
import pytest
import samples
import zstandard
from model import FAILED

ROWS = 13
SETTINGS = [(1, None), (8, None), (1, 1), (8, 1), (1, 5), (8, 3)]  # threads, block_rows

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


def make_rows(kind, count):
    rng = np.random.default_rng(list(kind.encode()))
    return [{"id": np.array(i), "x": VALUES[kind](rng)} for i in range(count)]


def slices(kind, count=ROWS):
    rows = make_rows(kind, count)
    whole = model.to_feedmill(model.each(model.stack, *rows))
    return Pair(fm.Dataset.from_tensor_slices(whole), lambda epoch: rows)


def generated(kind):
    rows = make_rows(kind, ROWS)
    rows = [model.each(lambda v: v.array if isinstance(v, model.Row) else v, row) for row in rows]
    dataset = fm.Dataset.from_generator(lambda: map(model.to_feedmill, rows))
    return Pair(dataset, lambda epoch: rows, indexable=False)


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
    return Pair(dataset, lambda epoch: rows, indexable=False)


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
}


def step(transform, expected, *, keeps_index=False, needs_index=False):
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

        return Pair(pair.dataset.repeat(count), rows, indexable=False)

    return apply


def repeat_for_ever(pair):
    def rows(epoch):
        return [row for i in range(30) for row in pair.rows((epoch << 32) + i)][:30]

    return Pair(pair.dataset.repeat().take(30), rows, indexable=False)


def split(part):
    def apply(pair):
        def rows(epoch):
            return model.split(pair.rows(epoch), [0.25, 0.75], part, 3, pair.indexable)

        return Pair(pair.dataset.split([0.25, 0.75], 3)[part], rows, pair.indexable)

    return apply


def keep(predicate):
    return step(
        lambda d: d.filter(predicate),
        lambda rows, _: model.filtered(rows, lambda r: r["id"] % 3 != 1),
    )


def swapped(row):
    return model.each(lambda v: v.array if isinstance(v, model.Row) else v, (row["x"], row["id"]))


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

TRANSFORMS = {
    "none": [],
    "map": [mapping(lambda d: d.map((fm.col("x"), fm.col("id"))), swapped)],
    "map-callable": [call],
    "map-parallel": [mapping(lambda d: d.map(swapped, 3), swapped)],
    "assign": [mapping(lambda d: d.assign(double=fm.col("id") * 2), with_double), batch(2)],
    "assign-callable": [mapping(lambda d: d.assign(double=lambda e: e["id"] * 2), with_double)],
    "filter": [keep_some],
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
    "shuffle-streaming-whole": [keep_some, shuffle(100), padded_batch(2)],
    "repeat": [shuffle(2), repeat(2), batch(5)],
    "repeat-nested": [permute, take(3), repeat(2), prefetch, repeat(2)],
    "repeat-for-ever": [shuffle(4), batch(6), repeat_for_ever],
    "take": [take(5)],
    "take-more": [keep_some, take(50), repeat(2)],
    "split": [split(0)],
    "split-rest": [split(1), batch(4)],
    "prefetch": [prefetch, batch(2), prefetch],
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


def build(source, transforms, folder):
    pair = SOURCES[source](folder)
    for transform in TRANSFORMS[transforms]:
        pair = transform(pair)
    return pair


@pytest.mark.parametrize("transforms", TRANSFORMS)
@pytest.mark.parametrize("source", SOURCES)
def test_agrees_with_model(source, transforms, tmp_path):
    pair, twin = (build(source, transforms, tmp_path) for _ in range(2))
    for epoch, (threads, block_rows) in enumerate(SETTINGS):
        expected = [model.plain(row) for row in pair.rows(epoch)]
        dataset = pair.dataset.with_options(threads=threads, block_rows=block_rows)
        elements, states = remaining(dataset.iterator(epoch))
        assert [model.plain(element) for element in elements] == expected

        good = [element for element in elements if element is not FAILED]
        # An error among the rows that a batch drops is one element more.
        if dataset.cardinality() >= 0 and len(good) == len(elements) > 0:
            assert dataset.cardinality() == len(expected)
        for element in good:
            assert all(model.components(model.each(fits, dataset.element_spec, element)))

        # A state opens in a pipeline that was built apart and runs with other settings.
        threads, block_rows = SETTINGS[epoch - 1]
        other = twin.dataset.with_options(threads=threads, block_rows=block_rows)
        for received, state in enumerate(states):
            rest, _ = remaining(other.iterator(state=state))
            assert [model.plain(element) for element in rest] == expected[received:]


def fits(spec, value):
    return spec.is_compatible_with(value)
