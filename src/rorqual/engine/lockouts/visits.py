"""What the log and the archive know of a URL's earlier answer, and of where its redirect leads."""

from contextlib import suppress

from rorqual.engine.stored_body import read_document
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture, Logged
from rorqual.model.request_key import url_of
from rorqual.policy.login_redirects import leads_to_login
from rorqual.read.document import Document
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.storage import Storage

LARGEST = 1_000_000  # Bytes. No login page or notice is larger.
ARTICLE = 1000  # Bytes of text.
_MOST_HOPS = 3


class Visits:
    def __init__(self, storage: Storage) -> None:
        self._catalog = storage.catalog
        self._archive = storage.archive

    def copy_at_stake(self, previous: int) -> Capture | None:
        """The last answer, unless that led to a login already. A 404 counts, or a lockout would seem to mend it."""
        logged = self._catalog.captures.last_answer(previous)
        return logged.capture if logged and not leads_to_login(logged.capture) else None

    def replaced_copy(self, capture: Capture, previous: int) -> Capture | None:
        copy = self.copy_at_stake(previous)
        return copy if copy and copy.digest != capture.digest and not copy.source else None

    def chain(self, redirect: Capture, run: int) -> list[Logged]:
        """The answers that it led to, as far as they were known in that run."""
        chain: list[Logged] = []
        location = redirect.location
        while location and len(chain) < _MOST_HOPS:
            entry = self._catalog.urls.get(location)
            head = (entry.capture if entry else None) or 0
            history = self._catalog.captures.histories([head], lambda so_far: so_far[-1].run <= run).get(head)
            if not history or history[-1].run > run:
                break
            chain.append(history[-1])
            location = history[-1].capture.location
        return chain

    def end_of(self, redirect: Capture, run: int) -> Logged | None:
        chain = self.chain(redirect, run)
        return chain[-1] if chain and not chain[-1].capture.location else None

    def sound_page(self, capture: Capture) -> Document | None:
        with suppress(DamagedRecord):
            return self.page(capture) if capture.warc else None
        return None

    def page(self, capture: Capture) -> Document | None:
        """None for a redirect, and for what is not HTML."""
        if capture.location or capture.content_type not in (*HTML_TYPES, None):
            return None
        whole = self._catalog.captures.response_of(capture)
        page = read_document(self._archive, whole._replace(dom_back=capture.dom_back), LARGEST)
        return page._replace(url=url_of(capture.url), body=page.body[:LARGEST])

    def rewrite(self, logged: Logged) -> None:
        """Give a capture that is in the log its new outcome."""
        catalog = self._catalog
        with catalog.transaction():
            catalog.captures.replace([logged])
            catalog.log.mark_rewritten()
            entry = catalog.urls.of_capture(logged.capture.url, logged.id)
            if entry and entry.outcome == FETCHED:
                entry.outcome = logged.capture.outcome
                entry.detail = logged.capture.detail
                catalog.urls.put(entry)
