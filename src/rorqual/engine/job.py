"""What a worker is told when it starts."""

from dataclasses import dataclass, field
from functools import cached_property

from rorqual.engine.extensions import ExtensionKind, OwnCode, WatchedReader, installed, order_named
from rorqual.model.settings import Bounds, Settings
from rorqual.policy.order import Focused, Order
from rorqual.policy.scope import Rule
from rorqual.policy.urls import host_of, typed_url
from rorqual.read.document import Reader
from rorqual.store.storage import Location

# The catalog's facts that supervisor and workers share.
PAGE_CEILING = "page_ceiling"
READMISSIONS = "pardons"  # Counts the times that URLs may have been let in again, as forgotten ones are.
LOST_LOGIN = "lost_login"  # The last call whose login was lost or refused, with the cause and the remedy.
READER_ANSWERED = "reader_answered"  # Whether a reader that a program gave has taken any document.

# A worker's exit codes.
COULD_NOT_RUN = 3
CUT_OFF = 4  # A successor may do better.


@dataclass(frozen=True)
class Job:
    """It travels through a pipe, so its settings hold the credentials themselves."""

    location: Location
    run: int
    call: int
    settings: Settings
    bounds: Bounds
    cookies: dict[str, dict[str, list[str]]]  # For each cookie file, its cookies by site.
    own: OwnCode = field(default_factory=OwnCode)
    is_paced: bool = False  # Whether the supervisor keeps a ceiling on pages, for a callback to keep up.
    run_started: float | None = None  # For a recrawl, in which sitemaps and feeds bring visits forward.
    worker: int = 0
    concurrency: int = 1
    is_logged_in: bool = False
    must_render: bool = False  # The user has asked for a browser, so the lack of one is an error.
    is_for_text: bool = False  # It keeps no assets, but is to render all that needs it.

    @property
    def rules(self) -> tuple[Rule, ...]:
        return *self.own.rules, *(installed(ExtensionKind.RULE, name) for name in self.settings.scope_rule)

    @cached_property
    def own_readers(self) -> tuple[WatchedReader, ...]:
        return tuple(map(WatchedReader, self.own.readers))

    @property
    def readers(self) -> tuple[Reader, ...]:
        return *self.own_readers, *(installed(ExtensionKind.READER, name) for name in self.settings.reader)

    @property
    def order(self) -> Order:
        return Focused() if self.settings.is_focused else self.own.order or order_named(self.settings.order)

    @property
    def named_hosts(self) -> set[str]:
        """Those that the settings name to be fetched from. The address guard trusts them as it does the seeds'."""
        urls = [*self.settings.like, *filter(None, self.settings.values_anywhere("login"))]
        return {host_of(typed_url(url)[0]) for url in urls}

    @property
    def has_own_code(self) -> bool:
        """Whether it holds objects that a worker cannot find from the settings."""
        return any(self.own)

    def install_fetchers(self) -> None:
        if schemes := self.settings.fetcher:
            from rorqual.fetch.protocols.own import install  # noqa: PLC0415

            given = self.own.fetchers
            kind = ExtensionKind.FETCHER
            install({scheme: given[scheme] if scheme in given else installed(kind, scheme) for scheme in schemes})
