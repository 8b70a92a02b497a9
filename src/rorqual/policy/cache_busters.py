"""Parameters whose only use is to get past caches. A replayed script gives them values that no capture has."""

import re

from rorqual.model.regex import lazy_regex

_NAME = lazy_regex(
    r"_|(?:no[-_]?cache|cache[-_]?bust(?:er)?|bust|prevent[-_]?cache|rnd|rand)|_(?:t|ts|dc|cb)", re.IGNORECASE
)
_RANDOM = re.compile(r"0\.[0-9]{10,}")  # As `Math.random()` spells it.
_CLOCK = re.compile(r"[0-9]{10}(?:[0-9]{3})?")  # Seconds or milliseconds.
# The name that a library has made up for one JSONP answer, such as `jQuery3710_1699999` or `__jp0`.
_CALLBACK = lazy_regex(
    r"(?:\A|[?&])(?i:(?:json)?callback|jsonp|cb)=((?=[\w.]{0,99}[0-9])[\w.]{4,100})(?:&|\Z)", re.ASCII
)
_LONGEST_WAIT = 3600  # From a script's request until the crawl has made it.


def is_same_request(asked: str, captured: str, captured_at: float) -> bool:
    """Whether two queries differ only in cache-busters.

    `t=1699999` may name a thread and `before=1699999999` a page of a list. So a number counts only if it was the time
    of the capture, and the script now gives one that is no earlier.
    """
    ours, theirs = (_parameters(query) for query in (asked, captured))
    return len(ours) == len(theirs) and all(
        name == old_name
        and (value == old or _are_callbacks(name, value, old) or _is_later_reading(value, old, captured_at))
        for (name, value), (old_name, old) in zip(ours, theirs, strict=True)
    )


def may_have_one(query: str) -> bool:
    pairs = map(_name_and_value, query.split("&"))
    return has_callback(query) or any(_is_surely_one(name, value) or _CLOCK.fullmatch(value) for name, value in pairs)


def stable_start(query: str) -> str:
    """What comes before the first parameter that may be one."""
    parts = query.split("&")
    first = next((at for at, part in enumerate(parts) if may_have_one(part)), len(parts))
    return "&".join(parts[:first])


def has_callback(url: str) -> bool:
    return bool(_CALLBACK.search(url))


def with_callback(script: str, asked: str, captured: str) -> str:
    """A JSONP answer to the captured URL, as an answer to the one that is asked for."""
    new, old = (_CALLBACK.search(url) for url in (asked, captured))
    return script.replace(old[1], new[1]) if new and old else script


def _parameters(query: str) -> list[tuple[str, str]]:
    return [pair for pair in map(_name_and_value, filter(None, query.split("&"))) if not _is_surely_one(*pair)]


def _name_and_value(parameter: str) -> tuple[str, str]:
    name, mark, value = parameter.partition("=")
    return (name, value) if mark else ("", name)


def _is_surely_one(name: str, value: str) -> bool:
    return bool(_NAME.fullmatch(name) or _RANDOM.fullmatch(value))


def _are_callbacks(name: str, *values: str) -> bool:
    return all(has_callback(f"{name}={value}") for value in values)


def _is_later_reading(value: str, old: str, captured_at: float) -> bool:
    if not (_CLOCK.fullmatch(value) and _CLOCK.fullmatch(old)):
        return False
    return abs(int(old[:10]) - captured_at) <= _LONGEST_WAIT and int(value[:10]) >= int(old[:10])
