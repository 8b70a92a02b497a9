"""One call of a callback: the page that it is given, and the items and requests that it gives."""

import inspect
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from rorqual.jobs.scraping.json_values import items_in
from rorqual.jobs.scraping.resubmissions import Resubmissions
from rorqual.model.errors import UsageError
from rorqual.model.records import Entry, Logged
from rorqual.model.request_spec import RequestSpec
from rorqual.model.wants import Want
from rorqual.views.pages.page import Callback, Page

NEEDS_LOOP = "An async callback needs `await rorqual.crawl_async(...)`."


class Delivery(NamedTuple):
    """A want, with the answer to its request."""

    want: Want
    entry: Entry
    logged: Logged
    cursor: int  # Where the log must be taken up again if this delivery is not committed.
    is_asked_for: bool = True  # By a callback, and not only found by the crawl.
    moved_to: str | None = None  # The page that a route comes to. The answer is then that of its app.


@dataclass
class Harvest:
    """What a delivery gave. It is committed whole or not at all."""

    delivery: Delivery
    items: list[str] = field(default_factory=list)
    wants: dict[Want, None] = field(default_factory=dict)
    is_redirect: bool = False  # Then the one want is the delivery's own, at the new place.
    requests: dict[str, RequestSpec] = field(default_factory=dict)
    resubmissions: Resubmissions | None = None  # Once it has made a POST.
    is_closed: bool = False
    error: BaseException | None = None


class Caller(Protocol):
    @property
    def window(self) -> int:
        """How many calls may be started before the first of them has ended."""

    def check(self, callback: Callback) -> None:
        """Raise if it is one that this caller cannot run."""

    def start(self, callback: Callback, page: Page) -> "Future[list[str]]":
        """The result is the items."""


class DirectCaller:
    """One call at a time, in this thread."""

    window = 1

    def check(self, callback: Callback) -> None:
        if is_async(callback):
            raise UsageError(NEEDS_LOOP)

    def start(self, callback: Callback, page: Page) -> "Future[list[str]]":
        future = Future[list[str]]()
        try:
            returned = callback(page)
            if inspect.iscoroutine(returned):  # A decorator or a lambda can hide that it is async.
                returned.close()
                raise UsageError(NEEDS_LOOP)
            future.set_result(list(items_in(returned)))
        except Exception as error:
            future.set_exception(error)
        return future


def is_async(callback: object) -> bool:
    functions = (callback, type(callback).__call__)
    return any(inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each) for each in functions)
