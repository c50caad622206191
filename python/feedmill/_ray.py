"""A pipeline's shards as Ray's read tasks."""

import functools
import pickle
from collections.abc import Iterator
from typing import Any

import pyarrow
import ray
import ray.data

from ._dataset import Dataset
from ._files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset

_READERS_OF_BYTES = FixedLengthRecordDataset, TextLineDataset, TFRecordDataset

# These give the same rows on the shards of their input as on the whole, in some order.
_BLIND_TO_BATCHES = {"drop", "prefetch", "rename", "select", "unbatch", "with_options"}
_ROW_WISE = {"assign", "batch", "filter", "flat_map", "interleave", "map", "ragged_batch"}
_ROW_WISE |= {"shuffle", *_BLIND_TO_BATCHES}


def _is_row_wise(dataset: Dataset) -> bool:
    recipe = dataset._recipe
    if recipe is None or recipe.maker not in _ROW_WISE:
        return False
    before = recipe.args[0]
    # A random op draws by position, and a function of a batch sees other rows beside each.
    sees_batches = before._pipeline.is_batched() and recipe.maker not in _BLIND_TO_BATCHES
    drops_rows = recipe.maker.endswith("batch") and any(
        (*recipe.args[2:3], recipe.kwargs.get("drop_remainder"))
    )
    draws = dataset._pipeline.random_ops() > before._pipeline.random_ops()
    maps_batches = recipe.maker == "map" and recipe.kwargs.get("batch_size")
    return not (sees_batches or drops_rows or draws or maps_batches)


def shard_of(dataset: Dataset, count: int, index: int) -> Dataset:
    """Shards as early as gives the same rows, and by whole files if there are enough."""
    recipe = dataset._recipe
    if recipe is not None and _is_row_wise(dataset):
        args = shard_of(recipe.args[0], count, index), *recipe.args[1:]
        return recipe._replace(args=args).make(Dataset)
    # The other readers infer their columns from their first files, which must be the same for all.
    if (
        recipe is not None
        and recipe.maker in _READERS_OF_BYTES
        and recipe.args
        and not isinstance(recipe.args[0], Dataset)
    ):
        files = [
            *Dataset.list_files(
                recipe.args[0], storage_options=recipe.kwargs.get("storage_options")
            )
        ]
        if len(files) >= count:
            return recipe._replace(args=(files[index::count], *recipe.args[1:])).make(Dataset)
    return dataset.shard(count, index)


def _read(pickled: bytes, count: int, index: int, as_text: bool) -> Iterator[Any]:
    dataset = pickle.loads(pickled)
    shard = shard_of(dataset, count, index)
    shard._pipeline.set_next_epoch(dataset._pipeline.next_epoch())
    for batch in shard.to_arrow(batched=dataset._pipeline.is_batched(), as_text=as_text):
        yield pyarrow.Table.from_batches([batch])


class Shards(ray.data.Datasource):
    def __init__(self, dataset: Dataset, as_text: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._pickled = ray.cloudpickle.dumps(dataset)  # type: ignore[no-untyped-call]
        self._as_text = as_text

    def get_name(self) -> str:
        return "Feedmill"

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: object, **__: object) -> list[Any]:
        unknown = ray.data.block.BlockMetadata(
            num_rows=None, size_bytes=None, exec_stats=None, input_files=None
        )
        return [
            ray.data.ReadTask(
                functools.partial(_read, self._pickled, parallelism, index, self._as_text), unknown
            )
            for index in range(parallelism)
        ]
