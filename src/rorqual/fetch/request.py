"""One request, ready to be sent: its header lines for libcurl, and its text for the archive."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.fetch.cookies import Jar
from rorqual.fetch.route import Route
from rorqual.model.http import FRAMING_HEADERS
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.urls import target_of

_WITH_BODY = ("POST", "PUT", "PATCH")  # Servers want a Content-Length of these even if it is 0.
_LINE_BREAK = re.compile(r"[\r\n\0]")


class Fetch(NamedTuple):
    url: str
    route: Route
    jar: Jar
    max_size: int
    any_media_type: bool = False
    keep_alive: bool = True
    may_be_dump: bool = False
    conditions: tuple[bytes, ...] = ()  # Header lines, such as If-None-Match.
    offers_http2: bool = True
    offset: int = 0  # The bytes that have come before, if the conditions ask for the rest.
    referer: str | None = None
    spec: RequestSpec | None = None  # The method, the body, and headers that replace the route's of the same names.
    revealed: RequestSpec | None = None  # What is sent in its place, with the secrets that the archive must not get.

    @property
    def own_headers(self) -> tuple[bytes, ...]:
        """Those that its route does not have. A Referer that the user gave is among the route's, and prevails."""
        if self.referer and b"\nreferer:" not in self.route.archived_headers.lower():
            return f"Referer: {self.referer}".encode(), *self.conditions
        return self.conditions

    @property
    def has_body(self) -> bool:
        return bool(self.spec and (self.spec.body or self.spec.method in _WITH_BODY))

    def header_lines(self) -> list[bytes]:
        """For libcurl, to which `Name;` is a header without a value, and `Name:` says not to add its own."""
        lines = self._with_spec([*self.route.headers, *self.own_headers])
        sent = [line[:-2] + b";" if line.endswith(b": ") else line for line in lines if _name(line) != b"cookie"]
        unwanted = [b"Expect:"] if b"content-type" in map(_name, lines) else [b"Expect:", b"Content-Type:"]
        return sent + unwanted

    def cookie(self) -> bytes | None:
        """The Cookie headers that the user gave, as the one value that libcurl joins with the jar's."""
        given = [line.partition(b":")[2].strip() for line in self._with_spec([]) if _name(line) == b"cookie"]
        return b"; ".join(filter(None, [self.route.cookie, *given])) or None

    def as_archived(self) -> bytes:
        target = target_of(self.url).encode()
        if self.spec is None:
            return b"\r\n".join((b"GET %b HTTP/1.1" % target, self.route.archived_headers, *self.own_headers, b"\r\n"))
        lines = self._with_spec([*self.route.archived_headers.split(b"\r\n"), *self.own_headers])
        if self.has_body:
            lines.append(b"Content-Length: %d" % len(self.spec.body))
        return b"\r\n".join((b"%b %b HTTP/1.1" % (self.spec.method.encode(), target), *lines, b"", self.spec.body))

    def _with_spec(self, lines: Iterable[bytes]) -> list[bytes]:
        headers = self.spec.headers if self.spec else ()
        given = [_LINE_BREAK.sub(" ", f"{name}: {value.strip()}").encode() for name, value in headers]
        given = [line for line in given if _name(line).decode() not in FRAMING_HEADERS]
        replaced = set(map(_name, given))
        return [line for line in lines if _name(line) not in replaced] + given


def _name(line: bytes) -> bytes:
    return line.partition(b":")[0].lower()
