"""The exceptions that are Feedmill's own."""

import errno

_SHORTAGES = errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.EDQUOT


class DataError(ValueError):
    """Malformed data. For data from a file, the attributes say where it stands."""

    path: str | None = None
    record: int | None = None
    """Counted from 0 in each file."""
    offset: int | None = None
    """Of the record's first byte, after decompression."""


class MissingFileError(DataError, FileNotFoundError):
    """A path or pattern names no file."""


def is_hosts_fault(error: BaseException) -> bool:
    """Whether it says nothing about the data, so that `ignore_errors` must not skip it."""
    if isinstance(error, MemoryError | ChildProcessError):
        return True
    return isinstance(error, OSError) and error.errno in _SHORTAGES
