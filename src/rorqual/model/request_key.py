"""What is fetched. The text of a key is what rows and offers have as their `url`.

    https://example.org/a                     a plain GET
    https://example.org/a#data                its twin (see `policy.variants`)
    https://example.org/a#/guide              the same GET, for a route of the app there (see `policy.routes`)
    https://example.org/a# POST 5d41402a...   another method, or a body
    https://example.org/a#after-9f86d0... GET where such a request was redirected to
    https://example.org/a#read-2c26b4... POST 5d41402a...   a tab's request that only reads, by its headers and body

The last three are *custom*. Their captures have the whole key as their `url` too, so that nothing that goes by URL
takes them for the URL's page. So have those of a route, whose key is also its address in a browser.
"""

import hashlib
from typing import NamedTuple

from rorqual.model.vocabulary import DOCUMENTS

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")  # Any other may change something (RFC 9110, 9.2.1).

AFTER = "after-"
READ = "read-"


class RequestKey(NamedTuple):
    """A plain GET's key is its URL. Any other has a fragment, which no URL in a collection has."""

    url: str
    variant: str = ""  # A role, where one URL is asked for both as a page and as data; or the request that led here.
    method: str = "GET"
    body_digest: str = ""

    def __str__(self) -> str:
        if self.method != "GET" or self.body_digest or self.variant.startswith((AFTER, READ)):
            return f"{self.url}#{self.variant} {self.method} {self.body_digest}".rstrip()
        return f"{self.url}#{self.variant}" if self.variant else self.url

    @classmethod
    def parse(cls, text: str) -> "RequestKey":
        url, _, rest = text.partition("#")
        return cls(url, *rest.split(" "))


def url_of(key: str) -> str:
    """The same as `RequestKey.parse(key).url`, for where every link passes."""
    return key.partition("#")[0]


def is_route(key: str) -> bool:
    return "#/" in key or "#!" in key


def address_of(key: str) -> str:
    """What a browser's address bar would show: the URL, with the route if it has one."""
    return key if "#" not in key or is_route(key) else url_of(key)


def method_of(key: str) -> str:
    return RequestKey.parse(key).method if " " in key else "GET"


def is_custom(key: str) -> bool:
    """Whether its answer is not simply the page at its URL. No URL has a space."""
    return " " in key


def is_unsafe(key: str) -> bool:
    return method_of(key) not in SAFE_METHODS and not is_read(key)


def is_read(key: str) -> bool:
    """Whether a tab made it. Then it changes nothing, whatever its method."""
    return f"#{READ}" in key


def is_follow_up(key: str) -> bool:
    """Whether it is the GET that a redirect made of a custom request."""
    return f"#{AFTER}" in key


def captured_as(key: str) -> str:
    """The `url` of its captures."""
    return key if " " in key else address_of(key)


def key_after_redirect(key: str, status: int, location: str) -> str:
    """Where a request goes on. Only a 307 or a 308 keeps the method and the body (RFC 9110, 15.4).

    Two POSTs may lead to one URL, which answers each from the session. So the GET has a key of its own.
    """
    if not is_custom(key) or not location.startswith(("http:", "https:")):
        return location
    asked = RequestKey.parse(key)
    if asked.method == "HEAD" or (status in (307, 308) and not is_follow_up(key)):
        return str(asked._replace(url=location))
    if is_read(key):
        return str(RequestKey(location, asked.variant))
    return str(RequestKey(location, AFTER + hashlib.sha256(key.encode()).hexdigest()[:32]))


def variant_keys(url: str) -> list[str]:
    """The keys that a GET of this URL may have besides the URL itself. That of the page comes first."""
    return [str(RequestKey(url, variant)) for variant in DOCUMENTS]
