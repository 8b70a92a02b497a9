"""What is fetched. The text of a key is what rows and offers have as their `url`."""

from typing import NamedTuple

from rorqual.model.vocabulary import DOCUMENTS


class RequestKey(NamedTuple):
    """A plain GET's key is its URL. Any other has a fragment, which no URL in a collection has."""

    url: str
    variant: str = ""  # A role, where one URL is asked for both as a page and as data.
    method: str = "GET"
    body_digest: str = ""

    def __str__(self) -> str:
        if self.method != "GET" or self.body_digest:
            return f"{self.url}#{self.variant} {self.method} {self.body_digest}"
        return f"{self.url}#{self.variant}" if self.variant else self.url

    @classmethod
    def parse(cls, text: str) -> "RequestKey":
        url, _, rest = text.partition("#")
        return cls(url, *rest.split(" "))


def url_of(key: str) -> str:
    """The same as `RequestKey.parse(key).url`, for where every link passes."""
    return key.partition("#")[0]


def key_after_redirect(key: str, status: int, location: str) -> str:
    """Where a request goes on. Only a 307 or a 308 keeps the method and the body (RFC 9110, 15.4)."""
    asked = RequestKey.parse(key)
    if status in (307, 308) and asked.method != "GET":
        return str(asked._replace(url=location))
    return location


def variant_keys(url: str) -> list[str]:
    """The keys that a GET of this URL may have besides the URL itself. That of the page comes first."""
    return [str(RequestKey(url, variant)) for variant in DOCUMENTS]
