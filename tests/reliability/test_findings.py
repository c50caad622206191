"""What the fuzzers have found."""

import feedmill as fm
import numpy as np
import pytest
from files import sealed


def field(number, content):
    return bytes([number << 3 | 2, len(content)]) + content


@pytest.mark.parametrize("rows", [[np.zeros(0)], [np.zeros(0, int), np.zeros(2, int)]])
def test_a_tensor_is_no_dynamic_shape(rows):
    widened = fm._operand.op("RaggedTensorDynamicShape.broadcast_to_rank")(fm.element, 2)
    with pytest.raises(TypeError, match="expected a RaggedTensorDynamicShape"):
        list(fm.Dataset.from_generator(lambda: rows).map(widened))


def test_a_csv_default_is_no_list():
    features = field(1, field(1, b"a") + b"\x10\x03" + field(3, b"bool"))
    with pytest.raises(TypeError, match="a dtype or a scalar"):
        fm._operand.op("io.decode_csv")([""], features)


def test_a_saved_expression_that_takes_an_item_of_none(tmp_path):
    none, item = field(2, b"\x08\x01"), field(2, b"\x08\x03\x10\x00")
    (tmp_path / "saved").write_bytes(sealed(b"FMEX\1" + none + item))
    with pytest.raises(TypeError, match="None has no item 0"):
        fm.io.load_expression(tmp_path / "saved")


@pytest.mark.parametrize(
    ("anchor", "cause"),
    [
        (b"\x10\x02\x18\x00\x18\x03", "does not fit the pipeline"),
        (b"\x10\x00\x18" + b"\xff" * 8 + b"\x7f\x18\x03", "a count that is out of range"),
    ],
    ids=["an anchor after its position", "a round at the end of int64"],
)
def test_a_forged_state(anchor, cause):
    dataset = fm.Dataset.counter().distribute(1, 3, "keep")
    checkpoint = field(4, b"\x08\x01" + anchor + field(4, b"\x08\x00"))
    with pytest.raises(fm.DataError, match=cause):
        dataset.iterator(state=sealed(iter(dataset).save()[:-8] + checkpoint))


def test_a_block_whose_rows_differ_where_its_spec_has_one_size(tmp_path):
    fm.Dataset.from_generator(lambda: [np.arange(1), np.arange(2)]).save(tmp_path / "file")
    data = (tmp_path / "file").read_bytes()
    start = data.rindex(b"FMBF")
    unknown, one = b"\x30\x01", b"\x30\x02"  # The dimension, as a sint64.
    index = data[start:-16].replace(b"int64" + unknown, b"int64" + one)
    (tmp_path / "file").write_bytes(data[:start] + sealed(index) + data[-8:])
    with pytest.raises(
        fm.DataError, match=r"a column is dense int64\[None\], not dense int64\[1\]"
    ):
        list(fm.Dataset.load(tmp_path / "file"))


def test_an_empty_row_that_does_not_fit_fails_in_any_block():
    shapes = [(0, 3)] * 200 + [(0, 1)] + [(0, 3)] * 200
    rows = fm.Dataset.from_generator(lambda: map(np.zeros, shapes)).cache()
    masked = rows.map(fm.ragged.boolean_mask(fm.element, np.zeros((0, 3), bool)))
    assert len(list(rows)) == len(shapes)
    with pytest.raises(fm.DataError, match="element 200"):
        list(masked.batch(len(shapes)))


@pytest.mark.parametrize("rows", [np.array([["a"]]), np.zeros((1, 0))])
def test_an_endless_result_is_refused_before_it_is_counted(rows):
    with pytest.raises(ValueError, match="the limit max_array_bytes"):
        fm.tile(rows, [2**50, 1])


def test_an_empty_tensor_with_endless_other_dimensions():
    with pytest.raises(ValueError, match="an empty tensor's other dimensions"):
        fm.math.cumsum(np.zeros((0, 2**59)))


def test_empty_padding_that_does_not_broadcast_fails_in_any_block():
    shapes = [(0, 0)] * 200 + [(0, 2)] + [(0, 0)] * 200
    paddings = fm.Dataset.from_generator(lambda: map(np.zeros, shapes)).cache()
    cut = paddings.map(fm.RaggedTensor.from_tensor(np.zeros((0, 3, 0, 0)), padding=fm.element))
    assert len(list(paddings)) == len(shapes)
    with pytest.raises(fm.DataError, match="element 200"):
        list(cut.batch(len(shapes)))


def test_paddings_of_the_wrong_shape_fail_in_any_block():
    given = [[[1, 1]]] * 200 + [[[1], [1]]] + [[[1, 1]]] * 200
    paddings = fm.Dataset.from_generator(lambda: given).cache()
    assert len(list(paddings)) == len(given)
    with pytest.raises(fm.DataError, match="element 200"):
        list(paddings.map(fm.pad([7], fm.element)).batch(len(given)))


def test_an_endless_empty_row_fails_in_any_block():
    sizes = fm.Dataset.from_tensor_slices(np.array([1] * 200 + [2**59] + [1] * 200))
    shape = fm._operand.op("RaggedTensorDynamicShape.from_dim_sizes")([fm.element])
    ranks = sizes.map(fm.size(shape)).batch(401)
    with pytest.raises(ValueError, match="an empty tensor's other dimensions"):
        list(ranks)
