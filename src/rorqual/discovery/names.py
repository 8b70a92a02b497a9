"""The names to probe, from a list as people keep it or from a zone file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.discovery import zone
from rorqual.jobs.crawl.seed_lists import parse_seeds
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.policy.addresses import literal_address
from rorqual.policy.urls import host_of, name_of, origin_of, typed_url, without_login

MAX_NAMES = 250_000

_HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9][a-z0-9_-]{0,62}(?:\.[a-z0-9][a-z0-9_-]{0,62})*")
_COMMENT = re.compile(r"^[ \t]*+(?:;[ ;]|//[ \t]|![ \t]).*|(?<![ \t])[ \t]++(?:;[ \t]|//[ \t]|#(?=\w[ \w]*+$)).*", re.M)
_RANK = re.compile(r"^ *+\d++ ++(?=[^\s,;|]++ *+$)", re.M)


class NameList(NamedTuple):
    names: list[str]  # A host name; or HOST:PORT or SCHEME://HOST:PORT, where the list names a port.
    aliases: dict[str, str]  # A zone's CNAME records.
    notes: list[str]


def read_listing(text: str, source: str, origin: str | None = None) -> NameList:
    text = re.sub(r"\r\n?", "\n", text)
    if origin or zone.is_zone(text):
        found = zone.read(text, source, origin)
        names = [name for name in found.names if _HOST_NAME.fullmatch(name)]
        return _checked(NameList(names, found.aliases, found.notes), source)
    bad: list[str] = []
    text = _RANK.sub("", _COMMENT.sub(_without_comment, text)).replace("\u3002", ".")
    try:
        entries = parse_seeds(text, source, lambda number, cell: bad.append(f"{cell!r} in line {number}"))
    except UsageError as error:
        raise UsageError(str(error).replace("holds no URL;", "holds no domain name or URL;")) from None
    return listing_of(entries, source, bad)


def listing_of(entries: Iterable[str], source: str = "The list", bad: Iterable[str] = ()) -> NameList:
    names: dict[str, None] = {}
    bad = list(bad)
    for entry in entries:
        if name := _name_in(entry):
            names[name] = None
        else:
            bad.append(repr(without_login(entry)))
    notes = [f"{source}: left out {plural(len(bad), 'line')} without a site's name, such as {bad[0]}."] if bad else []
    return _checked(NameList(list(names), {}, notes), source)


def _without_comment(match: re.Match[str]) -> str:
    """`a.org ; b` may be a row of a table, whose first cell stays a name; `1 ; a.org` must stay whole."""
    before = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    return "" if not before or "." in before else match[0]


def _name_in(entry: str) -> str | None:
    try:
        url = typed_url(re.sub(r"^(\w+://)?\*?\.", r"\1", entry.strip()))[0]
    except UsageError:
        return None
    host = re.sub(r"\.(?=:|$)", "", host_of(url))
    if not (_HOST_NAME.fullmatch(name_of(host)) or literal_address(name_of(host))) or not url.startswith("http"):
        return None
    has_port = re.search(r":\d+$", host)
    return origin_of(url).replace(host_of(url), host) if has_port and "://" in entry else host


def _checked(listing: NameList, source: str) -> NameList:
    if not listing.names:
        raise UsageError(f"{source} names no host that could have a site; give a list of domains or a zone file.")
    if len(listing.names) > MAX_NAMES:
        raise UsageError(f"{source} has over {MAX_NAMES:,} names; split it, and give each part its own -d.")
    return listing
