"""What SVG needs where a page has no origin and may start no plug-in."""

import html
import re
from collections.abc import Mapping

from rorqual.model.regex import lazy_regex

# These properties, like `<use>`, take an element of another file only from the page's own origin.
PAINTS = ("fill", "stroke", "filter", "clip-path", "mask", "marker-start", "marker-mid", "marker-end")
BEFORE_PAINT = lazy_regex(r"(?:fill|stroke|filter|clip-path|marker[-a-z]*)\s*:\s*url\(\s*\Z", re.IGNORECASE)
MARK = "data-sprite"

_PRELUDE = re.compile(r"(?:\A|(?<=[{}]))([^{}]*+)\{")
_ID_SELECTOR = re.compile(r"#(?=[a-zA-Z_-])")
_STEP = re.compile(r"\s*+(?:from|to|[0-9.]++%)\s*+(?:,|\Z)")
_NO_SELECTOR = re.compile(r"/\*.*?(?:\*/|\Z)|<!\[CDATA\[|\]\]>", re.DOTALL)
_KEPT_ON_PICTURE = ("id", "class", "style", "width", "height", "title")


def as_picture(name: str, found: Mapping[str, str]) -> str | None:
    """Markup to stand for the start tag of an `<object>` or `<embed>` that shows SVG, as a sandbox loads neither."""
    source = found.get("data" if name == "object" else "src") if name in ("object", "embed") else None
    if not source or not ("svg" in found.get("type", "") or re.search(r"\.svg(?:[?#]|\Z)", source, re.IGNORECASE)):
        return None
    kept = {"src": source} | {key: found[key] for key in _KEPT_ON_PICTURE if key in found}
    picture = "<img " + " ".join(f'{key}="{html.escape(value)}"' for key, value in kept.items()) + ">"
    return picture + '<object style="display:none">' if name == "object" else picture


def scoped(style: str, prefix: str) -> str:
    """A sprite's style sheet, changed so that it applies to that sprite alone."""

    def narrow(rule: re.Match[str]) -> str:
        if "@" in rule[1] or _STEP.match(rule[1]):
            return rule[0]
        return f':is({_ID_SELECTOR.sub("#" + prefix, rule[1])}):where([{MARK}="{prefix}"]){{'

    return _PRELUDE.sub(narrow, _NO_SELECTOR.sub("", style))
