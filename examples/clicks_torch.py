"""Click prediction in PyTorch, from tf.Example records, with hashed crosses and an EmbeddingBag."""

import tempfile

import feedmill as fm
import numpy as np
import torch

BUCKETS = 1 << 14
FEATURES = {
    "interests": fm.io.VarLenFeature("int64"),
    "ad": fm.io.FixedLenFeature([1], "int64"),
    "clicked": fm.io.FixedLenFeature([], "float32"),
}


def write_clicks(path: str, count: int = 40_000) -> None:
    """People mostly click on ads that match one of their interests, which only a cross can see."""
    rng = np.random.default_rng(0)
    lengths, ads = rng.integers(1, 12, count), rng.integers(0, 12, count)
    interests = fm.RaggedTensor.from_row_lengths(rng.integers(0, 12, lengths.sum()), lengths)
    matches = fm.math.reduce_any(interests == ads[:, None], axis=1)
    clicked = matches ^ (rng.random(count) < 0.05)
    rows = {"interests": interests, "ad": ads, "clicked": clicked.astype("float32")}
    fm.Dataset.from_tensor_slices(rows).write_tfrecord(path, num_shards=4)


def batches_of(records: fm.Dataset) -> fm.Dataset:
    batches = records.map(fm.io.parse_example(fm.element, FEATURES)).batch(256)
    crossed = fm.sparse.cross_hashed([fm.col("interests"), fm.col("ad")], num_buckets=BUCKETS)
    return batches.map((crossed, fm.col("clicked")))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_clicks(f"{folder}/clicks")
        train, held_out = fm.TFRecordDataset(f"{folder}/clicks-*").split([0.9, 0.1], seed=0)

        model = torch.nn.EmbeddingBag(BUCKETS, 1, mode="sum", _weight=torch.zeros(BUCKETS, 1))
        optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
        loader = batches_of(train.shuffle()).to_torch(sparse="offsets")
        for _ in range(3):
            for bags, clicked in loader:
                loss = torch.binary_cross_entropy_with_logits(model(*bags)[:, 0], clicked).mean()
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()

        tests = batches_of(held_out).to_torch(sparse="offsets")
        right = sum(int(((model(*bags)[:, 0] > 0) == clicked).sum()) for bags, clicked in tests)
        print(f"held-out accuracy: {right / len(held_out):.3f}")


if __name__ == "__main__":
    main()
