"""The machine that we run on."""

import os
import sys
from typing import Any


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def own_program(module: str, *arguments: str) -> dict[str, Any]:
    """For `subprocess`: run a module of ours, which finds what we find, and nothing in the working folder."""
    return {
        "args": [sys.executable, "-P", "-m", module, *arguments],
        "env": {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    }
