"""The Python API. The command line is built on it.

A name's module is imported when the name is first used, so that a crawl does not wait for the views.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rorqual.api.background import BackgroundCrawl
    from rorqual.api.checking import check
    from rorqual.api.collection import Collection
    from rorqual.api.crawling import crawl, crawl_async
    from rorqual.api.importing import Imported, import_archives, rebuild_catalog
    from rorqual.api.keeping import Removal
    from rorqual.api.pulling import drop_source, pull
    from rorqual.api.recrawling import recrawl
    from rorqual.api.soif import import_soif
    from rorqual.api.warc_export import Exported
    from rorqual.api.working import work
    from rorqual.discovery import Discovery, Site, discover
    from rorqual.fetch.protocols.own import Request, Response
    from rorqual.jobs.crawl.results import Interrupted, Plan, Progress, Result, Shift
    from rorqual.jobs.federation.pulled import Pulled
    from rorqual.jobs.maintenance.copy import Copied
    from rorqual.jobs.maintenance.verify import Verification
    from rorqual.model.errors import (
        BusyError,
        FormatError,
        RorqualError,
        StorageError,
        TimeLimitError,
        UnavailableError,
        UsageError,
    )
    from rorqual.model.records import Entry, Link, Offer, Reading
    from rorqual.policy.order import Order
    from rorqual.read.document import Document
    from rorqual.views.activity import Activity
    from rorqual.views.audit.rules import AuditSummary, Finding, RuleCount
    from rorqual.views.audit.view import Audit
    from rorqual.views.cdx import CdxRow
    from rorqual.views.diff import Difference
    from rorqual.views.export_markdown import MarkdownExport
    from rorqual.views.export_mirror import MirrorExport
    from rorqual.views.overview.link_map import LinkMap, MapEdge, MapNode
    from rorqual.views.overview.listing import ListedUrl, UrlList
    from rorqual.views.overview.tallies import RunTally, Tallies
    from rorqual.views.overview.view import Overview
    from rorqual.views.page import Element, Page
    from rorqual.views.pages import LinkRow
    from rorqual.views.periods import LinkPeriod
    from rorqual.views.search.hits import Hit, Hits
    from rorqual.views.sparql_table import Table
    from rorqual.views.stats import Stats
    from rorqual.views.status import SourceStatus, Status, WorkerStatus
    from rorqual.views.visits import PageHistory
    from rorqual.views.why import Explanation

__all__ = [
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
    "Request",
    "Response",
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

_NAMES_IN = {
    "api.background": "BackgroundCrawl",
    "api.checking": "check",
    "api.collection": "Collection",
    "api.crawling": "crawl crawl_async",
    "discovery": "Discovery Site discover",
    "api.importing": "Imported import_archives rebuild_catalog",
    "api.keeping": "Removal",
    "jobs.federation.pulled": "Pulled",
    "api.pulling": "drop_source pull",
    "api.recrawling": "recrawl",
    "jobs.crawl.results": "Interrupted Plan Progress Result Shift",
    "api.soif": "import_soif",
    "api.warc_export": "Exported",
    "api.working": "work",
    "jobs.maintenance.copy": "Copied",
    "fetch.protocols.own": "Request Response",
    "model.errors": "BusyError FormatError RorqualError StorageError TimeLimitError UnavailableError UsageError",
    "model.records": "Entry Link Offer Reading",
    "policy.order": "Order",
    "read.document": "Document",
    "views.activity": "Activity",
    "views.audit.rules": "AuditSummary Finding RuleCount",
    "views.audit.view": "Audit",
    "views.cdx": "CdxRow",
    "views.diff": "Difference",
    "views.export_markdown": "MarkdownExport",
    "views.export_mirror": "MirrorExport",
    "views.overview.link_map": "LinkMap MapEdge MapNode",
    "views.overview.listing": "ListedUrl UrlList",
    "views.overview.tallies": "RunTally Tallies",
    "views.overview.view": "Overview",
    "views.page": "Element Page",
    "views.pages": "LinkRow",
    "views.periods": "LinkPeriod",
    "views.search.hits": "Hit Hits",
    "views.sparql_table": "Table",
    "views.stats": "Stats",
    "views.status": "SourceStatus Status WorkerStatus",
    "jobs.maintenance.verify": "Verification",
    "views.visits": "PageHistory",
    "views.why": "Explanation",
}

if not TYPE_CHECKING:  # Or type checkers would take any misspelt name for one of ours.

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names.split():
                globals()[name] = getattr(importlib.import_module(f"rorqual.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
