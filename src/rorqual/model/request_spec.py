"""A request that a URL alone does not describe: one with a method, a body or headers of its own."""

import hashlib
from typing import NamedTuple

from rorqual.model.request_key import RequestKey


class RequestSpec(NamedTuple):
    url: str
    method: str = "GET"
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()  # With the body's Content-Type. They are no part of the key.
    secrets: tuple[str, ...] = ()  # Values in the body that must not be kept, such as a password field's.

    @property
    def key(self) -> str:
        digest = hashlib.sha256(self.body).hexdigest()[:32] if self.body else ""
        return str(RequestKey(self.url, method=self.method, body_digest=digest))

    @property
    def is_plain(self) -> bool:
        """Whether its URL says all."""
        return self.method == "GET" and not self.body and not self.headers
