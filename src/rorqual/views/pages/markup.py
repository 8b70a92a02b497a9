"""What a page's tags tell the audit: its anchors, the anchors that it links to, what it loads, and its faults."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from rorqual.policy.urls import parse
from rorqual.read.html import balance, tokenizer
from rorqual.views.pages.structured_faults import json_ld_faults, microdata_faults

_DOCTYPE = re.compile(rf"(?>[\s\ufeff]++|{tokenizer.COMMENT}|<\?[^>]*+>)*+<!doctype", re.IGNORECASE)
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
        self._page = text.encode(errors="replace")
        self._ids: set[str] = set()
        if not is_xml and not _DOCTYPE.match(text):
            self._fault("no doctype", 0)
        for at, step in balance.walk(self._page, is_xml=is_xml):
            if isinstance(step, str):
                self._fault(step, at)
            else:
                self._element(*step, at)

    def _element(self, name: str, attributes: dict[str, str], content: str, at: int) -> None:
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
                line = self._page.count(b"\n", 0, at) + 1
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
