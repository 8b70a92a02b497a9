"""robots.txt by RFC 9309, with Crawl-delay and Sitemap; and the directives of single pages."""

import math
import re
from collections.abc import Iterable

from rorqual.model.regex import lazy_regex
from rorqual.model.units import parse_duration
from rorqual.policy.robots_rules import Rules
from rorqual.policy.schemes import escaped, gopher_item
from rorqual.policy.urls import target_of

MAX_SIZE = 512 * 1024  # The RFC asks for at least 500 KiB.
MAX_REDIRECTS = 5
MAX_AGE = 24 * 3600

_LINE = lazy_regex(rb"^[^\S\n]*+([A-Za-z][A-Za-z_ -]*+)[^\S\n]*+:([^#\n]*)", re.MULTILINE)
_BYTE_ORDER_MARK = re.compile(rb"\xef\xbb?\xbf?")
_PRODUCT_TOKEN = re.compile(r"[A-Za-z_-]*")
_NO_ARCHIVE = re.compile(rb"^(?:x-no-archive:[ \t]*yes|archive:[ \t]*no)\b", re.IGNORECASE | re.MULTILINE)
_PAGE_DIRECTIVES = {"nofollow", "noindex", "noarchive", "nocache"}
_DIRECTIVES_WITH_VALUES = {"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}

_Record = tuple[bytes, bytes]  # A line's key, in lower case and without spaces or dashes, and its value.


class Robots:
    """What one robots.txt says to one crawler."""

    __slots__ = ("_rules", "crawl_delay", "sitemaps")

    def __init__(self, body: bytes, agent: str, url: str = "") -> None:
        """`url` is any on its server. On gopher, rules that name no crawler are meant for all."""
        records = _records(body)
        if url.startswith("gopher:") and all(key != b"useragent" for key, _ in records):
            records.insert(0, (b"useragent", b"*"))
        self.sitemaps = [value.decode(errors="replace") for key, value in records if key == b"sitemap"]
        lines = _lines_for(records, product_token(agent))
        self.crawl_delay = max((_seconds(value) for key, value in lines if key == b"crawldelay"), default=0.0)
        rules = [(key == b"allow", value) for key, value in lines if value and key != b"crawldelay"]
        self._rules = None if all(allows for allows, _ in rules) else Rules(rules)

    def rule_against(self, url: str) -> str | None:
        """The line that disallows a URL. Gopher's rules name selectors: some with the type, some with no slash."""
        if not url.startswith("gopher:"):
            return self.forbidding_rule(target_of(url))
        selector = "/" + escaped(gopher_item(url)[1]).lstrip("/")
        rule = self.forbidding_rule(selector)
        for spelling, mark in ((target_of(url), target_of(url)[:2] + "/"), (selector[1:], selector[1:2])):
            other = self.forbidding_rule(spelling)
            rule = rule or (other if other and mark and other.startswith(f"Disallow: {mark}") else None)
        return rule

    def forbidding_rule(self, target: str) -> str | None:
        """The line that disallows this path and query, or None if it may be fetched."""
        return self._rules.against(target) if self._rules and target != "/robots.txt" else None


def robots_url(origin: str) -> str:
    """On gopher it is by custom the text with the selector `robots.txt`."""
    return f"{origin}/0robots.txt" if origin.startswith("gopher:") else f"{origin}/robots.txt"


def asks_no_archive(article: bytes) -> bool:
    """In a header, or on the first line of the body, for those whose newsreader cannot set one."""
    end = re.search(rb"\n\r?\n[^\n]*", article)
    return bool(_NO_ARCHIVE.search(article, 0, end.end() if end else len(article)))


def product_token(agent: str) -> str:
    """The name by which robots.txt addresses a User-Agent, also inside `Mozilla/5.0 (compatible; ...)`."""
    name = agent.partition("(compatible;")[2].strip() or agent
    match = _PRODUCT_TOKEN.match(name)
    return match[0].lower() if match else ""


def page_directives(values: Iterable[str], token: str) -> set[str]:
    """What meta robots or X-Robots-Tag values ask. `otherbot: nofollow` is not meant for us."""
    found: set[str] = set()
    for value in values:
        for_us = True
        for item in re.split("[,;]", value.lower()):
            name, colon, rest = item.partition(":")
            name = name.strip()
            if colon and name not in _DIRECTIVES_WITH_VALUES and re.fullmatch(r"[\w*-]+", name):
                for_us = name in (token, "*")
                item = rest
            if for_us and ":" not in item:
                found.update(item.split())
    if "none" in found:
        found |= {"noindex", "nofollow"}
    return found & _PAGE_DIRECTIVES


def _records(body: bytes) -> list[_Record]:
    if len(body) > MAX_SIZE:
        # Half a rule could say the opposite of the whole.
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    mark = _BYTE_ORDER_MARK.match(body)
    lines = _LINE.findall(body[mark.end() if mark else 0 :].replace(b"\r", b"\n"))
    return [(key.lower().translate(None, b" _-"), value.strip()) for key, value in lines]


def _lines_for(records: list[_Record], token: str) -> list[_Record]:
    """The lines of all groups that name the token, or else of those for `*`."""
    groups: dict[str, list[_Record]] = {}
    agents: set[str] = set()
    # A Crawl-delay does not end a group (2.2.4), but it is meant for the names right above it.
    just_named: set[str] = set()
    has_rules = False
    previous = b""
    for key, value in records:
        if key == b"useragent":
            agents = set() if has_rules else agents
            just_named = just_named if previous == key else set()
            has_rules = False
            name = "*" if value.split()[:1] == [b"*"] else product_token(value.decode("latin-1"))
            if name and name in ("*", token):
                agents.add(name)
                just_named.add(name)
                groups.setdefault(name, [])
        elif key in (b"allow", b"disallow", b"crawldelay"):
            has_rules = has_rules or key != b"crawldelay"
            for name in just_named if key == b"crawldelay" else agents:
                groups[name].append((key, value))
        else:
            continue
        previous = key
    return groups.get(token, groups.get("*", []))


def _seconds(value: bytes) -> float:
    try:
        seconds = parse_duration(value[:40].decode("latin-1").replace(",", "."))
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) else 0.0
