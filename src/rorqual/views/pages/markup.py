"""One pass over a page's tags: its anchors, the anchors that it links to, what it loads, and its faults.

Only what is wrong under every version of HTML counts, so end tags that may be left out are never missed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from rorqual.policy.urls import parse
from rorqual.read.html import tokenizer
from rorqual.views.pages.structured_faults import json_ld_faults, microdata_faults

# Half of all tags are in elements that hold only text and can have no fault. Passing over them changes speed only.
_LEAF = r'<(p|span|code|em|strong|b|i|li|t[dh]|d[td]|h[1-6]|pre|acronym)(?: class="[^"]*+")?>[^<]*+</\1>'
# It takes the text that follows too, or the search would try every alternative at each of its characters.
_TOKEN = re.compile(rf"(?:{_LEAF}|{tokenizer.TOKEN})[^<]*+", re.ASCII)
_DOCTYPE = re.compile(rf"(?>[\s\ufeff]++|{tokenizer.COMMENT}|<\?[^>]*+>)*+<!doctype", re.IGNORECASE)
_OF_INTEREST = re.compile("id|name|href|src|itemtype", re.IGNORECASE)
_VOID = frozenset(tokenizer.VOID)
_END_IS_OPTIONAL = {
    *("html", "head", "body", "p", "li", "dt", "dd", "rb", "rt", "rtc", "rp", "optgroup", "option"),
    *("caption", "colgroup", "thead", "tbody", "tfoot", "tr", "td", "th"),
}
_START_IS_OPTIONAL = {"html", "head", "body", "colgroup", "tbody"}
_RAW = {"script", *tokenizer.RAW_TEXT}
_NAMES_HOST = re.compile(r"(?:[a-z]{3,7}:)?//", re.IGNORECASE)
_MISTYPED_SCHEME = re.compile(r"(?!https?:)h*t+p+s*:", re.IGNORECASE)
_PLAIN_ORIGIN = re.compile(r"https?://[\w.:-]{1,200}/", re.ASCII)
_MOST_FAULTS = 5


class Inspection:
    def __init__(self, text: str, *, is_xml: bool = False) -> None:
        self.base: str | None = None
        self.anchors: set[str] = set()
        self.places: set[str] = set()  # References with a fragment.
        self.loads: set[str] = set()  # What every visitor downloads: not each candidate of a `srcset`, nor a video.
        self.frames: set[str] = set()
        self.markup_faults: list[str] = []
        self.data_faults: list[str] = []
        self._text = text
        self._is_xml = is_xml
        self._ids: set[str] = set()
        self._open: list[tuple[str, int]] = []
        self._depths: dict[str, int] = defaultdict(int)
        if not is_xml and not _DOCTYPE.match(text):
            self._fault("no doctype", 0)
        for token in _TOKEN.finditer(text):
            if not token[1]:
                self._take(token)
        self._close_down_to(None)

    def _take(self, token: re.Match[str]) -> None:
        _, _, raw, slash, name, attributes, close, _ = token.groups()
        if raw:
            self._element(*tokenizer.parse_tag(raw), token.start())
        elif name and not close:
            self._fault("the page ends inside a tag", token.start())
        elif slash:
            self._end(name.lower(), token.start())
        elif name:
            name = name.lower()
            if attributes and _OF_INTEREST.search(attributes):
                self._element(*tokenizer.parse_tag(token[0]), token.start())
            self._start(name, token.start(), is_empty=close.endswith("/>"))

    def _start(self, name: str, at: int, *, is_empty: bool) -> None:
        depths = self._depths
        may_be_empty = is_empty and (self._is_xml or name in ("svg", "math") or depths["svg"] or depths["math"])
        if name in _VOID or may_be_empty:
            return
        if name in ("a", "form") and depths[name] and not (depths["svg"] or depths["template"] or depths["object"]):
            self._fault(f"<{name}> inside another", at)
        self._open.append((name, at))
        depths[name] += 1

    def _end(self, name: str, at: int) -> None:
        if self._depths[name]:
            self._close_down_to(name)
        elif name not in _RAW and name not in _START_IS_OPTIONAL and not (name in _VOID and self._is_xml):
            self._fault(f"</{name[:40]}> closes nothing", at)

    def _close_down_to(self, wanted: str | None) -> None:
        while self._open:
            name, at = self._open.pop()
            self._depths[name] -= 1
            if name == wanted:
                return
            if name not in _END_IS_OPTIONAL:
                self._fault(f"<{name[:40]}> is not closed", at)

    def _element(self, name: str, attributes: dict[str, str], content: str, at: int) -> None:
        if self._depths["template"]:
            return  # Its content is no part of the page.
        get = attributes.get
        if anchor := get("id"):
            if anchor in self._ids:
                self._fault(f"id {anchor[:60]!r} is used again", at)
            self._ids.add(anchor)
            self.anchors.add(anchor)
        reference = (get("href") or get("src") or "").strip()
        if _is_malformed(reference):
            self._fault(f"{reference[:60]!r} is no valid URL", at)
        if name == "a" and "name" in attributes:
            self.anchors.add(attributes["name"])
        if name in ("a", "area") and "#" in get("href", ""):
            self.places.add(attributes["href"])
        elif name == "base" and self.base is None:
            self.base = get("href")
        elif name == "link" and "stylesheet" in get("rel", "").lower().split() and get("href"):
            self.loads.add(attributes["href"])
        elif name in ("img", "script", "iframe", "frame") and get("src"):
            (self.frames if name.endswith("frame") else self.loads).add(attributes["src"])
        elif name == "script" and get("type", "").partition(";")[0].strip().lower() == "application/ld+json":
            self._note(self.data_faults, json_ld_faults(content), at)
        if "itemtype" in attributes:
            self._note(self.data_faults, microdata_faults(attributes), at)

    def _fault(self, fault: str, at: int) -> None:
        self._note(self.markup_faults, [fault], at)

    def _note(self, noted: list[str], faults: Iterable[str], at: int) -> None:
        for fault in faults:
            if len(noted) < _MOST_FAULTS:
                line = self._text.count("\n", 0, at) + 1
                noted.append(f"line {line}: {fault}")


def _is_malformed(reference: str) -> bool:
    """Such a link has no target, so it would pass unseen. Only one that names a host can be."""
    if not _NAMES_HOST.match(reference):
        return False
    if origin := _PLAIN_ORIGIN.match(reference):  # No path can make a URL invalid.
        return _is_malformed_origin(origin[0])
    return bool(_MISTYPED_SCHEME.match(reference)) or parse(reference, "http://host/") is None


@lru_cache(maxsize=4096)
def _is_malformed_origin(origin: str) -> bool:
    return parse(origin) is None


def fragment_of(reference: str) -> str | None:
    """The anchor that a reference needs. None for the top of the page, a text fragment, or a script's route."""
    fragment = re.sub("[\t\n\r]", "", reference.partition("#")[2].partition(":~:")[0]).rstrip(" \f")
    return None if unquote(fragment).lower() in ("", "top") or fragment[0] in "/!" else fragment


def spellings(fragment: str) -> tuple[str, str]:
    """A browser looks for a fragment as it is written, and then decoded."""
    return fragment, unquote(fragment)
