"""Dropping tracking and session parameters, which give one page many URLs."""

import fnmatch
import re
from functools import lru_cache

from rorqual.policy.urls import origin_of

_COOKIELESS_SESSION = re.compile(r"/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)")  # ASP.NET: /(S(...))/page
_ANY_ROOT = "http://host/"
_PATH_PARAMETER = re.compile(r";([^;/=]+=[^;/]*)")


def drop_parameters(url: str, names: tuple[str, ...]) -> str:
    """The URL without the named query and path parameters; all else stays exactly as written.

    A name is a glob, in any letter case. `name=value` asks for a certain value too.
    """
    if not names or not ("=" in url or "(" in url):
        return url
    if "/(" not in url and not _suspect(names).search(url):
        return url
    if "#" in url:  # A route has a query of its own.
        app, _, route = url.partition("#")
        return f"{drop_parameters(app, names)}#{drop_parameters(_ANY_ROOT + route, names).removeprefix(_ANY_ROOT)}"
    is_dropped = _matcher(names).match
    origin = origin_of(url)
    path, mark, query = url[len(origin) :].partition("?")
    path = origin + _PATH_PARAMETER.sub(lambda match: "" if is_dropped(match[1]) else match[0], path)
    if "/(" in path and any(name.startswith("aspsessionid") for name in names):
        path = _COOKIELESS_SESSION.sub("", path)
    pairs = query.split("&")
    kept = [pair for pair in pairs if not is_dropped(pair)]
    if len(kept) == len(pairs):
        return path + mark + query
    return f"{path}?{'&'.join(kept)}" if any(kept) else path


@lru_cache(maxsize=64)
def starts_of(names: tuple[str, ...]) -> bytes:
    """How a parameter that is to be dropped begins, in lower case, with a NUL after each."""
    return "".join(re.split(r"[^!-~]|[*?=]", name)[0].lower() + "\0" for name in names).encode()


@lru_cache(maxsize=64)
def _suspect(names: tuple[str, ...]) -> re.Pattern[str]:
    """Finds what might be one of them, which is far quicker than taking a URL apart."""
    starts = map(re.escape, starts_of(names).decode().split("\0")[:-1])
    return re.compile(f"[?&;](?i:{'|'.join(starts)})")


@lru_cache(maxsize=64)
def _matcher(names: tuple[str, ...]) -> re.Pattern[str]:
    def expression(name: str) -> str:
        name, _, value = name.partition("=")
        of_name = re.escape(name).replace(r"\*", "[^=]*").replace(r"\?", "[^=]")
        return f"{of_name}={fnmatch.translate(value or '*')}"

    return re.compile("|".join(map(expression, names)), re.IGNORECASE)
