"""What a reader is given."""

from collections.abc import Callable
from typing import NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Reading
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Role
from rorqual.read.references import Linker


class Document(NamedTuple):
    """A decoded response body. `charset` is the label in its Content-Type header."""

    url: str
    body: bytes
    media_type: str | None = None
    charset: str | None = None
    role: Role = Role.PAGE
    settings: Settings = Settings()
    context: str | None = None  # The JSON-LD context that a Link header names.
    file_links: tuple[str, ...] | None = None  # A PDF's or an office document's, which another process has read.
    is_rendered: bool = False  # The body is a tab's DOM.

    def linker(self, encoding: str = "UTF-8", base: str | None = None) -> Linker:
        # An IRI is a name. But those of a page are its links, to which a template adds session ids without end.
        settings = self.settings
        keeps_iris = self.media_type not in HTML_TYPES
        linker = Linker(base or self.url, encoding, settings.drop_params, settings.max_links, keeps_iris=keeps_iris)
        linker.is_rendered = self.is_rendered
        return linker


# A reader returns None for a document that is not its kind.
Reader = Callable[[Document], Reading | None]
