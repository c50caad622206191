import pickle
import random
import struct

import feedmill as fm
import model
import numpy as np
import pytest
import tensorflow as tf
from files import outcomes, shared, tfrecords
from oracle import assert_same, from_tf

NOT_EXAMPLES = ("magenta_raw_strings.tfrecord", "ranking_numerical_elwc.tfrecord")


def feature(values, dtype):
    kind = {"int64": "int64_list", "float32": "float_list", "string": "bytes_list"}[dtype]
    return tf.train.Feature(**{kind: {"value": values}})


def example(**features):
    return tf.train.Example(features={"feature": features}).SerializeToString()


def sequence_example(context, **lists):
    steps = {key: tf.train.FeatureList(feature=features) for key, features in lists.items()}
    message = tf.train.SequenceExample(
        context={"feature": context}, feature_lists={"feature_list": steps}
    )
    return message.SerializeToString()


def values(rng, dtype, count):
    make = {
        "int64": lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
        "float32": rng.random,
        "string": lambda: rng.randbytes(rng.choice([0, 3, 200])),
    }
    return feature([make[dtype]() for _ in range(count)], dtype)


def integers(*numbers):
    return feature(numbers, "int64")


def for_tensorflow(features):
    return eval(repr(features).replace("fm.io", "tf.io"), {"tf": tf})


def check(features, records):
    """One record, a batch, and a pipeline in both orders, all as in TensorFlow."""
    theirs = for_tensorflow(features)
    batch = dict(sorted(tf.io.parse_example(records, theirs).items()))
    features = dict(sorted(features.items()))
    assert_same(fm.io.parse_example(records, features), batch)
    expression = pickle.loads(pickle.dumps(fm.io.parse_example(fm.element, features)))
    dataset = fm.Dataset.from_tensor_slices(records)
    assert_same(dataset.batch(10**6).map(expression).peek(), batch)
    specs = dataset.map(expression).element_spec
    for record, ours in zip(records[:50], dataset.take(50).map(expression), strict=True):
        assert_same(ours, dict(sorted(tf.io.parse_single_example(record, theirs).items())))
        assert all(specs[key].is_compatible_with(ours[key]) for key in features)
    if not any(isinstance(x, fm.io.FixedLenSequenceFeature) for x in features.values()):
        assert_same(dataset.map(expression).batch(10**6).peek(), batch)


@pytest.mark.parametrize("dtype", ["int64", "float32", "string"])
def test_lists_are_tensorflows(dtype):
    rng, fill = random.Random(0), b"?" if dtype == "string" else 7
    long_key = "a key of far more than sixteen bytes, " * 4

    def make():
        counts = {
            "one": 1,
            "six": 6,
            "pairs": 2 * rng.randrange(3),
            long_key: rng.choice([0, 1, 9, 300]),
            long_key + "!": 2,
            "list": rng.randrange(4),
        }
        present = {key: values(rng, dtype, n) for key, n in counts.items() if rng.random() < 0.8}
        return example(needed=values(rng, dtype, 1), **present)

    features = {
        "needed": fm.io.FixedLenFeature([1], dtype),
        "one": fm.io.FixedLenFeature([], dtype, fill),
        "six": fm.io.FixedLenFeature([2, 3], dtype, [[fill] * 3] * 2),
        long_key: fm.io.VarLenFeature(dtype),
        "list": fm.io.RaggedFeature(dtype),
        "absent": fm.io.VarLenFeature(dtype),
    }
    records = [make() for _ in range(300)]
    check(features, records)
    check({"pairs": fm.io.FixedLenSequenceFeature([2], dtype, True, fill)}, records)


PARTITIONS = fm.io.RaggedFeature


@pytest.mark.parametrize(
    "partitions",
    [
        [PARTITIONS.RowSplits("splits")],
        [PARTITIONS.RowLengths("lengths")],
        [PARTITIONS.RowStarts("starts")],
        [PARTITIONS.RowLimits("limits")],
        [PARTITIONS.ValueRowIds("rowids")],
        [PARTITIONS.UniformRowLength(2)],
        [PARTITIONS.RowLengths("outer"), PARTITIONS.RowSplits("splits")],
        [PARTITIONS.UniformRowLength(2), PARTITIONS.RowLengths("lengths")],
        [PARTITIONS.RowLengths("halves"), PARTITIONS.UniformRowLength(2)],
    ],
    ids=str,
)
def test_ragged_partitions_are_tensorflows(partitions):
    def fields(lengths):
        splits = np.cumsum([0, *lengths])
        lists = {
            "v": range(splits[-1]),
            "splits": splits,
            "lengths": lengths,
            "starts": splits[:-1],
            "limits": splits[1:],
            "outer": [1, len(lengths) - 1],
        }
        lists |= {
            "rowids": np.repeat(range(len(lengths)), lengths),
            "halves": np.array(lengths) // 2,
        }
        return {key: integers(*numbers) for key, numbers in lists.items()}

    steps = [fields(lengths) for lengths in ([2, 4], [0, 2, 0, 2], [4, 2])]
    features = {"x": fm.io.RaggedFeature("int64", "v", partitions)}
    check(features, [example(**step) for step in steps])
    record = sequence_example({}, **{key: [step[key] for step in steps] for key in steps[0]})
    expected = tf.io.parse_single_sequence_example(record, None, for_tensorflow(features))[1]["x"]
    assert (
        fm.io.parse_single_sequence_example(record, None, features)[1]["x"].to_list()
        == expected.to_list()
    )


def test_sparse_features_are_tensorflows():
    records = [
        example(i=integers(3, 0, 3), j=integers(4, 2, 1), v=feature([1, 2, 3], "float32")),
        example(),
    ]
    check(
        {
            "x": fm.io.SparseFeature(["i", "j"], "v", "float32", [5, 6]),
            "y": fm.io.SparseFeature("j", "v", "float32", 9),
        },
        records,
    )
    with pytest.raises(fm.DataError, match=r'item 0 of the batch: feature "x": .*\[3\]'):
        fm.io.parse_example(records, {"x": fm.io.SparseFeature("i", "v", "float32", 3)})


def field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


def entries(*features):
    return field(1, b"".join(field(1, field(1, b"a") + field(2, x)) for x in features))


ONE, TWO = field(3, field(1, b"\1")), field(3, field(1, b"\2"))


@pytest.mark.parametrize(
    "record",
    [
        entries(ONE),
        entries(field(3, b"")),
        entries(field(3, field(1, b""))),
        entries(field(2, b"")),
        entries(b""),
        entries(),
        b"",
        entries(ONE, TWO),
        entries(ONE, b""),
        entries(ONE) + entries(TWO),
        entries(field(3, b"\x08\x85\x01")),
        entries(field(3, b"\x08\x05\x08\x06")),
        entries(field(3, field(1, b"\x81"))),
        entries(field(2, b"\x0d" + struct.pack("<f", 1.5))),
        entries(ONE)[:-1],
        field(1, field(1, field(1, b"a"))),
        b"hello world",
    ],
)
@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_the_corners_of_the_wire_format(record, dtype):
    for spec in (
        fm.io.FixedLenFeature([], dtype, 9),
        fm.io.FixedLenFeature([], dtype),
        fm.io.VarLenFeature(dtype),
    ):
        try:
            expected = tf.io.parse_single_example(record, for_tensorflow({"a": spec}))
        except tf.errors.InvalidArgumentError:
            with pytest.raises(fm.DataError):
                fm.io.parse_example(record, {"a": spec})
        else:
            assert_same(fm.io.parse_example(record, {"a": spec}), expected)


def test_packed_runs_add_up_as_protobuf_says():
    record = entries(field(3, field(1, b"\1") + b"\x08\x02" + field(1, b"\3")))
    expected = tf.train.Example.FromString(record).features.feature["a"].int64_list.value
    assert fm.io.parse_example(record, {"a": fm.io.RaggedFeature("int64")})["a"].tolist() == [
        *expected
    ]


def test_an_empty_batch():
    features = {
        "a": fm.io.FixedLenFeature([2], "int64"),
        "b": fm.io.VarLenFeature("string"),
        "c": fm.io.RaggedFeature("float32"),
    }
    assert_same(
        fm.io.parse_example([], features),
        dict(
            sorted(
                tf.io.parse_example(tf.constant([], tf.string), for_tensorflow(features)).items()
            )
        ),
    )


def check_sequences(records, context, lists):
    def in_order(parts):
        return tuple(dict(sorted(part.items())) for part in parts)

    theirs = for_tensorflow(context), for_tensorflow(lists)
    assert_same(
        in_order(fm.io.parse_sequence_example(records, context, lists)),
        in_order(tf.io.parse_sequence_example(records, *theirs)),
    )
    dataset = fm.Dataset.from_tensor_slices(records[:50]).map(
        fm.io.parse_single_sequence_example(fm.element, context, lists)
    )
    for record, ours in zip(records[:50], dataset, strict=True):
        assert_same(in_order(ours), in_order(tf.io.parse_single_sequence_example(record, *theirs)))


@pytest.mark.parametrize("dtype", ["int64", "float32", "string"])
def test_sequences_are_tensorflows(dtype):
    rng = random.Random(1)

    def make():
        def steps(count):
            return [values(rng, dtype, count()) for _ in range(rng.randrange(4))]

        lists = {
            "pairs": steps(lambda: 2),
            "any": steps(lambda: rng.randrange(3)),
            "sparse": steps(lambda: rng.randrange(3)),
        }
        return sequence_example(
            {"id": integers(1)},
            needed=steps(lambda: 1),
            **{k: x for k, x in lists.items() if rng.random() < 0.8},
        )

    lists = {
        "needed": fm.io.FixedLenSequenceFeature([], dtype),
        "pairs": fm.io.FixedLenSequenceFeature([2], dtype, True),
        "any": fm.io.RaggedFeature(dtype),
        "sparse": fm.io.VarLenFeature(dtype),
        "absent": fm.io.RaggedFeature(dtype),
    }
    check_sequences([make() for _ in range(100)], {"id": fm.io.FixedLenFeature([], "int64")}, lists)


def test_steps_that_differ_are_ragged_on_request():
    record = sequence_example({}, a=[integers(1, 2), integers(3, 4, 5)])
    assert fm.io.parse_sequence_example(record, None, {"a": fm.io.RaggedFeature("int64")})[1][
        "a"
    ].to_list() == [[1, 2], [3, 4, 5]]
    with pytest.raises(
        fm.DataError, match=r'"a": step 1 has 3 values, but the shape \[2\] takes 2'
    ):
        fm.io.parse_sequence_example(
            record, None, {"a": fm.io.FixedLenSequenceFeature([2], "int64")}
        )
    with pytest.raises(fm.DataError, match='"b": it is missing; allow_missing'):
        fm.io.parse_sequence_example(
            record, None, {"b": fm.io.FixedLenSequenceFeature([], "int64")}
        )


@shared("tfrecord/*")
def test_real_files_parse_with_their_inferred_features(path):
    if path.name in NOT_EXAMPLES:
        with pytest.raises(fm.DataError, match=r"record 0: the record is no tf\.Example"):
            fm.io.infer_features(path)
        return
    records, context = list(fm.TFRecordDataset(path)), fm.io.infer_features(path)
    lists = fm.io.infer_sequence_features(records)
    messages = [tf.train.SequenceExample.FromString(record) for record in records]
    assert context.keys() == {key for message in messages for key in message.context.feature}
    assert lists.keys() == {
        key for message in messages for key in message.feature_lists.feature_list
    }
    check_sequences(records, context, lists) if lists else check(context, records)


def test_inference_fixes_a_length_only_where_all_agree():
    records = [
        example(a=integers(1), b=integers(1, 2), c=integers(1), d=integers(1)),
        example(a=integers(2), b=integers(3, 4), c=integers()),
    ]
    fixed, any_length = fm.io.FixedLenFeature, fm.io.VarLenFeature("int64")
    assert fm.io.infer_features(records) == {
        "a": fixed([], "int64"),
        "b": fixed([2], "int64"),
        "c": any_length,
        "d": any_length,
    }


def test_a_wrong_type_names_the_file_the_record_and_the_key(tmp_path):
    path = tfrecords(
        tmp_path / "a", [example(a=integers(1))] * 500 + [example(a=feature([1], "float32"))]
    )
    parsed = (
        fm.TFRecordDataset(path)
        .shuffle(99)
        .map(fm.io.parse_example(fm.element, {"a": fm.io.VarLenFeature("int64")}))
    )
    (error,) = [result for result in outcomes(parsed) if isinstance(result, fm.DataError)]
    assert 'feature "a": it holds float32 values, not int64' in str(error)
    assert (error.path, error.record) == (str(path), 500)


def test_fields_that_nothing_reads_are_not_decoded(capsys):
    features = {
        "a": fm.io.FixedLenFeature([], "int64"),
        "wrong": fm.io.FixedLenFeature([], "string"),
    }
    records = fm.Dataset.from_tensors(example(a=integers(1), wrong=integers(2)))
    parsed = fm.io.parse_example(fm.element, features)
    for dataset in (
        records.map(parsed).shuffle(9).batch(1).map(fm.col("a")),
        records.map(parsed["a"]),
    ):
        assert list(dataset) == [1]
        dataset.explain()
        assert "io.parse_example decodes only [a]" in capsys.readouterr().out
        with pytest.raises(fm.DataError, match="wrong"):
            list(dataset.with_options(optimize=False))
        with pytest.warns(RuntimeWarning):
            assert list(dataset.ignore_errors()) == []


def test_serialized_examples_are_protobufs_own():
    fields = {
        "n": np.int8(-3),
        "flags": [True, False],
        "x": np.ones((2, 70), "float16"),
        "text": ["", "é" * 99],
        "none": np.zeros(0, "int64"),
    }
    expected = {
        "n": integers(-3),
        "flags": integers(1, 0),
        "x": feature([1] * 140, "float32"),
        "text": feature([b"", "é".encode() * 99], "string"),
        "none": integers(),
    }
    ours = tf.train.Example.FromString(fm.io.serialize_example(fields))
    assert ours == tf.train.Example(features={"feature": expected})
    assert len(fm.io.serialize_example(fields)) == ours.ByteSize()


def test_a_batch_round_trips_through_its_feature_spec(tmp_path):
    batch = {
        "dense": np.arange(12, dtype="float32").reshape(2, 2, 3),
        "nested": fm.ragged.constant([[["a"], [], ["b", "c"]], []]),
        "pairs": fm.RaggedTensor.from_row_lengths(np.arange(6).reshape(3, 2), [1, 2]),
        "sparse": fm.SparseTensor([[1, 0], [1, 1]], np.array([0, 5]), [2, 2]),
    }
    dataset, features = fm.Dataset.from_tensor_slices(batch), fm.io.feature_spec(batch)
    assert features == fm.io.feature_spec(dataset.batch(2).element_spec)
    records = list(fm.TFRecordDataset(dataset.write_tfrecord(tmp_path / "a")))
    assert model.plain(fm.io.parse_example(records, features)) == model.plain(batch)
    theirs = from_tf(dict(sorted(tf.io.parse_example(records, for_tensorflow(features)).items())))
    assert model.plain(theirs) == model.plain(batch)


def test_one_example_of_100_megabytes(tmp_path):
    floats = np.random.default_rng(0).random(25_000_000, "float32")
    paths = fm.Dataset.from_tensors({"x": floats}).write_tfrecord(tmp_path / "a")
    parsed = fm.TFRecordDataset(paths).map(
        fm.io.parse_example(fm.element, {"x": fm.io.RaggedFeature("float32")})
    )
    assert np.array_equal(parsed.get_single_element()["x"], floats)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fm.io.feature_spec({"x": np.ones(2)}), '"x": .* not float64'),
        (lambda: fm.io.feature_spec({"x": np.int64(1)}), '"x": a batch has rank 1 or more'),
        (lambda: fm.io.feature_spec({"x": fm.SparseTensorSpec([2, 2, 2])}), '"x": .* has rank 3'),
        (lambda: fm.io.serialize_example({"x": np.ones(2)}), '"x": .* cast it to float32'),
        (lambda: fm.io.serialize_example({"x": {"y": 1}}), "a dict of tensors"),
        (lambda: fm.io.serialize_example({"x": fm.SparseTensor([[4]], [1], [9])}), "would be lost"),
        (lambda: fm.io.parse_example(b"", {"x": "int64"}), '"x": it must be a feature'),
        (lambda: fm.io.parse_example(b"", {"x": fm.io.VarLenFeature("int32")}), "not int32"),
        (lambda: fm.io.parse_example(b"", {}), "no features"),
        (lambda: fm.io.FixedLenFeature([None], "int64"), "must be known"),
        (lambda: fm.io.FixedLenFeature([2], "int64", 1), "must have 2 values"),
        (lambda: fm.io.FixedLenFeature([], "int64", 0.5), "default_value: expected int64"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


@pytest.mark.parametrize("most_bits", [7, 28, 56, 64])
def test_integers_of_every_length_come_back(most_bits):
    rng = np.random.default_rng(0)
    shifts = rng.integers(64 - most_bits, 64, 9000).astype("uint64")
    values = (rng.integers(0, 2**64, 9000, "uint64") >> shifts).astype("int64")
    lists = [part.tolist() for part in np.split(values, np.sort(rng.integers(0, 9000, 3000)))]
    records = [
        tf.train.Example(features={"feature": {"n": {"int64_list": {"value": own}}}})
        for own in lists
    ]
    serialized = [record.SerializeToString() for record in records]
    parsed = fm.io.parse_example(serialized, {"n": fm.io.RaggedFeature("int64")})
    assert parsed["n"].to_list() == lists
