"""A dataset as Keras 3's `fit`, `evaluate` and `predict` take it."""

from collections.abc import Iterator
from typing import Any

from keras.src.trainers.data_adapters.generator_data_adapter import GeneratorDataAdapter

from ._dataset import Dataset
from ._extras import optional
from ._nests import leaves, map_leaves
from ._sparse_tensor import SparseTensor
from ._specs import RaggedTensorSpec, SparseTensorSpec


def _for_keras(value: Any) -> Any:
    return value.to_scipy() if isinstance(value, SparseTensor) else value


class KerasDataset(GeneratorDataAdapter):  # type: ignore[misc]
    """Keras's adapter for generators, with a new generator for each epoch."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._specs = dataset, dataset.element_spec
        self._is_tuple = isinstance(self._specs, tuple)
        for spec in leaves(self._specs):
            is_matrix = not isinstance(spec, SparseTensorSpec) or len(spec.shape or ()) == 2
            if not is_matrix or (isinstance(spec, RaggedTensorSpec) and spec.ragged_rank > 0):
                raise TypeError(f"Keras cannot take a {spec}; use padded_batch or static_shapes")

    def generator(self) -> Iterator[Any]:
        # Keras drops passes at will, and does so on all ranks alike.
        with self._dataset.iterator(epoch=self._dataset._pipeline.next_epoch()) as batches:
            for batch in batches:
                yield map_leaves(_for_keras, batch if self._is_tuple else (batch,))

    @property
    def num_batches(self) -> int | None:
        return count if (count := self._dataset.cardinality()) >= 0 else None

    @property
    def _output_signature(self) -> Any:
        """For the TensorFlow backend, which would guess the shapes from two batches."""
        tf = optional("tensorflow", "keras")

        def convert(spec: Any) -> Any:
            kind = tf.SparseTensorSpec if isinstance(spec, SparseTensorSpec) else tf.TensorSpec
            return kind(spec.shape, spec.dtype.name)

        return map_leaves(convert, self._specs if self._is_tuple else (self._specs,))
