"""anydoc's model of a document as HTML, so that its text and Markdown are made just as a page's are."""

from collections.abc import Iterable, Iterator
from html import escape

import anydoc


class HtmlWriter:
    """It writes piece by piece, so that the caller can stop at any size. `links` collects the targets met."""

    def __init__(self, kind: str | None) -> None:
        self.links: list[str] = []
        self._kind = kind
        self._note_numbers: dict[str | None, int] = {}

    def document(self, document: anydoc.Document) -> Iterator[str]:
        notes = document.notes
        self._note_numbers = {note.id: number for number, note in enumerate(notes, 1)}
        yield from self._blocks(document.blocks)
        if notes:
            yield "<hr><ol>"
            for note in notes:
                yield from self._container("li", note.blocks)
            yield "</ol>"

    def _blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        for block in blocks:
            match block.kind:
                case "heading":
                    level = min(block.level or 1, 6)
                    yield f"<h{level}>{self._inline(block.content)}</h{level}>"
                case "paragraph":
                    yield f"<p>{self._inline(block.content)}</p>"
                case "list" if listing := block.list:
                    tag = "ul" if listing.marker == "bullet" else "ol"
                    yield f'<{tag} start="{listing.start}">'
                    for item in listing.items:
                        yield from self._container("li", item.blocks)
                    yield f"</{tag}>"
                case "table" if table := block.table:
                    yield from self._table(table)
                case "block_quote":
                    yield from self._container("blockquote", block.blocks or [])
                case "code_block":
                    yield f'<pre data-language="{escape(block.lang or "")}">{escape(block.text or "")}</pre>'
                case "math":
                    yield f"<p>{_formula(block.text)}</p>"
                case "rule":
                    yield "<hr>"

    def _container(self, tag: str, blocks: list[anydoc.Block]) -> Iterator[str]:
        if len(blocks) == 1 and blocks[0].kind == "paragraph":  # As a block, each cell would get a line of the text.
            yield f"<{tag}>{self._inline(blocks[0].content)}</{tag}>"
        else:
            yield f"<{tag}>"
            yield from self._blocks(blocks)
            yield f"</{tag}>"

    def _table(self, table: anydoc.Table) -> Iterator[str]:
        """Empty rows and columns are left out, since a sheet can have millions."""
        rows = [cells for row in table.grid if (cells := _filled_cells(row))]
        columns = sorted({column for cells in rows for column in cells})
        yield '<table role="presentation">' if table.kind == "layout" else "<table>"
        for number, cells in enumerate(rows):
            tag = "th" if number == 0 and table.header_rows else "td"
            yield "<tr>"
            for column in columns:
                yield from self._container(tag, cells.get(column, []))
            yield "</tr>"
        yield "</table>"

    def _inline(self, content: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._span, content or ()))

    def _span(self, span: anydoc.Inline) -> str:
        match span.kind:
            case "text":
                return _styled(escape(span.text or "", quote=False), span.style)
            case "link":
                text = self._inline(span.content)
                if reference := self._reference(span.target):
                    self.links.append(reference)
                    return f'<a href="{escape(reference)}">{text}</a>'
                return text
            case "image":
                source = span.source.url if span.source else None
                return f'<img src="{escape(source or "")}" alt="{escape(span.alt or "")}">'
            case "note_ref" if number := self._note_numbers.get(span.note_id):
                return f"[{number}]"
            case "line_break":
                return "<br>"
            case "math":
                return _formula(span.text)
            case "checkbox":
                return "☑ " if span.checked else "☐ "
        return ""

    def _reference(self, target: anydoc.LinkTarget | None) -> str | None:
        """None for a link that stays inside the file, as all relative ones do in an EPUB."""
        if target is None or target.kind == "anchor" or (target.kind == "relative" and self._kind == "epub"):
            return None
        if self._kind in ("odt", "ods", "odp"):
            return target.value.removeprefix("../")  # OpenDocument takes the file itself for a folder.
        return target.value


def _filled_cells(row: list[anydoc.CellSlot]) -> dict[int, list[anydoc.Block]]:
    """By column. A cell that spans several places is in the first of them."""
    contents = ((column, cell.blocks) for column, slot in enumerate(row) if (cell := slot.cell))
    return {column: blocks for column, blocks in contents if not all(map(_is_empty, blocks))}


def _is_empty(block: anydoc.Block) -> bool:
    return block.kind == "paragraph" and not block.content


def _styled(text: str, style: anydoc.Style | None) -> str:
    if style:
        for tag, applies in (("code", style.code), ("s", style.strike), ("i", style.italic), ("b", style.bold)):
            if applies:
                text = f"<{tag}>{text}</{tag}>"
    return text


def _formula(tex: str | None) -> str:
    source = escape(tex or "")
    return f'<math alttext="{source}"><mtext>{source}</mtext></math>'
