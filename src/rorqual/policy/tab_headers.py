"""Which of a tab's headers the crawl sends, and which of them make a request a different one."""

import hashlib
import re
from collections.abc import Mapping

from rorqual.model.request_key import READ
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.urls import origin_of
from rorqual.policy.withholding import is_credential_header

CORS_MODE = ("Sec-Fetch-Mode", "cors")  # As a browser says. By it, stored headers are known to be a tab's.
HELD = "rorqual-held-"  # The start of what is stored in a credential's place.

# The crawl says who it is and where it comes from, and wants whole answers.
_THE_CRAWLS = re.compile(r"user-agent|referer|cookie|host|accept-encoding|content-length|range|(?:if|sec|proxy)-.*")
_PASSING = re.compile(r"trace|baggage|newrelic|datadog|b3-|(?:request|correlation)-?id|csrf|xsrf|nonce|timestamp|date$")


def headers_to_send(url: str, method: str, headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Of those that the browser has, with names in lower case. None if a plain GET would do."""
    sent = {name: value for name, value in headers.items() if not _THE_CRAWLS.fullmatch(name)}
    if sent.get("accept") == "*/*":
        del sent["accept"]
    if method == "GET" and sent.get("origin") == origin_of(url):
        del sent["origin"]
    return (*sorted(sent.items()), CORS_MODE) if sent else ()


def is_from_tab(spec: RequestSpec | None) -> bool:
    return spec is not None and CORS_MODE in spec.headers


def has_held(spec: RequestSpec | None) -> bool:
    return spec is not None and any(value.startswith(HELD) for _, value in spec.headers)


def variant_of(spec: RequestSpec) -> str:
    """The same for two requests that one answer will do for. It tells nothing of a credential's value."""
    lasting = ((name, value) for name, value in spec.headers if not _PASSING.search(name))
    telling = sorted((name, "" if is_credential_header(name) else value) for name, value in lasting)
    return READ + hashlib.sha256(repr(telling).encode()).hexdigest()[:16]
