"""Where a page sends its visitor, and what becomes of the fragment of the link that led to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.records import Link
from rorqual.model.vocabulary import LinkKind
from rorqual.read import references
from rorqual.read.headers import location
from rorqual.read.html import tokenizer
from rorqual.read.response import is_html
from rorqual.views.pages.page import Page

_NO_DELAY = re.compile(r"\s*+0*+(?![0-9])")


class Redirect(NamedTuple):
    target: str
    fragment: str | None  # The one that it names itself, which replaces the link's.
    keeps_fragment: bool  # A browser takes it along through a Location header, but not through a refresh.
    is_immediate: bool = True


def redirect_of(page: Page) -> Redirect | None:
    """By a Location header or a refresh. Only then is the page's record read."""
    if page.location:
        reference = location(page.head) if page.warc else None
        return Redirect(page.location, _fragment(reference.text if reference else ""), keeps_fragment=True)
    link = next((each for each in page.links if _is_refresh(each) and each.target != page.url), None)
    if link is None or not page.warc:
        return None
    content, address = next(_refreshes(page), ("", ""))
    # Site generators leave pages whose script leads on with the fragment. Their refresh is for browsers without one.
    scripts = [script for _, script in _tags(page, "script") if "location" in script and ".hash" in script]
    if link.kind != LinkKind.REDIRECT and not any(address in script for script in scripts):
        return None
    return Redirect(link.target, _fragment(address), bool(scripts), bool(_NO_DELAY.match(content)))


def _is_refresh(link: Link) -> bool:
    return link.kind == LinkKind.REDIRECT or link.rel == "noscript"


def _fragment(address: str) -> str | None:
    _, mark, fragment = address.partition("#")
    return fragment.strip() if mark else None


def _refreshes(page: Page) -> Iterator[tuple[str, str]]:
    """Each as it is written, and the address in it."""
    metas = (found for found, _ in _tags(page, "meta") if found.get("http-equiv", "").strip().lower() == "refresh")
    for content in (*page.head.all("refresh"), *(found.get("content", "") for found in metas)):
        yield from ((content, reference.text) for reference in references.refresh(content))


def _tags(page: Page, name: str) -> Iterator[tuple[dict[str, str], str]]:
    return tokenizer.elements(page.text.encode(errors="replace") if is_html(page.document) else b"", name)
