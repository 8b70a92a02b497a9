"""What `get` gives."""

from dataclasses import dataclass

from rorqual.model.errors import RorqualError
from rorqual.model.text import printable


@dataclass(frozen=True)
class PageText:
    """`url` is where redirects ended. As a string, it is its Markdown."""

    url: str
    title: str | None
    description: str | None
    author: str | None
    published: str | None
    modified: str | None
    image: str | None
    language: str | None
    content_type: str | None
    rendered: bool
    text: str
    markdown: str

    def __str__(self) -> str:
        return self.markdown


def no_text(name: str, select: str | None) -> RorqualError:
    if select:
        return RorqualError(f"{printable(name)} has no text in {select!r}; try without --select.")
    cause = "it is empty, damaged, locked, too large, only pictures, or no HTML, PDF, office or text file"
    return RorqualError(f"{printable(name)} has no text; {cause}.")
