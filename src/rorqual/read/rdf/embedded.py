"""The data in an HTML page: JSON-LD, RDFa, microdata and microformats. A fault in one costs none of the others."""

import itertools
import re
from collections.abc import Callable, Iterator

from pyoxigraph import Quad
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.read.document import Document
from rorqual.read.html import html_text
from rorqual.read.nesting import tamed
from rorqual.read.rdf import ckan, terms
from rorqual.read.rdf.json import Contexts, json_quads
from rorqual.read.rdf.microdata import Microdata
from rorqual.read.rdf.microformats import microformat_quads
from rorqual.read.rdf.rdfa import Rdfa
from rorqual.read.rdf.report import Report
from rorqual.read.tree import MAX_TREE_TEXT

# Most pages have none of these, and then need no tree.
_RDFA_SIGN = re.compile(
    r"""(?:property|typeof|vocab)\s*+=|re[lv]\s*+=\s*+["']?[^"'<>:]{0,200}?(?::|license|describedby)|\+rdfa"""
)
_MICROFORMAT_SIGN = re.compile(
    r"""class\s*+=\s*+["']?(?:[^"'<>]{0,500}\s)?"""
    r"(?:h-(?!full|auto|screen|fit|min|max|px|[dls]vh)(?:\d+-)?[a-z]|(?:vcard|vevent|hentry|hfeed|hrecipe|hreview|hproduct|hresume|adr|geo)\b)"
)
_SELF_CLOSED = re.compile(
    r"""<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)\b)([\w:.-]++)"""
    r"""((?>[^<>"'/]++|"[^"<]*+"|'[^'<]*+'|/(?!>))*+)/>"""
)
_SCRIPT_WRAPPER = re.compile(
    r"^\s*+(?:<!--|(?://|/\*)?\s*+<!\[CDATA\[(?:\s*+\*/)?)|(?://|/\*)? ?(?:-->|\]\]>)(?: ?\*/)?\s*+$"
)


def embedded_quads(document: Document, contexts: Contexts, report: Report) -> Iterator[Iterator[Quad]]:
    """One run of quads for each syntax that the page uses."""
    text = html_text(document)[0]
    lowered = text.lower()
    has_json, has_items = "ld+json" in lowered, "itemscope" in lowered
    has_rdfa, has_classes = _RDFA_SIGN.search(lowered), _MICROFORMAT_SIGN.search(lowered)
    is_dataset = ckan.is_dataset_page(document.body)
    if not (has_json or has_items or has_rdfa or has_classes or is_dataset):
        return
    if len(text) > MAX_TREE_TEXT:
        report.cut_short(f"a page is read for data up to {MAX_TREE_TEXT:,} characters")
    start = lowered[:2000]
    # XHTML is often sent as text/html, and an HTML parser would leave its `<span/>` open.
    is_xhtml = "xhtml" in (document.media_type or "") or "+rdfa" in start or start.lstrip().startswith("<?xml")
    text = tamed(_SELF_CLOSED.sub(r"<\1\2></\1>", text[:MAX_TREE_TEXT]) if is_xhtml else text[:MAX_TREE_TEXT])
    root = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    declared = root.css_first("base[href]")
    base = terms.join(document.url, declared.attrs.get("href") or "") if declared else document.url
    base = (terms.iri_or_none(base) or terms.iri(document.url)).value
    rdfa = Rdfa(document.url, base, report, is_1_0="+rdfa 1.0" in start, is_xhtml1="xhtml+rdfa" in start)
    if has_json:
        yield itertools.chain.from_iterable(json_quads(script, base, contexts, report) for script in _scripts(root))
    if has_rdfa:
        yield _guarded("rdfa", lambda: rdfa.quads(root), report)
    if has_items:
        yield _guarded("microdata", lambda: Microdata(root, base, report).quads(), report)
    if has_classes:
        yield _guarded("microformats", lambda: microformat_quads(text, document.url), report)
    if is_dataset:
        yield _guarded("ckan-page", lambda: ckan.page_quads(root, document.url), report)


def _scripts(root: LexborNode) -> Iterator[str]:
    for script in root.css("script[type]"):
        if (script.attrs.get("type") or "").partition(";")[0].strip().lower() == "application/ld+json":
            yield _SCRIPT_WRAPPER.sub("", script.text())


def _guarded(syntax: str, read: Callable[[], Iterator[Quad]], report: Report) -> Iterator[Quad]:
    try:
        for quad in read():
            report.found(syntax)
            yield quad
    except Exception as error:  # mf2py's are of no one kind.
        report.cut_short(f"{syntax}: {error!r}")
