"""Runs programs that load PyTorch, JAX or Ray in interpreters without TensorFlow."""

import os
import pathlib
import subprocess
import sys

ROOT = pathlib.Path(__file__).parents[2]
LOCAL_ONLY = {
    "GLOO_SOCKET_IFNAME": "lo",
    "JAX_PLATFORMS": "cpu",
    "RES_OPTIONS": "attempts:0",  # PyTorch would ask the name server for the name of loopback.
}


def run(*arguments, **variables):
    """What Python printed with those arguments."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | LOCAL_ONLY | variables,
        capture_output=True,
        text=True,
        timeout=280,
        check=False,
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-5000:]
    return result.stdout
