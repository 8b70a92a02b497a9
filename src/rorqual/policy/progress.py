"""When to give up a transfer. No one time limit suits both a large file on a slow link and a stream without end.

A transfer has *stalled* when it has brought less than a kilobyte for `stall_timeout`. It also has a stock of time,
which each byte adds to and which cannot be saved up. So it may go on for good at a steady speed, and for some minutes
below that. The steady speed is low if the server has announced a length, and higher if it has not.
"""

import math
from typing import NamedTuple

from rorqual.model.http import Head
from rorqual.model.records import Verdict
from rorqual.model.settings import Settings

ENDLESS = Verdict("timeout", "a stream with no length that does not end; --timeout sets the time for it")
TOO_SLOW = Verdict("timeout", "it trickles at less than 1 kB/s; --timeout sets the time for it")

_LEAST_BYTES = 1000
_LIVE_TYPES = ("text/event-stream", "multipart/x-mixed-replace")
_SIGNS_OF_RADIO = ("icy-name", "icy-br", "icy-metaint")
_SIGNS_OF_A_FILE = ("etag", "last-modified", "content-disposition")
_DUMP_SPEED = 10_000


class _Terms(NamedTuple):
    stock: float  # As a multiple of the longest wait.
    steady_speed: float  # Bytes a second.
    verdict: Verdict


_WITH_LENGTH = _Terms(5, 1000, TOO_SLOW)
_WITHOUT_LENGTH = _Terms(2.5, 10_000, ENDLESS)
_PERHAPS_LIVE = _Terms(2.5, math.inf, ENDLESS)
_LIVE = _Terms(1, math.inf, ENDLESS)


class TransferWatch:
    def __init__(self, settings: Settings, now: float, *, may_be_dump: bool) -> None:
        self._settings = settings
        self._wait = settings.longest_wait
        self._terms = _WITHOUT_LENGTH
        if settings.timeout:
            verdict = Verdict("timeout", f"no whole answer within {settings.timeout:g} s")
            self._terms = _Terms(1, _DUMP_SPEED if may_be_dump else math.inf, verdict)
        self._stall_timeout = settings.stall_timeout or (math.inf if settings.timeout else self._wait)
        self._stalls = now + self._stall_timeout
        self._runs_out = now + self._terms.stock * self._wait
        self._received = 0
        self._since_last_sign = 0
        self.has_head = False

    @property
    def deadline(self) -> float:
        """When it is given up, unless more comes."""
        return min(self._stalls, self._runs_out)

    @property
    def verdict(self) -> Verdict:
        """Why, once the deadline has passed."""
        if self._stalls <= self._runs_out and self._terms is not _LIVE:
            return Verdict("timeout", f"it stalled: less than 1 kB came in {self._stall_timeout:g} s")
        return self._terms.verdict

    def expect(self, head: Head, now: float, *, has_length: bool) -> None:
        """The head has come, and tells what kind of body follows."""
        self.has_head = True
        self._stalls = now + self._stall_timeout
        if not self._settings.timeout:
            self._terms = _WITH_LENGTH if has_length else _terms_without_length(head)
            self._runs_out = now + self._terms.stock * self._wait

    def advance(self, received: int, now: float, excused: float = 0.0) -> None:
        """`received` is the total so far. For `excused` seconds since the last call, we were not reading."""
        gained = received - self._received
        self._received = received
        self._since_last_sign += gained
        self._stalls += excused
        if self._since_last_sign >= _LEAST_BYTES:
            self._since_last_sign = 0
            self._stalls = now + self._stall_timeout
        stock, speed, _ = self._terms
        if speed < math.inf:
            self._runs_out = min(self._runs_out + excused + gained / speed, now + stock * self._wait)


def _terms_without_length(head: Head) -> _Terms:
    media_type = head.media_type()[0] or ""
    if media_type in _LIVE_TYPES or any(name in head for name in _SIGNS_OF_RADIO):
        return _LIVE
    is_media = media_type.startswith(("audio/", "video/")) or media_type == "application/ogg"
    if is_media and not any(name in head for name in _SIGNS_OF_A_FILE):
        return _PERHAPS_LIVE
    return _WITHOUT_LENGTH
