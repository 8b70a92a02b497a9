"""Taking up the calls that an earlier crawl left."""

from rorqual.jobs.scraping.callback_names import CallbackNames
from rorqual.jobs.scraping.calling import Caller, DirectCaller
from rorqual.jobs.scraping.options import CallOptions
from rorqual.jobs.scraping.runner import CallbackRunner
from rorqual.model.wants import ON_PAGE
from rorqual.policy.scope import Scope
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.wants import WantRow, WantState
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Callback


def take_up(
    storage: Storage, scope: Scope, on_page: Callback, caller: Caller | None, options: CallOptions, retry_failed: bool
) -> CallbackRunner:
    """It raises, before any request, if a stored name leads to nothing that can be called."""
    caller = caller or DirectCaller()
    names = CallbackNames(on_page)
    for name in (ON_PAGE, *storage.catalog.wants.callbacks()):
        caller.check(names.find(name))
    _make_due(storage.catalog, retry_failed)
    return CallbackRunner(storage, scope, on_page, caller, skips_errors=options.skips_errors)


def _make_due(catalog: Catalog, retry_failed: bool) -> None:
    with catalog.transaction():
        catalog.wants.ask_for_missing()
        failed = [failure.want for failure in catalog.items.failures()] if retry_failed else []
        catalog.wants.set_state([want.id for want in failed], WantState.DUE)
        entries = catalog.urls.get_many(want.url for want in failed if want.is_plain)
        plain = (want for want in failed if want.is_plain and want.url in entries)  # These may have no row yet.
        catalog.wants.add(
            [WantRow(want, WantState.DUE, entries[want.url].via, entries[want.url].depth) for want in plain]
        )
