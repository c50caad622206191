"""PyArrow: its CSV reader, and its string kernels in a plain loop."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.csv
from workloads import Form, line_count

from . import plain_loop
from .jobs import Batch


def form(workload: str, data: Path) -> Form:
    if workload != "clicks_csv":
        return plain_loop.form(workload, data)
    types = pyarrow.csv.ConvertOptions(column_types={f"d{i}": "float32" for i in range(13)})

    def epoch() -> Iterator[Batch]:
        """Batches also end where the reader's blocks do, which spares a copy."""
        table = pyarrow.csv.read_csv(data / "clicks.csv", convert_options=types)
        for batch in table.to_batches(4096):
            yield tuple(column.to_numpy() for column in batch.columns)

    return line_count(data / "clicks.csv") - 1, epoch
