"""What the caller asks of a crawl, checked before anything is opened or written."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rorqual.engine.extensions import OwnCode
from rorqual.jobs.crawl import ordering, suffixes, user_code
from rorqual.jobs.crawl.configuration import Configuration, Unsaved, configure
from rorqual.jobs.crawl.results import Plan, Progress
from rorqual.jobs.scraping.options import CallOptions
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, Bounds, Settings
from rorqual.policy.routes import route_in
from rorqual.policy.schemes import admit_schemes
from rorqual.policy.scope import Rule
from rorqual.policy.urls import origin_of, typed_url
from rorqual.read.document import Reader
from rorqual.store import settings_file
from rorqual.store.folder import DEFAULT, Folder

if TYPE_CHECKING:
    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.jobs.scraping.calling import Caller
    from rorqual.views.pages.page import Callback


@dataclass
class Callbacks:
    """The caller's functions."""

    on_page: "Callback | None" = None
    stop: Callable[[Progress], object] | None = None
    on_start: Callable[[Plan], object] | None = None
    on_progress: Callable[[Progress], object] | None = None
    rules: Sequence[Rule] = ()
    readers: Sequence[Reader] = ()
    fetchers: "Mapping[str, Fetcher] | None" = None
    call_options: CallOptions = field(default_factory=CallOptions)
    caller: "Caller | None" = None  # If they are not to be called in the thread of the crawl.
    is_cancelled: Callable[[], bool] = field(default=lambda: False)


@dataclass
class CrawlArguments:
    folder: Folder
    is_default_folder: bool
    callbacks: Callbacks
    own_code: OwnCode
    bounds: Bounds
    given: dict[str, Any]  # The settings that this call names. The others keep their saved values.
    given_sites: dict[str, dict[str, Any]]
    unsaved: Unsaved | None
    seeds: list[str]
    suffixes: list[str]
    retry_failed: bool
    without_code: bool
    ray_address: str | None

    def configure(self, seeds: Sequence[str]) -> Configuration:
        """The given settings over the saved ones. Credentials are for the hosts of `seeds`, unless others are named."""
        return configure(self.folder, self.given, self.given_sites, seeds, self.unsaved)

    def check(self, settings: Settings) -> None:
        user_code.check_installed(settings, self.own_code)
        ordering.check(settings, self.bounds, is_order_given=bool(self.own_code.order or "order" in self.given))


def read_arguments(
    seeds: str | Iterable[str],
    directory: str | os.PathLike[str] | None,
    options: Mapping[str, Any],
    callbacks: Callbacks,
    unsaved: Unsaved | None,
) -> CrawlArguments:
    folder = Folder(DEFAULT if directory is None else directory)
    options = dict(options)
    retry_failed = bool(options.pop("retry_failed", False))
    without_code = bool(options.pop("without_code", False))
    ray_address = options.pop("ray", None)
    given_sites = settings_file.read_sites(options.pop("sites", {}))
    own_code = user_code.own_code(callbacks.rules, callbacks.readers, callbacks.fetchers, options)
    given = read_options(SETTINGS | CALL_BOUNDS, options)
    bounds = Bounds(**{name: given.pop(name) for name in CALL_BOUNDS if name in given})

    words = [seeds] if isinstance(seeds, str) else list(map(str, seeds))
    saved, _ = settings_file.load(folder.settings)
    words, given_suffixes = suffixes.split(words, given, saved)
    admit_schemes([*(saved | given).get("fetcher", ()), *own_code.fetchers])  # Or a seed with one would be refused.
    ordering.tidy_examples(given)
    typed = {url + route_in(word): login for word, (url, login) in zip(words, map(typed_url, words), strict=True)}
    _take_credentials(given, {url: login for url, login in typed.items() if login})
    return CrawlArguments(
        folder=folder,
        is_default_folder=directory is None,
        callbacks=callbacks,
        own_code=own_code,
        bounds=bounds,
        given=given,
        given_sites=given_sites,
        unsaved=unsaved,
        seeds=list(typed),
        suffixes=given_suffixes,
        retry_failed=retry_failed,
        without_code=without_code,
        ray_address=ray_address,
    )


def _take_credentials(given: dict[str, Any], logins_by_url: Mapping[str, str]) -> None:
    """`https://user:password@host/` is another way to write --auth."""
    if len({*logins_by_url.values(), *filter(None, [given.get("auth")])}) > 1:
        raise UsageError('The seeds carry different logins; give each in its [site."HOST"] section of rorqual.toml.')
    for login in set(logins_by_url.values()):
        given["auth"] = login if ":" in login else f"{login}:"
        given.setdefault("credential_hosts", tuple(dict.fromkeys(map(origin_of, logins_by_url))))
