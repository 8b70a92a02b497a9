"""What a reader is given."""

from collections.abc import Callable
from typing import NamedTuple

from rorqual.model.records import Reading
from rorqual.model.settings import Settings
from rorqual.read.references import Linker


class Document(NamedTuple):
    """A decoded response body. `charset` is the label in its Content-Type header."""

    url: str
    body: bytes
    media_type: str | None = None
    charset: str | None = None
    role: str = "page"
    settings: Settings = Settings()

    def linker(self, encoding: str = "UTF-8", base: str | None = None) -> Linker:
        return Linker(base or self.url, encoding, self.settings.drop_params, self.settings.max_links)


# A reader returns None for a document that is not its kind.
Reader = Callable[[Document], Reading | None]
