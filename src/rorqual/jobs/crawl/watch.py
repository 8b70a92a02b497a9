"""`recrawl --watch`: one pass after another, and a short one whenever a ping comes."""

import dataclasses
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Interrupted, Result
from rorqual.jobs.crawl.revisits import Revisits
from rorqual.model.clock import SteadyClock
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import CALL_BOUNDS, Settings
from rorqual.model.units import format_duration
from rorqual.policy.hours import Hours
from rorqual.store import settings_file
from rorqual.store.storage import Storage

_PASSES = 24  # In each period of --revisit-after.
_GOES_ON = ("finished", "server-errors", "postponed", "max-time", "max-pages", "max-bytes", "goal")

log = logging.getLogger("rorqual")


class Watch:
    """Each pass is a run. Between two it holds no lock, so other commands can write to the collection."""

    def __init__(
        self,
        storage: Storage,
        directory: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        callbacks: Callbacks,
        hours: Hours | None,
    ) -> None:
        self._storage = storage
        self._directory = directory
        self._callbacks = callbacks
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
                    # The budget is for a whole period, so a pass may spend what has accrued since the last one.
                    share = (began - last_pass) / self._period() if last_pass else 1 / _PASSES
                    credit += budget * min(1.0, share)
                    last_pass = began
                allowed = None if budget is None else int(credit)
                revisits = Revisits(budget=0) if is_ping else Revisits(all, allowed)
                bound = {"max_time": max(0.001, closes - began)} if closes < math.inf else {}
                result = CrawlJob((), self._directory, self._options | bound, self._callbacks, revisits).run()
                self._options.pop("retry_failed", None)  # Or each pass would send the POSTs that failed in the last.
                credit -= revisits.budget or 0
                if on_pass:
                    on_pass(result)
                if result.stop_reason not in _GOES_ON:
                    return result
                if not is_ping:
                    interval = self._period() / (1 if all else _PASSES)
                    next_pass = began if result.stop_reason == "max-time" else began + interval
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
        """Wait for that moment or a ping, and for the hours. Returns the pass's deadline, or None after --max-time."""
        has_said = False
        while (now := self._now()) < self._end:
            wall = time.time()  # Unlike waits, the hours follow the clock when someone sets it.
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
