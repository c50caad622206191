"""Feedmill's operators, row by row and in plain Python, as the expected side of tests.

A dense value is a NumPy array. A dataset is a function from the epoch to a list of elements.
"""

import itertools
import math
from dataclasses import dataclass

import feedmill as fm
import numpy as np

FAILED = "failed"


@dataclass
class Sparse:
    entries: list  # (index tuple, value)
    shape: tuple
    dtype: np.dtype


@dataclass
class Ragged:
    rows: list  # Arrays at ragged rank 1, and Ragged above it.
    ragged_rank: int
    dtype: np.dtype
    inner: tuple = ()


@dataclass
class Row:
    """An array that is a row of a ragged matrix, so that batching makes it ragged again."""

    array: np.ndarray


def each(function, *elements):
    """Applies the function to corresponding components."""
    first = elements[0]
    if isinstance(first, dict):
        return {key: each(function, *(e[key] for e in elements)) for key in first}
    if isinstance(first, tuple):
        return tuple(each(function, *parts) for parts in zip(*elements, strict=True))
    return function(*elements)


def components(element):
    found = []
    each(found.append, element)
    return found


def _nested_list(value):
    return (
        [_nested_list(row) for row in value.rows] if isinstance(value, Ragged) else value.tolist()
    )


def _plain_component(value):
    if isinstance(value, Sparse):
        return ["sparse", value.dtype.name, value.shape, value.entries]
    if isinstance(value, fm.SparseTensor):
        assert value.indices.shape == (len(value.values), len(value.shape))
        entries = list(zip(map(tuple, value.indices.tolist()), value.values.tolist(), strict=True))
        return ["sparse", value.values.dtype.name, value.shape, entries]
    if isinstance(value, Ragged):
        return ["ragged", value.dtype.name, value.ragged_rank, _nested_list(value)]
    if isinstance(value, fm.RaggedTensor):
        return ["ragged", value.flat_values.dtype.name, value.ragged_rank, value.to_list()]
    array = value.array if isinstance(value, Row) else value
    array = np.array(array, object) if isinstance(array, bytes) else np.asarray(array)
    return ["dense", array.dtype.name, array.shape, array.tolist()]


def plain(element):
    """A form in which the model's elements and Feedmill's compare with ==."""
    return FAILED if element is FAILED else each(_plain_component, element)


def _feedmill_component(value):
    if isinstance(value, Sparse):
        indices = np.array([index for index, _ in value.entries], np.int64)
        values = np.array([v for _, v in value.entries], value.dtype)
        indices = indices.reshape(len(values), len(value.shape))
        return fm.SparseTensor(indices, values, list(value.shape))
    if not isinstance(value, Ragged):
        return value.array if isinstance(value, Row) else value
    rows, lengths = value.rows, []
    for _ in range(value.ragged_rank - 1):
        lengths.append([len(row.rows) for row in rows])
        rows = [inner for row in rows for inner in row.rows]
    lengths.append([len(row) for row in rows])
    result = np.concatenate([np.empty((0, *value.inner), value.dtype), *rows])
    for level in reversed(lengths):
        result = fm.RaggedTensor.from_row_lengths(result, level)
    return result


def to_feedmill(element):
    return each(_feedmill_component, element)


def stack(*values):
    first = values[0]
    if isinstance(first, Sparse):
        entries = [((i, *index), v) for i, row in enumerate(values) for index, v in row.entries]
        shape = map(max, zip(*(row.shape for row in values), strict=True))
        return Sparse(entries, (len(values), *shape), first.dtype)
    if isinstance(first, Ragged):
        return Ragged(list(values), first.ragged_rank + 1, first.dtype, first.inner)
    if isinstance(first, Row):
        return Ragged([row.array for row in values], 1, first.array.dtype, first.array.shape[1:])
    return np.stack(values)


def unstack(value):
    if isinstance(value, Sparse):
        return [
            Sparse(
                [(at[1:], v) for at, v in value.entries if at[0] == i], value.shape[1:], value.dtype
            )
            for i in range(value.shape[0])
        ]
    if isinstance(value, Ragged):
        return value.rows if value.ragged_rank > 1 else [Row(row) for row in value.rows]
    array = value.array if isinstance(value, Row) else value
    if array.ndim == 0:
        raise ValueError("a scalar has no slices")
    return [array[i, ...] for i in range(len(array))]


def _padded(arrays, rank, dtype, inner=()):
    shapes = [array.shape for array in arrays] or [(0,) * (rank - len(inner)) + inner]
    shape = tuple(map(max, zip(*shapes, strict=True)))
    out = np.full((len(arrays), *shape), b"" if dtype.kind == "O" else 0, dtype)
    for i, array in enumerate(arrays):
        out[(i, *map(slice, array.shape), ...)] = array
    return out


def _dense(value):
    if isinstance(value, Ragged):
        rank = value.ragged_rank + len(value.inner)
        return _padded([_dense(row) for row in value.rows], rank, value.dtype, value.inner)
    return value.array if isinstance(value, Row) else value


def pad_and_stack(*values):
    if isinstance(values[0], Sparse):
        return stack(*values)
    arrays = [_dense(value) for value in values]
    return _padded(arrays, arrays[0].ndim, arrays[0].dtype)


def batch(rows, size, drop_remainder=False, combine=stack):
    batches = []
    for start in range(0, len(rows), size):
        group = rows[start : start + size]
        if any(row is FAILED for row in group):
            batches.append(FAILED)
        elif len(group) == size or not drop_remainder:
            try:
                batches.append(each(combine, *group))
            except ValueError:  # Dense shapes differ.
                batches.append(FAILED)
    return batches


def unbatch(rows):
    out = []
    for row in rows:
        slices = [] if row is FAILED else [unstack(part) for part in components(row)]
        if len({len(parts) for parts in slices}) != 1:
            out.append(FAILED)
            continue
        for parts in zip(*slices, strict=True):
            remaining = iter(parts)
            out.append(each(lambda _, remaining=remaining: next(remaining), row))
    return out


def mapped(rows, function):
    return [row if row is FAILED else function(row) for row in rows]


def filtered(rows, predicate):
    return [row for row in rows if row is FAILED or predicate(row)]


def share(rows, is_own, keeps_errors):
    return [row for i, row in enumerate(rows) if is_own(i) or (keeps_errors and row is FAILED)]


def without_errors(rows, most):
    skipped = [i for i, row in enumerate(rows) if row is FAILED][:most]
    return [row for i, row in enumerate(rows) if i not in skipped]


def unique(rows):
    forms = [plain(row) for row in rows]
    return [row for i, row in enumerate(rows) if row is FAILED or forms[i] not in forms[:i]]


def _whole(group):
    return FAILED if any(row is FAILED for row in group) else group


def cycled_batches(rows, sizes):
    batches = []
    for size in itertools.cycle(sizes):
        if not rows:
            return batches
        batches += batch(rows[:size], size)
        rows = rows[size:]


def interleaved(lists, cycle, block):
    """tf.data's order. An input that has failed takes no turn."""
    waiting, slots, out, turn = list(lists), [None] * cycle, [], 0
    while waiting or any(slot is not None for slot in slots):
        while slots[turn] is None and waiting:
            first = waiting.pop(0)
            if first is FAILED:
                out.append(FAILED)
            else:
                slots[turn] = list(first)
        if slots[turn] is not None:
            out += slots[turn][:block]
            slots[turn] = slots[turn][block:] if len(slots[turn]) >= block else None
        turn = (turn + 1) % cycle
    return out


def windows(rows, size, shift, stride, drop):
    """Each comes when its last place has, and so does an error that no window holds."""
    span = (size - 1) * stride
    places = [range(start, start + span + 1, stride) for start in range(0, len(rows), shift)]
    events = [(window[-1], _whole(rows[window[0] : window.stop : stride])) for window in places]
    events = [
        (end, group) for end, group in events if not drop or end < len(rows) or group is FAILED
    ]
    held = set(itertools.chain(*places))
    events += [(i, FAILED) for i, row in enumerate(rows) if row is FAILED and i not in held]
    return [group for _, group in sorted(events, key=lambda event: event[0])]


def buckets(rows, key_of, size_of, max_wait):
    waiting, out = {}, []
    for position, row in enumerate(rows):
        for key in [key for key, (first, _) in waiting.items() if position - first >= max_wait]:
            out.append(waiting.pop(key)[1])
        if row is FAILED:
            out.append(FAILED)
            continue
        key = int(key_of(row))
        waiting.setdefault(key, (position, []))[1].append(row)
        if len(waiting[key][1]) == size_of(key):
            out.append(waiting.pop(key)[1])
    return out + [waiting[key][1] for key in sorted(waiting)]


def by_tokens(rows, length_of, max_tokens, multiple):
    group, out = [], []
    for row in rows:
        if row is FAILED:
            out += [group, FAILED] if group else [FAILED]
            group = []
            continue
        while (len(group) + 1) * max(1, *map(length_of, [*group, row])) > max_tokens:
            count = len(group) // multiple * multiple or len(group)
            out.append(group[:count])
            group = group[count:]
        group = [*group, row]
    return [*out, group] if group else out


def chosen(lists, choices):
    lists = [list(rows) for rows in lists]
    return [lists[choice].pop(0) for choice in choices if lists[choice]]


# The random orders, as docs/resume.md specifies them.

MASK = (1 << 64) - 1
EXACT_SHUFFLE, STREAMING_SHUFFLE, SPLIT, SAMPLE, RESAMPLE = 1, 2, 3, 7, 8


def _draw(key, position):
    x = (key + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB & MASK
    return x ^ (x >> 31)


def _stream(seed, purpose, epoch):
    return _draw(_draw(_draw(0, seed), purpose), epoch)


def _feistel(x, size, key):
    def mix(half, round_number):
        spread = (half ^ _draw(key, round_number)) * 0xBF58476D1CE4E5B9 & MASK
        return (spread ^ (spread >> 32)) * 0x94D049BB133111EB & MASK

    bits = size.bit_length() // 2
    radix = math.ceil(size / 2**bits)
    while True:
        high, low = divmod(x, 2**bits)
        for round_number in (0, 2, 4):
            high = (high + (mix(low, round_number) * radix >> 64)) % radix
            low ^= mix(high, round_number + 1) >> (64 - bits)
        x = high * 2**bits + low
        if x < size:
            return x


def permuted(rows, seed, epoch, purpose=EXACT_SHUFFLE):
    key = _stream(seed, purpose, epoch)
    if len(rows) > 4096:
        return [rows[_feistel(i, len(rows), key)] for i in range(len(rows))]
    rows = list(rows)
    for i in range(1, len(rows)):
        j = _draw(key, i) * (i + 1) >> 64
        rows[i], rows[j] = rows[j], rows[i]
    return rows


def shuffled(rows, n, seed, epoch):
    key = _stream(seed, STREAMING_SHUFFLE, epoch)
    keys = [(max(i - n, 0) << 16) + (_draw(key, i) * (3 * n << 16) >> 64) for i in range(len(rows))]
    return [rows[i] for i in sorted(range(len(rows)), key=keys.__getitem__)]


def split(rows, fractions, part, seed, indexable):
    low, high = [0, *itertools.accumulate(fractions)][part : part + 2]
    if indexable:
        begin, end = (math.floor(share * len(rows) + 0.5) for share in (low, high))
        return permuted(rows, seed, 0, SPLIT)[begin:end]
    key = _stream(seed, SPLIT, 0)
    return [r for i, r in enumerate(rows) if r is FAILED or low <= _draw(key, i) / 2**64 < high]


def _fraction(key, position):
    return (_draw(key, position) >> 11) / 2**53


def sampled(lists, weights, seed):
    lists, weights, out = [list(rows) for rows in lists], list(weights), []
    for draw in itertools.count():
        if not any(weights):
            return out
        point = _fraction(_stream(seed, SAMPLE, 0), draw) * sum(weights)
        which = sum(total <= point for total in itertools.accumulate(weights))
        if lists[which]:
            out.append(lists[which].pop(0))
        else:
            weights[which] = 0


def resampled(rows, class_of, target, seed, epoch):
    counts, out = [10] * len(target), []
    for position, row in enumerate(rows):
        if row is not FAILED:
            counts[class_of(row)] += 1
            needs = [share / count for share, count in zip(target, counts, strict=True)]
            if (
                _fraction(_stream(seed, RESAMPLE, epoch), position) * max(needs)
                >= needs[class_of(row)]
            ):
                continue
        out.append(row)
    return out
