"""How readers reach URLs: http and https natively, and all others through fsspec."""

import contextlib
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from . import _core
from ._errors import DataError, MissingFileError, is_hosts_fault
from ._extras import optional
from ._pipeline import Path

StorageOptions: TypeAlias = Mapping[str, Any] | None

_HTTP_DEFAULTS: dict[str, Any] = {"headers": {}, "timeout": 30.0, "retries": 8, "ca_file": ""}
# What the file systems of fsspec call the things that change with a file's content.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")


def _shortage_behind(error: BaseException) -> BaseException | None:
    """Clients wrap what the host refused in errors of their own."""
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen and not is_hosts_fault(link):
        seen.append(link)
        link = link.__cause__ or link.__context__
    return None if link in seen else link


class Fsspec:
    """What the engine needs of a file system. Its threads call these at the same time."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)

    @contextlib.contextmanager
    def _resolved(self, url: str) -> Iterator[tuple[Any, str]]:
        try:
            yield optional("fsspec", "remote").core.url_to_fs(url, **self._options)
        except Exception as error:
            if shortage := _shortage_behind(error):
                raise shortage from None
            if isinstance(error, FileNotFoundError):
                raise MissingFileError("there is no such file") from None
            message = f"{type(error).__name__}: {error}".replace(url, _core.printable(url.encode()))
            raise DataError(message) from None

    def matching(self, pattern: str) -> list[str]:
        with self._resolved(pattern) as (files, path):
            files.invalidate_cache()
            try:
                kind = files.info(path)["type"]
            except Exception as error:  # As in `isfile`, which would hide a shortage too.
                if _shortage_behind(error):
                    raise
                kind = None
            if kind == "file":
                return [pattern]
            if kind == "directory":
                raise IsADirectoryError(
                    "it is a folder; name its files with a pattern that ends in /*"
                )
            found = files.glob(path, detail=True)
        # Only the path changes, so that a host, credentials and the rest of a chain stay.
        before, is_inside, after = pattern.partition(path)
        names = sorted(name for name, info in found.items() if info["type"] == "file")
        return [
            before + name + after if is_inside else files.unstrip_protocol(name) for name in names
        ]

    def fetch(self, url: str, begin: int, end: int) -> tuple[bytes, int, str]:
        """Some of a file, its size and its version."""
        with self._resolved(url) as (files, path):

            def state() -> tuple[int, str]:
                files.invalidate_cache(path)
                info = files.info(path)
                return info["size"], next((str(info[k]) for k in _VERSION_KEYS if k in info), "")

            # The engine compares each later state with the first.
            before = state() if begin == 0 else None
            end = end if before is None else min(end, before[0])
            content = bytes(files.cat_file(path, start=begin, end=end)) if end > begin else b""
            after = state()
        if before not in (None, after):
            raise DataError("the file changed while it was read")
        return content, *after


def path_list(paths: Path | Iterable[Path]) -> list[bytes]:
    return [*map(os.fsencode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths)]


def remote_for(paths: Iterable[bytes], options: StorageOptions) -> _core.Remote:
    """`options` are for the scheme of the first URL."""
    url = next((path for path in paths if _core.is_url(path)), None)
    if not options or url is None:
        return _core.Remote()
    if not url.lower().startswith((b"http://", b"https://")):
        return _core.Remote.python(Fsspec(options))
    if unknown := options.keys() - _HTTP_DEFAULTS.keys():
        raise ValueError(f"storage_options for HTTP are {[*_HTTP_DEFAULTS]}, not {sorted(unknown)}")
    headers, timeout, retries, ca_file = (_HTTP_DEFAULTS | dict(options)).values()
    return _core.Remote.http(dict(headers), float(timeout), retries, os.fsencode(ca_file))


class RemoteFile(io.RawIOBase):
    """A URL as a file that can seek, for libraries that read their own format."""

    def __init__(self, url: str, remote: _core.Remote) -> None:
        self._file = _core.RemoteFile(url, remote)
        self._position = 0
        if self._file.size < 0:
            raise DataError("the server does not tell the file's size")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        content = self._file.read(
            self._position, self._file.size if size < 0 else self._position + size
        )
        self._position += len(content)
        return content


_core.Remote.python(Fsspec({})).set_as_fallback()
