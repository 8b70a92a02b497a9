"""Where lazy-loading scripts keep the real picture until it scrolls into view. None of this is standard."""

import re
from collections.abc import Mapping

from rorqual.model.regex import lazy_regex

_SOURCES = ("data-lazy-src", "data-original", "data-lazy", "data-echo", "data-lazyload")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "data-original-set")
# These names also serve for flags and captions, as in `data-lazy="true"`.
_LIKE_A_URL = lazy_regex(r"\s*+(?:(?:https?:|\.{0,2}/).*+|[^\s./]*+[./]\S*+\s*+)", re.DOTALL)


def lazy_source(attributes: Mapping[str, str | None]) -> str | None:
    if source := attributes.get("data-src"):
        return source
    for name in _SOURCES:
        if (source := attributes.get(name)) and _LIKE_A_URL.fullmatch(source):
            return source
    return None


def lazy_source_set(attributes: Mapping[str, str | None]) -> str | None:
    return next(filter(None, map(attributes.get, _SOURCE_SETS)), None)
