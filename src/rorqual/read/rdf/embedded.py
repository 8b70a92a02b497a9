"""The data in an HTML page: JSON-LD, RDFa, microdata and microformats. A fault in one costs none of the others."""

import itertools
import re
from collections.abc import Callable, Iterator

from pyoxigraph import Quad
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.read.document import Document
from rorqual.read.html import items, tokenizer
from rorqual.read.html.json_ld import json_ld_texts
from rorqual.read.html.links import html_text
from rorqual.read.html.nesting import limit_nesting
from rorqual.read.html.tree import MAX_TREE_TEXT, Element
from rorqual.read.rdf import ckan_dcat, microdata, rdfa, terms
from rorqual.read.rdf.inlining import Contexts
from rorqual.read.rdf.json import script_quads
from rorqual.read.rdf.microformats import microformat_quads
from rorqual.read.rdf.report import Report

# Most pages have none of these, and then need no tree. A search is quick only if it starts with a fixed text.
_RDFA_SIGNS = [
    *(re.compile(name + rb"\s*+=") for name in (b"property", b"typeof", b"vocab")),
    re.compile(rb"""re[lv]\s*+=\s*+["']?[^"'<>:]{0,200}?(?::|license|describedby)"""),
]
_MICROFORMAT_SIGN = re.compile(
    rb"""class\s*+=\s*+["']?+(?:[^"'<>\s]{0,200}+\s++){0,50}?"""
    rb"(?:h-(?!full|auto|screen|fit|min|max|px|[dls]vh)(?:\d+-)?[a-z]|(?:vcard|vevent|hentry|hfeed|hrecipe|hreview|hproduct|hresume|adr|geo)\b)"
)
_BEARS_ON_HEAD = (b"ld+json", b"<base", b"<html")
_XML_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<\?xml")
_BETWEEN = rf"(?:\xef\xbb\xbf|\s++|<\?[^>]*+>|{tokenizer.COMMENT})*+"
_DOCTYPE = r"<!doctype[^>\[]*+(?:\[[^\]]*+\]\s*+)?>"  # As in XML, it may have an internal subset.
_ROOT = rf"<html{tokenizer.END_OF_NAME}{tokenizer.ATTRIBUTES}{tokenizer.CLOSE}"
_OPENING = re.compile(f"{_BETWEEN}({_DOCTYPE})?{_BETWEEN}({_ROOT})?".encode())
_VERSION = re.compile(rb"x?html(?: 4\.01)?\+rdfa(?: 1\.\d)?")
# Only names that XML allows, or the `<br\/>` of a JSON-LD string would get an end tag.
_SELF_CLOSED = re.compile(
    rf"<(?!(?:{'|'.join(tokenizer.VOID)}){tokenizer.END_OF_NAME})([\w:.-]++){tokenizer.END_OF_NAME}"
    rf"{tokenizer.ATTRIBUTES}[{tokenizer.SPACE}]*+/>"
)


def embedded_quads(document: Document, contexts: Contexts, report: Report) -> Iterator[Iterator[Quad]]:
    """One run of quads for each syntax that the page uses."""
    is_ascii_based = b"\0" not in document.body[:100]
    source = (document.body if is_ascii_based else html_text(document)[0].encode()).lower()
    has_json = b"ld+json" in source
    has_items = b"itemscope" in source
    version = _rdfa_version(source)
    declares_rdfa = bool(version)
    has_rdfa = declares_rdfa or any(sign.search(source) for sign in _RDFA_SIGNS)
    has_classes = _MICROFORMAT_SIGN.search(source)
    is_dataset = ckan_dcat.is_dataset_page(document.body)
    needs_body = has_items or has_classes or is_dataset or declares_rdfa
    if not (has_json or has_rdfa or needs_body):
        return
    text = html_text(document)[0]
    if len(text) > MAX_TREE_TEXT:
        report.cut_short(f"a page is read for data up to {MAX_TREE_TEXT:,} characters")
    text = text[:MAX_TREE_TEXT]
    is_xhtml = "xhtml" in (document.media_type or "") or declares_rdfa or bool(_XML_DECLARATION.match(source))
    root = None if needs_body else _head_alone(text, source, is_xhtml)
    if root is None:
        text = _tidied(text, is_xhtml)
        root = _tree(text)
    # One walk of the tree serves all syntaxes, and Python sees only the elements that may say something.
    wanted = {"base": True, "script[type]": has_json, rdfa.SELECTOR: has_rdfa, items.SELECTOR: has_items}
    nodes = root.css(",".join(selector for selector in wanted if wanted[selector]))
    elements = [(node, node.attributes) for node in {node.mem_id: node for node in nodes}.values()]
    base = _base(elements, document.url)
    if has_json:
        blocks = (script_quads(script, base, contexts, report) for script in json_ld_texts(elements))
        yield itertools.chain.from_iterable(blocks)
    if has_rdfa:
        is_1_0 = version.endswith(b"1.0")
        reader = rdfa.Rdfa(document.url, base, report, is_1_0=is_1_0, is_xhtml1=version.startswith(b"xhtml"))
        yield _guarded("rdfa", lambda: reader.quads(elements), report)
    if has_items:
        yield _guarded(
            "microdata", lambda: microdata.Microdata(items.PageItems(root, elements), base, report).quads(), report
        )
    if has_classes:
        yield _guarded("microformats", lambda: microformat_quads(text, document.url), report)
    if is_dataset:
        yield _guarded("ckan-page", lambda: ckan_dcat.page_quads(root, document.url), report)


def _rdfa_version(source: bytes) -> bytes:
    """Such as `xhtml+rdfa 1.0`, if the root's `version` or else the doctype says so. `source` is in lower case."""
    opening = _OPENING.match(source)
    assert opening is not None
    doctype, root = opening.groups(default=b"")
    if b"+rdfa" not in doctype and b"+rdfa" not in root:
        return b""
    stated = tokenizer.parse_tag(root.decode(errors="replace"))[1].get("version", "") if root else ""
    version = _VERSION.search(stated.encode()) or _VERSION.search(doctype)
    return version[0] if version else b""


def _tidied(text: str, is_xhtml: bool) -> str:
    return limit_nesting(_with_end_tags(text) if is_xhtml else text)


def _tree(text: str) -> LexborNode:
    root = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None
    return root


def _head_alone(text: str, source: bytes, is_xhtml: bool) -> LexborNode | None:
    """The tree of the head, if the rest adds nothing. That is where most sites put all their markup."""
    end = text.find("</head>")
    rest = source.partition(b"</head>")[2]
    if end < 0 or any(sign.search(rest) for sign in _RDFA_SIGNS) or any(sign in rest for sign in _BEARS_ON_HEAD):
        return None
    # The `hr` starts the body, unless that `</head>` was in a script or the head had ended before.
    root = _tree(_tidied(f"{text[:end]}</head><hr>", is_xhtml))
    body = root.last_child
    is_whole = body is not None and body.html == "<body><hr></body>"
    return root if is_whole and root.attributes.keys().isdisjoint(("property", "rel", "rev", "vocab")) else None


def _with_end_tags(text: str) -> str:
    """XHTML is often sent as text/html, and an HTML parser would leave its `<span/>` open."""
    parts = []
    copied = 0
    searched = 0
    while (end := text.find("/>", searched)) >= 0:
        start = text.rfind("<", searched, end)
        # XML has no `<` inside a tag. Stopping at the next one keeps the time linear.
        searched = text.find("<", end)
        if searched < 0:
            searched = len(text)
        if start >= 0 and (tag := _SELF_CLOSED.match(text, start, searched)):
            parts.append(f"{text[copied : tag.end() - 2]}></{tag[1]}>")
            copied = tag.end()
    return "".join([*parts, text[copied:]])


def _base(elements: list[Element], url: str) -> str:
    declared = next((attrs["href"] or "" for node, attrs in elements if "href" in attrs and node.tag == "base"), None)
    return ((declared is not None and terms.iri_or_none(terms.join(url, declared))) or terms.iri(url)).value


def _guarded(syntax: str, read: Callable[[], Iterator[Quad]], report: Report) -> Iterator[Quad]:
    try:
        quads = read()
        for first in itertools.islice(quads, 1):
            report.found(syntax)
            yield first
        yield from quads
    except Exception as error:  # mf2py's are of no one kind.
        report.cut_short(f"{syntax}: {error!r}")
