"""Files for tests: their own, and the public ones beside the project."""

import pathlib

import model
import pytest
import tensorflow as tf

SHARED = pathlib.Path(__file__).parents[3] / "shared/data"


def shared(pattern):
    """Runs a test on each public file that matches, as `path`."""
    absent = pytest.param(None, marks=pytest.mark.skip(reason="../shared/data is absent"))
    paths = sorted(SHARED.glob(pattern))
    return pytest.mark.parametrize("path", paths or [absent], ids=lambda path: path and path.name)


def written(folder, content, name="data"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def tfrecords(path, records, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    return path


def sealed(body):
    """With the checksum that ends a state or a saved expression."""
    return body + tf.fingerprint([body]).numpy().tobytes()


def natives(value):
    """As Python's lists, numbers and str, to compare with what other readers give."""
    if isinstance(value, dict):
        return {key: natives(item) for key, item in value.items()}
    value = value.to_list() if hasattr(value, "to_list") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return [natives(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def rows(dataset):
    return [natives(row) for row in dataset]


def outcomes(dataset, caught=ValueError):
    """The elements, with each error in its place."""
    iterator, results = iter(dataset), []
    while True:
        try:
            results.append(next(iterator))
        except StopIteration:
            return results
        except caught as error:
            results.append(error)


def assert_resumes(dataset, steps):
    whole = [model.plain(element) for element in dataset.iterator(epoch=0)]
    iterator = dataset.iterator(epoch=0)
    for step in range(max(steps) + 1):
        if step in steps:
            rest = dataset.iterator(state=iterator.save())
            assert [model.plain(element) for element in rest] == whole[step:]
        next(iterator, None)
