"""The libraries that only some features need, which `import feedmill` does not load."""

import importlib
from typing import Any


def optional(module: str, extra: str) -> Any:
    """The module, or an ImportError that says how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        error.add_note(f"pip install 'feedmill[{extra}]' installs what this needs")
        raise
