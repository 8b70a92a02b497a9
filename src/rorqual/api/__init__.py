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
    from rorqual.api.working import work
    from rorqual.discovery import Discovery, Site, discover
    from rorqual.export.markdown import MarkdownExport
    from rorqual.export.mirror import MirrorExport
    from rorqual.export.warc_files import Exported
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
    from rorqual.views.indexes.audit.rules import AuditSummary, Finding, RuleCount
    from rorqual.views.indexes.audit.view import Audit
    from rorqual.views.indexes.overview.link_map import LinkMap, MapEdge, MapNode
    from rorqual.views.indexes.overview.listing import ListedUrl, UrlList
    from rorqual.views.indexes.overview.tallies import RunTally, Tallies
    from rorqual.views.indexes.overview.view import Overview
    from rorqual.views.indexes.rdf.result_table import Table
    from rorqual.views.indexes.search.hits import Hit, Hits
    from rorqual.views.pages.page import Element, Page
    from rorqual.views.pages.periods import LinkPeriod
    from rorqual.views.pages.selection import LinkRow
    from rorqual.views.reports.activity import Activity
    from rorqual.views.reports.cdx import CdxRow
    from rorqual.views.reports.diff import Difference
    from rorqual.views.reports.stats import Stats
    from rorqual.views.reports.status import SourceStatus, Status, WorkerStatus
    from rorqual.views.reports.visits import PageHistory
    from rorqual.views.reports.why import Explanation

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
    "export.warc_files": "Exported",
    "api.working": "work",
    "jobs.maintenance.copy": "Copied",
    "fetch.protocols.own": "Request Response",
    "model.errors": "BusyError FormatError RorqualError StorageError TimeLimitError UnavailableError UsageError",
    "model.records": "Entry Link Offer Reading",
    "policy.order": "Order",
    "read.document": "Document",
    "views.reports.activity": "Activity",
    "views.indexes.audit.rules": "AuditSummary Finding RuleCount",
    "views.indexes.audit.view": "Audit",
    "views.reports.cdx": "CdxRow",
    "views.reports.diff": "Difference",
    "export.markdown": "MarkdownExport",
    "export.mirror": "MirrorExport",
    "views.indexes.overview.link_map": "LinkMap MapEdge MapNode",
    "views.indexes.overview.listing": "ListedUrl UrlList",
    "views.indexes.overview.tallies": "RunTally Tallies",
    "views.indexes.overview.view": "Overview",
    "views.pages.page": "Element Page",
    "views.pages.selection": "LinkRow",
    "views.pages.periods": "LinkPeriod",
    "views.indexes.search.hits": "Hit Hits",
    "views.indexes.rdf.result_table": "Table",
    "views.reports.stats": "Stats",
    "views.reports.status": "SourceStatus Status WorkerStatus",
    "jobs.maintenance.verify": "Verification",
    "views.reports.visits": "PageHistory",
    "views.reports.why": "Explanation",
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
