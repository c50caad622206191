import itertools
import pathlib

import feedmill as fm
import model
import numpy as np
import pytest
from processes import run_python


def state_after(dataset, count, **options):
    with dataset.iterator(**options) as iterator:
        return list(itertools.islice(iterator, count)), iterator.save()


def test_unseeded_shuffles_resume_in_a_new_process():
    build = "fm.Dataset.range(12).shuffle().shuffle(50)"
    dataset = eval(build)
    first, state = state_after(dataset, 3, epoch=2)
    whole = [int(x) for epoch in (2, 3, 4) for x in dataset.iterator(epoch)]
    assert first == whole[:3]
    program = f"""
        dataset = {build}
        print(*dataset.iterator(state=bytes.fromhex(sys.argv[1])), *dataset, *dataset)
    """
    assert run_python(program, state.hex()) == " ".join(map(str, whole[3:]))


def test_restoring_costs_no_more_late_than_early():
    calls = []
    dataset = fm.Dataset.range(300_000).map(lambda x: calls.append(x) or x).shuffle(100).batch(10)
    _, state = state_after(dataset, 25_000)
    calls.clear()
    next(dataset.iterator(state=state))
    assert min(calls) >= 240_000  # The buffer, and the few blocks that were under way.


def test_an_indexable_pipeline_restores_without_reading():
    calls = []
    dataset = fm.Dataset.range(10**15).map(lambda x: calls.append(x) or x).shuffle(seed=1).take(9)
    first, state = state_after(dataset, 6)
    calls.clear()
    rest = list(dataset.iterator(state=state))
    assert calls == rest
    assert first + rest == list(dataset.iterator(0))


def test_a_state_holds_no_elements():
    rows = fm.Dataset.from_tensors(np.zeros(10_000, np.uint8)).repeat(3000)
    _, state = state_after(rows.shuffle(1000).prefetch(100), 1500)
    assert len(state) < 300


def test_large_blocks_resume_at_any_step():
    rows = fm.Dataset.range(60_000).filter(fm.element % 7 != 0)
    dataset = rows.shuffle(3000, seed=1).batch(13).unbatch().repeat(2).batch(100)
    kept = [i for i in range(60_000) if i % 7]
    expected = model.shuffled(kept, 3000, 1, 0) + model.shuffled(kept, 3000, 1, 1)
    for steps in np.random.default_rng(0).integers(1000, size=12):
        _, state = state_after(dataset, steps, epoch=0)
        rest = np.concatenate(list(dataset.iterator(state=state)))
        assert rest.tolist() == expected[steps * 100 :]


def test_state_dict_rewinds_an_iterator():
    iterator = iter(fm.Dataset.range(5))
    next(iterator)
    saved = iterator.state_dict()
    assert list(iterator) == [1, 2, 3, 4]
    iterator.load_state_dict(saved)
    assert list(iterator) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (fm.Dataset.range(9).batch(2), r"another pipeline: .*range \| map \| batch"),
        (fm.Dataset.range(9).map(fm.element + 1).batch(3), r"its batch \(operator 3\)"),
        (fm.Dataset.range(9).map(fm.element + 2).batch(2), r"its map \(operator 2\)"),
        (fm.Dataset.range(8).map(fm.element + 1).batch(2), r"its range \(operator 1\)"),
    ],
)
def test_another_pipelines_state_is_refused(other, message):
    _, state = state_after(fm.Dataset.range(9).map(fm.element + 1).batch(2), 1)
    with pytest.raises(ValueError, match=message):
        other.iterator(state=state)


def test_other_data_or_another_version_is_refused():
    def build(values, version):
        return fm.Dataset.from_tensor_slices(values).map(abs, version=version)

    _, state = state_after(build([1, 2], 1), 1)
    for other in (build([1, 3], 1), build([1, 2], 2)):
        with pytest.raises(ValueError, match="another pipeline"):
            other.iterator(state=state)


def test_damaged_bytes_are_refused():
    dataset = fm.Dataset.range(50).shuffle(5).repeat(2)
    _, state = state_after(dataset, 20)
    for i in range(len(state)):
        for damaged in (state[:i], state[:i] + bytes([state[i] ^ 4]) + state[i + 1 :]):
            with pytest.raises(fm.DataError, match="the state is damaged"):
                dataset.iterator(state=damaged)


def stored_pipeline(folder):
    (folder / "numbers.txt").write_text("".join(f"{i}\n" for i in range(40)))
    numbers = fm.TextLineDataset(folder / "numbers.txt").map(
        fm.strings.to_number(fm.element, "int64")
    )
    return numbers.filter(fm.element % 5 != 0).shuffle(4, seed=9).repeat(2).padded_batch(3)


def test_a_stored_state_of_format_1_opens(tmp_path):
    """It was saved after 15 batches of epoch 1."""
    state = bytes.fromhex(pathlib.Path(__file__).with_name("state_format_1.hex").read_text())
    kept = [i for i in range(40) if i % 5]
    expected = model.shuffled(kept, 4, 9, 2) + model.shuffled(kept, 4, 9, 3)
    rest = stored_pipeline(tmp_path).iterator(state=state)
    assert np.concatenate(list(rest)).tolist() == expected[45:]
