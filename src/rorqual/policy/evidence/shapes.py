"""How one URL can be a variant of another, and the *shape* that it shares with the same variant of other pages.

`/wiki?title=Puffin&action=history` names its *subject*, `/wiki/Puffin`. Its shape is `/wiki?action=history&title=*`.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from rorqual.model.regex import lazy_regex
from rorqual.policy.url_words import PAGE_CURSORS, PAGE_NUMBERS, SCRIPT_ENDING
from rorqual.policy.urls import target_of

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
TOKEN = lazy_regex(r"(?<![0-9A-Za-z])(?=[A-Za-z]*+\d)[0-9A-Za-z]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_MOST_PARAMETERS = 8
_PAGING = lazy_regex(rf"(?:{PAGE_NUMBERS}|first)=\d+$|(?:{PAGE_CURSORS}|from|before)=", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"/(?:page|p)[/_-]?\d+/?$", re.IGNORECASE)
_DATE = lazy_regex(r"(?:\w*(?:year|month|week|day|date)|[ymd])=\d|\w+=(?:19|20)\d\d-\d", re.IGNORECASE)
_LANGUAGE = re.compile(r"(?:^|[?&;])(?:lang|language|locale|hl)=", re.IGNORECASE)
_PAGE_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php\d?|aspx?|jsp)$", re.IGNORECASE)
_FILE = lazy_regex(r"\.(?:[a-z][a-z0-9]{1,4}|7z)$", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Za-z_-]{1,24}")
_DIGIT = re.compile(r"\d")


def parameters_of(url: str) -> list[str]:
    """Each `name=value`, as it is written."""
    return [pair for pair in re.split("[&;]", url.partition("?")[2]) if pair]


def may_be_a_view(url: str) -> bool:
    """A download is wanted for itself, and so is a translation, however much of it is still untranslated."""
    path = url.partition("?")[0]
    is_download = (
        "?" not in url and _FILE.search(path) and not (_PAGE_ENDING.search(path) or SCRIPT_ENDING.search(path))
    )
    return not is_download and not (_LANGUAGE.search(url) and len(parameters_of(url)) == 1)


def shorter_queries(url: str) -> Iterator[str]:
    """The URL with some of its parameters, but not none: the longest first."""
    path, _, query = url.partition("?")
    pairs = parameters_of(url)
    separator = "&" if "&" in query else ";"
    if 1 < len(pairs) <= _MOST_PARAMETERS:
        kept = [pairs[:place] + pairs[place + 1 :] for place in reversed(range(len(pairs)))]
        kept += [pairs[:count] for count in reversed(range(1, len(pairs) - 1))]
        yield from (f"{path}?{separator.join(each)}" for each in kept)


@lru_cache(maxsize=64)  # It is asked of a page for each of its new links.
def name_of_page(url: str) -> str:
    """The part of a URL that tells its page from others, as it is written. The front page has none."""
    values = [pair.partition("=")[2] for pair in parameters_of(url) if not _PAGING.match(pair)]
    if values:
        return max(reversed(values), key=lambda value: (value.isdecimal(), not value.isdecimal() and len(value)))
    path = _PAGE_NUMBER.sub("", target_of(url).partition("?")[0])
    return _PAGE_ENDING.sub("", path).rstrip("/").rpartition("/")[2]


def may_name(url: str, page: str) -> bool:
    """A quick test, for a URL without a query."""
    name = name_of_page(page)
    return bool(name) and name in url


def names(url: str, page: str) -> bool:
    """Whether the URL has the page's name as one of its parts, or its address as a value."""
    name = name_of_page(page)
    if "?" in url:
        if gives_address_of(url, page):
            return True
    elif _PAGE_NUMBER.search(url) or url.removeprefix(page).strip("/").isdecimal():
        return False  # The next page of a list, or a month of a year.
    return bool(name) and _plain(name) in _parts(url)


def gives_address_of(url: str, page: str) -> bool:
    """As the link to a login form does, to come back afterwards."""
    address = unquote(target_of(page))
    values = (unquote(unquote(pair.partition("=")[2])).partition("#")[0] for pair in parameters_of(url))
    return any(value in (address, unquote(page)) for value in values)


def only_turns_the_page(url: str, subject: str) -> bool:
    """Another page, date or language may be empty many times over, and still the next is not."""
    added = set(parameters_of(url)).difference(parameters_of(subject))
    is_same_path = url.partition("?")[0] == subject.partition("?")[0]
    return is_same_path and all(_PAGING.match(pair) or _LANGUAGE.match(pair) or _DATE.match(pair) for pair in added)


def shape_of(url: str, subject: str, is_one_of_few: Callable[[str, str], bool]) -> str:
    """`is_one_of_few` says, for a parameter and a word, whether the word is a choice among views, as `history` is."""
    path = target_of(url).partition("?")[0]
    of_subject = _parts(subject)
    is_subjects_name = path == target_of(subject)
    is_script = not is_subjects_name and path == target_of(subject).partition("?")[0]
    segments = [segment for segment in path.split("/") if segment]
    shown: list[str] = []
    for place, segment in enumerate(segments):
        is_folder = place == 0 and len(segments) > 1 and _plain(segment) != _plain(name_of_page(subject))
        is_variable = is_subjects_name or (not is_script and _plain(_PAGE_ENDING.sub("", segment)) in of_subject)
        is_kept = SCRIPT_ENDING.search(segment) or (not _DIGIT.search(segment) and (is_folder or not is_variable))
        if is_kept or shown[-1:] != ["*"]:
            shown.append(segment[:50] if is_kept else "*")
    pairs = set()
    for pair in parameters_of(url)[:_MOST_PARAMETERS]:
        name, _, value = pair.partition("=")
        name = re.sub(r"[^A-Za-z_.\[\]-]", "", unquote(name)[:30])  # Numbered fields are one, and it will be printed.
        is_word = _PLAIN_WORD.fullmatch(value) and _plain(value) not in of_subject and is_one_of_few(name, value)
        pairs.add(f"{name}={value if is_word else '*'}")
    return "/" + "/".join(shown[:_MOST_PARAMETERS]) + ("?" + "&".join(sorted(pairs)) if pairs else "")


def has_shape(url: str, shape: str) -> bool:
    """For a shape without a query."""
    segments = iter(target_of(url).split("/"))
    return "?" not in url and all(part in segments for part in shape.split("/") if part not in ("", "*"))


def _parts(url: str) -> set[str]:
    path = _PAGE_ENDING.sub("", target_of(url).partition("?")[0])
    values = [unquote_plus(pair.partition("=")[2]) for pair in parameters_of(url)]
    parts = [*path.split("/"), *values, *(part for value in values for part in re.split("[/:]", value))]
    return set(map(_plain, filter(None, parts)))


def _plain(part: str) -> str:
    """A name is spelt in one way in a path, and in another in a query."""
    return unquote(part).replace("+", " ").replace("_", " ")
