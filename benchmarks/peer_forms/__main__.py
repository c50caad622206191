"""Prints one module's rates as JSON: python -m peer_forms MODULE DIR SECONDS WORKLOAD ..."""

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path

from timing import rows_per_second
from workloads import Form

module, data, seconds, *workloads = sys.argv[1:]
form: Callable[[str, Path], Form] = importlib.import_module(f"peer_forms.{module}").form
rates = {name: rows_per_second(*form(name, Path(data)), float(seconds)) for name in workloads}
print(json.dumps(rates))
