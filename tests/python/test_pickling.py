import copy
import pickle

import cloudpickle
import feedmill as fm
import model
import numpy as np
import pyarrow as pa
import pytest
from files import written
from processes import run_python


def elements(dataset):
    return [model.plain(element) for element in dataset]


def test_a_copy_has_the_seeds_and_the_epoch():
    rows = fm.Dataset.from_tensor_slices({"x": fm.ragged.constant([[1.0], [], [2.0, 3.0]] * 9)})
    dataset = rows.shuffle().assign(noise=fm.random.uniform([])).shuffle(5)
    list(dataset)
    twin = pickle.loads(pickle.dumps(dataset))
    assert elements(twin.batch(2)) == elements(dataset.batch(2))
    assert [elements(twin) for _ in range(2)] == [elements(dataset.iterator(e)) for e in (1, 2)]
    assert elements(twin.iterator(state=iter(dataset).save())) == elements(dataset.iterator(3))


def test_every_kind_of_source_pickles(tmp_path):
    path = written(tmp_path, "a,b\n1,x\n2,y\n")
    fm.Dataset.range(3).save(tmp_path / "saved")
    numbers, vocabulary = fm.Dataset.range(4), fm.Vocabulary(["x"], default=-1)
    for dataset in (
        fm.CsvDataset(path, {"a": "int8", "b": fm.io.VarLenFeature("string")}),
        fm.CsvDataset(fm.Dataset.list_files(path)).map(lambda row: vocabulary.lookup(row["b"])),
        fm.TextLineDataset(name for name in [path]).split([0.5, 0.5], seed=0)[1],
        fm.Dataset.load(tmp_path / "saved").apply(lambda rows: rows.window(2).flat_map(fm.element)),
        fm.Dataset.from_arrow(pa.table({"a": [[1], []]})).cache(),
        fm.Dataset.from_tensors((1, "x")),
        fm.Dataset.from_sparse_tensor_slices(fm.SparseTensor([[0, 1]], [1], [2, 2])),
        fm.Dataset.from_generator(lambda: range(3)),
        fm.Dataset.from_sequence([1, 2]),
        fm.Dataset.zip({"a": numbers, "b": fm.Dataset.counter()}).padded_batch(3),
        fm.Dataset.sample_from_datasets(iter([numbers, numbers.shuffle()])),
    ):
        assert elements(cloudpickle.loads(cloudpickle.dumps(dataset))) == elements(dataset)


def test_a_copy_has_the_arrays_as_they_were(tmp_path):
    array = np.arange(3)
    dataset = fm.Dataset.from_tensor_slices(array).map(fm.element * 2)
    array[:] = 9
    (tmp_path / "pickled").write_bytes(pickle.dumps(dataset))
    program = "import pickle; print(*pickle.load(open(sys.argv[1], 'rb')))"
    assert run_python(program, tmp_path / "pickled") == "0 2 4"
    assert list(copy.copy(dataset)) == list(copy.deepcopy(dataset)) == [0, 2, 4]


def test_a_copy_that_would_read_other_files_is_refused(tmp_path):
    written(tmp_path, "a\n", "a")
    pickled = pickle.dumps(fm.TextLineDataset(tmp_path / "*"))
    written(tmp_path, "b\n", "b")
    with pytest.raises(ValueError, match="other data, files"):
        pickle.loads(pickled)


def test_a_step_that_expressions_share_stays_one():
    x = fm.random.uniform([])
    dataset = fm.Dataset.range(5).map({"x": x, "twice": 2 * x}).assign(a=(y := x + 1), b=y)
    rows = list(pickle.loads(pickle.dumps(dataset)))
    assert rows == list(dataset)
    assert all(row["twice"] == 2 * row["x"] and row["a"] == row["b"] for row in rows)
