"""Reading another collection's feed, part by part."""

from typing import NamedTuple

import pycurl
from pydantic import ValidationError

from rorqual.fetch.route import system_certificates
from rorqual.model.errors import RorqualError
from rorqual.model.summary import FEED_VERSION, FeedHead, Summary
from rorqual.model.version import VERSION
from rorqual.policy.addresses import check_loopback_only, loopback_only
from rorqual.policy.urls import host_of, name_of

MAX_PART = 128 * 10**6  # Bytes, decompressed.
_SILENCE = 120


class SourceError(RorqualError):
    """A source cannot be read just now."""


class FeedPart(NamedTuple):
    head: FeedHead
    summaries: list[Summary]
    invalid: int
    size: int  # As sent, with the headers.


class FeedClient:
    def __init__(self, url: str, token: str | None) -> None:
        check_loopback_only(name_of(host_of(url)))
        self._url = url
        self._handle = pycurl.Curl()
        self.is_cancelled = False
        self._has_token = bool(token)
        options = {
            pycurl.USERAGENT: f"Rorqual/{VERSION}",
            pycurl.HTTPHEADER: [f"Authorization: Bearer {token}".encode()] if token else [],
            pycurl.ACCEPT_ENCODING: "gzip",
            pycurl.CAINFO: system_certificates(),
            pycurl.CONNECTTIMEOUT: 30,
            pycurl.LOW_SPEED_LIMIT: 1000,
            pycurl.LOW_SPEED_TIME: _SILENCE,
            pycurl.NOSIGNAL: True,
            pycurl.NOPROGRESS: False,
            pycurl.XFERINFOFUNCTION: lambda *_: int(self.is_cancelled),
        }
        for option, value in (options | ({pycurl.PROXY: ""} if loopback_only() else {})).items():
            self._handle.setopt(option, value)

    def part(self, since: int, check: str | None = None) -> FeedPart:
        query = f"check={check}&since={since}" if check else f"since={since}"
        first, *lines = self._get(f"{self._url}api/feed?{query}").split(b"\n")
        try:
            head = FeedHead.model_validate_json(first)
        except ValidationError:
            raise SourceError("it does not answer with a feed; give the address of a `rorqual serve`") from None
        if head.feed != FEED_VERSION:
            raise SourceError(f"its feed has version {head.feed}; upgrade Rorqual to read that")
        if head.cursor <= since < head.last and not (check and head.diverged):
            raise SourceError("its feed does not advance")
        summaries = [_summary(line) for line in lines if line.strip()]
        size = int(self._handle.getinfo(pycurl.SIZE_DOWNLOAD_T) + self._handle.getinfo(pycurl.HEADER_SIZE))
        return FeedPart(head, [each for each in summaries if each], sum(each is None for each in summaries), size)

    def _get(self, url: str) -> bytes:
        handle = self._handle
        body = bytearray()

        def write(block: bytes) -> int:
            body.extend(block)
            return len(block) if len(body) <= MAX_PART else 0

        handle.setopt(pycurl.URL, url)
        handle.setopt(pycurl.WRITEFUNCTION, write)
        try:
            handle.perform()
        except pycurl.error as error:
            is_large = len(body) > MAX_PART
            raise SourceError(f"it sent over {MAX_PART:,} bytes at once" if is_large else str(error.args[-1])) from None
        status = handle.getinfo(pycurl.RESPONSE_CODE)
        if status == 401:
            raise SourceError(
                "it refused the token" if self._has_token else "it wants its token; give that with --token"
            )
        if moved := handle.getinfo(pycurl.REDIRECT_URL):
            raise SourceError(
                f"it redirects to {moved.partition('api/feed')[0][:200]}; pull from there if you trust it"
            )
        if status != 200:
            remedy = "; give the address of a `rorqual serve`" if status == 404 else ""
            raise SourceError(f"it answered with status {status}{remedy}")
        return bytes(body)


def _summary(line: bytes) -> Summary | None:
    try:
        return Summary.model_validate_json(line)
    except ValidationError:
        return None
