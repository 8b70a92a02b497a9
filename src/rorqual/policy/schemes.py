"""What the paths of ftp (RFC 1738), gopher (RFC 4266) and news URLs (RFC 5538) mean.

These servers are sent bytes, not a URL, so each name gets one spelling however it was escaped.
"""

import fnmatch
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from rorqual.model.regex import lazy_regex

WEB = ("http://", "https://")
PORTS = {"ftp": 21, "gopher": 70, "nntp": 119}
OWN_SCHEMES: set[str] = set()  # Those with a user's fetcher, in the collections that this process has opened.
NEWS_PAGE = 1000  # Article numbers to a page of a group's index.

# Not phone books, errors, searches, terminal sessions, remarks or mirrors.
_GOPHER_DOCUMENT = re.compile(rb"(?![2378Ti])[0-9A-Za-z:;<]")
_DOTS = re.compile(rb"(?:^|/)\.\.?(?:/|$)")
_TRANSFER_TYPE = lazy_regex(r";type=[aid]$", re.IGNORECASE)
_NEWS_PAGE = re.compile(r"page=([1-9]\d{0,15})")
_NUMBERED = re.compile(rb"([^/]+)/0*(\d{1,19})")


class NewsKind(StrEnum):
    GROUPS = "groups"  # The groups that match a pattern.
    GROUP = "group"
    NUMBER = "number"  # An article, by its number in a group.
    ARTICLE = "article"  # By its message id.


class NewsTarget(NamedTuple):
    """`name` is a pattern for `groups`, a message id for an `article`, and otherwise a group."""

    kind: NewsKind
    name: str
    number: int = 0  # Of the article, or of the group's page. Page 0 has the newest articles.


def is_web(url: str) -> bool:
    return url.startswith(WEB)


def admit_schemes(schemes: Iterable[str]) -> None:
    """From now on their URLs are understood. Links of any other scheme are dropped unseen."""
    OWN_SCHEMES.update(schemes)


def is_own(url: str) -> bool:
    """Whether it is a user's fetcher's to get. Its path and query then mean what they do on the Web."""
    return not is_web(url) and url.partition(":")[0] not in PORTS


def escaped(name: bytes, also_safe: str = "/") -> str:
    return quote_from_bytes(name, ":@!$&'()*+,=" + also_safe)


def standard_target(scheme: str, target: str) -> str | None:
    """The one spelling of a path and query, or None if it names nothing that can be fetched."""
    if scheme not in PORTS:
        return target
    if scheme == "ftp":
        return "/" + escaped(without_dots(unquote_to_bytes(_TRANSFER_TYPE.sub("", target))))
    if scheme == "gopher":
        return gopher_target(unquote_to_bytes(target[1:]))
    path, _, query = target[1:].partition("?")
    name = unquote_to_bytes(path)
    if b"@" in name:
        return "/" + escaped(unquote_to_bytes(target[1:]).strip(b"<>"), "")
    name = name.strip(b"/")
    if _DOTS.search(name):
        return None
    if numbered := _NUMBERED.fullmatch(name):
        return f"/{escaped(numbered[1])}/{numbered[2].decode()}"
    if name in (b"", b"*"):
        return "/"
    return None if b"/" in name else "/" + escaped(name) + (f"?{query}" if _NEWS_PAGE.fullmatch(query) else "")


def gopher_target(item: bytes) -> str | None:
    """For a type and a selector. Left to the URL parser, a `..` in the selector would take the type with it."""
    kind = item[:1] or b"1"
    selector = item[1:]
    if _DOTS.search(selector):
        selector = b"/" * selector.startswith(b"/") + without_dots(selector)
    if kind + selector in (b"1", b"1/"):
        return "/"
    return "/" + escaped(kind + selector) if _GOPHER_DOCUMENT.match(kind) else None


def without_dots(path: bytes) -> bytes:
    """A path from its root, without the first slash, and without `.`, `..` or empty segments."""
    kept: list[bytes] = []
    segments = path.split(b"/")
    for segment in segments:
        if segment == b"..":
            del kept[-1:]
        elif segment not in (b"", b"."):
            kept.append(segment)
    return b"/".join([*kept, b""] if segments[-1] in (b"", b".", b"..") else kept)


def path_of(url: str) -> bytes:
    """What follows the host's slash, as the server knows it."""
    return unquote_to_bytes(url.split("/", 3)[3])


def gopher_item(url: str) -> tuple[str, bytes]:
    """The item's type and its selector."""
    item = path_of(url) or b"1"
    return chr(item[0]), item[1:]


def news_target(url: str) -> NewsTarget:
    path, _, query = url.split("/", 3)[3].partition("?")
    name = unquote(path, errors="surrogateescape")
    if "@" in name:
        return NewsTarget(NewsKind.ARTICLE, f"<{name}>")
    if not name or "*" in name:
        return NewsTarget(NewsKind.GROUPS, name)
    group, slash, number = name.partition("/")
    if slash:
        return NewsTarget(NewsKind.NUMBER, group, int(number))
    return NewsTarget(NewsKind.GROUP, group, int(query[5:] or 0))


def is_index(url: str) -> bool:
    """Whether it is a folder, a menu, or a list of groups or articles."""
    if url.startswith("gopher:"):
        return gopher_item(url)[0] == "1"
    if url.startswith("nntp:"):
        return news_target(url).kind in (NewsKind.GROUPS, NewsKind.GROUP)
    return url.endswith("/") and not is_own(url)


def may_be_endless(url: str) -> bool:
    """Folders and newsgroups hold what was put there. Only programs make up calendars and filters."""
    return not url.startswith(("ftp:", "nntp:"))


def branch_of(seed: str) -> str:
    """The folder, menu or group that a seed stands for, as a URL."""
    root = "/".join(seed.split("/", 3)[:3]) + "/"
    if seed.startswith("nntp:"):
        return root + seed[len(root) :].partition("?")[0].partition("/")[0]
    if is_index(seed):
        return seed
    if seed.startswith("gopher:"):
        menu = gopher_item(seed)[1].rpartition(b"/")[0]
        return f"{root}1{escaped(menu)}" if menu else root
    return seed.partition("?")[0].rpartition("/")[0] + "/"


def branches_above(url: str) -> list[str]:
    """But for news, each folder or menu that has the URL under it, in all its spellings."""
    root = "/".join(url.split("/", 3)[:3]) + "/"
    is_gopher = url.startswith("gopher:")
    if is_own(url):
        path = url[len(root) :].partition("?")[0].removesuffix("/")
    else:
        path = escaped(gopher_item(url)[1] if is_gopher else path_of(url)).strip("/")
    forms = ("1{}", "1{}/", "1/{}", "1/{}/") if is_gopher else ("{}/",)
    found = [root]
    for end in [*(slash.start() for slash in re.finditer("/", path[:4096])), len(path)]:
        found += [root + form.format(path[:end]) for form in forms]
    return found


def is_in_branches(url: str, branches: dict[str, int]) -> bool:
    """`branches` are those of the URL's host."""
    if not url.startswith("nntp:"):
        return any(branches.get(branch) for branch in branches_above(url))
    target = news_target(url)
    served = [news_target(branch).name for branch in branches if branch.startswith("nntp:")]
    # An article's URL names no group, as it may be in several. The indexes that lead to it are judged.
    return any(target.kind == NewsKind.ARTICLE or fnmatch.fnmatchcase(target.name, name or "*") for name in served)
