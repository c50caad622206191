"""Sources that read files."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _core
from ._core import MAX_LINE_BYTES, MAX_RECORD_BYTES, to_int
from ._dataset import Dataset
from ._dtypes import DTypeLike, to_core
from ._features import Columns, to_columns
from ._pipeline import AUTOTUNE, Path, optional_int, ported
from ._recipes import recorded
from ._remote import StorageOptions, path_list, remote_for

Filenames: TypeAlias = Path | Iterable[Path] | Dataset


class _Reader(Dataset):
    """Reads a path, a glob pattern, a URL, or a list or dataset of them."""

    def _reading(
        self, filenames: Filenames, parallel: int | None, options: StorageOptions
    ) -> _core.Reading:
        count = 1 if parallel in (None, AUTOTUNE) else to_int(parallel, "num_parallel_reads")
        if not isinstance(filenames, Dataset):
            self._callables = ()
            paths = path_list(filenames)
            return _core.Reading(paths, count, remote_for(paths, options))
        self._callables = filenames._callables
        first = filenames._first(1) if options else []
        return _core.Reading(filenames._pipeline, count, remote_for(first, options))


def _character(text: str | None, name: str) -> str | None:
    if text is not None and not (isinstance(text, str) and len(text) == 1 and text.isascii()):
        raise ValueError(f"{name} must be one ASCII character, not {text!r}")
    return text


def _words(given: object) -> list[str]:
    """One word or number, or a collection of them."""
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    words: Any = [given] if is_one else given
    return [word.decode() if isinstance(word, bytes) else str(word) for word in words]


@recorded
class TextLineDataset(_Reader):
    """The lines of text files, as bytes without their line ends.

    With `encoding`, they are converted to UTF-8. With `num_parallel_reads`, so many files take
    turns, as in tf.data. `compression_type` and `buffer_size` have no effect: compression is
    recognized, and files are read ahead.
    """

    @ported
    def __init__(
        self,
        filenames: Filenames,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        *,
        encoding: str | None = None,
        max_line_bytes: int = MAX_LINE_BYTES,
        storage_options: StorageOptions = None,
    ) -> None:
        reading = self._reading(filenames, num_parallel_reads, storage_options)
        self._pipeline = reading.text_lines(
            encoding or "", to_int(max_line_bytes, "max_line_bytes")
        )


@recorded
class TFRecordDataset(_Reader):
    """The records of TFRecord files, as bytes, with both checksums verified.

    The other arguments are as for TextLineDataset.
    """

    @ported
    def __init__(
        self,
        filenames: Filenames,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        *,
        max_record_bytes: int = MAX_RECORD_BYTES,
        storage_options: StorageOptions = None,
    ) -> None:
        reading = self._reading(filenames, num_parallel_reads, storage_options)
        self._pipeline = reading.tfrecords(to_int(max_record_bytes, "max_record_bytes"))


@recorded
class FixedLengthRecordDataset(_Reader):
    """Records of `record_bytes` each, between each file's header and footer.

    `compression_type=""` is for plain files that happen to start like compressed ones.
    """

    @ported
    def __init__(
        self,
        filenames: Filenames,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: int | None = None,
        compression_type: str | None = None,
        num_parallel_reads: int | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        self._pipeline = self._reading(filenames, num_parallel_reads, storage_options).fixed_length(
            to_int(record_bytes, "record_bytes"),
            to_int(header_bytes or 0, "header_bytes"),
            to_int(footer_bytes or 0, "footer_bytes"),
            compression_type == "",
        )


@recorded
class CsvDataset(_Reader):
    """A dict for each row of CSV or TSV files.

    `columns` is a list of names, or a dict from name to dtype or feature. Dtypes that are not given
    are inferred from the first megabyte, and a later value that does not fit is an error.
    `defaults` has the values for fields that are empty or `na_value`. The delimiter, the decimal
    mark and the lines above the header are told from the file, unless they are given.
    """

    def __init__(
        self,
        paths: Filenames,
        columns: Columns = None,
        *,
        header: bool = True,
        column_names: Iterable[str] | None = None,
        field_delim: str | None = None,
        na_value: str | Iterable[str] = "",
        defaults: Mapping[str, object] | None = None,
        decimal: str | None = None,
        skip_rows: int | None = None,
        encoding: str | None = None,
        use_quote_delim: bool = True,
        max_line_bytes: int = MAX_LINE_BYTES,
        num_parallel_reads: int | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if not isinstance(header, bool):
            raise TypeError(f"header must be True or False, not {header!r}; see skip_rows")
        self._pipeline = self._reading(paths, num_parallel_reads, storage_options).csv(
            columns=to_columns(columns),
            header=header,
            column_names=[name for name, _ in to_columns(column_names)],
            field_delim=_character(field_delim, "field_delim"),
            na_values=_words(na_value),
            defaults=dict(defaults or {}),
            decimal=_character(decimal, "decimal"),
            skip_rows=optional_int(skip_rows, "skip_rows"),
            encoding=encoding or "",
            use_quote_delim=bool(use_quote_delim),
            max_line_bytes=to_int(max_line_bytes, "max_line_bytes"),
        )


@recorded
class JsonLinesDataset(_Reader):
    """A dict for each line's JSON object. Objects inside are dicts too, and lists are ragged.

    `columns` and `defaults` are as for CsvDataset; a default stands for null or a missing key.
    """

    def __init__(
        self,
        paths: Filenames,
        columns: Columns = None,
        *,
        defaults: Mapping[str, object] | None = None,
        encoding: str | None = None,
        max_line_bytes: int = MAX_LINE_BYTES,
        num_parallel_reads: int | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        self._pipeline = self._reading(paths, num_parallel_reads, storage_options).json_lines(
            to_columns(columns),
            dict(defaults or {}),
            encoding or "",
            to_int(max_line_bytes, "max_line_bytes"),
        )


@recorded
class LibsvmDataset(_Reader):
    """Dicts of a `label`, sparse `features`, and a `qid` if the lines have one.

    Indices are kept as they are written. Without `num_features`, a row ends after its largest, and
    a batch after the largest of its rows. `multilabel` is told from the first lines by default.
    """

    def __init__(
        self,
        paths: Filenames,
        num_features: int | None = None,
        *,
        multilabel: bool | None = None,
        dtype: DTypeLike = "float32",
        encoding: str | None = None,
        max_line_bytes: int = MAX_LINE_BYTES,
        num_parallel_reads: int | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        self._pipeline = self._reading(paths, num_parallel_reads, storage_options).libsvm(
            optional_int(num_features, "num_features"),
            None if multilabel is None else bool(multilabel),
            to_core(dtype),
            encoding or "",
            to_int(max_line_bytes, "max_line_bytes"),
        )
