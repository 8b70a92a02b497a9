"""The text of PDF files."""

from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.files.reader import read_file
from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.text.inline import without_controls
from rorqual.read.text.titles import real_title

_LIGATURES = str.maketrans(dict(zip("ﬀﬁﬂﬃﬄ", ("ff", "fi", "fl", "ffi", "ffl"), strict=True)))


def pdf_content(document: Document) -> Content | None:
    """None if the file is damaged or needs a password. Past a limit, the text is that of the pages before."""
    answers = read_file(document, "text", MAX_TREE_TEXT).parts
    if not answers:
        return None
    facts, *pages = answers
    lines = (line for page in pages for line in map(_tidy, page.splitlines()) if line)
    title = _tidy(facts["title"])
    headings = tuple(filter(None, map(_tidy, facts["headings"])))
    return Content("\n".join(lines), real_title(title), headings)


def _tidy(line: str) -> str:
    # PDFium joins a word that was hyphenated, and leaves U+FFFE or U+0002 in its place.
    line = without_controls(" ".join(line.split())).replace("\ufffe", "").encode(errors="replace").decode()
    return line if line.isascii() else line.translate(_LIGATURES)
