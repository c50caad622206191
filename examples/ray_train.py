"""Preprocesses on Ray, and feeds Ray Train's workers. Call `ray.init` first to join a cluster."""

import tempfile

import feedmill as fm
import ray.train
import ray.train.torch
import torch


def train() -> None:
    model = ray.train.torch.prepare_model(torch.nn.Linear(4, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    rows = ray.train.get_dataset_shard("train")
    for batch in rows.iter_batches(batch_size=50, batch_format="pyarrow"):
        x, y = fm.Dataset.from_arrow(batch).batch(50).map((fm.col("x"), fm.col("y"))).peek()
        loss = torch.nn.functional.mse_loss(model(torch.from_numpy(x))[:, 0], torch.from_numpy(y))
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
    ray.train.report({"loss": loss.item()}, checkpoint=ray.train.Checkpoint(tempfile.mkdtemp()))


def main() -> None:
    x = fm.random.normal([4], seed=1)
    rows = fm.Dataset.range(10_000).map({"x": x, "y": fm.math.reduce_sum(x)})
    with tempfile.TemporaryDirectory() as folder:
        result = ray.train.torch.TorchTrainer(
            train,
            datasets={"train": rows.to_ray(num_shards=4)},
            scaling_config=ray.train.ScalingConfig(num_workers=2),
            run_config=ray.train.RunConfig(storage_path=folder),
        ).fit()
    print(f"last loss: {(result.metrics or {})['loss']:.5f}")


if __name__ == "__main__":
    main()
