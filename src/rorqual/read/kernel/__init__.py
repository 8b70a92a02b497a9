"""The one piece of compiled code: from a page's bytes to its resolved links. Without it, Python gives the same.

It does only what is common and sure, and hands the rest to the Python beside which it is called.
tests/read/test_kernel.py holds the two equal.
"""

import os
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rorqual.read.kernel import _native as native
else:
    native = None

is_in_use = False
if not os.environ.get("RORQUAL_PURE_PYTHON"):
    with suppress(ImportError):  # It was installed without a compiler.
        native = import_module("rorqual.read.kernel._native")
        is_in_use = True

__all__ = ["is_in_use", "native"]
