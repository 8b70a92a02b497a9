"""`recrawl`: another pass over a collection, once or again and again."""

import dataclasses
import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.job import CrawlJob, Hooks
from rorqual.jobs.crawl.results import Interrupted, Plan, Progress, Result
from rorqual.jobs.crawl.revisits import Revisits
from rorqual.model import values
from rorqual.model.clock import SteadyClock
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import CALL_BOUNDS, Settings
from rorqual.model.units import format_duration
from rorqual.policy.hours import Hours
from rorqual.policy.scope import Rule
from rorqual.read.document import Reader
from rorqual.store import settings_file
from rorqual.store.folder import DEFAULT
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.jobs.crawl.callback import OnPage

_PASSES = 24  # Of a watch, in each --revisit-after.
_GOES_ON = ("finished", "postponed", "max-time", "max-pages", "max-bytes", "goal")

log = logging.getLogger("rorqual")


def recrawl(
    directory: str | os.PathLike[str] | None = None,
    *,
    all: bool = False,
    budget: int | None = None,
    watch: bool = False,
    hours: str | None = None,
    on_page: "OnPage | None" = None,
    stop: Callable[[Progress], object] | None = None,
    on_start: Callable[[Plan], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    on_pass: Callable[[Result], object] | None = None,
    rules: Sequence[Rule] = (),
    readers: Sequence[Reader] = (),
    fetchers: "Mapping[str, Fetcher] | None" = None,
    **options: Unpack[Options],
) -> Result:
    """Visit again the pages that are due, or `all`, or the `budget` most worth it; and follow new links.

    With `watch` it goes on, within `hours` of the day if given, and hands each pass's result to `on_pass`.
    The other arguments are those of `crawl`. An unfinished recrawl is resumed.
    """
    try:
        budget = None if budget is None else int(str(values.count(1)(budget)))
    except ValueError as error:
        raise UsageError(f"--budget: {budget!r} {error}.") from None
    if all and budget is not None:
        raise UsageError("--all visits every page, so it takes no --budget; --max-pages bounds one call of it.")
    if hours and not watch:
        raise UsageError("--hours goes with --watch.")
    hooks = Hooks(on_page, stop, on_start, on_progress, rules, readers, fetchers)
    if not watch:
        return CrawlJob((), directory, options, hooks, Revisits(all, budget)).run()
    with Storage.find(DEFAULT if directory is None else directory, options.get("catalog")) as storage:
        return _Watch(storage, directory, options, hooks, Hours.parse(hours) if hours else None).run(
            all, budget, on_pass
        )


class _Watch:
    """Each pass is a run. Between two it holds no lock, so other commands can write to the collection."""

    def __init__(
        self,
        storage: Storage,
        directory: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        hooks: Hooks,
        hours: Hours | None,
    ) -> None:
        self._storage = storage
        self._directory = directory
        self._hooks = hooks
        self._hours = hours
        self._options = {name: value for name, value in options.items() if name != "max_time"}
        longest = read_options(CALL_BOUNDS, {"max_time": options.get("max_time")})["max_time"]
        self._now = SteadyClock().now
        self._end = self._now() + (longest or math.inf)

    def run(self, all: bool, budget: int | None, on_pass: Callable[[Result], object] | None) -> Result:
        result = None
        next_pass = 0.0
        last_pass = None
        credit = 0.0
        try:
            while (closes := self._wait(next_pass)) is not None:
                began = self._now()
                is_ping = began < next_pass
                if budget is not None and not is_ping:
                    share = (began - last_pass) / self._period() if last_pass else 1 / _PASSES
                    credit = credit + budget * min(1.0, share)
                    last_pass = began
                revisits = Revisits(budget=0) if is_ping else Revisits(all, None if budget is None else int(credit))
                bound = {"max_time": max(0.001, closes - began)} if closes < math.inf else {}
                result = CrawlJob((), self._directory, self._options | bound, self._hooks, revisits).run()
                credit -= revisits.budget or 0
                if on_pass:
                    on_pass(result)
                if result.stop_reason not in _GOES_ON:
                    return result
                if not is_ping:
                    next_pass = began + self._period() / (1 if all else _PASSES) * (result.stop_reason != "max-time")
        except Interrupted:
            raise
        except KeyboardInterrupt:
            if result is None:
                raise
            raise Interrupted(dataclasses.replace(result, stop_reason="interrupted")) from None
        if result is None:
            raise UsageError("--max-time ran out before the --hours began; nothing was fetched.")
        return dataclasses.replace(result, stop_reason="max-time")

    def _period(self) -> float:
        """Asked only after a pass, which has saved the setting if it was given."""
        return float(settings_file.load(self._storage.folder.settings)[0].get("revisit_after", Settings.revisit_after))

    def _wait(self, moment: float) -> float | None:
        """Until that moment or a ping, within the hours. Returns when the pass must end; None if the watch has."""
        has_said = False
        while (now := self._now()) < self._end:
            wall = time.time()  # The hours are those of the clock as it is now set.
            window = self._hours.window(datetime.fromtimestamp(wall)) if self._hours else None
            opens, closes = (each.timestamp() - wall + now for each in window) if window else (0.0, math.inf)
            if now >= opens and (now >= moment or self._has_pings()):
                return min(closes, self._end)
            if not has_said:
                log.info(
                    "The next pass is in %s.", format_duration(max(opens, moment) - now), extra={"event": "waiting"}
                )
            has_said = True
            time.sleep(min(0.5, self._end - now, max(opens, moment) - now))
        return None

    def _has_pings(self) -> bool:
        try:
            return self._storage.catalog.inbox.has_mail()
        except UnavailableError:
            return False
