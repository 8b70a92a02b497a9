"""robots.txt by RFC 9309, with Crawl-delay and Sitemap; and the directives of single pages."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from rorqual.model.units import parse_duration
from rorqual.policy.schemes import escaped, gopher_item
from rorqual.policy.urls import target_of

MAX_SIZE = 512 * 1024  # The RFC asks for at least 500 KiB.
MAX_REDIRECTS = 5
MAX_AGE = 24 * 3600

_LINE = re.compile(rb"\s*([A-Za-z][A-Za-z_ -]{0,20}?)\s*:(.*)", re.DOTALL)
_BYTE_ORDER_MARK = re.compile(rb"\xef\xbb?\xbf?")
_PRODUCT_TOKEN = re.compile(r"[A-Za-z_-]*")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_PLAIN = re.compile(r"[A-Za-z0-9._~/?=&-]*")
_NO_ARCHIVE = re.compile(rb"^(?:x-no-archive:[ \t]*yes|archive:[ \t]*no)\b", re.IGNORECASE | re.MULTILINE)
_PAGE_DIRECTIVES = {"nofollow", "noindex", "noarchive", "nocache"}
_DIRECTIVES_WITH_VALUES = {"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}


class _Rule(NamedTuple):
    length: int
    allow: bool
    parts: tuple[str, ...]  # The text between wildcards.
    anchored: bool
    line: str

    def matches(self, target: str) -> bool:
        first, *rest = self.parts
        if not rest:
            return not self.anchored or target == first
        position = len(first)
        for part in rest[:-1] if self.anchored else rest:
            position = target.find(part, position)
            if position < 0:
                return False
            position += len(part)
        return not self.anchored or target.endswith(rest[-1], position)


class Robots:
    """What one robots.txt says to one crawler."""

    def __init__(self, body: bytes, agent: str, url: str = "") -> None:
        """`url` is any on its server. On gopher, rules that name no crawler are meant for all."""
        if url.startswith("gopher:") and all(key != "useragent" for key, _ in _records(body)):
            body = b"User-agent: *\n" + body.removeprefix(b"\xef\xbb\xbf")
        self.sitemaps: list[str] = []
        self.crawl_delay = 0.0
        rules = []
        for key, value in self._lines_for(body, product_token(agent)):
            if key == "crawldelay":
                self.crawl_delay = max(self.crawl_delay, _seconds(value))
            elif value:
                rules.append(_rule(key == "allow", value))
        self._rules = sorted(rules, reverse=True)  # The longest match decides; Allow wins a tie.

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
        if not self._rules or target == "/robots.txt":
            return None
        target = _normalise(target.encode())
        for rule in self._rules:
            if target.startswith(rule.parts[0]) and rule.matches(target):
                return None if rule.allow else rule.line
        return None

    def _lines_for(self, body: bytes, token: str) -> list[tuple[str, bytes]]:
        """The lines of all groups that name the token, or else of those for `*`."""
        groups: dict[str, list[tuple[str, bytes]]] = {}
        agents: set[str] = set()
        # A Crawl-delay does not end a group (2.2.4), but it is meant for the names right above it.
        just_named: set[str] = set()
        has_rules, previous = False, ""
        for key, value in _records(body):
            if key == "useragent":
                agents = set() if has_rules else agents
                just_named = just_named if previous == key else set()
                has_rules = False
                name = "*" if value.split()[:1] == [b"*"] else product_token(value.decode("latin-1"))
                if name and name in ("*", token):
                    agents.add(name)
                    just_named.add(name)
                    groups.setdefault(name, [])
            elif key == "sitemap":
                self.sitemaps.append(value.decode(errors="replace"))
                continue
            elif key in ("allow", "disallow", "crawldelay"):
                has_rules = has_rules or key != "crawldelay"
                for name in just_named if key == "crawldelay" else agents:
                    groups[name].append((key, value))
            else:
                continue
            previous = key
        return groups.get(token, groups.get("*", []))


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
                for_us, item = name in (token, "*"), rest
            if for_us and ":" not in item:
                found.update(item.split())
    if "none" in found:
        found |= {"noindex", "nofollow"}
    return found & _PAGE_DIRECTIVES


def _records(body: bytes) -> Iterable[tuple[str, bytes]]:
    if len(body) > MAX_SIZE:
        # Half a rule could say the opposite of the whole.
        body = body[: max(body.rfind(b"\n", 0, MAX_SIZE), body.rfind(b"\r", 0, MAX_SIZE), 0)]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    mark = _BYTE_ORDER_MARK.match(body)
    for line in body[mark.end() if mark else 0 :].splitlines():
        if record := _LINE.match(line.partition(b"#")[0]):
            yield re.sub("[ _-]", "", record[1].decode().lower()), record[2].strip()


def _rule(allow: bool, value: bytes) -> _Rule:
    parts = tuple(map(_normalise, re.split(rb"\*+", value.removesuffix(b"$"))))
    anchored = value.endswith(b"$")
    line = f"{'Allow' if allow else 'Disallow'}: {value[:300].decode(errors='replace')}"
    return _Rule(len("*".join(parts)) + anchored, allow, parts, anchored, line)


def _normalise(path: bytes) -> str:
    """One spelling for each octet (2.2.2). A literal `*` or `$` is escaped, as a rule must write it."""
    text = path.decode("latin-1")
    if _PLAIN.fullmatch(text):
        return text
    return _ESCAPE.sub(_respell, quote_from_bytes(path, "/?:@!&()+,;=%[]"))


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def _seconds(value: bytes) -> float:
    try:
        seconds = parse_duration(value[:40].decode("latin-1").replace(",", "."))
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) else 0.0
