import feedmill as fm
import numpy as np
import pytest
from pipelines import remaining


def rows_of(*lengths):
    return fm.Dataset.from_tensor_slices(lengths_as_ragged(lengths))


def lengths_as_ragged(lengths):
    return fm.ragged.constant([[*range(1, n + 1)] for n in lengths], "int64")


def listed(batch):
    return {key: value.tolist() for key, value in batch.items()}


def test_side_fill_truncation_and_mask_are_chosen_by_component():
    rows = rows_of(0, 2, 6).map({"a": fm.element, "b": fm.element, "n": fm.size(fm.element)})
    batch = rows.padded_batch(
        3,
        {"a": [4], "b": [4]},
        {"b": -1},
        side={"b": "left"},
        truncate={"a": True, "b": "left"},
        masks=True,
        lengths={"b": True},
    )
    assert listed(batch.peek()) == {
        "a": [[0, 0, 0, 0], [1, 2, 0, 0], [1, 2, 3, 4]],
        "a_mask": [[0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1]],
        "b": [[-1, -1, -1, -1], [-1, -1, 1, 2], [3, 4, 5, 6]],
        "b_mask": [[0, 0, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]],
        "b_length": [0, 2, 4],
        "n": [0, 2, 6],
    }
    assert all(batch.element_spec[key].is_compatible_with(x) for key, x in batch.peek().items())


@pytest.mark.parametrize("dtype", ["uint8", "int32", "complex128"])
@pytest.mark.parametrize("longest", [3, 300, 20_000])
def test_many_vectors_are_padded(dtype, longest):
    rng = np.random.default_rng(longest)
    lengths = rng.integers(0, longest, 300)
    values = rng.integers(1, 99, lengths.sum()).astype(dtype)
    expected = np.full((300, longest), 100, dtype)
    expected[np.arange(longest) < lengths[:, None]] = values
    rows = fm.Dataset.from_tensor_slices(fm.RaggedTensor.from_row_lengths(values, lengths))
    for at, batch in zip(range(0, 300, 70), rows.padded_batch(70, None, 100), strict=True):
        assert np.array_equal(batch, expected[at : at + 70, : lengths[at : at + 70].max()])


def test_a_mask_covers_the_first_axis_or_all_ragged_ones():
    frames = fm.Dataset.range(1, 3).map(fm.fill([fm.element, 2], 7))
    padded, mask, lengths = frames.padded_batch(
        2, pad_to_multiple=3, masks=True, lengths=True
    ).peek()
    assert (padded.shape, mask.tolist(), lengths.tolist()) == (
        (2, 3, 2),
        [[1, 0, 0], [1, 1, 0]],
        [1, 2],
    )
    nested = fm.Dataset.from_tensor_slices(fm.ragged.constant([[[1], [2, 3]], [[4]]]))
    padded, mask = nested.padded_batch(2, side="left", masks=True).peek()
    assert padded.tolist() == [[[0, 1], [2, 3]], [[0, 0], [0, 4]]]
    assert (mask == (padded > 0)).all()


def test_labels_go_to_the_buckets_edge_and_audio_to_the_longest():
    labels = fm.SparseTensor.from_sequence(fm.element)
    rows = rows_of(1, 5, 2, 6).map(
        {"ids": fm.element, "audio": fm.tile(fm.element, [3]), "ctc": labels}
    )
    batches = rows.bucket_by_sequence_length(
        fm.size(fm.col("ids")), [4, 9], [2, 2, 2], pad_to_bucket_boundary={"ids": True}
    )
    assert [[b[key].shape for key in b] for b in batches] == [
        [(2, 3), (2, 6), (2, 2)],
        [(2, 8), (2, 18), (2, 6)],
    ]


@pytest.mark.parametrize("width", [None, 1, 8])
@pytest.mark.parametrize("multiple", [1, 4])
def test_batch_by_tokens_counts_padding_and_loses_nothing(width, multiple):
    lengths = np.random.default_rng(0).integers(1, 40, 2000).tolist()
    batches = list(
        rows_of(*lengths).batch_by_tokens(
            400, fm.size(fm.element), width, multiple, pad_to_multiple=2
        )
    )
    found = [n for batch in batches for n in batch.max(1).tolist()]
    assert (found if width is None else sorted(found)) == (
        lengths if width is None else sorted(lengths)
    )
    assert max(batch.size for batch in batches) <= 400
    assert np.median([batch.size for batch in batches]) > 280
    assert sum(len(batch) % multiple > 0 for batch in batches) <= (1 if width is None else 20)


def test_a_rare_bucket_is_emitted_short_and_bounds_a_restore():
    calls = []

    def key(x):
        calls.append(x)
        return int(x == 3)

    dataset = fm.Dataset.range(20_000).bucket_by_sequence_length(key, [1], [10, 10], max_wait=500)
    elements = dataset.with_options(block_rows=16).iterator()
    assert [3] in [next(elements).tolist() for _ in range(1500)][:51]
    elements.close()
    calls.clear()
    next(dataset.with_options(block_rows=16).iterator(state=elements.save()))
    assert min(calls) > 14_000


def segments(row, key="x"):
    ids = row[f"{key}_segment_ids"]
    parts = [row[key][ids == i].tolist() for i in range(1, ids.max() + 1)]
    assert row[f"{key}_positions"][ids > 0].tolist() == [
        i for part in parts for i in range(len(part))
    ]
    assert not row[key][ids == 0].any() and not row[f"{key}_positions"][ids == 0].any()
    return parts


@pytest.mark.parametrize(
    ("mode", "overflow", "expected"),
    [
        (
            "concat",
            "error",
            [[[1, 2, 3], [1, 2]], [[3, 4], [1, 2], [1]], [[2, 3, 4, 5, 6]], [[7], [1]]],
        ),
        ("next_fit", "truncate", [[[1, 2, 3]], [[1, 2, 3, 4]], [[1, 2]], [[1, 2, 3, 4, 5]], [[1]]]),
        ("next_fit", "drop", [[[1, 2, 3]], [[1, 2, 3, 4]], [[1, 2], [1]]]),
        ("best_fit", "drop", [[[1, 2, 3], [1, 2]], [[1, 2, 3, 4], [1]]]),
    ],
)
def test_pack(mode, overflow, expected):
    packed = rows_of(3, 4, 0, 2, 7, 1).map({"x": fm.element}).pack(5, mode, overflow)
    assert [segments(row) for row in packed] == expected
    assert packed.element_spec["x_positions"] == fm.TensorSpec([5], "int32")


@pytest.mark.parametrize("mode", ["concat", "next_fit", "best_fit"])
def test_fields_pack_jointly_and_resume_at_every_step(mode):
    lengths = np.random.default_rng(0).integers(1, 30 if mode == "concat" else 9, 60)
    pairs = rows_of(*lengths).map(
        {"x": fm.element, "y": fm.element * 2 if mode == "concat" else fm.element[:2]}
    )
    packed = pairs.pack(12 if mode == "concat" else {"x": 12, "y": 5}, mode, buffer_size=16)
    rows, states = remaining(packed.with_options(block_rows=3).iterator())
    for row in rows:
        expected = [
            [2 * v for v in part] if mode == "concat" else part[:2] for part in segments(row)
        ]
        assert segments(row, "y") == expected
    assert sum(len(part) for row in rows for part in segments(row)) == lengths.sum()
    for received, state in enumerate(states):
        assert [*map(listed, packed.iterator(state=state))] == [*map(listed, rows[received:])]


def test_best_fit_wastes_little():
    lengths = np.random.default_rng(0).integers(1, 100, 5000)
    assert (
        len(list(rows_of(*lengths).map({"x": fm.element}).pack(128, "best_fit")))
        < 1.03 * lengths.sum() / 128
    )


SIZE = fm.size(fm.element)
AS_DICT = {"x": fm.element, "y": fm.element[:1]}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda d: d.padded_batch(2, side="up"), 'side: it must be left or right, not "up"'),
        (lambda d: d.padded_batch(2, pad_to_multiple=0), "pad_to_multiple: it must be at least 1"),
        (lambda d: d.padded_batch(2, mask=True), "no argument 'mask'"),
        (lambda d: d.padded_batch(2, [3]), "exceeds the padded shape"),
        (lambda d: d.sparse_batch(2, [3]), "exceeds the padded shape"),
        (lambda d: d.bucket_by_sequence_length(SIZE, [2], [2]), "need 2 bucket_batch_sizes"),
        (lambda d: d.bucket_by_sequence_length(SIZE, [2, 2], [1, 1, 1]), "must rise"),
        (
            lambda d: d.bucket_by_sequence_length(fm.element, [2], [1, 1]),
            "must give a scalar integer",
        ),
        (
            lambda d: d.bucket_by_sequence_length(SIZE, [3], [1, 1], None, None, True),
            "length 4 is not below",
        ),
        (lambda d: d.batch_by_tokens(3, SIZE), "element 1: the padded length 4 exceeds max_tokens"),
        (lambda d: d.pack(5, "concat"), "must be dicts of sequences"),
        (lambda d: d.map(AS_DICT).pack(5, "first"), "mode must be one of concat"),
        (lambda d: d.map(AS_DICT).pack({"x": 5}, "next_fit"), 'length: there is no field "y"'),
        (
            lambda d: d.map(AS_DICT).pack(3, "next_fit"),
            'the field "x" has length 4, and a row has 3',
        ),
        (lambda d: d.map(AS_DICT).pack(9, "concat"), "must be equally long, not 2 and 1"),
        (lambda d: d.rebatch([2, 0]), "batch_size must be at least 1"),
    ],
)
def test_mistakes(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        list(build(rows_of(2, 4)))
