"""What was stored in format 1 opens. The files beside this one are never written again."""

import pathlib

import feedmill as fm
import model
import pipelines
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:ignore_errors skipped")


def lines_of(name):
    return pathlib.Path(__file__).with_name(name).read_text().splitlines()


@pytest.mark.parametrize("line", lines_of("states_format_1.txt"), ids=lambda line: line[:40])
def test_a_state_of_each_operator(line, tmp_path):
    """Each line has a source, its transforms, the elements received of epoch 1, and the state."""
    source, transforms, received, state = line.split()
    pair = pipelines.source(source, tmp_path)
    for transform in pipelines.TRANSFORMS[transforms]:
        pair = transform(pair)
    rest, _ = pipelines.remaining(pair.dataset.iterator(state=bytes.fromhex(state)))
    expected = list(pair.rows(1))[int(received) :]
    assert [model.plain(element) for element in rest] == [model.plain(row) for row in expected]


def test_ops_keep_the_names_and_defaults_that_saved_expressions_rely_on():
    """An op may gain parameters at its end."""
    for line in lines_of("ops_format_1.txt"):
        name = line.partition("(")[0]
        assert (name + fm._core.Op(name).signature).startswith((line, line[:-1] + ", "))
