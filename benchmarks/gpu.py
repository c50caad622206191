"""Times whole epochs of the reference workloads onto a GPU, beside a loop that copies by itself."""

import argparse
import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import page
import torch
from timing import rows_per_second
from workloads import PIPELINES


def moved(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {name: moved(value) for name, value in batch.items()}
    return batch.to("cuda")


def to_the_end(batches: Iterable[Any], copies: bool = False) -> Iterable[object]:
    yield from map(moved, batches) if copies else batches
    torch.cuda.synchronize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    if not torch.cuda.is_available():
        print("There is no GPU, so its figures stay as they are.")
        return
    rows = []
    for name in "sparse_rows", "padded_tokens", "clicks_tfrecord", "clicks_csv", "dense_images":
        count, batches, _ = PIPELINES[name][0](data)
        own, plain = (
            rows_per_second(count, functools.partial(to_the_end, *form), 1)
            for form in [(batches.to_torch(device="cuda"), False), (batches.to_torch(), True)]
        )
        rows.append([name, page.rate(own), f"{own / plain:.1f}x"])
    table = page.table(["workload", "rows a second", 'over `.to("cuda")` in the loop'], rows)
    page.publish("gpu", f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}.\n\n{table}")


if __name__ == "__main__":
    main()
