"""RDF/XML and TriX."""

import re
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from pyoxigraph import Quad, RdfFormat, parse

from rorqual.read.rdf import legacy_xml, terms
from rorqual.read.rdf.report import Report
from rorqual.read.streams import Blocks, after, as_file, peek

MAX_ENTITY = 2000

_PROLOG = 200_000
_ENTITY = re.compile(r"""<!ENTITY\s+([^\s>]+)\s+(?:"([^"]*)"|'([^']*)')?""")
_DECLARATION = re.compile(rb"\s*<\?xml[^>]*>")
_END = re.compile(rb"(?:</[^<>]+|/)>(?:\s|<!--(?:(?!-->).)*-->)*$", re.DOTALL)


def rdf_xml(blocks: Blocks, base: str, root: str, report: Report) -> Iterator[Quad]:
    """Reading stops at the first error, as past one the parser makes triples up."""
    report.found("rdf/xml")
    blocks = _without_declaration(blocks)
    prolog, blocks = peek(blocks, _PROLOG)
    if not _has_modest_entities(prolog.decode(errors="replace")):
        report.cut_short("its entities are external, or expand too far")
        return
    tail = bytearray()
    blocks = legacy_xml.respelt(prolog, _watched(blocks, tail, len(prolog)), base)
    try:
        for quad in parse(as_file(blocks), RdfFormat.RDF_XML, base_iri=base, lenient=True):
            try:
                yield terms.checked(quad)
            except ValueError as error:
                report.error(error)
    except SyntaxError as error:
        report.cut_short(error)
        return
    # The parser takes a file that just stops for a whole one.
    is_closed = re.search(rb"(?i)</([\w.-]+:)?%b\s*>" % re.escape(root.encode()), tail)
    if not is_closed and not (b"</" not in tail and _END.search(tail)):
        report.cut_short("the XML ends before its root element does")


def trix(blocks: Blocks, report: Report) -> Iterator[Quad]:
    report.found("trix")
    reader = _Trix(report)
    parser = expat.ParserCreate("UTF-8")
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text.append
    parser.EntityDeclHandler = _refuse_entity
    try:
        for block in _without_declaration(blocks):
            parser.Parse(block)
            yield from reader.take()
        parser.Parse(b"", True)
    except (expat.ExpatError, SyntaxError) as error:
        report.cut_short(error)
    yield from reader.take()


class _Trix:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._quads: list[Quad] = []
        self._graph: Any = None
        self._terms: list[Any] | None = None
        self._attributes: dict[str, str] = {}
        self.text: list[str] = []

    def take(self) -> list[Quad]:
        quads = self._quads
        self._quads = []
        return quads

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self._attributes = attributes
        self.text.clear()
        if name == "graph":
            self._graph = None
        elif name == "triple":
            self._terms = []

    def end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        text = "".join(self.text)
        try:
            if name == "triple" and self._terms is not None:
                found = self._terms
                self._terms = None
                subject, predicate, value = found
                self._quads.append(Quad(subject, predicate, value, self._graph))
            elif name in ("uri", "id", "plainLiteral", "typedLiteral"):
                term = self._term(name, text)
                if self._terms is None:
                    self._graph = term
                else:
                    self._terms.append(term)
        except (ValueError, TypeError) as error:
            self._report.error(error)

    def _term(self, name: str, text: str) -> Any:
        if name in ("uri", "id"):
            return terms.iri(text.strip()) if name == "uri" else terms.blank(text.strip())
        return terms.literal(text, self._attributes.get("xml:lang"), self._attributes.get("datatype"))


def _refuse_entity(*declaration: object) -> None:
    raise SyntaxError("it declares entities")


def _has_modest_entities(prolog: str) -> bool:
    """Ontologies abbreviate namespaces by entities, so short ones inside the file are the one exception."""
    lengths: dict[str, int] = {}
    for declared in _ENTITY.finditer(prolog):
        value = declared[2] if declared[2] is not None else declared[3]
        if value is None:
            return False
        lengths[declared[1]] = len(value) + sum(lengths.get(name, 0) for name in re.findall(r"&([^\s;&]+);", value))
        if lengths[declared[1]] > MAX_ENTITY:
            return False
    return True


def _without_declaration(blocks: Blocks) -> Blocks:
    """The text is UTF-8 by now, whatever the declaration says."""
    start, blocks = peek(blocks, 1000)
    declaration = _DECLARATION.match(start)
    return after(declaration.end() if declaration else 0, blocks)


def _watched(blocks: Blocks, tail: bytearray, checked: int) -> Blocks:
    """Keep the stream's last bytes in `tail`, and let no entity be declared past the part that was checked."""
    position = 0
    for block in blocks:
        if b"<!ENTITY" in (tail[-7:] + block)[max(0, checked - position) :]:
            raise SyntaxError("it declares entities far into the file")
        position += len(block)
        tail[:] = (tail + block[-2000:])[-2000:]
        yield block
