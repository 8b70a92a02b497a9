"""A news server's list of groups, and a group's overview (RFC 3977, 7.6.3 and 8.3)."""

import re
from collections.abc import Iterator

from rorqual.policy.schemes import escaped, news_target
from rorqual.policy.urls import host_of, origin_of
from rorqual.read.protocols.article import header_text
from rorqual.read.protocols.listing import Line, Listing, decoded, lines_of

_GROUP = re.compile(rb"([^\s/@*?]++) +\d+ +\d+")
_MESSAGE_ID = re.compile(rb"\s*<([!-=?-~]{1,250})>")
_HOUSEKEEPING = re.compile(rb"junk|control(?:\..*)?")  # A server's own, with no discussion in them.


def groups(url: str, body: bytes) -> Listing:
    origin = origin_of(url)
    pattern = news_target(url).name
    names = (found[1] for found in map(_GROUP.match, lines_of(body)) if found)
    lines = (
        (decoded(name), f"{origin}/{escaped(name)}") for name in names if pattern or not _HOUSEKEEPING.fullmatch(name)
    )
    return Listing(f"Newsgroups on {host_of(url)}", lines)


def overview(url: str, body: bytes) -> Listing:
    _, name, page = news_target(url)
    title = decoded(name.encode(errors="surrogateescape"))
    return Listing(f"{title}, page {page}" if page else title, _articles(origin_of(url), body))


def _articles(origin: str, body: bytes) -> Iterator[Line]:
    """By message id, so that an article in several groups has one URL."""
    for line in lines_of(body):
        fields = line.split(b"\t", 5)
        if len(fields) > 4 and (found := _MESSAGE_ID.match(fields[4])) and b"@" in found[1]:
            yield header_text(fields[1]), f"{origin}/{escaped(found[1], '')}"
