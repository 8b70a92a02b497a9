"""What is at a URL. This is the one meaning of a page in every count: a document for people."""

import re
from functools import lru_cache

from rorqual.model import media
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture
from rorqual.model.request_key import url_of
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import is_conclusive
from rorqual.policy.urls import target_of

_DOCUMENT = re.compile(r"pdf$|rtf$|msword|ms-word|ms-excel|ms-powerpoint|officedocument|opendocument|epub|postscript")
_DATA = re.compile(
    r"(?:application|text)/(?:.*(?:json|xml|yaml|csv|sparql).*|(?:x-)?"
    r"(?:rss|atom|turtle|n3|n-triples|n-quads|trig|tab-separated-values|calendar|vcard|event-stream))"
)
_PART_OF_A_PAGE = re.compile(r"text/(?:x-)?(?:css|javascript|ecmascript|vtt)")


def kind_of_answer(role: Role, capture: Capture) -> str | None:
    if not is_conclusive(capture):
        return None
    return kind_of(role, capture.status or 0, capture.content_type, capture.url)


def kind_of(role: Role, status: int, content_type: str | None, key: str) -> str | None:
    """`page`, `data`, `asset` or `redirect`, or else its role. `key` matters only if the type says nothing."""
    if status >= 400:
        return None
    if status >= 300:
        return "redirect" if role in (*DOCUMENTS, Role.ASSET) else None
    if role not in DOCUMENTS:
        return str(role)
    if content_type in media.UNLABELLED:
        ending = target_of(url_of(key)).partition("?")[0].rpartition(".")[2]
        content_type = media.type_by_name(f".{ending.lower()}") or content_type
    return _kind_of_type(content_type, role == Role.DATA)


@lru_cache(maxsize=1024)
def _kind_of_type(content_type: str | None, is_wanted_as_data: bool) -> str:
    if content_type in HTML_TYPES or _DOCUMENT.search(content_type or ""):
        return "page"
    if is_wanted_as_data or _DATA.fullmatch(content_type or ""):
        return "data"
    if content_type in (None, media.GOPHER_MENU, media.ARTICLE):  # A browser shows what has no type as a page.
        return "page"
    assert content_type is not None
    return "page" if content_type.startswith("text/") and not _PART_OF_A_PAGE.fullmatch(content_type) else "asset"
