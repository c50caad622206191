import gzip
import struct
import zlib

import feedmill as fm
import numpy as np
import pytest
import tensorflow as tf
import zstandard
from files import assert_resumes, outcomes, shared, tfrecords, written

RECORDS = [np.random.default_rng(i).bytes(i * 37 % 900) for i in range(2000)]


def theirs(path, compression="", **options):
    return list(tf.data.TFRecordDataset(path, compression, **options).as_numpy_iterator())


@shared("tfrecord/*")
def test_real_files(path):
    assert list(fm.TFRecordDataset(path)) == theirs(str(path), "GZIP" * (path.suffix == ".gz"))


def test_compression_is_recognized_from_the_content(tmp_path):
    plain = tfrecords(tmp_path / "0", RECORDS).read_bytes()
    tfrecords(tmp_path / "1", RECORDS, "GZIP")
    tfrecords(tmp_path / "2", RECORDS, "ZLIB")
    written(tmp_path, zstandard.compress(plain[:999]) + zstandard.compress(plain[999:]), "3")
    members = [gzip.compress(part) for part in (plain[:999], b"", plain[999:])]
    written(tmp_path, b"".join(members) + bytes(500), "4")
    with gzip.open(tmp_path / "5", "wb") as named:
        named.write(plain)
    written(tmp_path, zlib.compress(plain, wbits=10), "6")
    dataset = fm.TFRecordDataset(tmp_path / "*")
    assert list(dataset) == RECORDS * 7
    assert_resumes(dataset.batch(1500), [1, 3, 5, 8])


@pytest.mark.parametrize("length", [35_615, 0x088B1F, 0x9C78, 0x0178, 0x04034B50])
def test_a_plain_file_may_start_like_a_compressed_one(tmp_path, length):
    assert list(fm.TFRecordDataset(tfrecords(tmp_path / "a", [bytes(length)]))) == [bytes(length)]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "cause", "kept"),
    [
        (lambda content, at: flipped(content, at + 20), "record's checksum", RECORDS[1501:]),
        (lambda content, at: content[: at + 20], "cut short", []),
        (lambda content, at: content[: at + 5], "cut short", []),
        (lambda content, at: flipped(content, at + 7), "checksum of the record's length", []),
    ],
    ids=["flipped", "cut", "cut_header", "length"],
)
def test_damage_is_located_and_the_next_file_is_read(tmp_path, damage, cause, kept):
    content = tfrecords(tmp_path / "a", RECORDS).read_bytes()
    offset = sum(len(record) + 16 for record in RECORDS[:1500])
    path = written(tmp_path, damage(content, offset), "b")
    written(tmp_path, content, "c")
    dataset, good = fm.TFRecordDataset(tmp_path / "*"), RECORDS + RECORDS[:1500] + kept + RECORDS
    results = outcomes(dataset)
    errors = [results.pop(3500)] + [x for x in outcomes(dataset.shuffle()) if type(x) is not bytes]
    assert results == good
    assert [(e.path, e.record, e.offset) for e in errors] == [(str(path), 1500, offset)] * 2
    assert cause in str(errors[0])
    assert "line" not in str(errors[0]).replace(str(path), "")
    iterator = iter(dataset.ignore_errors())
    with pytest.warns(RuntimeWarning, match="skipped 1 elements"):
        assert list(iterator) == good
    assert iterator.stats().stages[-1].skipped_errors == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda plain: gzip.compress(plain)[:-3], "gzip data is cut short"),
        (lambda plain: gzip.compress(plain)[:5000], "gzip data is cut short"),
        (lambda plain: gzip.compress(plain) + b"\x1f\x8b", "gzip data is cut short"),
        (lambda plain: flipped(gzip.compress(plain), -6), "checksum of the gzip data"),
        (lambda plain: gzip.compress(plain) + b"more", "other data follows"),
        (lambda plain: zlib.compress(plain)[:-1], "zlib data is cut short"),
        (lambda plain: flipped(zlib.compress(plain), -2), "checksum of the zlib data"),
        (lambda plain: zlib.compress(plain) + b"x", "other data follows"),
    ],
)
def test_damaged_compression_is_no_end(tmp_path, damage, cause):
    path = written(tmp_path, damage(tfrecords(tmp_path / "a", RECORDS).read_bytes()))
    *good, error = outcomes(fm.TFRecordDataset(path))
    assert good == RECORDS[: len(good)]
    assert cause in str(error)


def test_the_wrong_format_is_named(tmp_path):
    for text in ("a,b\n1,2\n", "name,price\nflour,2\n"):
        with pytest.raises(fm.DataError, match=r'not a TFRecord file: it looks like text.* "[an]'):
            list(fm.TFRecordDataset(written(tmp_path, text)))
    for reader in (fm.CsvDataset, fm.JsonLinesDataset, fm.LibsvmDataset, fm.TextLineDataset):
        with pytest.raises(fm.DataError, match="looks like a TFRecord file"):
            list(reader(tfrecords(tmp_path / "a", RECORDS)))
    with pytest.raises(fm.DataError, match=r"/a: cannot read it as Parquet"):
        fm.ParquetDataset(tmp_path / "a")


def test_a_claimed_length_is_no_reason_to_allocate(tmp_path):
    def crc32c(data, crc=0xFFFFFFFF):
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        return crc ^ 0xFFFFFFFF

    length = struct.pack("<Q", 2**60)
    mask = (crc32c(length) >> 15 | crc32c(length) << 17) + 0xA282EAD8
    path = written(tmp_path, length + struct.pack("<I", mask % 2**32) + bytes(8))
    with pytest.raises(fm.DataError, match="max_record_bytes is 1073741824"):
        list(fm.TFRecordDataset(path))
    with pytest.raises(fm.DataError, match="cut short"):
        list(fm.TFRecordDataset(path, max_record_bytes=2**62))


def test_files_take_turns_as_in_tensorflow(tmp_path):
    paths = [str(tfrecords(tmp_path / str(i), RECORDS[i : 7 * i])) for i in range(6)]
    dataset = fm.TFRecordDataset(paths, num_parallel_reads=3)
    assert list(dataset) == theirs(paths, num_parallel_reads=3)
    assert_resumes(dataset, [0, 9, 40])
    names = fm.Dataset.list_files(tmp_path / "*")
    assert list(names) == [path.encode() for path in paths]
    assert list(fm.TFRecordDataset(names)) == theirs(paths)
    shuffled = fm.Dataset.list_files(tmp_path / "*", shuffle=True, seed=1)
    assert list(fm.TFRecordDataset(shuffled)) == theirs(list(shuffled)) != theirs(paths)


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
@pytest.mark.parametrize("count", [0, 2, 9000])
def test_tensorflow_reads_what_is_written(tmp_path, compression, count):
    records = (RECORDS * 5)[:count]
    dataset = fm.Dataset.from_tensor_slices(np.array(records, object))
    paths = dataset.write_tfrecord(tmp_path / "part", 3, compression)
    assert paths == [str(tmp_path / f"part-0000{k}-of-00003") for k in range(3)]
    assert [theirs(path, compression) for path in paths] == [records[k::3] for k in range(3)]
    assert list(fm.TFRecordDataset(paths, num_parallel_reads=3)) == records


def test_a_suffix_chooses_the_compression(tmp_path):
    dataset = fm.Dataset.from_tensor_slices(np.array(RECORDS, object))
    for name in ("a", "a.gz", "a.zst"):
        dataset.write_tfrecord(tmp_path / name)
    plain = tfrecords(tmp_path / "theirs", RECORDS).read_bytes()
    assert (
        (tmp_path / "a").read_bytes() == plain == gzip.decompress((tmp_path / "a.gz").read_bytes())
    )
    assert zstandard.open(tmp_path / "a.zst").read() == plain


def test_a_failed_write_leaves_the_old_files(tmp_path):
    numbers = fm.Dataset.range(100_000)
    paths = numbers.take(4).map(lambda n: {"n": n}).write_tfrecord(tmp_path / "a", 2)
    failing = numbers.map({"n": 1 // (fm.element - 90_000)})
    with pytest.raises(fm.DataError, match="element 90000"):
        failing.write_tfrecord(tmp_path / "a", 2)
    with pytest.raises(ValueError, match="another number of shards"):
        failing.write_tfrecord(tmp_path / "a", 3)
    with pytest.raises(TypeError, match="one string or a dict"):
        numbers.write_tfrecord(tmp_path / "b")
    assert sorted(map(str, tmp_path.iterdir())) == paths
    assert len(theirs(paths)) == 4


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_fixed_length_records(tmp_path, compress):
    content = b"x\x9c" + np.random.default_rng(0).bytes(700_003)
    expected = tf.data.FixedLengthRecordDataset(str(written(tmp_path, content, "plain")), 7, 2, 3)
    dataset = fm.FixedLengthRecordDataset(written(tmp_path, compress(content)), 7, 2, 3)
    assert list(dataset) == list(expected.batch(10**6).get_single_element().numpy())
    assert_resumes(dataset.batch(30_000), [2])
    with pytest.raises(fm.DataError, match=r"3 bytes are left over .* record 100000"):
        list(fm.FixedLengthRecordDataset(tmp_path / "data", 7, 2))
