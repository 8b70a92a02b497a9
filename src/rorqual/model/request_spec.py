"""A request that a URL alone does not describe: one with a method, a body or headers of its own."""

import hashlib
import re
from typing import NamedTuple

from rorqual.model.http import END_OF_HEAD
from rorqual.model.request_key import READ, SAFE_METHODS, RequestKey

_METHOD = re.compile("[A-Z][A-Z-]{0,30}")


class RequestSpec(NamedTuple):
    url: str
    method: str = "GET"
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()  # With the body's Content-Type. They are no part of the key.
    secrets: tuple[str, ...] = ()  # Values in the body that must not be kept, such as a password field's.
    variant: str = ""  # As in `RequestKey`.
    # When the answer came that it belongs with: the page that gave it a token, or the POST that redirected to it.
    depends_on: float | None = None
    # While it has its secrets: the body without them, or the URL if they are in its query.
    public_body: bytes = b""
    public_url: str = ""

    @classmethod
    def parse(cls, url: str, message: bytes) -> "RequestSpec":
        """From the head and the body that an archive has of it."""
        raw, *rest = END_OF_HEAD.split(message, maxsplit=1)
        first, *lines = raw.decode(errors="replace").split("\n")
        fields = (line.partition(":") for line in lines)
        headers = tuple((name, value.strip()) for name, colon, value in fields if colon)
        method = first.partition(" ")[0]
        return cls(url, method if _METHOD.fullmatch(method) else "GET", b"".join(rest), headers)

    @property
    def key(self) -> str:
        digest = hashlib.sha256(self.body).hexdigest()[:32] if self.body else ""
        return str(RequestKey(self.url, self.variant, self.method, digest))

    @property
    def content_type(self) -> str:
        return next((value for name, value in self.headers if name.lower() == "content-type"), "")

    @property
    def is_unsafe(self) -> bool:
        return self.method not in SAFE_METHODS and not self.variant.startswith(READ)

    @property
    def is_plain(self) -> bool:
        """Whether its URL says all."""
        return self.method == "GET" and not (self.body or self.headers or self.secrets or self.depends_on)
