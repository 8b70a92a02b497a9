"""A body that broke off, and the ranges that are added to it."""

from collections.abc import Iterable

from rorqual.fetch.request import Fetch
from rorqual.model.http import Exchange, Head, Spool
from rorqual.policy import ranges
from rorqual.read.body import dechunk

# A round is real progress if it brings this many bytes, or this share of a smaller body.
_GOOD_ROUND = 32_000
_GOOD_SHARE = 1 / 256
_LEAST_ROUND = 64


class PartialBody:
    """The beginning of a body, without chunk marks."""

    def __init__(self, first: Exchange, head: Head, total: int | None, request: Fetch, folder: str) -> None:
        self._first = first
        self._head = head
        self._request = request
        self._total = total
        self._elapsed = first.elapsed
        self._responses = 1
        self.failure = first.failure
        self.poor_rounds = 0  # In a row.
        self.body = first.body
        if "transfer-encoding" in head:
            self.body = Spool(folder)
            self._append(first, head)

    @property
    def is_whole(self) -> bool:
        return self.body.size == self._total

    @property
    def least_progress(self) -> float:
        if self._total is None or (self.failure and self.failure.outcome == "timeout"):
            return _GOOD_ROUND  # Or a server that drips would be waited for again and again.
        return min(max(_LEAST_ROUND, _GOOD_SHARE * self._total), _GOOD_ROUND)

    def request_for_the_rest(self) -> Fetch:
        lines = f"Range: bytes={self.body.size}-", f"If-Range: {ranges.strong_validator(self._head)}"
        return self._request._replace(conditions=tuple(line.encode() for line in lines), offset=self.body.size)

    def is_belied_by(self, head: Head) -> bool:
        """Whether a 200 claims to be this very body, and yet has only the length of its rest."""
        is_rest = self._total is not None and head.length() == self._total - self.body.size
        return head.status == 200 and is_rest and ranges.strong_validator(head) == ranges.strong_validator(self._head)

    def extend(self, exchange: Exchange, head: Head) -> bool:
        """Add a range. False if it is not what comes next in the same body."""
        span = ranges.span_of(head)
        if span is None or span.start != self.body.size or not ranges.is_same_representation(self._head, head):
            return False
        total = span.total or self._total
        end = span.start + (span.size or 0)
        if total is None or self._total not in (None, total) or end > total:
            return False
        if span.start + payload_size(exchange, head) > end:
            return False
        self._append(exchange, head)
        self._total = total
        self._elapsed += exchange.elapsed
        self._responses += 1
        self.failure = exchange.failure
        return True

    def exchange(self) -> Exchange:
        """As if one response had brought it all. If it is not whole, with the last failure."""
        return self._first._replace(
            head=ranges.whole_head(self._head, self._total),
            body=self.body,
            elapsed=self._elapsed,
            failure=None if self.is_whole else self.failure,
            assembled_from=self._responses,
        )

    def _append(self, exchange: Exchange, head: Head) -> None:
        for block in _payload(exchange, head):
            self.body.write(block)
        exchange.body.close()


def _payload(exchange: Exchange, head: Head) -> Iterable[bytes]:
    return dechunk(iter(exchange.body)) if "transfer-encoding" in head else exchange.body


def payload_size(exchange: Exchange, head: Head) -> int:
    return sum(map(len, _payload(exchange, head))) if "transfer-encoding" in head else exchange.body.size
