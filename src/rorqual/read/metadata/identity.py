"""Telling a page from those that it lists, by its addresses and its titles."""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from rorqual.policy.urls import resolve, target_of

_LONGEST_TITLE = 500
_NO_LETTERS = re.compile(r"\W+")


class PageIdentity:
    def __init__(self, base: str, addresses: Iterable[str], titles: Iterable[str]) -> None:
        self._base = base
        self._addresses = addresses
        self._titles = titles

    def is_at(self, reference: str) -> bool:
        return reference.startswith("#") or self._place(reference) in self._places

    def is_named(self, headline: str) -> bool:
        """A title is mostly the headline and the site's name."""
        letters = _letters(headline)
        return bool(letters) and any(letters in title and 3 * len(letters) > len(title) for title in self._names)

    @cached_property
    def _places(self) -> set[str]:
        return set(map(self._place, self._addresses))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(_letters, self._titles))

    def _place(self, reference: str) -> str:
        """Without the host, which differs on a mirror or a staging site."""
        url = resolve(reference, self._base)
        return unquote(target_of(url)).rstrip("/") if url else reference


def _letters(title: str) -> str:
    return _NO_LETTERS.sub("", title[:_LONGEST_TITLE]).casefold()
