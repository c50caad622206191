"""Sources that read files."""

import os
from collections.abc import Iterable

from . import _core
from ._dataset import Dataset
from ._pipeline import Path, optional_int, ported


class TextLineDataset(Dataset):
    """The lines of plain or zstd files, as bytes without their line ends.

    `filenames` is a path, a glob pattern, or a list or dataset of them. A line longer than
    `max_line_bytes` (256 MiB by default) is an error. The other arguments are tf.data's, and have
    no effect: compression is recognized, and the files are read ahead and in order.
    """

    @ported
    def __init__(
        self,
        filenames: Path | Iterable[Path],
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        *,
        max_line_bytes: int | None = None,
    ) -> None:
        limit = optional_int(max_line_bytes, "max_line_bytes")
        if isinstance(filenames, Dataset):
            lines = filenames.flat_map(
                lambda name: TextLineDataset(name, max_line_bytes=limit), version="lines"
            )
            super().__init__(lines._pipeline, lines._callables)
            return
        paths = [filenames] if isinstance(filenames, str | bytes | os.PathLike) else filenames
        super().__init__(_core.text_lines([os.fsencode(path) for path in paths], limit))
