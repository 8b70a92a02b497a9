"""Starting and steering crawls for the server's users. A crawl that starts here runs in the server's process.

A crawl reads its settings as it starts. So one that runs here is stopped and started again when they change, with
what is left of its limits. Saving a setting never starts a crawl that was not running.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from rorqual.api.background import AuditRun, BackgroundCrawl
from rorqual.jobs.crawl.steering import Steering, urls_without_logins
from rorqual.model.errors import BusyError, RorqualError, UsageError
from rorqual.store import dashboard_file
from rorqual.store.database.migrations import NoCollection
from rorqual.web.drafts import Drafts
from rorqual.web.saved_settings import FIELDS, Login, SavedSettings, read_fields, read_patterns
from rorqual.web.served import Served
from rorqual.web.timetable import Timetable
from rorqual.web.typed import addresses_in, lines_of, patterns_in

CrawlAction = Literal["pause", "resume", "stop", "recrawl"]
Button = Literal[CrawlAction, "retry"]
Lines = Annotated[list[str], Field(max_length=10_000)]

_STOPPING_TIME = 60.0
_PAGE_PATIENCE = 3.0


class Effect(StrEnum):
    """When what was saved takes effect."""

    NOW = "now"
    AT_RESUME = "at-resume"
    AT_NEXT_CRAWL = "at-next-crawl"
    AFTER_STOP = "after-stop"


class CrawlRequest(BaseModel):
    """Settings read as the flags of `rorqual crawl` do. None of them can name a file, a variable or a proxy."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    seeds: Lines = []
    exclude: Lines = []
    scope: str | None = None
    depth: str | None = None
    max_pages: str | None = None
    delay: str | None = None
    contact: str | None = None

    @field_validator("seeds", "exclude")
    @classmethod
    def _one_to_a_line(cls, texts: list[str]) -> list[str]:
        return [line for text in texts for line in lines_of(text)]

    @field_validator("seeds")
    @classmethod
    def _one_address_each(cls, lines: list[str]) -> list[str]:
        return addresses_in(lines)

    @field_validator("exclude")
    @classmethod
    def _one_pattern_each(cls, lines: list[str]) -> list[str]:
        return patterns_in(lines)

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(include=set(FIELDS))
        return read_fields({name: value for name, value in given.items() if value and value.strip()})


class CrawlControl:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._lock = threading.RLock()
        self._crawl: BackgroundCrawl | None = None
        self._call = 0  # The number of the last that started here.
        self._used: Counter[str] = Counter()  # Of the limits, before the crawl was started again for new settings.
        self._trouble: str | None = None  # Why the last scheduled recrawl did not start.
        self._audit: AuditRun | None = None  # What the last crawl that started here was for.
        self.settings = SavedSettings(served)
        self.drafts = Drafts()
        self.timetable = Timetable(self.settings.folder, self._lock, self._recrawl_on_schedule)

    def start(self) -> None:
        """Run the scheduled recrawls from now on."""
        self.timetable.start()

    def close(self) -> None:
        self.timetable.close()
        if self._crawl:
            self._crawl.cancel()

    def submit(self, wanted: CrawlRequest, login: Login | None = None) -> None:
        """Add to the crawl that is running, or else start one. Exclusions alone start none."""
        seeds = urls_without_logins(wanted.seeds)
        patterns = read_patterns(wanted.exclude)
        values = wanted.settings()
        with self._lock, self.settings.steering() as steering:
            changes = self.settings.differing(values)
            is_running = steering is not None and steering.is_running
            if is_running and changes:
                raise UsageError("A running crawl takes only seeds and exclusions; stop it to change more.")
            if not (steering or seeds):
                raise UsageError("There is no crawl here yet; give a URL to start from.")
            if login:
                self.set_login(login)
            self.change(changes)
            self.add(seeds if is_running else [], patterns)
            if not is_running and (seeds or values or not patterns):
                self._start(seeds)

    def submit_form(self, wanted: CrawlRequest, login: Login | None, emptied: Sequence[str]) -> None:
        """As `submit`, but only a new seed starts a crawl, so the form can be sent twice."""
        seeds = urls_without_logins(wanted.seeds)
        patterns = read_patterns(wanted.exclude)
        values = wanted.settings()
        with self._lock, self.settings.steering() as steering:
            if steering is None:  # The form has shown what was saved before the first crawl.
                self.change(dict.fromkeys(["exclude", *emptied]))
            if steering is None or not (steering.is_running or set(seeds) <= set(steering.seeds())):
                self.submit(wanted, login)
            else:
                self.change(values)
                self.add(seeds, patterns)

    def act(self, action: CrawlAction) -> None:
        with self._lock, self._served.collection() as collection:
            steering = collection.steering
            if action == "recrawl":
                self._start([], recrawl=True)
            elif action == "pause":
                steering.pause()
            elif action == "stop":
                steering.stop()
                _wait_until(lambda: not steering.is_busy, _PAGE_PATIENCE)
            elif not steering.is_running:
                self._start([])
            elif self.settings.is_newer_than_crawl() and steering.is_resumable:
                self._restart(steering)
            else:
                steering.resume()

    def press(self, button: Button, seen_call: int | None) -> None:
        """As `act`, but what has been done already is no error. `seen_call` was the last when the page was made."""
        with self._lock, self._served.collection() as collection:
            steering = collection.steering
            is_repeat = seen_call not in (None, steering.call_number())
            if button in ("pause", "stop"):
                with suppress(UsageError):  # The crawl has ended.
                    self.act("pause" if button == "pause" else "stop")
            elif steering.is_running:
                if button == "resume" and steering.is_paused:
                    self.act("resume")
            elif not is_repeat:
                self._start([], recrawl=button == "recrawl", retry_failed=button == "retry")

    def audit(self, run: AuditRun, seen_call: int | None) -> None:
        """Crawl for the audit: every page again, or only the outside links. A crawl that is running stands for it."""
        with self._lock, self._served.collection() as collection:
            steering = collection.steering
            if not steering.is_running and seen_call in (None, steering.call_number()):
                self._start([], recrawl=run == "again", audit=run)

    def change(self, values: Mapping[str, Any]) -> Effect:
        with self._lock:
            if changes := self.settings.differing(values):
                self.settings.save(changes)
            return self._take_effect(is_changed=bool(changes))

    def add(self, seeds: Sequence[str], patterns: Sequence[str]) -> Effect:
        """A running crawl takes these as it goes, wherever it was started."""
        with self._lock, self.settings.steering() as steering:
            if steering and steering.is_running:
                steering.add(seeds, exclude=patterns)
                return Effect.NOW
            if steering and steering.add_seeds(seeds):
                self.settings.save({})
            saved = self.settings.values().get("exclude", ())
            return self.change({"exclude": tuple(dict.fromkeys([*saved, *patterns])) or None})

    def remove_exclusion(self, pattern: str) -> Effect:
        with self._lock:
            saved = self.settings.values().get("exclude", ())
            return self.change({"exclude": tuple(each for each in saved if each != pattern) or None})

    def remove_seed(self, url: str) -> Effect:
        with self._lock, self._served.collection() as collection:
            if was_seed := collection.steering.remove_seed(url):
                self.settings.save({})
            return self._take_effect(is_changed=was_seed)

    def set_login(self, login: Login | None) -> Effect:
        with self._lock:
            if login:
                self.settings.set_login(login)
            else:
                self.settings.remove_login()
            return self._take_effect(is_changed=True)

    def notes(self) -> list[str]:
        """What the last crawl that started here had to say as it ended."""
        if self._trouble:
            return [self._trouble]
        outcome = self._crawl.outcome if self._crawl else None
        if outcome is None or not outcome.done():
            return []
        with self.settings.steering() as steering:
            if steering is None or steering.call_number() != self._call:  # Another has run since.
                return []
        return [str(outcome.exception())] if outcome.exception() else outcome.result().notes

    @property
    def _runs_here(self) -> bool:
        return self._crawl is not None and not self._crawl.outcome.done()

    def _take_effect(self, *, is_changed: bool) -> Effect:
        with self.settings.steering() as steering:
            if steering is None or not steering.is_running:
                return Effect.AT_NEXT_CRAWL
            if steering.is_paused and steering.is_resumable:
                return Effect.AT_RESUME
            if not self._runs_here:  # A program or a terminal waits for it, so it is not ours to end.
                return Effect.AFTER_STOP
            if is_changed and steering.seeds():
                self._restart(steering)
            elif is_changed:
                self.act("stop")
            return Effect.NOW

    def _restart(self, steering: Steering) -> None:
        self.settings.crawl_options()  # What would keep it from starting must not stop it.
        used = self._used if self._runs_here else Counter()
        audit = self._audit if self._runs_here else None
        with suppress(UsageError):  # It has just ended by itself.
            steering.stop()
        _wait_until(lambda: not steering.is_busy, _STOPPING_TIME)
        used.update(steering.used_of_bounds())
        if all(used[name] < limit for name, limit in self.settings.limits().items()):
            self._start([], used=used, audit=audit)

    def _recrawl_on_schedule(self) -> None:
        """A crawl that is running or paused stands for it."""
        try:
            self.press("recrawl", None)
        except NoCollection:
            return
        except BusyError:
            raise
        except RorqualError as error:
            self._trouble = f"The scheduled recrawl did not start. {error}"

    def _start(
        self,
        seeds: list[str],
        *,
        recrawl: bool = False,
        retry_failed: bool = False,
        used: Counter[str] | None = None,
        audit: AuditRun | None = None,
    ) -> None:
        used = used or Counter()
        limits = self.settings.limits()
        options = self.settings.crawl_options() | {name: limit - used[name] for name, limit in limits.items()}
        with self.settings.steering() as earlier:
            last_call = earlier.call_number() if earlier else 0
            if earlier and not earlier.is_resumable:
                raise UsageError(
                    "This crawl ran with rules, readers or callbacks of a program; go on with that program."
                )
            if earlier and not earlier.is_running:  # One that was just stopped is still saving.
                _wait_until(lambda: not earlier.is_busy, _STOPPING_TIME if self._runs_here else _PAGE_PATIENCE)
        crawl = BackgroundCrawl(
            seeds, self._served.directory, recrawl=recrawl, audit=audit, retry_failed=retry_failed, **options
        )
        self._crawl = crawl
        self._used = used
        self._audit = audit
        self._trouble = None
        with self._served.collection() as collection:
            steering = collection.steering
            # It cannot be steered until it has opened its call, and a second press would find the collection busy.
            _wait_until(lambda: crawl.outcome.done() or steering.call_number() != last_call, _STOPPING_TIME)
            self._call = steering.call_number()
        dashboard_file.update(self.settings.folder, limits=limits, limits_call=self._call, changed_in_call=-1)


def _wait_until(condition: Callable[[], bool], patience: float) -> None:
    deadline = time.monotonic() + patience
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


async def _control(request: Request) -> CrawlControl:
    control: CrawlControl = request.app.state.control
    return control


TheControl = Annotated[CrawlControl, Depends(_control)]
