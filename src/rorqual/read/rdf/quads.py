"""All the quads of one response: unpacked, in whatever syntax, or embedded in a page."""

import codecs
import itertools
from collections.abc import Iterator

from pyoxigraph import Quad

from rorqual.model.text import codec_for
from rorqual.read import encoding, xml
from rorqual.read.body import MAX_READ_SIZE, DecodeError
from rorqual.read.document import Document
from rorqual.read.rdf import ckan_dcat, hdt, json, results, sniff, sparql, terms, turtle
from rorqual.read.rdf.embedded import embedded_quads
from rorqual.read.rdf.inlining import Contexts
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.xml import rdf_xml, trix
from rorqual.read.streams import Blocks, peek
from rorqual.read.unpack import LimitError, Unpacker

_UTF_32 = {
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **{"<".encode(name): name for name in ("utf-32-le", "utf-32-be")},
}


def quads_of(
    document: Document, blocks: Blocks, size: int, contexts: Contexts, report: Report
) -> Iterator[Iterator[Quad]]:
    """One run of quads for each file or block, as that is how far a blank node's label holds.

    The body comes as `blocks`, not in `document`. Each run must be used up before the next is asked for.
    """
    name = document.url.partition("?")[0]
    try:
        for member in Unpacker(size, report.cut_short).members(name, blocks):
            # The headers describe the packed file, not what is in it.
            inner = document if member.name == name else document._replace(media_type=None, charset=None, context=None)
            for run in _runs(inner, member.name, member.blocks, contexts, report):
                yield _guarded(run, report)
    except (LimitError, DecodeError) as error:
        report.cut_short(error)


def _runs(
    document: Document, name: str, blocks: Blocks, contexts: Contexts, report: Report
) -> Iterator[Iterator[Quad]]:
    start, blocks = peek(blocks, sniff.HEAD)
    if wide := _UTF_32.get(start[:4]):  # XML allows it, though the Web's list of encodings has left it out.
        start, blocks = peek(map(str.encode, codecs.iterdecode(blocks, wide, "replace")), sniff.HEAD)
    if sniff.is_plainly_html(start) and not document.context:
        yield from _page_runs(document, blocks, contexts, report)
        return
    base = terms.iri(document.url).value
    if start.startswith(hdt.MAGIC):
        yield hdt.hdt_quads(blocks, base, report)
        return
    # Servers add a charset to everything, and RDF is UTF-8 unless its own bytes say otherwise.
    marked = encoding.certain_encoding(start, None) or encoding.xml_encoding(start)
    charset = marked or (encoding.UTF8 if encoding.guess(start)[1] == encoding.UTF8 or start.isascii() else None)
    charset = charset or encoding.encoding_named(document.charset) or encoding.UTF8
    text = encoding.decode(start, charset)
    if len(start) == sniff.HEAD and 2 * sniff.preamble(text) > len(text):
        longer, blocks = peek(blocks, sniff.MAX_PREAMBLE)
        text = encoding.decode(longer, charset)
        text = text[sniff.preamble(text) :][: sniff.HEAD]
    format = results.format_of(text)
    # Any table may have columns called s, p and o.
    if format and (format != "csv" or sparql.ResultPage.at(document.url)):
        yield results.result_quads(_whole(blocks, json.MAX_SIZE, report), format, report)
        return
    if ckan_dcat.is_reply(text, document.url):
        yield ckan_dcat.dataset_quads(_whole(blocks, json.MAX_SIZE, report), document.url, report)
        return
    syntax = "json" if document.context else sniff.syntax_of(text, name, document.media_type)
    if syntax == "html":
        yield from _page_runs(document, blocks, contexts, report)
        return
    blocks = _as_utf8(blocks, charset, has_mark=start.startswith(codecs.BOM_UTF8))
    if syntax == "json":
        is_labelled = document.media_type == "application/ld+json" or name.endswith(".jsonld")
        content = _whole(blocks, json.MAX_SIZE, report)
        yield json.json_quads(content, base, contexts, report, document.context, is_labelled=is_labelled)
    elif syntax == "rdf/xml":
        yield rdf_xml(blocks, base, xml.root_name(text) or "", report)
    elif syntax == "trix":
        yield trix(blocks, report)
    elif syntax == "n3":
        yield turtle.n3(blocks, base, report)
    elif syntax:
        yield turtle.statements(blocks, base, report)
    else:
        if len(start) < sniff.HEAD:
            _whole(blocks, MAX_READ_SIZE, report)  # It may be unrecognisable because it is damaged.
        if sniff.is_labelled(document.media_type) and sniff.preamble(text) < len(text):
            report.error(f"it is sent as {document.media_type}, but does not begin like RDF")


def _page_runs(document: Document, blocks: Blocks, contexts: Contexts, report: Report) -> Iterator[Iterator[Quad]]:
    media_type = document.media_type if "xhtml" in (document.media_type or "") else "text/html"
    page = document._replace(body=_whole(blocks, MAX_READ_SIZE, report), media_type=media_type)
    return embedded_quads(page, contexts, report)


def _guarded(quads: Iterator[Quad], report: Report) -> Iterator[Quad]:
    try:
        yield from quads
    except DecodeError as error:
        report.cut_short(error)
    except MemoryError:  # How Oxigraph refuses a long token.
        report.cut_short(f"a term is longer than {turtle.MAX_LINE:,} bytes, or its quotes are not closed")


def _whole(blocks: Blocks, limit: int, report: Report) -> bytes:
    content = bytearray()
    try:
        for block in blocks:
            content += block
            if len(content) > limit:
                raise DecodeError(f"a file in this syntax is read up to {limit:,} bytes")
    except DecodeError as error:
        report.cut_short(error)
    return bytes(content)


def _as_utf8(blocks: Blocks, charset: str, *, has_mark: bool) -> Blocks:
    if charset == encoding.UTF8 and not has_mark:
        return blocks
    texts = filter(None, map(codec_for(charset).incrementaldecoder("replace").decode, blocks))
    first = (text.removeprefix("\ufeff") for text in itertools.islice(texts, 1))
    return map(str.encode, itertools.chain(first, texts))
