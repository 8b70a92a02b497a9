"""Whether an element's class or id marks it as boilerplate, such as a menu, a footer or an advertisement."""

import re
from functools import lru_cache

NOTE = re.compile("note|admonition|callout|warning|tip|topic|caution|example")  # An `aside` so named is content.
DESCRIBING = re.compile(r"(?:tag|category|has)-\S*|aftermath")  # Such classes say what a post is about.

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BOILERPLATE = re.compile(
    r"(?:top|main|site|side|sub|global|left|right|page)?(?:nav(?:igation|bar|header|footer|links?|box)?|menu(?:bar)?)s?"
    r"|(?:site|page)?footer|sidebar|breadcrumbs?|crumbs|masthead|topbar|toolbar|pagination|pager|skip(?:link)?"
    r"|cookies?(?:bar|banner|notice|consent)?|consent|gdpr|onetrust|newsletter|subscribe|popup|modal"
    r"|share|sharing|sharedaddy|social|related|recommended|trending|promo|sponsored|ads?|advert(?:isement)?s?"
    r"|comments|respond|disqus|copyright|colophon|editsection|noprint|printfooter|linenos"
)
_SITE_HEADER = re.compile(r"(?:site|global|top|main)?[-_]?(?:header|banner)", re.IGNORECASE)
# `has-sidebar` describes the layout, and `tag-cookies` the article.
_DESCRIBING_WORDS = {"has", "no", "with", "without", "empty", "is", "tag", "category", "language", "lang", "highlight"}
_LAYOUT = {
    *("site", "page", "main", "top", "bottom", "left", "right", "side", "sub", "global", "primary", "secondary"),
    *("bar", "banner", "box", "area", "wrap", "wrapper", "container", "notice", "links", "posts", "sdk", "thread"),
}
_LONGEST_QUESTION = 160
_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}


@lru_cache(maxsize=4096)
def is_boilerplate_class(classes: str) -> bool:
    for name in classes.split():
        words = _words(name)
        if name in _FOR_SCREEN_READERS or _SITE_HEADER.fullmatch(name):
            return True
        # A colon or a bracket marks a utility class, such as `md:pl-[--sidebar-width]`.
        if (
            ":" not in name
            and "[" not in name
            and _DESCRIBING_WORDS.isdisjoint(words)
            and any(map(_is_boilerplate, words))
        ):
            return True
    return False


@lru_cache(maxsize=4096)
def is_boilerplate_id(name: str) -> bool:
    """Ids are often made from headings, like `cookie-objects`, so every word must be about layout."""
    words = [word for word in _words(name) if word not in _LAYOUT]
    return bool(_SITE_HEADER.fullmatch(name)) or (bool(words) and all(map(_is_boilerplate, words)))


def is_question(text: str) -> bool:
    return len(text) < _LONGEST_QUESTION and text.endswith(("?", "\uff1f", "\u061f"))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


_is_boilerplate = lru_cache(maxsize=4096)(_BOILERPLATE.fullmatch)
