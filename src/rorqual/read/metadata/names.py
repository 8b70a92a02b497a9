"""The names in what a page gives as its author."""

import re
from collections.abc import Iterable
from itertools import islice

from rorqual.model.regex import lazy_regex

BY = (
    r"(?:(?:written|posted|published|submitted|words|story|text|article|geschrieben|verfasst|erstellt|veröffentlicht"
    r"|gepostet|ein beitrag|écrit|publié|rédigé|escrito|publicado|scritto|geschreven) )?"
    r"(?:by|von|par|por|door)(?: ?:| )"
    r"|(?:scritto )?(?-i:di) |(?:authors?|autor(?:in|en|a)?|auteure?|autore|text|автор|作者|著者) ?: ?"
)

_MOST_NAMES = 100
_MOST_WORDS = 10
_LONGEST = 150
_LABEL = lazy_regex(rf"\W*(?:{BY})", re.IGNORECASE)
_ADDRESS = re.compile(r"[(<]?(?<![\w.+-])(?:(?:https?:)?//|www\.|mailto:|[\w.+-]*+@)\S++", re.IGNORECASE)
# What follows the name in a byline.
_TAIL = lazy_regex(r" [|·•–—/-] |[|·•]|,? (?:on|am|le|el|updated|published|posted)\b(?: |:|$)|,? \d", re.IGNORECASE)  # noqa: RUF001
_NO_NAME = lazy_regex(
    r"/.*|\S+/\S+/\S*|.*[{}<>=].*|[\W\d_]*|[\da-f-]{16,}|admin\w*|author|autor|publisher|user|owner|unknown|anonymous|null|none"
    r"|undefined|n/a|by|von|about|super user|(?:microsoft office|windows) user"
    r"|python-\w+|openpyxl|apache poi",
    re.IGNORECASE,
)


def authors(values: Iterable[str]) -> str | None:
    """Semicolons part them, as a name may have a comma."""
    names: dict[str, str] = {}
    for name in filter(None, map(_name, islice(values, _MOST_NAMES))):
        names.setdefault(name.casefold(), name)
    return "; ".join(names.values()) or None


def name_in_byline(text: str) -> str:
    """Without the date or the section that follows it."""
    return _TAIL.split(_without_label(text), maxsplit=1)[0]


def _name(value: str) -> str | None:
    text = " ".join(value[: 4 * _LONGEST].split())
    name = _without_label(_ADDRESS.sub("", text)).strip(" ,;:|-")
    if name.startswith("(") and name.endswith(")"):  # As in `ada@example.org (Ada)`.
        name = name[1:-1]
    is_prose = any(len(each.split()) > _MOST_WORDS for each in re.split("[,;]", name))
    return None if is_prose or len(name) > _LONGEST or _NO_NAME.fullmatch(name) else name


def _without_label(text: str) -> str:
    label = _LABEL.match(text)
    return text[label.end() :].strip() if label else text
