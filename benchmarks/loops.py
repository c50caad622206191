"""Times Feedmill inside training loops. Exits 1 if a target is missed."""

import argparse
import itertools
import runpy
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import feedmill as fm
import numpy as np
import page
import torch
from PIL import Image
from timing import Epoch, epoch_seconds
from workloads import PIPELINES

STEP_SECONDS = 0.005
EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/image_folder.py"))


def seconds(run: Epoch) -> float:
    return epoch_seconds(run, 0, 3)


def share_outside_step(epoch: Epoch) -> float:
    """Of the loop's time, from the first batch on."""
    ends, stepping = [], 0.0
    for _ in itertools.islice(epoch(), 200):
        start = time.perf_counter()
        time.sleep(STEP_SECONDS)
        ends.append(time.perf_counter())
        stepping += (ends[-1] - start) * (len(ends) > 1)
    return 1 - stepping / (ends[-1] - ends[0])


def images(folder: Path) -> float:
    """The rate of the JPEG example, over a DataLoader's."""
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
    return seconds(lambda: loader) / seconds(lambda: batches)


def processes() -> float:
    def work(number: int) -> int:
        return sum(i * i for i in range(2000))

    numbers = fm.Dataset.range(20_000)
    threaded, pooled = numbers.map(work).batch(100), numbers.map(work, processes=2).batch(100)
    return seconds(lambda: threaded) / seconds(lambda: pooled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    gain = processes()
    with tempfile.TemporaryDirectory() as folder:
        lead = images(Path(folder))
    shares = {name: share_outside_step(build(data).epoch) for name, (build, _) in PIPELINES.items()}
    cells = [[name, page.marked(f"{share:.1%}", share < 0.01)] for name, share in shares.items()]
    page.publish(
        "loops",
        f"{page.table(['workload', 'outside the step'], cells)}\n\n"
        f"The JPEG example runs at {page.lead(lead)} a DataLoader with 2 workers. A pure Python "
        f"callable runs {gain:.1f}x as fast with `processes=2`.",
    )
    sys.exit(0 if lead >= 2 and max(shares.values()) < 0.01 else 1)


if __name__ == "__main__":
    main()
