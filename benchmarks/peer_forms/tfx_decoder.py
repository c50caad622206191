"""tfx-bsl's decoder of tf.Examples into Arrow.

Like its own `TFExampleRecord.RecordBatches`, this reads the records with tf.data, but it decodes on
threads. Lists stay in Arrow's layout: making COO indices of them is not charged.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tensorflow_metadata.proto.v0 import schema_pb2
from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder
from workloads import Form

from . import CORES
from .tf_data import AUTO, click_records


def form(workload: str, data: Path) -> Form:
    schema = schema_pb2.Schema()
    schema.feature.add(name="label", type=schema_pb2.INT)
    for i in range(13):
        schema.feature.add(name=f"d{i}", type=schema_pb2.FLOAT)
    for i in range(26):
        schema.feature.add(name=f"c{i}", type=schema_pb2.INT)
    rows, records = click_records(data, ".gz" if workload == "clicks_gzip" else "", None)
    batches = records.batch(4096).prefetch(AUTO)

    def decode(examples: list[bytes]) -> object:
        """A decoder holds state, so threads cannot share one."""
        return ExamplesToRecordBatchDecoder(schema.SerializeToString()).DecodeBatch(examples)

    def epoch() -> Iterator[object]:
        with ThreadPoolExecutor(CORES) as pool:
            pending = []
            for batch in batches.as_numpy_iterator():
                pending.append(pool.submit(decode, batch.tolist()))
                if len(pending) > CORES:
                    yield pending.pop(0).result()
            yield from (future.result() for future in pending)

    return rows, epoch
