import os
import re
import runpy
import subprocess
import sys
import time

import feedmill as fm
import numpy as np
import pytest
from frameworks import LOCAL_ONLY, ROOT, run
from PIL import Image
from processes import run_python
from servers import free_port


def figure(name, output):
    return float(re.search(f"{name}: (\\S+)", output)[1])


def test_importing_loads_no_framework():
    names = "fsspec jax keras loky pyarrow ray scipy tensorflow torch"
    assert run_python(f"print(*sys.modules.keys() & {names!r}.split())") == ""


@pytest.mark.parametrize("framework", ["torch", "ray", "gpu"])
def test_in_its_own_interpreter(framework):
    run("-m", "pytest", "-q", ROOT / f"tests/frameworks/{framework}_cases.py")


def test_clicks_in_pytorch():
    assert figure("accuracy", run(ROOT / "examples/clicks_torch.py")) > 0.9


def test_a_language_model_in_jax():
    output = run(ROOT / "examples/language_model_jax.py")
    assert output.count("compiling") == 1
    assert (
        figure("at the end", output)
        == figure("resumed run", output)
        < 0.5 * figure("at first", output)
    )


def test_text_in_keras():
    assert (
        figure("held-out accuracy", run(ROOT / "examples/text_keras.py", KERAS_BACKEND="jax"))
        > 0.82
    )


@pytest.mark.parametrize("backend", ["tensorflow", "torch"])
def test_keras_takes_padded_batches_in_each_epoch(backend):
    program = """if True:
        import feedmill as fm, keras, numpy as np
        seen = []
        row = lambda n: seen.append(n) or (np.ones(1 + n // 30, "float32"), 1.0)
        rows = fm.Dataset.range(40).map(row)
        x = keras.Input([None])
        model = keras.Model(x, keras.layers.Dense(1)(keras.ops.sum(x, 1, keepdims=True)))
        model.compile("sgd", "mse")
        model.fit(rows.padded_batch(8).to_keras(), epochs=3, verbose=0)
        assert model.predict(rows.padded_batch(8).to_keras(), verbose=0).shape == (40, 1)
        print(seen.count(39))"""
    # Keras may start one more pass, to build the model on its first batch.
    assert int(run("-c", program, KERAS_BACKEND=backend)) in (4, 5)


def test_libtorch(tmp_path):
    output = subprocess.check_output(
        [ROOT / "build/native/examples/libtorch", tmp_path / "saved"], text=True
    )
    assert (
        figure("at the end", output)
        == figure("resumed run", output)
        < 0.01
        < figure("10 steps", output)
    )


def start_ranks(count, *arguments):
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "WORLD_SIZE": str(count)}
    command = [sys.executable, ROOT / "examples/distributed_torch.py", *arguments]
    variables = os.environ | LOCAL_ONLY | shared
    return [
        subprocess.Popen(
            command, env=variables | {"RANK": str(rank)}, stdout=subprocess.PIPE, text=True
        )
        for rank in range(count)
    ]


def test_two_ranks_are_killed_and_three_resume(tmp_path):
    def steps(pattern):
        lines = [line for log in tmp_path.glob(pattern) for line in log.read_text().splitlines()]
        return [[*map(int, line.split())] for line in lines]

    ranks = start_ranks(2, tmp_path, "0.05")
    while len(steps("*.log")) < 50 and ranks[0].poll() is None:
        time.sleep(0.05)
    for rank in ranks:
        rank.kill()
        rank.communicate()
    outputs = [rank.communicate(timeout=200)[0] for rank in start_ranks(3, tmp_path)]
    resumed = steps("*-of-3.log")
    before = [step for step in steps("*-of-2.log") if step[0] < min(resumed)[0]]
    assert before
    assert sorted(row for step in before + resumed for row in step[1:]) == [*range(3000)]
    assert figure("error of a weight", outputs[0]) < 0.01


def test_images_are_augmented_reproducibly(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(40):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        pixels = rng.integers(0, 99, (60, 80, 3), "uint8") + np.uint8(150 * (number % 2))
        Image.fromarray(pixels).save(tmp_path / "ab"[number % 2] / f"{number}.jpg")
    make_batches = runpy.run_path(str(ROOT / "examples/image_folder.py"))["make_batches"]
    dataset = make_batches(tmp_path)
    (images, labels), (next_epoch, _) = next(iter(dataset)), next(iter(dataset))
    assert (images.mean((1, 2, 3)) > 0.5).tolist() == labels.tolist()
    assert np.array_equal(images, make_batches(tmp_path).with_options(threads=1).peek()[0])
    assert not np.isin(images.sum((1, 2, 3)), next_epoch.sum((1, 2, 3))).any()


def test_static_shapes():
    rows = {
        "ids": fm.ragged.constant([[7], [8, 9], [], [1] * 5]),
        "x": fm.SparseTensor([[1, 4]], [2.0], [4, 6]),
        "y": [0, 1, 2, 3],
    }
    rows = fm.Dataset.from_tensor_slices(rows)
    batches = rows.batch(2, drop_remainder=True).static_shapes({"ids": 4, "x": 2})
    assert batches.element_spec["x"]["indices"] == fm.TensorSpec([2, 2], "int64")
    batch = batches.peek()
    assert [x.tolist() for x in batch["ids"].values()] == [[7, 8, 9, 0], [0, 1, 1, 2]]
    assert [x.tolist() for x in batch["x"].values()] == [[[1, 4], [2, 2]], [2, 0]]
    with pytest.raises(fm.DataError, match="5 values, and room for only 4"):
        list(batches)
    with pytest.raises(ValueError, match="drop_remainder"):
        rows.batch(2).static_shapes(9)
