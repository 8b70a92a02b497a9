"""Rorqual: a polite, fast, crash-safe crawler.

import rorqual

rorqual.crawl("https://example.org/", "crawl", max_pages=100)
for page in rorqual.Collection("crawl").pages(ok=True):
    print(page.url, page.title)
"""

import functools
import importlib

from rorqual.model import version

__version__ = version.VERSION


@functools.cache
def _modules_by_name() -> dict[str, str]:
    """The public names are listed once, in the stub that type checkers read."""
    with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as stub:  # noqa: PTH123
        imports = [line.split() for line in stub if line.startswith("from ")]
    return {name: module for _, module, _, name, *_ in imports}


def __getattr__(name: str) -> object:
    """A name's module is imported at its first use, so a worker loads no API and a crawl waits for no view."""
    if name == "__all__":
        return __dir__()
    if name not in _modules_by_name():
        raise AttributeError(f"module 'rorqual' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_modules_by_name()[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_modules_by_name(), "__version__"]
