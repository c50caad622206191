"""Sources that read files."""

import os
from collections.abc import Iterable

from . import _core
from ._dataset import Dataset, optional_int

Path = str | bytes | os.PathLike[str]


class TextLineDataset(Dataset):
    """The lines of plain or zstd files, as bytes without their line ends.

    `filenames` is a path, a glob pattern, or a list of them. A line longer than `max_line_bytes`
    (256 MiB by default) is an error.
    """

    def __init__(
        self, filenames: Path | Iterable[Path], *, max_line_bytes: int | None = None
    ) -> None:
        if isinstance(filenames, Dataset):
            raise TypeError("filenames must be a path, a pattern or a list of them, not a Dataset")
        paths = [filenames] if isinstance(filenames, str | bytes | os.PathLike) else filenames
        limit = optional_int(max_line_bytes, "max_line_bytes")
        super().__init__(_core.text_lines([os.fsencode(path) for path in paths], limit))
