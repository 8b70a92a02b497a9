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
    "Activity",
    "Audit",
    "AuditSummary",
    "BackgroundCrawl",
    "BusyError",
    "CdxRow",
    "Collection",
    "Copied",
    "Difference",
    "Discovery",
    "Document",
    "Element",
    "Entry",
    "Explanation",
    "Exported",
    "Finding",
    "FormatError",
    "Hit",
    "Hits",
    "Imported",
    "Interrupted",
    "Link",
    "LinkMap",
    "LinkPeriod",
    "LinkRow",
    "ListedUrl",
    "MapEdge",
    "MapNode",
    "MarkdownExport",
    "MirrorExport",
    "Offer",
    "Order",
    "Overview",
    "Page",
    "PageHistory",
    "Plan",
    "Progress",
    "Pulled",
    "Reading",
    "Removal",
    "Result",
    "RorqualError",
    "RuleCount",
    "RunTally",
    "Shift",
    "Site",
    "SourceStatus",
    "Stats",
    "Status",
    "StorageError",
    "Table",
    "Tallies",
    "TimeLimitError",
    "UnavailableError",
    "UrlList",
    "UsageError",
    "Verification",
    "WorkerStatus",
    "__version__",
    "check",
    "crawl",
    "crawl_async",
    "discover",
    "drop_source",
    "import_archives",
    "import_soif",
    "pull",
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
