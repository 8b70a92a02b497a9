"""Addresses that say that their page is the one for what is missing."""

import re

from rorqual.policy.urls import target_of

_NAMES_THE_ERROR = re.compile(r"(?<!\d)404(?!\d)|not.{0,3}found", re.IGNORECASE)


def names_the_error(url: str) -> bool:
    """Whoever links to `/404.html` or `/glossary/not-found` gets what they asked for."""
    return _NAMES_THE_ERROR.search(target_of(url)) is not None
