"""Every source and transform against the row-by-row model, saved and restored at every step."""

import pathlib
import pickle

import model
import numpy as np
import pipelines
import pytest
from model import FAILED
from pipelines import SOURCES, TRANSFORMS, remaining
from processes import run_python

SETTINGS = [(1, None), (8, None), (1, 1), (8, 1), (1, 5), (8, 3)]  # threads, block_rows

pytestmark = pytest.mark.filterwarnings("ignore:ignore_errors skipped")


def build(source, transforms, folder):
    pair = pipelines.source(source, folder)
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


RESTORE = """
    import pathlib, pickle, warnings
    sys.path.insert(0, sys.argv[1])
    import model, pipelines
    warnings.simplefilter("ignore")
    for seed, folder, state, expected in pickle.loads(pathlib.Path(sys.argv[2]).read_bytes()):
        pair, names = pipelines.random_pipeline(seed, folder)
        rest, _ = pipelines.remaining(pair.dataset.iterator(state=state))
        assert [model.plain(element) for element in rest] == expected, (seed, names)
"""


@pytest.mark.parametrize("first_seed", range(0, 1000, 100))
def test_random_pipelines(first_seed, tmp_path):
    restores = []
    for seed in range(first_seed, first_seed + 100):
        folder = tmp_path / str(seed)
        folder.mkdir()
        pair, names = pipelines.random_pipeline(seed, folder)
        expected = [model.plain(row) for row in pair.rows(1)]
        for threads, optimize in [(1, True), (8, False), (1, False), (8, True)]:
            dataset = pair.dataset.with_options(threads=threads, optimize=optimize)
            elements, states = remaining(dataset.iterator(1))
            assert [model.plain(element) for element in elements] == expected, (seed, names)
            received = np.random.default_rng([seed, threads, optimize]).integers(len(states))
            restores.append((seed, folder, states[received], expected[received:]))
    (tmp_path / "restores").write_bytes(pickle.dumps(restores))
    run_python(RESTORE, pathlib.Path(pipelines.__file__).parent, tmp_path / "restores")
