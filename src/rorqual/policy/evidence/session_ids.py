"""Whether a parameter is a session id. Its name does not tell: a conference has its talks at `?session_id=1` to `51`.

So the first URLs that have it are fetched both with it and without. It is dropped if that makes no difference.
"""

import json
import re
from dataclasses import replace

from rorqual.model.settings import DROPPED_PARAMETERS, Settings
from rorqual.policy.evidence.incidentals import TOKEN
from rorqual.policy.evidence.shapes import parameters_of
from rorqual.policy.parameters import drop_parameters

_TRIALS = 3
_LONG = 16
_MEMORY = 100

_NAMED = re.compile(r"[?&;](?:(sess(?:ion)?[_-]?id|session)=[^&;]|(sid)=[^&;]{16})", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"\w{0,20}(?:sess|sid|visit)[\w-]{0,20}|s", re.IGNORECASE)  # Suspect on a stale page.


class SessionIds:
    """What one host has shown so far. It is saved with the host."""

    def __init__(self, notes: str | None, settings: Settings) -> None:
        self._is_wanted = settings.drop_params == DROPPED_PARAMETERS  # A list of the user's own is the whole list.
        saved = json.loads(notes) if notes and self._is_wanted else {}
        self.dropped: tuple[str, ...] = tuple(saved.get("dropped", ()))  # In the form of --drop-params.
        self.meaningful: list[str] = saved.get("meaningful", [])
        self._agreed: dict[str, list[str]] = saved.get("agreed", {})  # The pages that were the same without it.
        self._listed: tuple[str, str] = "", ""  # The last linking page and page linked to,
        self._times_listed = 0  # and how many values in a row it was given.
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        tables = {"dropped": self.dropped, "meaningful": self.meaningful, "agreed": self._agreed}
        return json.dumps(tables, separators=(",", ":")) if any(tables.values()) else ""

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, drop_params=DROPPED_PARAMETERS + self.dropped) if self.dropped else settings

    def suspect_in(self, url: str, via: str, *, from_stale: bool) -> str | None:
        """For a URL that is new to this host: the parameter that may be a session id."""
        if not self._is_wanted:
            return None
        if named := _NAMED.search(url):
            suspects = [named[1] or named[2]]
        elif from_stale:
            pairs = (pair.partition("=") for pair in parameters_of(url))
            suspects = [name for name, _, value in pairs if TOKEN.fullmatch(value) and _LIKELY_NAME.fullmatch(name)]
        else:
            return None
        name = next((each.lower() for each in suspects if self.is_open(each.lower())), None)
        if name and self._is_listed(via, without(url, name)):
            self.clear(name)
            return None
        return name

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
    return any(_LIKELY_NAME.fullmatch(pair.partition("=")[0]) for pair in parameters_of(url))


def without(url: str, name: str) -> str:
    return drop_parameters(url, (name,))
