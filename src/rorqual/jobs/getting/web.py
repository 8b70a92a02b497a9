"""The text of a URL, by a crawl of that page alone into a temporary collection."""

import logging
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rorqual.jobs.crawl.advice import fate
from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.configuration import Unsaved
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Progress, Result
from rorqual.jobs.getting.page_text import PageText, no_text
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.outcomes import FETCHED, WHOLE
from rorqual.model.settings import ACCESS, BROWSER, CONDUCT, SETTINGS
from rorqual.model.text import printable
from rorqual.policy.routes import typed_address
from rorqual.store import settings_file
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.redirects import redirect_of
from rorqual.views.pages.selection import page_at
from rorqual.views.pages.text import extract
from rorqual.views.reports.why import stored_page

log = logging.getLogger("rorqual")

_LIMITS = (
    *("max_response_size", "max_decoded_size", "max_redirects", "max_read_time"),
    *("timeout", "stall_timeout", "retries", "delay"),
)
GET_SETTINGS = {
    name: option
    for name, option in SETTINGS.items()
    if name in _LIMITS
    or (option.group in (CONDUCT, ACCESS, BROWSER) and name not in ("screenshots", "tabs", "ignore_nofollow"))
}
GET_DEFAULTS = {"stall_timeout": 30, "retries": 0}  # Someone is waiting, and a retry may be due in an hour.
_PATIENCE = 5.0  # Seconds.
_ONE_PAGE = {"scope": "page", "depth": 0, "assets": False, "sitemaps": False, "soft_404s": False, "workers": 1}


def text_of_url(url: str, select: str | None, options: Mapping[str, Any]) -> PageText:
    with _cleanup_before_signals(), tempfile.TemporaryDirectory(prefix="rorqual-get-") as directory:
        settings = {**GET_DEFAULTS, **options, **_ONE_PAGE}
        callbacks = Callbacks(on_progress=_WaitNotice())
        result = CrawlJob(url, directory, settings, callbacks, unsaved=Unsaved(is_for_text=True)).run()
        with Storage.find(directory, None) as storage:
            page = _last_page(storage, typed_address(url), result)
            found = extract(page, select)
            metadata = page.metadata
    if not (found and found.markdown):
        raise RorqualError(result.notes[0]) if result.notes and not select else no_text(page.url, select)
    for note in result.notes:  # Such as that the page needed a browser, and there was none.
        log.warning("%s", note)
    if page.outcome != FETCHED:
        log.warning("The text of %s may be incomplete, as its outcome is %s.", page.url, page.outcome)
    return PageText(
        url=page.url,
        title=found.title,
        description=page.description,
        author=metadata.get("author"),
        published=metadata.get("published"),
        modified=metadata.get("modified"),
        image=metadata.get("image"),
        language=page.language,
        content_type=page.content_type,
        rendered=page.rendered,
        text=found.text,
        markdown=found.markdown,
    )


def check_options(options: Mapping[str, Any]) -> None:
    if unknown := [name for name in options if name not in GET_SETTINGS]:
        raise UsageError(f"`get` has no option {unknown[0]!r}; it takes those of conduct, access and rendering.")


class _WaitNotice:
    """Says once why it takes long, as under a Crawl-delay."""

    def __init__(self) -> None:
        self._is_given = False

    def __call__(self, progress: Progress) -> None:
        if progress.waiting and progress.elapsed > _PATIENCE and not self._is_given:
            self._is_given = True
            log.warning("%s", printable(progress.waiting))


@contextmanager
def _cleanup_before_signals() -> Iterator[None]:
    """A signal that would end the program at once still ends it, but after the block has cleaned up."""
    received = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    can_handle = threading.current_thread() is threading.main_thread()
    fatal = [
        each for each in (signal.SIGTERM, signal.SIGHUP) if can_handle and signal.getsignal(each) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _last_page(storage: Storage, url: str, result: Result) -> Page:
    """Where the redirects end. A refresh counts as one if it is immediate and the crawl has followed it."""
    catalog = storage.catalog
    source = Source(catalog, storage.archive)
    scope = catalog.scope(settings_file.settings(storage.folder.settings))
    key = stored_page(catalog, scope, url)
    seen = {key}
    while (page := page_at(source, key)) and page.outcome in WHOLE and (redirect := redirect_of(page)):
        target = stored_page(catalog, scope, redirect.target)
        if target in seen or not (page.location or (redirect.is_immediate and page_at(source, target))):
            break
        seen.add(target)
        key = target
    if result.stop_reason in ("login-lost", "min-free") and result.notes:
        raise RorqualError(result.notes[0])
    if page and page.has_content and page.outcome in WHOLE and not page.is_partial:
        return page
    entry = catalog.urls.get(key)
    way = f"{url}, which leads to {key}" if len(seen) > 1 else url
    raise RorqualError(printable(f"No page came from {way}: {fate(entry) if entry else 'it was not fetched'}."))
