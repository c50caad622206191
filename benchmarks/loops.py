"""Times Feedmill inside training loops. Exits 1 if a target is missed."""

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import feedmill as fm
import numpy as np
import torch
from PIL import Image
from workloads import PIPELINES

STEP_SECONDS = 0.005
EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/image_folder.py"))


def seconds(run: Callable[[], Iterable[object]]) -> float:
    """The best of three."""

    def once() -> float:
        start = time.perf_counter()
        for _ in run():
            pass
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def waiting(data: Path) -> bool:
    """The share of the time that the loop spends outside its step, from the first batch on."""
    met = True
    for name, (pipeline, _) in PIPELINES.items():
        epoch = pipeline(data)[1]
        count = sum(1 for _ in epoch())
        can_keep_up = seconds(epoch) < STEP_SECONDS * count
        ends, stepping = [], 0.0
        for _ in epoch():
            start = time.perf_counter()
            time.sleep(STEP_SECONDS)
            ends.append(time.perf_counter())
            stepping += (ends[-1] - start) * (len(ends) > 1)
        share = 1 - stepping / (ends[-1] - ends[0])
        print(f"{name}: waits {share:.2%}" + ("" if can_keep_up else "; its rate is too low"))
        met &= share < 0.01 or not can_keep_up
    return met


def images(folder: Path) -> bool:
    rng = np.random.default_rng(0)
    paths = [folder / f"{number % 10}/{number}.jpg" for number in range(2000)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (40, 50, 3), "uint8")).resize((500, 375)).save(path)

    class Folder(torch.utils.data.Dataset[Any]):
        def __len__(self) -> int:
            return len(paths)

        def __getitem__(self, index: int) -> Any:
            rng = np.random.default_rng(index)
            image = EXAMPLE["decode_and_augment"](paths[index].read_bytes(), rng)
            return image.astype("float32") / 255, index % 10

    loader = torch.utils.data.DataLoader(Folder(), 32, True, num_workers=2, persistent_workers=True)
    batches = EXAMPLE["make_batches"](str(folder))
    theirs, ours = seconds(lambda: loader), seconds(lambda: batches)
    print(
        f"JPEGs: {len(paths) / ours:,.0f} a second, {theirs / ours:.2f}x DataLoader with 2 workers"
    )
    return ours <= theirs


def processes() -> None:
    def work(number: int) -> int:
        return sum(i * i for i in range(2000))

    numbers = fm.Dataset.range(20_000)
    threaded, pooled = numbers.map(work).batch(100), numbers.map(work, processes=2).batch(100)
    print(
        f"Pure Python: 2 processes give {seconds(lambda: threaded) / seconds(lambda: pooled):.2f}x"
    )


def importing() -> bool:
    program = "import numpy, time; t = time.time(); import feedmill; print(time.time() - t)"
    best = min(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))
    print(f"import feedmill: {1000 * best:.0f} ms after NumPy")
    return best < 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    processes()
    with tempfile.TemporaryDirectory() as folder:
        met = [importing(), images(Path(folder)), waiting(data)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
