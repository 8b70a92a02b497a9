"""Taking passwords and credential headers out of a callback's requests, before anything else sees them.

They go into `cookies.sqlite`. That makes the collection a logged-in one, which the workers notice at their next commit.
"""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

from rorqual.model.request_spec import RequestSpec
from rorqual.policy.withholding import WITHHELD, is_credential_header, name_of_withheld
from rorqual.store import privacy
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.session_file import SessionFile, Withheld


class Credentials:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._mark_for = lru_cache(256)(self._save_value)

    def set_aside(self, spec: RequestSpec) -> RequestSpec:
        """The request as it may be stored."""
        headers = tuple(
            (name, self._mark_for(value) if value and is_credential_header(name) else value)
            for name, value in spec.headers
        )
        spec = spec._replace(headers=headers)
        return self._withhold(spec) if spec.secrets else spec

    def _withhold(self, spec: RequestSpec) -> RequestSpec:
        """Requests that differ only in their passwords are told apart by a number, in the order in which they came."""
        real = Withheld(spec.url, spec.body, json.dumps(spec.secrets))
        url = spec.public_url or spec.url
        first = RequestSpec(url, spec.method, spec.public_body, spec.headers, (WITHHELD,))
        with self._file() as file:
            number = file.number_of(name_of_withheld(first), real)
            numbered = f"{WITHHELD}-{number}"
            body = first.body.replace(WITHHELD.encode(), numbered.encode())
            public = first._replace(url=url.replace(WITHHELD, numbered), body=body)
            file.withhold(name_of_withheld(public), name_of_withheld(first), number, real)
        return public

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
