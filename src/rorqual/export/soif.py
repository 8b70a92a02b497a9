"""Pages as SOIF, the summary format of Harvest (RFC 2655)."""

import contextlib
import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rorqual.model.vocabulary import DOCUMENTS, LinkKind
from rorqual.read.soif import soif_object
from rorqual.store.output.drafts import draft_of
from rorqual.views.pages.losses import Rows, read_each
from rorqual.views.pages.page import Page

if TYPE_CHECKING:
    from rorqual.model.summary import Summary

# By the value of the attribute Type, in lower case.
MEDIA_TYPES = {
    "html": "text/html",
    "text": "text/plain",
    "pdf": "application/pdf",
    "postscript": "application/postscript",
}
_KINDS = {media_type: kind.upper() for kind, media_type in MEDIA_TYPES.items()}


def soif_objects(pages: Iterable[Page]) -> Rows[bytes]:
    """An object for each document that has content, is whole and may be indexed."""
    from rorqual.views.reports.feed import summary_of  # noqa: PLC0415

    def object_of(page: Page) -> bytes | None:
        if not page.has_content or page.noindex:
            return None
        _ = page.content  # Raises for damage, which would otherwise give a summary without text.
        summary = None if page.is_partial else summary_of(page)
        return _object(summary) if summary else None

    return read_each((page for page in pages if page.role in DOCUMENTS and not page.is_custom), object_of)


@contextlib.contextmanager
def soif_file(path: Path) -> Iterator[BinaryIO | gzip.GzipFile]:
    """It takes the place of an earlier file only when it is whole. A name that ends in .gz compresses it."""
    with draft_of(path) as draft, draft.open("wb") as file:
        if path.suffix == ".gz":
            with gzip.GzipFile("", "wb", 6, file) as packed:
                yield packed
        else:
            yield file


def _object(summary: "Summary") -> bytes:
    ordinary = LinkKind.LINK
    targets = dict.fromkeys(target for target, kind, _ in summary.links if kind == ordinary)
    attributes = {
        "Update-Time": int(summary.time.timestamp()),
        "Gatherer-Name": summary.gatherer,
        "Type": _KINDS.get(summary.content_type or "") or summary.content_type,
        "Content-Type": summary.content_type,
        "File-Size": summary.size,
        "Digest": summary.digest,
        "Title": summary.title,
        "Description": summary.description,
        "Keywords": summary.keywords,
        "Language": summary.language,
        "Headings": "\n".join(summary.headings),
        "URL-References": "\n".join(targets),
        "Full-Text": summary.text,
    }
    return soif_object(summary.url, attributes.items())
