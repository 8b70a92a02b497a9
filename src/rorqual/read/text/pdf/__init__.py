"""The text and Markdown of PDF files.

A PDF only says where its letters are. `margins` drops running heads, `paragraphs` groups the lines that remain, and
`writing` tells what each group is.
"""

import logging

from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.files.reader import read_file
from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.text.pdf.lines import PrintedLine, body_type, tidy
from rorqual.read.text.pdf.margins import without_running_heads
from rorqual.read.text.pdf.paragraphs import paragraphs_of
from rorqual.read.text.pdf.writing import PdfWriter
from rorqual.read.text.titles import real_title

log = logging.getLogger(__name__)


def pdf_content_and_markdown(document: Document) -> tuple[Content, str] | None:
    """None if the file is damaged or needs a password. Past a limit, the text is that of the pages before."""
    answers, refusal = read_file(document, "text", MAX_TREE_TEXT)
    if not answers:
        if refusal:
            log.warning("%s has no text, as %s.", document.url, refusal.reason)
        return None
    facts, *printed = answers
    pages = [
        [PrintedLine(number, text, *rest) for written, *rest in page if (text := tidy(written))]
        for number, page in enumerate(printed)
    ]
    body = body_type(line for page in pages for line in page)
    bookmarks = tuple(filter(None, map(tidy, facts["headings"])))
    writer = PdfWriter(paragraphs_of(without_running_heads(pages, body), body), body, bookmarks)
    content = Content("\n".join(writer.text), real_title(tidy(facts["title"])), bookmarks or tuple(writer.headings))
    return content, "".join(writer.markdown).lstrip("\n")
