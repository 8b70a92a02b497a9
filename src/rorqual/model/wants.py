"""Who wants a request's answer. This is kept apart from the request, so that one fetch can serve several callbacks."""

import hashlib
from typing import NamedTuple

from rorqual.model.request_key import is_custom

ON_PAGE = ""  # The stored name of the crawl's own callback.


class Want(NamedTuple):
    """One call of a callback. Equal ones are the same call, whichever pages ask for it."""

    id: bytes
    url: str  # The text of a `RequestKey`.
    callback: str = ON_PAGE
    context: str = ""  # JSON, or empty.

    @classmethod
    def of(cls, url: str, callback: str = ON_PAGE, context: str = "") -> "Want":
        digest = hashlib.blake2b(f"{url}\n{callback}\n{context}".encode(), digest_size=16).digest()
        return cls(digest, url, callback, context)

    @property
    def is_plain(self) -> bool:
        """Whether it is the call that a page gets when the crawl finds it by itself."""
        return not (self.callback or self.context)

    @property
    def needs_maker(self) -> bool:
        """Whether it lasts only while a call asks for it. A plain GET stays in the crawl, and so its call stays."""
        return not self.is_plain or is_custom(self.url)
