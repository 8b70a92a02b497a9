"""Credentials: what of them may be saved, and how they are found again."""

import os
import re
from collections.abc import Mapping
from typing import Any

from rorqual.model import places, values
from rorqual.model.errors import UsageError
from rorqual.model.regex import lazy_regex
from rorqual.model.text import read_file

NOT_SAVED = "<not saved>"
PLACES = ("catalog", "archive")

_HARMLESS_HEADERS = {
    *("accept", "accept-language", "accept-encoding", "user-agent"),
    *("from", "referer", "dnt", "cache-control", "pragma"),
}
_SECRET_FIELD = lazy_regex(
    r"pass|pwd|pw\b|pin|otp|2fa|mfa|code|token|secret|key|answer|captcha|auth(?!or)", re.IGNORECASE
)
_PROXY_PASSWORD = re.compile(r"^((?:\w+://)?).*@")


def is_harmless(header: str) -> bool:
    """Whether a header may be saved, archived and sent to any host. Any other may be a credential."""
    return header.partition(":")[0].lower() in _HARMLESS_HEADERS


def is_secret_field(field: str) -> bool:
    """Of --login-field. Others, such as a domain or a language, are saved."""
    return bool(_SECRET_FIELD.search(field.partition("=")[0]))


def has_credentials(values: Mapping[str, Any]) -> bool:
    """Whether these settings, of the collection or of a site, have --auth or a --header that may be one."""
    return bool(values.get("auth")) or not all(map(is_harmless, values.get("header", ())))


def has_login(values: Mapping[str, Any]) -> bool:
    return bool(values.get("cookies")) or has_credentials(values)


def without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with a mark in place of each credential that was given by value."""
    safe = dict(settings)
    if (auth := safe.get("auth")) and not is_source(auth):
        safe["auth"] = NOT_SAVED
    if (proxy := safe.get("proxy")) and not is_source(proxy):
        safe["proxy"] = _PROXY_PASSWORD.sub(rf"\1{NOT_SAVED}@", proxy)
    safe |= {name: places.without_password(safe[name]) for name in PLACES if safe.get(name)}
    if "header" in safe:
        safe["header"] = tuple(map(_safe_header, safe["header"]))
    if safe.get("login_field"):
        safe["login_field"] = tuple(map(_safe_field, safe["login_field"]))
    return safe


def reveal(value: str, flag: str) -> str:
    """The credential itself, read from its source."""
    if NOT_SAVED in value:
        raise UsageError(
            f"This collection was crawled with {flag}, whose value is never saved; "
            f"give {flag} again (env:NAME and file:PATH are remembered), or '{flag} none' to go on without."
        )
    if not is_source(value):
        return value
    source, _, name = value.partition(":")
    text = os.environ.get(name, "") if source == "env" else read_file(name)
    try:
        return values.line(text.strip())
    except ValueError:
        what = f"the variable {name}" if source == "env" else name
        raise UsageError(f"{flag} comes from {what}, which must hold one line of text; set it.") from None


def _safe_header(header: str) -> str:
    name, _, value = header.partition(": ")
    return header if is_harmless(header) or is_source(value) else f"{name}: {NOT_SAVED}"


def _safe_field(field: str) -> str:
    name, _, value = field.partition("=")
    return f"{name}={NOT_SAVED}" if is_secret_field(field) and not is_source(value) else field


def is_source(value: str) -> bool:
    return value.startswith(("env:", "file:"))
