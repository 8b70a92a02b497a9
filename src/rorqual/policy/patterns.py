"""Patterns for URLs: globs, regular expressions, and the addresses of folders as people type them."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import quote

from rorqual.model.http import HTML_TYPES
from rorqual.policy.urls import host_of, resolve

Matcher = Callable[[str], object]

_ANY_SCHEME = "[^:/]+://"
_ORIGIN = re.compile(r"([\w*?+]+)://([^/]*)(.*)")
_STARTS_AS_URL = re.compile(r"[*?]|(?:https?|ftp|gopher|nntp|news)[*?:]")
_ENDS_IN_NAME = re.compile(r"(?:^|/)[^/*]+/?$")


def glob(pattern: str) -> Matcher:
    """`*` is any text and `?` any one character. Brackets stand for themselves, as they do in URLs."""
    return re.compile(_translated(pattern) + r"\Z").match


def first_match(patterns: Iterable[str], url: str) -> str | None:
    """A pattern that ends in a name, such as `*/shop/` or `/shop`, takes all that is under that name too."""
    for pattern in patterns:
        if _compile(pattern, True)(url):
            return pattern
    return None


def matcher(pattern: str) -> Matcher:
    """As `first_match` reads the pattern."""
    return _compile(pattern, True)


def first_exact_match(patterns: Iterable[str], url: str) -> str | None:
    """For where a folder must not stand for what is in it."""
    for pattern in patterns:
        if _compile(pattern, False)(url):
            return pattern
    return None


def takes_media_type(media_type: str | None, accept: tuple[str, ...], reject: tuple[str, ...]) -> bool:
    """HTML passes `accept` whatever that says, since it is what leads to the rest."""
    media_type = media_type or "application/octet-stream"
    if any(fnmatch.fnmatchcase(media_type, each) for each in reject):
        return False
    return not accept or media_type in HTML_TYPES or any(fnmatch.fnmatchcase(media_type, each) for each in accept)


@lru_cache(maxsize=32768)
def _compile(pattern: str, takes_contents: bool) -> Matcher:
    if pattern.startswith("re:"):
        return re.compile(pattern[3:]).search
    is_folder = takes_contents and bool(_ENDS_IN_NAME.search(pattern))
    starts = _starts(pattern.removesuffix("/") if is_folder else pattern, is_folder)
    end = r"(?:[/?]|\Z)" if is_folder else r"\Z"
    return re.compile(f"(?:{'|'.join(starts)}){end}").match


def _starts(pattern: str, is_folder: bool) -> list[str]:
    """An expression for each way to read the pattern."""
    if origin := _ORIGIN.fullmatch(f"*:{pattern}" if pattern.startswith("//") else pattern):
        scheme, host, path = origin.groups()
        host = _host(scheme, host)
        if is_folder and path and scheme.lower() in ("http", "https") and "*" not in host:
            return [f"https?://{_with_www(host)}{_path(path)}"]  # It is one folder, however a link spells the site.
        return [_path(f"{scheme.lower()}://{host}{path}")]
    if pattern.startswith("/"):
        return [f"{_ANY_SCHEME}[^/]*{_path(pattern)}"]
    if _STARTS_AS_URL.match(pattern):
        return [_path(pattern)]
    # Only the URL can tell whether `a.b/c` starts with a host or with a folder.
    name, slash, path = pattern.partition("/")
    host = _host("", name)
    on_host = _ANY_SCHEME + r"(?:www\.)?" + _path(host + slash + path)
    return [
        _path(pattern),
        f"{_ANY_SCHEME}[^?]*/{_path(pattern)}",
        *([on_host] if re.search(r"^[^*]*[.:]|^[^*]+$", host) else []),
    ]


def _host(scheme: str, typed: str) -> str:
    """As URLs have it: in lower case and in Punycode, and without the scheme's usual port."""
    start, star, rest = typed.partition("*")
    if star:  # What follows a star may be part of the path, unless it goes on as a host's name does.
        return start.lower() + star + (rest.lower() if rest.startswith(".") and "." in rest[1:] else rest)
    url = None if "?" in typed else resolve(f"{'https' if scheme.lower() == 'https' else 'http'}://{typed}/")
    is_name = url and not typed.isdigit()  # A number would be read as an IP address.
    return host_of(url) if url and is_name else typed.lower()


def _with_www(host: str) -> str:
    return r"(?:www\.)?" + _translated(host.removeprefix("www."))


def _path(pattern: str) -> str:
    """URLs are matched in their encoded form."""
    return _translated(re.sub(r"[^!-~]+", lambda run: quote(run[0]), pattern))


def _translated(pattern: str) -> str:
    """Without the anchor that `translate` puts at the end."""
    return fnmatch.translate(pattern.replace("[", "[[]"))[:-2]
