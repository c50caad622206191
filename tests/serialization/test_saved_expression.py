import pathlib

import feedmill as fm
import model
import numpy as np
import pytest
from files import sealed


def stored_expression():
    vocabulary = fm.Vocabulary(["a", "b"], first_id=2, default=-1, dtype="int32")
    ids = vocabulary.lookup(fm.strings.split(fm.col("text"), ","))
    return {
        "ids": (ids[::-1], vocabulary.reverse_lookup(ids[0]), None),
        "sum": fm.sparse.add(fm.col("x"), fm.SparseTensor([[1]], [0.5], [3]), threshold=0.25),
        "rows": fm.math.reduce_sum(fm.ragged.constant([[1, 2], []]) * ids[1], [1], keepdims=True),
        "cast": fm.cast(ids, "float64") / 2,
    }


ELEMENT = {"text": "b,a,z", "x": fm.SparseTensor([[1]], [2.0], [3])}
EXPECTED = {
    "ids": (np.int32([-1, 2, 3]), b"b", None),
    "sum": fm.SparseTensor([[1]], [2.5], [3]),
    "rows": np.int32([[6], [0]]),
    "cast": np.float64([1.5, 1, -0.5]),
}


def saved(expression, folder):
    fm.io.save_expression(expression, folder / "saved")
    return (folder / "saved").read_bytes()


def loaded(content, folder):
    (folder / "given").write_bytes(content)
    return fm.io.load_expression(folder / "given")


def test_format_1_opens_and_so_does_what_is_saved_now(tmp_path):
    stored = bytes.fromhex(pathlib.Path(__file__).with_name("expression_format_1.hex").read_text())
    for content in (stored, saved(stored_expression(), tmp_path)):
        assert model.plain(fm.evaluate(loaded(content, tmp_path), ELEMENT)) == model.plain(EXPECTED)


def test_a_loaded_expression_draws_the_same_and_opens_the_same_states(tmp_path):
    draw = fm.random.uniform([], seed=1)
    original = (draw, draw + fm.cast(fm.element, "float32"))
    copy = loaded(saved(original, tmp_path), tmp_path)
    elements = fm.Dataset.range(9).map(original).iterator()
    next(elements)
    assert list(fm.Dataset.range(9).map(copy).iterator(state=elements.save())) == list(elements)


def test_a_vocabulary_is_saved_once(tmp_path):
    vocabulary = fm.Vocabulary([f"{i:09}" for i in range(1000)])
    assert len(saved(tuple(vocabulary.lookup(fm.element[i]) for i in range(5)), tmp_path)) < 11_000


def test_damage_is_refused_by_name(tmp_path):
    content = saved(stored_expression(), tmp_path)
    for damaged, message in [
        (content[:-1], "given: the saved expression is damaged: its checksum does not match"),
        (content[:6], "it is cut short"),
        (b"\x80\x04 a pickle", 'it does not start with "FMEX"'),
        (sealed(b"FMEX\x02" + content[5:-8]), "format version 2; this Feedmill reads 1"),
        (sealed(content[:-8].replace(b"sparse.add", b"os.system!")), 'there is no op "os.system!"'),
    ]:
        with pytest.raises(ValueError, match=message):
            loaded(damaged, tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        fm.io.load_expression(tmp_path / "absent")


def test_any_changed_byte_under_a_valid_checksum_gives_a_result_or_an_error(tmp_path):
    body = saved(stored_expression(), tmp_path)[:-8]
    rng = np.random.default_rng(0)
    refused = 0
    for place in range(5, len(body)):
        changed = body[:place] + bytes([body[place] ^ 1 << rng.integers(8)]) + body[place + 1 :]
        try:
            fm.evaluate(loaded(sealed(changed), tmp_path), ELEMENT)
        except (ValueError, TypeError):
            refused += 1
    assert refused > len(body) / 2


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    before = saved(fm.element, tmp_path)
    with pytest.raises(ValueError, match="a private map, which lives in this process alone"):
        saved(fm.SparseTensorsMap().add(fm.element), tmp_path)
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError, match=r"cannot publish .*folder"):
        fm.io.save_expression(fm.element, tmp_path / "folder")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "saved"]
    assert (tmp_path / "saved").read_bytes() == before
