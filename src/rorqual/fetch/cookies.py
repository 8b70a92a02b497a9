"""Cookies as lines of the Netscape format. libcurl decides which to send and which to accept."""

import re
from collections.abc import Iterable

from rorqual.model.errors import UsageError
from rorqual.model.text import read_file
from rorqual.policy.urls import site_of

MAX_COOKIES = 180  # For one site, as in browsers.

_MAX_LINE = 5000  # libcurl reads no longer one.
_HTTP_ONLY = "#HttpOnly_"
_SEPARATOR = r"[\t ,;|]+"
_LINE = re.compile(
    _SEPARATOR.join((r"([\w.:\[\]-]+)", "(true|false)", r"(/[^\t]*?)", "(true|false)"))
    + r"(?:[\t ,;|] *(-?\d*)(?:\.\d+)?)(?:\t| +|[,;|])([^\t]*?)(?:(?:\t| +|[,;|])(.*))?",
    re.IGNORECASE,
)


class Jar:
    """One site's cookies. `changes` holds what servers set or removed since it was last saved."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        self._cookies = {_key(line): line for line in lines}
        self.changes: dict[str, str | None] = {}

    def lines(self) -> list[str]:
        return list(self._cookies.values())

    def load(self, saved: Iterable[str]) -> None:
        self._cookies.update((_key(line), line) for line in saved if _key(line) not in self.changes)

    def update(self, before: list[str], after: list[str]) -> None:
        """Take over what one exchange changed."""
        old, new = ({_key(line): line for line in lines} for lines in (before, after))
        changes: dict[str, str | None] = dict.fromkeys(old.keys() - new.keys())
        changes.update((key, line) for key, line in new.items() if line != old.get(key))
        for key, line in changes.items():
            self._cookies.pop(key, None)
            if line:
                self._cookies[key] = line
        for key in list(self._cookies)[:-MAX_COOKIES]:
            del self._cookies[key]
            self.changes[key] = None
        self.changes.update((key, self._cookies.get(key)) for key in changes)


def read_cookie_file(path: str) -> dict[str, list[str]]:
    """The cookies of a file, by site."""
    cookies: dict[str, list[str]] = {}
    unreadable = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_file(path)), 1):
        line = line.strip()
        prefix = _HTTP_ONLY if line.lower().startswith(_HTTP_ONLY.lower()) else ""
        if not line or (line.startswith("#") and not prefix):
            continue
        if fields := _fields(line[len(prefix) :]):
            # Lines stand for bytes, one character each, as libcurl hands them back.
            cookie = (prefix + "\t".join(fields)).encode().decode("latin-1")
            cookies.setdefault(site_of(fields[0].lstrip(".")), []).append(cookie)
        elif cookies or re.search(r"\b(true|false)\b", line, re.IGNORECASE):
            unreadable.append(number)  # Anything else above the first cookie is a title.
    if unreadable or not cookies:
        what = f"{path}, line {unreadable[0]} is not a cookie" if unreadable else f"{path} holds no cookie"
        raise UsageError(
            f"{what} in Netscape format: domain, subdomains, path, secure, expiry, name and value, between tabs."
        )
    return cookies


def _fields(line: str) -> list[str] | None:
    tabbed = [field.strip() for field in line.split("\t")]
    match = _LINE.fullmatch("\t".join(tabbed)) if len(line) <= _MAX_LINE else None
    if match is None or not line.replace("\t", "").isprintable():
        return None
    domain, subdomains, path, secure, expiry, name, value = match.groups("")
    if len(tabbed) >= 7:
        name, value = tabbed[5], tabbed[6]
    expiry = expiry if expiry.isdigit() else "0"
    return [domain.lower().partition(":")[0], subdomains.upper(), path, secure.upper(), expiry, name, value]


def _key(line: str) -> str:
    domain, _, path, _, _, name, *_ = line.removeprefix(_HTTP_ONLY).split("\t")
    return f"{domain.lstrip('.')}\t{path}\t{name}"
