"""Arrow's data in and out, through its PyCapsule interface."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from . import _core
from ._errors import DataError
from ._features import Columns, to_columns


def _used_up() -> NoReturn:
    raise DataError(
        "the stream has been read already; for more than one pass, give a table, or a function "
        "that makes a new stream"
    )


def source_of(data: Any, columns: Columns, defaults: Mapping[str, object] | None) -> _core.Dataset:
    choices = to_columns(columns), dict(defaults or {})
    start: Callable[[], Any] = _used_up
    if hasattr(data, "scanner"):  # A dataset of pyarrow's.
        names = [name for name, _ in choices[0]] or None
        start = lambda data=data: data.scanner(columns=names).to_reader()  # type: ignore[misc] # noqa: E731
    elif callable(data):
        start = data
    if start is not _used_up:
        data = start()
    if not hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__arrow_c_array__"):
        raise TypeError(f"from_arrow: a {type(data).__name__} does not have Arrow's interface")
    if start is _used_up and (hasattr(data, "__len__") or hasattr(data, "__arrow_c_array__")):
        return _core.arrow_table(data, *choices)
    return _core.arrow_stream(lambda *_: (0, start()), data, *choices)


class Stream:
    """Hands a stream's capsule to a library that asks for one."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule
