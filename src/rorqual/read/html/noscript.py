"""A refresh inside `noscript` sends only browsers without scripts away. For all others the page is the content."""

import re

from rorqual.model.vocabulary import LinkKind
from rorqual.policy.urls import without_fragment
from rorqual.read.html import tokenizer
from rorqual.read.html.elements import element_references

_OPENING = re.compile(rb"<noscript", re.IGNORECASE)


def fallback_targets(page: bytes) -> set[str]:
    """Where the page refreshes to from inside `noscript` alone, as written but for the fragment."""
    if not _OPENING.search(page):
        return set()
    inside: set[str] = set()
    outside: set[str] = set()
    is_inside = False
    for token in re.finditer(tokenizer.TOKEN, page.decode(errors="replace"), re.ASCII):
        name = (token["name"] or "").lower()
        if name == "noscript":
            is_inside = not token["slash"]
        elif name == "meta" and token["close"] and not token["slash"]:
            references = element_references(*tokenizer.parse_tag(token[0]))
            targets = (without_fragment(each.text) for each in references if each.kind == LinkKind.REDIRECT)
            (inside if is_inside else outside).update(targets)
    return inside - outside
