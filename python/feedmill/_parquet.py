"""Parquet files, whose row groups pyarrow decodes."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._dataset import Dataset
from ._errors import DataError, MissingFileError, is_hosts_fault
from ._extras import optional
from ._features import Columns, to_columns
from ._files import Filenames
from ._recipes import recorded
from ._remote import RemoteFile, StorageOptions, path_list, remote_for

_BATCH_BYTES = 16 << 20
_BATCH_ROWS = 1 << 16


class _Files:
    def __init__(self, paths: list[bytes], remote: _core.Remote) -> None:
        self._parquet = optional("pyarrow.parquet", "arrow")
        self._arrow = optional("pyarrow", "arrow")
        self._paths = paths
        self._remote = remote

    @contextlib.contextmanager
    def _opened(self, part: int) -> Iterator[Any]:
        path = os.fsdecode(self._paths[part])
        is_remote = _core.is_url(self._paths[part])
        try:
            stamp = None if is_remote else _stamp(path)
            with (
                RemoteFile(path, self._remote)
                if is_remote
                else self._arrow.OSFile(self._paths[part]) as source,
                self._parquet.ParquetFile(
                    source,
                    pre_buffer=is_remote,
                    buffer_size=0 if is_remote else 1 << 20,
                    page_checksum_verification=True,
                ) as file,
            ):
                yield file
            if not is_remote and _stamp(path) not in (stamp, None):
                raise DataError("the file changed while it was read")
        except DataError:
            raise
        except FileNotFoundError:
            raise MissingFileError("there is no such file") from None
        except (OSError, self._arrow.ArrowException) as error:
            if is_hosts_fault(error):
                raise
            raise DataError(f"cannot read it as Parquet: {error}") from None

    def _footer(self, part: int) -> tuple[Any, int]:
        try:
            with self._opened(part) as file:
                return file.schema_arrow, file.metadata.num_rows
        except DataError as error:
            error.path = _core.printable(self._paths[part])
            error.args = (f"ParquetDataset: {error.path}: {error}",)
            raise

    def schema(self) -> Any:
        return self._footer(0)[0]

    def count(self, enough: int) -> int:
        rows = 0
        for part in range(len(self._paths)):
            if rows < enough:
                rows += self._footer(part)[1]
        return rows

    def open(self, part: int, first: int, fields: list[str]) -> tuple[int, Iterator[Any]]:
        batches = self._batches(part, first, fields)
        return next(batches), batches

    def _batches(self, part: int, first: int, fields: list[str]) -> Iterator[Any]:
        """The row at which the batches start, and then those."""
        with self._opened(part) as file:
            groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
            skipped = start = 0
            while skipped < len(groups) and start + groups[skipped].num_rows <= first:
                start, skipped = start + groups[skipped].num_rows, skipped + 1
            yield start
            stored = set(file.schema_arrow.names)
            present = [name for name in fields if name in stored]
            for number, group in enumerate(groups[skipped:], skipped):
                rows = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
                yield from file.iter_batches(min(max(rows, 1), _BATCH_ROWS), [number], present)


def _stamp(path: str) -> tuple[int, int] | None:
    with contextlib.suppress(FileNotFoundError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns
    return None


@recorded
class ParquetDataset(Dataset):
    """A dict for each row of Parquet files, as `from_arrow` gives them. It needs pyarrow.

    Row groups are read as they are needed, and of those only the columns that the pipeline uses.
    """

    def __init__(
        self,
        paths: Filenames,
        columns: Columns = None,
        *,
        defaults: Mapping[str, object] | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if isinstance(paths, Dataset):
            reader = functools.partial(
                ParquetDataset, columns=columns, defaults=defaults, storage_options=storage_options
            )
            rows = paths.flat_map(reader, version=("parquet", columns, defaults))
            super().__init__(rows._pipeline, rows._callables)
            return
        patterns = path_list(paths)
        if not patterns:
            raise ValueError("ParquetDataset: there is no file to tell the columns")
        remote = remote_for(patterns, storage_options)
        names = _core.expand_paths(patterns, remote)
        files = _Files(names, remote)
        super().__init__(
            _core.arrow_source(
                "ParquetDataset",
                files.schema(),
                files.open,
                names,
                remote,
                files.count,
                to_columns(columns),
                dict(defaults or {}),
            )
        )
