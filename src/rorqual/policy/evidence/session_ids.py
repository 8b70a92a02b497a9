"""Whether a parameter is a session id. Its name does not tell: a conference has its talks at `?session_id=1` to `51`.

So the first URLs that have it are fetched both with it and without. It is dropped if that makes no difference.
"""

import json
import re
from dataclasses import replace

from rorqual.model.regex import lazy_regex
from rorqual.model.settings import DROPPED_PARAMETERS, Settings
from rorqual.policy.evidence.shapes import TOKEN, parameters_of
from rorqual.policy.parameters import drop_parameters

_TRIALS = 3
_LINKS = 5
_LONG = 16
_MEMORY = 100

_NAMED = lazy_regex(r"[?&;](?:(sess(?:ion)?[_-]?id|session)=[^&;]|(sid)=[^&;]{16})", re.IGNORECASE)
_NAME = re.compile(r"[\w-]{1,50}")


class SessionIds:
    """What one host has shown so far. It is saved with the host."""

    def __init__(self, notes: str | None, settings: Settings) -> None:
        self._is_wanted = settings.drop_params == DROPPED_PARAMETERS  # A list of the user's own is the whole list.
        saved = json.loads(notes) if notes and self._is_wanted else {}
        self.dropped: tuple[str, ...] = tuple(saved.get("dropped", ()))  # In the form of --drop-params.
        self.meaningful: list[str] = saved.get("meaningful", [])
        self.renewed: list[str] = saved.get("renewed", [])
        self._handed_out: dict[str, tuple[str, int, int]] = {}  # The last token, its links, and pages that gave one.
        self._agreed: dict[str, list[str]] = saved.get("agreed", {})  # The pages that were the same without it.
        self._listed: tuple[str, str] = "", ""  # The last linking page and page linked to,
        self._times_listed = 0  # and how many values in a row it was given.
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        tables = {
            "dropped": self.dropped,
            "meaningful": self.meaningful,
            "renewed": self.renewed,
            "agreed": self._agreed,
        }
        return json.dumps(tables, separators=(",", ":")) if any(tables.values()) else ""

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, drop_params=DROPPED_PARAMETERS + self.dropped) if self.dropped else settings

    def meet(self, url: str, via: str) -> str | None:
        """For a URL that is new to this host: the parameter that may be a session id."""
        if not self._is_wanted or "=" not in url:
            return None
        self._watch_tokens(url, via)
        name = self.suspect_in(url)
        if name and name not in self.renewed and self._is_listed(via, without(url, name)):
            self.clear(name)
            return None
        return name

    def suspect_in(self, url: str) -> str | None:
        named = _NAMED.search(url)
        suspects = [(named[1] or named[2]).lower()] if named else []
        if self.renewed:
            suspects += [name for name, _ in _tokens_in(url) if name in self.renewed]
        return next(filter(self.is_open, suspects), None)

    def _watch_tokens(self, url: str, via: str) -> None:
        """Whatever its name, a token is suspect if page after page puts a new one on its links."""
        for name, value in _tokens_in(url):
            if (
                name in self.renewed
                or value in via
                or (name not in self._handed_out and len(self._handed_out) > _MEMORY)
            ):
                continue
            last, links, pages = self._handed_out.get(name, ("", 0, 0))
            links = links + 1 if value == last else 1
            pages += links == _LINKS
            self._handed_out[name] = value, links, pages
            if pages == _TRIALS:
                self.renewed.append(name)
                self.changed = True

    def is_open(self, name: str) -> bool:
        return name not in self.meaningful and len(self.meaningful) + len(self._agreed) < _MEMORY

    def clear(self, name: str) -> None:
        self.meaningful.append(name)
        self._agreed.pop(name, None)
        self.changed = True

    def count_same(self, url: str, name: str) -> None:
        """The page was the same without the parameter."""
        pages = self._agreed.setdefault(name, [])
        if without(url, name) not in pages:
            pages.append(without(url, name))
            self.changed = True
        if len(pages) == _TRIALS:
            del self._agreed[name]
            # Shorter values may still mean something.
            value = re.search(rf"[?&;]{re.escape(name)}=([^&;?]*)", url, re.IGNORECASE)
            self.dropped += (f"{name}={'?' * min(_LONG, len(value[1]) if value else 0)}*",)

    def _is_listed(self, via: str, page: str) -> bool:
        """A page that links to one path with value after value is a list, for a session has one id at a time."""
        self._times_listed = self._times_listed + 1 if self._listed == (via, page) else 1
        self._listed = via, page
        return self._times_listed > _TRIALS


def may_have_one(url: str) -> bool:
    return bool(_NAMED.search(url) or _tokens_in(url))


def _tokens_in(url: str) -> list[tuple[str, str]]:
    if not TOKEN.search(url.partition("?")[2]):
        return []
    pairs = (pair.partition("=") for pair in parameters_of(url))
    return [(name.lower(), value) for name, _, value in pairs if TOKEN.fullmatch(value) and _NAME.fullmatch(name)]


def without(url: str, name: str) -> str:
    return drop_parameters(url, (name,))
