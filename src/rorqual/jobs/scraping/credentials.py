"""Taking passwords and credential headers out of a callback's requests, before anything else sees them.

They go into `cookies.sqlite`. That makes the collection a logged-in one, which the workers notice at their next commit.
"""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

from rorqual.engine.supervisor.reopening import has_final_answer
from rorqual.model.records import Entry
from rorqual.model.request_key import is_unsafe
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.withholding import WITHHELD, is_credential_header, name_of_withheld
from rorqual.store import privacy
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.session_file import SessionFile, Withheld


class Credentials:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._digest_of = lru_cache(256)(self._digest)
        self._mark_for = lru_cache(256)(self._save_value)

    def set_aside(self, spec: RequestSpec, page_url: str) -> RequestSpec:
        """The request as it may be stored."""
        headers = tuple(
            (name, self._mark_for(value) if value and is_credential_header(name) else value)
            for name, value in spec.headers
        )
        spec = spec._replace(headers=headers)
        return self._withhold(spec, page_url) if spec.secrets else spec

    def digest_of(self, spec: RequestSpec) -> bytes:
        """It tells the request's passwords from others, and is no help in guessing them. Empty if it has none."""
        return self._digest_of(json.dumps(spec.secrets)) if spec.secrets else b""

    def erase_spent(self, catalog: Catalog) -> None:
        """A password is kept only while its request may yet be sent."""
        if self._folder.cookies.exists():
            specs = catalog.requests.with_secrets()
            entries = catalog.urls.get_many(spec.key for spec in specs)
            needed = {name_of_withheld(spec) for spec in specs if not _is_spent(entries.get(spec.key))}
            with self._file() as file:
                file.erase_withheld(needed)

    def _withhold(self, spec: RequestSpec, page_url: str) -> RequestSpec:
        """Requests that differ only in their passwords are told apart by a number, in the order in which they came."""
        real = Withheld(spec.url, spec.body, json.dumps(spec.secrets))
        url = spec.public_url or spec.url
        first = RequestSpec(url, spec.method, spec.public_body, spec.headers, (WITHHELD,))
        digest = self.digest_of(spec)
        with self._file() as file:
            number = file.number_of(name_of_withheld(first), digest)
            numbered = f"{WITHHELD}-{number}"
            body = first.body.replace(WITHHELD.encode(), numbered.encode())
            public = first._replace(url=url.replace(WITHHELD, numbered), body=body)
            file.withhold(name_of_withheld(public), name_of_withheld(first), digest, number, page_url, real)
        return public

    def _digest(self, secrets: str) -> bytes:
        with self._file() as file:
            return file.slow_digest(secrets)

    def _save_value(self, value: str) -> str:
        with self._file() as file:
            return f"redacted{file.mark_for('header ' + value)}0"

    @contextmanager
    def _file(self) -> Iterator[SessionFile]:
        """It is opened each time, as async callbacks run on another thread."""
        if not self._folder.cookies.exists():
            with storage_errors(self._folder):
                privacy.make_private(self._folder.path)
        with closing(SessionFile(self._folder.cookies)) as file:
            yield file


def _is_spent(entry: Entry | None) -> bool:
    return entry is not None and is_unsafe(entry.url) and has_final_answer(entry)
