"""The exceptions that are Feedmill's own."""


class DataError(ValueError):
    """Malformed data. For data from a file, the attributes say where it stands."""

    path: str | None = None
    record: int | None = None
    """Counted from 0 in each file."""
    offset: int | None = None
    """Of the record's first byte, after decompression."""


class MissingFileError(DataError, FileNotFoundError):
    """A path or pattern names no file."""
