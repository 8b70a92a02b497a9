"""Rorqual: a polite, fast, crash-safe crawler.

import rorqual

rorqual.crawl("https://example.org/", "crawl", max_pages=100)
for page in rorqual.Collection("crawl").pages(ok=True):
    print(page.url, page.title)
"""

from typing import TYPE_CHECKING, Any

from rorqual.model.version import VERSION as __version__

if TYPE_CHECKING:
    from rorqual.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "BusyError",
    "Collection",
    "Copied",
    "Difference",
    "Document",
    "Element",
    "Entry",
    "Explanation",
    "Exported",
    "FormatError",
    "Hit",
    "Hits",
    "Imported",
    "Interrupted",
    "Link",
    "LinkPeriod",
    "LinkRow",
    "Offer",
    "Order",
    "Page",
    "PageHistory",
    "Plan",
    "Progress",
    "Reading",
    "Removal",
    "Result",
    "RorqualError",
    "Shift",
    "Stats",
    "Status",
    "StorageError",
    "UnavailableError",
    "UsageError",
    "Verification",
    "WorkerStatus",
    "__version__",
    "crawl",
    "crawl_async",
    "import_archives",
    "rebuild_catalog",
    "recrawl",
    "work",
]


def __getattr__(name: str) -> Any:
    # Every worker process imports this package, and needs none of the API.
    if name in __all__:
        import importlib

        return getattr(importlib.import_module("rorqual.api"), name)
    raise AttributeError(f"module 'rorqual' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
