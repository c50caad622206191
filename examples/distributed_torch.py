"""Data-parallel training that resumes on any number of ranks.

    torchrun --nproc-per-node 2 distributed_torch.py FOLDER

Each rank appends the rows that it trains on to a log in the folder.
"""

import os
import pathlib
import sys
import time

import feedmill as fm
import numpy as np
import torch
import torch.distributed as dist

ROWS = 3000


def main(folder: pathlib.Path, pause: float) -> None:
    dist.init_process_group("gloo")
    rank, world_size = dist.get_rank(), dist.get_world_size()
    x = np.random.default_rng(0).normal(size=(ROWS, 4)).astype("float32")
    rows = fm.Dataset.from_tensor_slices({"id": np.arange(ROWS), "x": x, "y": x.sum(1)})
    loader = rows.shuffle(seed=1).batch(16).distribute(rank, world_size, remainder="pad").to_torch()

    model, step, checkpoint = torch.nn.Linear(4, 1), 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])
        step = saved["step"]
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    with open(folder / f"rank-{rank}-of-{world_size}.log", "a") as log:
        for batch, valid in loader:
            step += 1
            print(step, *batch["id"][valid].tolist(), file=log, flush=True)
            loss = ((parallel(batch["x"])[:, 0] - batch["y"]) ** 2 * valid).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if rank == 0 and step % 10 == 0:  # One rank's state serves all.
                state = {"model": model.state_dict(), "loader": loader.state_dict(), "step": step}
                torch.save(state, folder / "new.pt")
                os.replace(folder / "new.pt", checkpoint)
            time.sleep(pause)
    if rank == 0:
        print(f"largest error of a weight: {(model.weight.detach() - 1).abs().max():.4f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 0)
