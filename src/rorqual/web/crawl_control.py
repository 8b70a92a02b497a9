"""Starting and steering crawls for the server's users. A crawl that starts here runs in the server's process."""

import re
import threading
from typing import Annotated, Any, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from rorqual.api.background import BackgroundCrawl
from rorqual.jobs.crawl.steering import urls_without_logins
from rorqual.model.errors import UsageError
from rorqual.store.database.migrations import NoCollection
from rorqual.web.served import Served

CrawlAction = Literal["pause", "resume", "stop", "recrawl"]
Lines = Annotated[list[str], Field(max_length=10_000)]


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
        return [line for text in texts for each in re.split("[\r\n]+", text) if (line := each.strip())]

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"seeds", "exclude"})
        return {name: value for name, value in given.items() if value and value.strip()}


class CrawlControl:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._lock = threading.Lock()
        self._crawl: BackgroundCrawl | None = None

    def submit(self, wanted: CrawlRequest) -> None:
        """Add to the crawl that is running, or else start one."""
        with self._lock:
            try:
                with self._served.collection() as collection:
                    if not collection.steering.is_running:
                        saved = collection.steering.resume_options()["exclude"]
                    elif wanted.settings():
                        raise UsageError("A running crawl takes only seeds and exclusions; stop it to change more.")
                    else:
                        collection.steering.add(wanted.seeds, exclude=wanted.exclude)
                        return
            except NoCollection:
                saved = ()
            exclusions = {"exclude": [*saved, *wanted.exclude]} if wanted.exclude else {}
            self._start(urls_without_logins(wanted.seeds), **wanted.settings(), **exclusions)

    def act(self, action: CrawlAction) -> None:
        with self._lock, self._served.collection() as collection:
            steering = collection.steering
            if action == "recrawl":
                steering.resume_options()  # It refuses a crawl that needs a program's own code.
                self._start([], recrawl=True)
            elif action == "pause":
                steering.pause()
            elif action == "stop":
                steering.stop()
            elif steering.is_running:
                steering.resume()
            else:
                self._start([], **steering.resume_options())

    def notes(self) -> list[str]:
        """What the last crawl that started here had to say as it ended."""
        outcome = self._crawl.outcome if self._crawl else None
        if outcome is None or not outcome.done():
            return []
        return [str(outcome.exception())] if outcome.exception() else outcome.result().notes

    def close(self) -> None:
        if self._crawl:
            self._crawl.cancel()

    def _start(self, seeds: list[str], **options: Any) -> None:
        if self._served.catalog:
            options["catalog"] = self._served.catalog
        self._crawl = BackgroundCrawl(seeds, self._served.directory, **options)


async def _control(request: Request) -> CrawlControl:
    control: CrawlControl = request.app.state.control
    return control


TheControl = Annotated[CrawlControl, Depends(_control)]
