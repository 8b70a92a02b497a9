"""Globs and regular expressions on whole URLs."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import quote

from rorqual.model.http import HTML_TYPES

Matcher = Callable[[str], object]


def glob(pattern: str) -> Matcher:
    """`*` is any text and `?` any one character. Brackets stand for themselves, as they do in URLs."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> Matcher:
    if pattern.startswith("re:"):
        return re.compile(pattern[3:]).search
    # URLs are matched in their encoded form, whose scheme and host are in lower case.
    pattern = re.sub(r"^\w+://[^/*]*", lambda origin: origin[0].lower(), pattern)
    return glob(re.sub(r"[^!-~]+", lambda run: quote(run[0]), pattern))


def first_match(patterns: Iterable[str], url: str) -> str | None:
    for pattern in patterns:
        if _compile(pattern)(url):
            return pattern
    return None


def takes_media_type(media_type: str | None, accept: tuple[str, ...], reject: tuple[str, ...]) -> bool:
    """HTML passes `accept` whatever that says, since it is what leads to the rest."""
    media_type = media_type or "application/octet-stream"
    if first_match(reject, media_type):
        return False
    return not accept or media_type in HTML_TYPES or bool(first_match(accept, media_type))
