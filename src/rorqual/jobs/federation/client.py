"""Reading another collection's feed, part by part."""

from typing import NamedTuple

from pydantic import ValidationError

from rorqual.fetch.simple_client import RequestFailed, ResponseTooLarge, SimpleClient, SimpleResponse
from rorqual.model.errors import RorqualError
from rorqual.model.summary import FEED_VERSION, FeedHead, Summary
from rorqual.model.version import VERSION
from rorqual.policy.addresses import check_loopback_only
from rorqual.policy.urls import host_of, name_of

MAX_PART = 128 * 10**6  # Bytes, decompressed.
_STALL_TIMEOUT = 120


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
        self._has_token = bool(token)
        headers = [f"User-Agent: Rorqual/{VERSION}"]
        if token:
            headers.append(f"Authorization: Bearer {token}")
        self._client = SimpleClient(headers, accepts_gzip=True, connect_timeout=30, stall_timeout=_STALL_TIMEOUT)

    def cancel(self) -> None:
        self._client.cancel()

    def part(self, since: int, check: str | None = None) -> FeedPart:
        query = f"check={check}&since={since}" if check else f"since={since}"
        response = self._get(f"{self._url}api/feed?{query}")
        first, *lines = response.body.split(b"\n")
        try:
            head = FeedHead.model_validate_json(first)
        except ValidationError:
            raise SourceError("it does not answer with a feed; give the address of a `rorqual serve`") from None
        if head.feed != FEED_VERSION:
            raise SourceError(f"its feed has version {head.feed}; upgrade Rorqual to read that")
        if head.cursor <= since < head.last and not (check and head.diverged):
            raise SourceError("its feed does not advance")
        summaries = [_summary(line) for line in lines if line.strip()]
        valid = [each for each in summaries if each]
        return FeedPart(head, valid, len(summaries) - len(valid), response.size)

    def _get(self, url: str) -> SimpleResponse:
        try:
            response = self._client.get(url, MAX_PART)
        except ResponseTooLarge:
            raise SourceError(f"it sent over {MAX_PART:,} bytes at once") from None
        except RequestFailed as error:
            raise SourceError(str(error)) from None
        status = response.status
        if status == 401:
            raise SourceError(
                "it refused the token" if self._has_token else "it wants its token; give that with --token"
            )
        if moved := response.redirect:
            raise SourceError(
                f"it redirects to {moved.partition('api/feed')[0][:200]}; pull from there if you trust it"
            )
        if status != 200:
            remedy = "; give the address of a `rorqual serve`" if status == 404 else ""
            raise SourceError(f"it answered with status {status}{remedy}")
        return response


def _summary(line: bytes) -> Summary | None:
    try:
        return Summary.model_validate_json(line)
    except ValidationError:
        return None
