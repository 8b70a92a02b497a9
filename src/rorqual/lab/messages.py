"""Requests, replies, and the ways in which a reply can go wrong."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

# A script is what goes on the wire: bytes to send, seconds to wait, and perhaps one of these at its end.
CLOSE = "close"
RESET = "reset"
Script = Iterable[bytes | float | str]

# Each fault, and what a crawler should say of a URL that always has it.
FAULTS = {
    "reset": "disconnected",
    "stall": "timeout",
    "trickle": "timeout",
    "5xx": "fetched",
    "short": "truncated",
}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Request(NamedTuple):
    listener: int  # Which of the server's ports it came to.
    host: str
    target: str
    headers: dict[str, str]
    attempt: int  # 1 the first time that this URL is asked for.
    raw: bytes


@dataclass(frozen=True)
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    content_type: str | None = "text/html; charset=utf-8"
    latency: float = 0.0
    fault: str | None = None
    raw: Script | None = None  # Sent in place of all the above.

    def script(self) -> Script:
        if self.raw is not None:
            return self.raw
        pause = [self.latency] if self.latency else []
        if self.fault == "5xx":
            return [*pause, Reply("<h1>Down for a moment</h1>", 503).message()]
        message = self.message()
        if self.fault == "reset":
            return [*pause, RESET]
        if self.fault == "stall":
            return [3600.0, CLOSE]
        if self.fault == "short":
            return [*pause, message[:-20], CLOSE]
        if self.fault == "trickle":
            head, gap, body = message.partition(b"\r\n\r\n")
            return itertools.chain([head + gap], *((0.5, bytes([byte])) for byte in body))
        return [*pause, message]

    def message(self) -> bytes:
        body = self.body.encode() if isinstance(self.body, str) else self.body
        length = None if self.status in (204, 304) and not body else len(body)  # RFC 9110, 8.6.
        fields = {"Content-Type": self.content_type, "Content-Length": length, **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
        return f"HTTP/1.1 {self.status} {_PHRASES.get(self.status, '')}\r\n{lines}\r\n".encode("latin-1") + body


NOT_FOUND = Reply("<title>Not found</title><h1>Not found</h1>", 404)


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": location})


def html_page(title: str, text: str, links: Iterable[str] = (), extra: str = "") -> Reply:
    anchors = "".join(f'<li><a href="{link.replace("&", "&amp;")}">more</a></li>' for link in links)
    return Reply(
        f'<!doctype html><html lang="en"><head><title>{title}</title>{extra}</head>'
        f"<body><h1>{title}</h1><p>{text}</p><ul>{anchors}</ul></body></html>"
    )
