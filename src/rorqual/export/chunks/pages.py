"""The chunks of one page."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Set
from typing import NamedTuple

from rorqual.export.chunks.cutting import cut
from rorqual.read.text.sections import Section
from rorqual.views.pages.page import Page
from rorqual.views.pages.sections import sections_of_page


class Chunk(NamedTuple):
    """`action` is "add" or "delete". A deletion without an `id` is of all the chunks of its `page`."""

    id: str | None
    url: str
    title: str | None
    headings: tuple[str, ...]
    text: str | None
    page: str
    action: str
    cursor: int


def chunks_of(page: Page, max_chars: int, select: str | None, repeats: Set[str], cursor: int) -> list[Chunk]:
    sections = list(_without_bare_headings(sections_of_page(page, select, repeats)))
    title = page.title or next((section.headings[0] for section in sections if section.headings), None)
    seen = Counter[str]()
    chunks = []
    for section in sections:
        for text in cut(section.blocks, max_chars):
            seen[text] += 1
            name = hashlib.sha256(f"{page.url}\n{seen[text]}\n{text}".encode(errors="replace")).hexdigest()[:32]
            chunks.append(Chunk(name, section.url, title, section.headings, text, page.url, "add", cursor))
    return chunks


def _without_bare_headings(sections: list[Section]) -> Iterator[Section]:
    """A heading with nothing before its first subheading opens that one's section."""
    waiting = None
    for section in sections:
        is_bare = bool(section.headings) and len(section.blocks) == 1
        joined = section
        if waiting and len(section.headings) > len(waiting.headings):
            place = section if section.anchor else waiting
            joined = Section(section.headings, place.anchor, place.url, waiting.blocks + section.blocks)
        elif waiting:
            yield waiting
        waiting = joined if is_bare else None
        if not is_bare:
            yield joined
    if waiting:
        yield waiting
