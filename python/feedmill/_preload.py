"""What must be loaded before the extension module."""

import ctypes
import os

# Python takes the thread that first imports this for the main one, and waits for it at exit. That
# must not be a worker, which never ends.
import threading  # noqa: F401

# TensorFlow shows its own RE2 to all that is loaded after it. This makes ours prefer its own. The
# extension module cannot be loaded so, since it must share a preloaded malloc with libstdc++.
ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libfeedmill_pattern.so"), os.RTLD_DEEPBIND)
