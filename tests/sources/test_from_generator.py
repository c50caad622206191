import threading

import feedmill as fm
import numpy as np
import pytest


def test_a_generator_may_reuse_its_buffer():
    def generate(count):
        buffer = np.zeros(2)
        for i in range(count):
            buffer[:] = i
            yield buffer

    (batch,) = fm.Dataset.from_generator(generate, args=[3]).batch(3)
    assert batch.tolist() == [[0, 0], [1, 1], [2, 2]]


def test_a_generator_stays_on_one_thread_with_its_thread_local_data():
    local = threading.local()

    def generate():
        local.value = 1
        for _ in range(5000):
            yield local.value

    assert sum(fm.Dataset.from_generator(generate)) == 5000


def test_an_exception_arrives_after_the_elements_before_it():
    def generate():
        yield from range(3)
        raise OSError("mine")

    iterator = iter(fm.Dataset.from_generator(generate))
    assert [next(iterator) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(OSError, match="mine"):
        next(iterator)


def test_a_generator_that_cannot_start_is_an_error_on_restore_too():
    items = {"all": range(5)}
    dataset = fm.Dataset.from_generator(lambda: items["all"])
    with iter(dataset) as iterator:
        next(iterator)
    items.clear()
    with pytest.raises(KeyError):
        next(dataset.iterator(state=iterator.save()))


def test_a_generator_that_fails_while_it_is_read_again_is_no_end():
    limit = [5]

    def generate():
        yield from range(limit[0])
        raise OSError("mine")

    dataset = fm.Dataset.from_generator(generate)
    with iter(dataset) as iterator:
        assert [next(iterator) for _ in range(4)] == [0, 1, 2, 3]
    limit[0] = 1
    with pytest.raises(fm.DataError, match=r"ended after 2 elements, .* saved after 4"):
        next(dataset.iterator(state=iterator.save()))


def test_a_signature_may_leave_the_rank_open_and_take_tuples_as_tensors():
    spec = {"x": fm.TensorSpec(None, "uint8"), "r": fm.RaggedTensorSpec([None], "int32")}
    rows = [{"x": (1, 2), "r": [1]}, {"x": (3, 4), "r": []}]
    (batch,) = fm.Dataset.from_generator(lambda: rows, output_signature=spec).batch(2)
    assert (batch["x"].dtype, batch["x"].tolist()) == (np.uint8, [[1, 2], [3, 4]])
    assert batch["r"].to_list() == [[1], []]


def test_a_generator_object_is_refused():
    with pytest.raises(TypeError, match="must be a function that returns an iterable"):
        fm.Dataset.from_generator(iter([1]))


def test_output_types_and_shapes_give_dense_specs():
    types, shapes = ("int8", {"a": fm.string}), ([None], {"a": []})
    assert fm.Dataset.from_generator(list, types, shapes).element_spec == (
        fm.TensorSpec([None], "int8"),
        {"a": fm.TensorSpec([], fm.string)},
    )
    assert fm.Dataset.from_generator(list, "int8").element_spec == fm.TensorSpec(None, "int8")
