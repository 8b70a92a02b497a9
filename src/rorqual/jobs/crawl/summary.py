"""Summing up a crawl that has stopped: its counts, and advice on what it did not get."""

import logging
import time
from typing import TYPE_CHECKING

from rorqual.jobs.crawl import advice, suffixes, user_code
from rorqual.jobs.crawl.results import Result
from rorqual.jobs.crawl.startup import Prepared
from rorqual.model.errors import RorqualError
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import RunKind
from rorqual.policy.backoff import is_server_error
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import server_errors_after
from rorqual.store.storage import Storage
from rorqual.views.reports.status import Counts, changes_in, counts_of

if TYPE_CHECKING:
    from rorqual.jobs.scraping.runner import CallbackRunner

log = logging.getLogger("rorqual")


def sum_up(
    storage: Storage,
    prepared: Prepared,
    reason: str,
    callback: "CallbackRunner | None",
    *,
    started: float,
    is_recrawl: bool,
) -> Result:
    """`started` is a time of the monotonic clock."""
    catalog = storage.catalog
    tally = catalog.workers.total()
    counts = counts_of(catalog)
    run = catalog.runs.last()
    assert run is not None
    notes = _notes(catalog, prepared, counts)
    if reason == "login-lost":
        if any(prepared.job.settings.values_anywhere("login")) and not (tally.pages or tally.assets):
            raise RorqualError(advice.about_lost_login(catalog))
        notes.insert(0, advice.about_lost_login(catalog))
    elif prepared.job.is_logged_in:
        notes += advice.about_strangers_view(prepared.preparation.crawl, prepared.seeds)
    if prepared.job.is_logged_in:
        notes += advice.about_logouts(catalog)
    if reason == "finished" and any(map(is_server_error, counts.statuses)):
        errors = server_errors_after(catalog, prepared.last_capture)
        if 2 * errors > tally.pages:
            reason = "server-errors"
            catalog.runs.mark(run.id, reason, run.finished)
            notes.append(advice.about_server_errors(errors, tally.pages))
    if callback:
        is_idle = not (callback.calls or tally.pages or tally.errors or is_recrawl) and reason.endswith("finished")
        for note in advice.about_callbacks(catalog, prepared.last_capture, is_idle=is_idle):
            log.warning("%s", note, extra={"event": "callbacks"})  # A script seldom looks at the result.
            notes.append(note)
    if is_recrawl:  # Its seeds may not have been due.
        got_seeds = bool(tally.pages or tally.assets or not tally.errors)
    else:
        got_seeds = any(entry.status for entry in prepared.preparation.crawl.entries(prepared.seeds))
    return Result(
        directory=storage.folder.name,
        run=run.id,
        stop_reason=reason,
        elapsed=round(time.monotonic() - started, 3),
        pages=tally.pages,
        assets=tally.assets,
        bytes=tally.bytes,
        errors=tally.errors,
        items=callback.items if callback else 0,
        failures=catalog.items.count_failures(),
        total_pages=counts.pages,
        total_data=counts.data,
        statuses=counts.statuses,
        failed=counts.failed,
        refused=counts.refused,
        remaining=counts.remaining,
        finished=format_moment(run.finished, "seconds") if run.finished else None,
        got_seeds=got_seeds,
        notes=notes,
        changes=changes_in(catalog, run.id) if run.kind == RunKind.RECRAWL else {},
    )


def _notes(catalog: Catalog, prepared: Prepared, counts: Counts) -> list[str]:
    seeds = prepared.seeds
    crawl = prepared.preparation.crawl
    scope = crawl.scope()
    notes = advice.about_seeds(crawl, seeds) or advice.about_scope(catalog, scope, seeds)
    if notes and scope.settings.suffix and scope.settings.scope == "domain":
        notes.insert(0, suffixes.needs_seed(scope.settings.suffix[0]))
    notes[:0] = advice.about_lockouts(catalog, counts.failed)
    notes += advice.about_postponed(catalog, counts.failed)
    notes += advice.about_posts_in_doubt(counts.failed)
    notes += advice.about_nofollow(crawl, seeds, counts.refused)
    if (in_words := advice.scope_in_words(scope)) != prepared.plan.scope:
        notes.append(f"A seed redirected or was added, so the scope became {in_words}.")
    notes += prepared.preparation.advice(seeds, counts.pages + counts.data)
    notes += user_code.notes(catalog, counts.failed | counts.refused)
    return notes
