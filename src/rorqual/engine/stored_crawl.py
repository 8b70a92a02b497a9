"""A crawl as its supervisor sees it: what is stored, and mail as the one way to change a URL's row."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

from rorqual.engine.job import Job
from rorqual.model.records import Entry, Offer
from rorqual.model.request_key import url_of
from rorqual.policy.scope import Scope
from rorqual.store.storage import Storage

_OFFERS_AT_ONCE = 5000


class StoredCrawl:
    def __init__(self, job: Job, storage: Storage) -> None:
        self.job = job
        self.settings = job.settings
        self.catalog = storage.catalog
        self.archive = storage.archive

    def scope(self) -> Scope:
        """With the seeds that are stored now."""
        return self.catalog.scope(self.settings, self.job.rules)

    def post(self, offers: Iterable[Offer]) -> int:
        """Mail offers to their hosts' owners, and return how many there were."""
        posted = 0
        offers = iter(offers)
        while some := list(itertools.islice(offers, _OFFERS_AT_ONCE)):
            self.catalog.inbox.post(some, self.settings)
            posted += len(some)
        return posted

    def entries(self, urls: Iterable[str]) -> Iterator[Entry]:
        return filter(None, (self.catalog.urls.get(url_of(url)) for url in urls))

    def end_of_redirects(self, entry: Entry) -> Entry:
        seen = {entry.url}
        while (logged := self.catalog.captures.one(entry.capture)) and (location := logged.capture.location):
            following = self.catalog.urls.get(location)
            if following is None or location in seen:
                break
            seen.add(location)
            entry = following
        return entry

    def has_changed(self, name: str, *values: object) -> bool:
        """Whether these values differ from those of the last call. False on the first call.

        Their digest is stored, so a later release must spell the same values in the same way.
        """
        digest = hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
        previous = self.catalog.facts.get(f"digest of {name}")
        if digest != previous:
            self.catalog.facts.set(f"digest of {name}", digest)
        return previous not in (None, digest)

    def values_of(self, names: Sequence[str]) -> list[object]:
        """These settings, for the collection and for each site, as `has_changed` takes them."""
        everywhere = {name: getattr(self.settings, name) for name in names}
        sections = [("", everywhere), *sorted(self.settings.sites.items())]
        return [(site, name, section[name]) for site, section in sections for name in names if name in section]
