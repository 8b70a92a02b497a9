"""Cookies as lines of the Netscape format. libcurl decides which to send and which to accept."""

from collections.abc import Iterable

from rorqual.fetch.cookie_file import HTTP_ONLY

MAX_COOKIES = 180  # For one site, as in browsers.


class Jar:
    """One site's cookies. `changes` holds what servers set or removed since it was last saved."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        self._cookies = {_key(line): line for line in lines}
        self._given = set(self._cookies)  # By the user's file. These are never saved.
        self.changes: dict[str, str | None] = {}

    def lines(self) -> list[str]:
        return list(self._cookies.values())

    def load(self, saved: Iterable[str]) -> None:
        """Take over what other workers have set or removed, but for what this one has changed since."""
        found = {_key(line): line for line in saved}
        for key in self._cookies.keys() - found.keys() - self.changes.keys() - self._given:
            del self._cookies[key]
        self._cookies.update((key, line) for key, line in found.items() if key not in self.changes)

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

    def as_sent(self, url: str) -> str:
        """The URL to ask for. That of a logged-in crawl may stand for one with a token in it."""
        return url


def _key(line: str) -> str:
    domain, _, path, _, _, name, *_ = line.removeprefix(HTTP_ONLY).split("\t")
    return f"{domain.lstrip('.')}\t{path}\t{name}"
