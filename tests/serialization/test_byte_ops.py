import feedmill as fm
import numpy as np
import pytest
from checking import check_with_tensorflow
from files import written


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "float16", "complex64", "S"])
def test_tensors_are_serialized_as_in_tensorflow(dtype):
    def make(rng):
        return rng.integers(0, 999, rng.integers(0, 4, 2)).astype(dtype)

    def round_trip(library, x):
        serialized = library.io.serialize_tensor(x)
        return serialized, library.io.parse_tensor(serialized, "string" if dtype == "S" else dtype)

    check_with_tensorflow(round_trip, make)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("options", [{}, {"little_endian": False}, {"fixed_length": 16}])
def test_decode_raw_is_tensorflows(dtype, options):
    def make(rng):
        size = 8 * rng.integers(4)
        return np.array([bytes(rng.integers(1, 70, size, "uint8")) for _ in range(3)], object)

    check_with_tensorflow(lambda library, x: library.io.decode_raw(x, dtype, **options), make)


def test_decode_raw_refuses_sizes_that_do_not_fit():
    with pytest.raises(fm.DataError, match="3 bytes are no whole number of int16"):
        fm.io.decode_raw(b"abc", "int16")
    with pytest.raises(fm.DataError, match="give fixed_length"):
        fm.io.decode_raw([b"a", b"bc"], "uint8")


def test_read_file(tmp_path):
    contents = [b"", b"\x1f\x8b\x08 stays as it is", bytes(200_000)]
    for name, content in enumerate(contents):
        written(tmp_path, content, str(name))
    dataset = fm.Dataset.list_files(tmp_path / "*").map(fm.io.read_file(fm.element))
    assert list(dataset) == contents
    with open("/proc/version", "rb") as sizeless:
        mixed = [sizeless.name, str(tmp_path / "2")] * 2
        assert list(fm.io.read_file(mixed)) == [sizeless.read(), contents[2]] * 2
    with pytest.raises(FileNotFoundError, match="absent"):
        fm.io.read_file(tmp_path / "absent")
    with pytest.raises(ValueError, match="give cache a version"):
        dataset.cache(tmp_path / "cache")


def test_each_packed_run_must_hold_whole_values():
    scalar = b"\x08\x01\x12\x00"
    assert fm.io.parse_tensor(scalar + b"\x2a\x00\x2a\x04\0\0\x80\x3f", "float32") == 1
    with pytest.raises(fm.DataError, match="cut short"):
        fm.io.parse_tensor(scalar + b"\x2a\x02\0\0\x2a\x02\x80\x3f", "float32")


def test_a_tensor_that_could_not_be_read_back_is_not_serialized(tmp_path):
    hole = np.memmap(tmp_path / "hole", "uint8", "w+", shape=1 << 32)
    with pytest.raises(fm.DataError, match="less than 4 GiB"):
        fm.io.serialize_tensor(hole)
