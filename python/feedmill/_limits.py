"""What the process refuses; docs/reliability.md has the defaults."""

from . import _core


def get_limits() -> dict[str, int]:
    """The limits that `set_limits` changes, by name."""
    return _core.get_limits()


def set_limits(
    *,
    max_rank: int | None = None,
    max_depth: int | None = None,
    max_decompressed_bytes: int | None = None,
    max_array_bytes: int | None = None,
) -> None:
    """Changes the given limits for this process. For those that it starts too, set an environment
    variable such as FEEDMILL_MAX_RANK."""
    for number, value in enumerate((max_rank, max_depth, max_decompressed_bytes, max_array_bytes)):
        if value is not None:
            _core.set_limit(number, value)
