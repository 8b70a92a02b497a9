"""What a document says of itself: its description, its authors, its dates and its picture.

This is too slow for the crawl's loop, so it is for views. `html` ranks a page's sources, which are `linked_data`, meta
tags and `bylines`. `names` and `dates` tidy what they give.
"""

from rorqual.read.document import Document
from rorqual.read.files.kinds import is_office, is_pdf
from rorqual.read.files.reader import read_file
from rorqual.read.html.tree import Tree
from rorqual.read.metadata.dates import iso_date
from rorqual.read.metadata.html import HtmlMetadata, may_have_description
from rorqual.read.metadata.names import authors
from rorqual.read.response import is_html


def metadata_of(document: Document, tree: Tree | None = None) -> dict[str, str | None]:
    """Its `description`, `author`, `published`, `modified` and `image`. One that is unknown is None, or missing.

    A `tree` of the document saves a parse, and is left as it was. It must not have been pruned.
    """
    if is_pdf(document) or is_office(document):
        return _of_file(document)
    if not is_html(document):
        return {}
    page = HtmlMetadata(document, tree)
    return {
        "description": page.description(),
        "author": page.author(),
        "published": page.published(),
        "modified": page.modified(),
        "image": page.image(),
    }


def description_of(document: Document, tree: Tree | None = None) -> str | None:
    """The same description, for less work."""
    is_worth_a_look = is_html(document) and may_have_description(document)
    return HtmlMetadata(document, tree).description() if is_worth_a_look else None


def _of_file(document: Document) -> dict[str, str | None]:
    stated = dict(read_file(document, "properties", 0).parts)
    return {
        "author": authors(stated.get("author", "").split(";")),
        "published": iso_date(stated.get("published", "")),
        "modified": iso_date(stated.get("modified", "")),
    }
