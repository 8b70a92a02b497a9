"""The process that runs anydoc on office documents and e-books. It sends links, properties or the text as HTML.

Of anydoc only `to_document` and `format_from_bytes` are used, which work on the bytes alone.
"""

from collections.abc import Iterator
from html import escape

import anydoc

from rorqual.read.files.office_html import HtmlWriter
from rorqual.read.files.office_package import DAMAGED, LOCKED, OfficePackage
from rorqual.read.files.serving import FileQuestion, UnreadableFile, serve

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")  # It hides what kind of document it holds.


def text_in(body: bytes, question: FileQuestion) -> Iterator[str]:
    package = OfficePackage(body, question.max_unpacked)
    kind = anydoc.format_from_bytes(body)
    if document := _parsed(body, package):
        pieces = [f"<!doctype html><title>{escape(package.title())}</title><body>"]
        room = question.most
        for piece in HtmlWriter(kind).document(document):
            pieces.append(piece[:room])
            room -= len(piece)
            if room <= 0:
                break
        yield "".join(pieces)


def links_in(body: bytes, question: FileQuestion) -> Iterator[str]:
    package = OfficePackage(body, question.max_unpacked)
    kind = anydoc.format_from_bytes(body)
    if kind in ("docx", "xlsx", "pptx"):
        yield from package.hyperlinks()  # With those of cells, shapes and footers, which anydoc leaves out.
    # A workbook has no others, and a large one would take seconds to parse.
    if kind != "xlsx" and (document := _parsed(body, package)):
        writer = HtmlWriter(kind)
        for _ in writer.document(document):
            yield from writer.links
            writer.links.clear()


def properties_in(body: bytes, question: FileQuestion) -> Iterator[tuple[str, str]]:
    return OfficePackage(body, question.max_unpacked).properties()


def _parsed(body: bytes, package: OfficePackage) -> anydoc.Document | None:
    """None for other things in the same containers, such as installers."""
    package.check_repeats()
    try:
        return anydoc.to_document(body)
    except anydoc.UnsupportedError:
        if _ENCRYPTED_STREAM in body:
            raise UnreadableFile(LOCKED) from None
        return None
    except anydoc.EncryptedError:
        raise UnreadableFile(LOCKED) from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableFile(f"the document is too large or too deeply nested to read ({error.limit})", True) from None
    except anydoc.ConvertError:
        raise UnreadableFile(DAMAGED) from None


if __name__ == "__main__":
    serve(text_in, links_in, properties_in)
