"""What a form has to tell the page that it leads to. That page is a GET, so reloading it sends nothing again."""

import re
import secrets
import threading
from collections.abc import Mapping
from typing import NamedTuple

_KEPT = 32


class Draft(NamedTuple):
    form: str = ""
    typed: Mapping[str, str] = {}
    problem: str | None = None  # Without one, the form waits to be confirmed.


class Drafts:
    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}
        self._lock = threading.Lock()

    def keep(self, form: str, typed: Mapping[str, str], problem: object = None) -> str:
        """Returns its key. A password is not kept, as it must not be shown."""
        key = secrets.token_urlsafe(9)
        shown = {name: _without_logins(text) for name, text in typed.items() if name != "password"}
        with self._lock:
            self._drafts[key] = Draft(form, shown, str(problem) if problem else None)
            if len(self._drafts) > _KEPT:
                del self._drafts[next(iter(self._drafts))]
        return key

    def get(self, key: str) -> Draft:
        return self._drafts.get(key, Draft())


def _without_logins(text: str) -> str:
    return re.sub(r"(?m)(://|^)[^\s/:@]*:[^\s/]*@", r"\1", text)
