"""Text files."""

import re

from rorqual.model.media import UNLABELLED
from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.response import text_of
from rorqual.read.text.inline import fenced, without_controls

_NOT_FOR_READING = re.compile(r"text/(?:x-)?(?:css|javascript|ecmascript|xml|turtle|n3|event-stream|.*\+.*)")
_TEXT_ENDINGS = (".txt", ".text", ".md", ".markdown", ".rst", ".csv", ".tsv", "/readme")
_BINARY = re.compile("[\0-\x06\x10-\x19\x1c-\x1f]")
_HEADING_OR_CODE = re.compile(r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|^#{1,6} +(\S.*)", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?:#.*\n|\n)*+[\w-]+ *[:=].*\n(?:.*\n)*?\1 *\n+")  # YAML or TOML.
_TITLE = re.compile(r"^title *[:=] *(?:[>|][-+]? *\n +)?(\S.*)", re.MULTILINE)
_LANGUAGES = {"text/csv": "csv", "text/tab-separated-values": "tsv"}


def is_plain(document: Document) -> bool:
    kind = document.media_type
    if kind in UNLABELLED:
        is_text = kind is None or _path(document).endswith(_TEXT_ENDINGS)
    else:
        is_text = kind is not None and kind.startswith("text/") and not _NOT_FOR_READING.fullmatch(kind)
    # Servers call any file that they do not know text/plain.
    start = text_of(document._replace(body=document.body[:2048])) if is_text else ""
    return is_text and len(_BINARY.findall(start)) <= len(start) // 200


def plain_content(document: Document) -> Content:
    text, title = _text_and_title(document)
    found = _HEADING_OR_CODE.findall(text) if _is_markdown(document) else []
    headings = tuple(heading[:500].rstrip("# ") for _, heading in found if heading)
    return Content(text, title or next(iter(headings), None), headings)


def plain_markdown(document: Document) -> str:
    """A fence keeps the file's columns and line breaks, and keeps its text from being read as markup."""
    text, _ = _text_and_title(document)
    return text if _is_markdown(document) or not text else fenced(text, _LANGUAGES.get(document.media_type or "", ""))


def _text_and_title(document: Document) -> tuple[str, str | None]:
    """A Markdown file's front matter is about the text, and no part of it."""
    text = re.sub("\r\n?|[\f\v\x85]", "\n", text_of(document)[:MAX_TREE_TEXT])
    text = without_controls(text).rstrip().lstrip("\n")
    front = _FRONT_MATTER.match(text, 0, 20_000) if _is_markdown(document) else None
    if front is None:
        return text, None
    title = _TITLE.search(front[0])
    return text[front.end() :], title and title[1].strip(" '\"")[:500]


def _is_markdown(document: Document) -> bool:
    return document.media_type in ("text/markdown", "text/x-markdown") or _path(document).endswith((".md", ".markdown"))


def _path(document: Document) -> str:
    return document.url.partition("?")[0].lower()
