"""Runs a test's program in a new interpreter."""

import subprocess
import sys
import textwrap

PRELUDE = "import os, signal, sys, threading, time\nimport feedmill as fm, numpy as np\n"


def run_python(program, *args, prelude=PRELUDE, launcher=()):
    """Returns what it printed. It must end by itself, with status 0 and nothing on stderr."""
    command = [*launcher, sys.executable, "-c", prelude + textwrap.dedent(program), *map(str, args)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
