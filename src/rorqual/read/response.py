"""Choosing the reader for a response by its content, and adding what its headers say."""

import re
from collections.abc import Iterable, Sequence

from rorqual.model.http import HTML_TYPES, Head
from rorqual.model.records import Link, Reading
from rorqual.model.regex import lazy_regex
from rorqual.model.request_key import url_of
from rorqual.model.vocabulary import LINK_KIND_NAMED, LinkKind, Role, plain
from rorqual.policy.robots import page_directives, product_token
from rorqual.policy.schemes import is_web
from rorqual.read import body, css, encoding, javascript, referrers
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document, Reader
from rorqual.read.headers import header_references, location
from rorqual.read.html.links import html_text, read_html
from rorqual.read.references import Reference, label, one_line
from rorqual.read.sitemaps import read_llms_txt, read_url_list, read_xml, root_of

_UNKNOWN_TYPES = (None, "unknown/unknown", "application/unknown")
_NEVER_READ = ("image/", "audio/", "video/", "font/")
# From the MIME Sniffing standard, with the tags that pages without a head start with.
_HTML_START = lazy_regex(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p"
    rb"|!--|meta|link|img|ul|frameset)[\s>]",
    re.IGNORECASE,
)
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<|\xff\xfe|\xfe\xff|\0<")
_RSS_1 = b"purl.org/rss/1.0/"  # Other RDF may be no more than the licence of an HTML page.
_LISTING = re.compile(rb"<(?:urlset|sitemapindex|rss|feed)[\s>]|<rdf:RDF\s[^<>]*?%b" % re.escape(_RSS_1))
_PROLOG = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s++|<\?[^>]*+>|<!--(?:[^-]++|-(?!->))*+-->)*+")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_LISTING_TYPES = {
    "urlset": "application/xml",
    "sitemapindex": "application/xml",
    "rss": "application/rss+xml",
    "feed": "application/atom+xml",
    "rdf": "application/rdf+xml",
}


def bytes_to_read(media_type: str | None, has_own_readers: bool) -> int:
    """How much of a body to hold in memory for its reader."""
    is_opaque = media_type and media_type.startswith(_NEVER_READ) and not media_type.endswith("+xml")
    return 0 if is_opaque and not has_own_readers else MAX_READ_SIZE


def is_html(document: Document) -> bool:
    if document.media_type in _UNKNOWN_TYPES:
        return bool(_HTML_START.match(document.body, 0, 1445))
    return document.media_type in HTML_TYPES


def text_of(document: Document) -> str:
    """Any document as text, in the encoding that a browser would choose."""
    if is_html(document):
        return html_text(document)[0]
    name = encoding.certain_encoding(document.body, document.charset) or encoding.xml_encoding(document.body)
    return encoding.decode(document.body, name) if name else encoding.detect(document.body)[0]


def read_response(head: Head, document: Document, readers: Sequence[Reader] = ()) -> Reading:
    if redirect := location(head):
        link = document.linker().link_for(redirect)
        return Reading((link,) if link else ())
    reading = _read_by_user_readers(readers, document) if readers else None
    if reading is None:
        reading = read_body(document) if is_web(document.url) else _read_other_protocol(head, document)
    if head.status >= 400:
        return reading._replace(links=(), problem=None)  # An error page's links are a template's.
    if "link" in head or "refresh" in head:
        reading = _with_header_links(reading, head, document)
    if "referrer-policy" in head and any(map(referrers.withholds, head.tokens("referrer-policy")[-1:])):
        reading = reading._replace(links=referrers.withheld(reading.links, document.url))
    if "x-robots-tag" in head:
        directives = page_directives(head.all("x-robots-tag"), product_token(document.settings.user_agent))
        reading = reading._replace(robots=" ".join(sorted(directives.union(reading.robots.split()))))
    if reading.language is None and (language := head.get("content-language")):
        reading = reading._replace(language=one_line(language.partition(",")[0], 50))
    return reading


def read_body(document: Document) -> Reading:
    if document.body.startswith(body.GZIP_MAGIC):
        return _read_compressed(document)
    if document.file_links is not None:
        return _reading_of(map(Reference, document.file_links), document, None)
    if is_html(document):
        # Scripts that write sitemaps and feeds often leave the server's default type in place.
        listing = _read_labelled_xml(document) if _may_be_listing(document.body) else None
        return listing or (_read_unlabelled_sitemap(document) or read_html(document))
    if document.media_type == "text/css" or _is_unlabelled(document, ".css"):
        text, name = css.decode(document.body, document.charset)
        return _reading_of(css.references(text), document, name)
    if javascript.is_script_type(document.media_type or "") or _is_unlabelled(document, ".js", ".mjs"):
        source = document.body.decode(errors="replace")  # A module is UTF-8, whatever its label says.
        return _reading_of(javascript.references(source), document, _text_encoding(document))
    reading = _read_labelled_xml(document) if _XML_START.match(document.body, 0, 1024) else None
    if reading is None and (document.media_type or "").endswith("xml") and b"<html" in document.body[:1024]:
        return read_html(document._replace(media_type="application/xhtml+xml"))
    return reading or _read_unlabelled_sitemap(document) or Reading(encoding=_text_encoding(document))


def _may_be_listing(start: bytes) -> bool:
    prolog = _PROLOG.match(start, 0, 100_000)
    after = prolog.end() if prolog else 0
    return start.startswith(_UTF16_MARKS) or bool(_LISTING.search(start, after, after + 600))


def _read_labelled_xml(document: Document) -> Reading | None:
    """A feed or a sitemap that is sent as a page gets the type that it should have had."""
    reading = read_xml(document)
    if reading is None or document.media_type not in (*HTML_TYPES, *_UNKNOWN_TYPES, "text/plain"):
        return reading
    root = root_of(document) or ""
    is_other_rdf = root == "rdf" and _RSS_1 not in document.body[:10_000]
    return reading if is_other_rdf else reading._replace(proper_type=_LISTING_TYPES.get(root))


def _read_other_protocol(head: Head, document: Document) -> Reading:
    from rorqual.read import protocols  # noqa: PLC0415

    if head.status != 200:
        return Reading()
    if protocols.has_own_form(document.url):
        return protocols.read(document)
    reading = read_body(document)
    return reading if reading.title else reading._replace(title=protocols.file_title(document.url))


def _read_by_user_readers(readers: Sequence[Reader], document: Document) -> Reading | None:
    given = document._replace(role=plain(document.role))
    for reader in readers:
        try:
            if (answer := reader(given)) is not None:
                return _tidied(answer, document)
        except (Exception, SystemExit) as error:
            error.add_note(f"in {getattr(reader, '__name__', type(reader).__name__)!a}")
            raise
    return None


def _tidied(reading: Reading, document: Document) -> Reading:
    """A user's reader may give relative links and untidy text."""
    if not isinstance(reading, Reading):
        raise TypeError(f"a reader gives a Reading or None, not a {type(reading).__name__}")
    linker = document.linker()
    for link in reading.links:
        target, kind, rel, language = Link(link) if isinstance(link, str) else link
        if not (isinstance(kind, str) and kind in LINK_KIND_NAMED):
            raise ValueError(f"a link's kind is one of {tuple(LinkKind)}, not {kind!r}")
        linker.add(Reference(target, LINK_KIND_NAMED[kind], label(rel), label(language)))
    texts = [one_line(text and text.encode(errors="replace").decode()) for text in reading[1:7]]
    title, description, keywords, language_tag, canonical, name = texts
    return Reading(linker.links, title, description, keywords, language_tag, canonical, name, label(reading.robots))


def _read_compressed(document: Document) -> Reading:
    """A gzip file is opened only if it is a sitemap or a feed."""
    start = body.measure(body.inflate(iter([document.body[:4096]])), keep=1024, limit=1024).start
    is_listing = _LISTING.search(start) or (document.role == Role.SITEMAP and not start.startswith(body.GZIP_MAGIC))
    if not is_listing:
        return Reading()
    content = body.measure(body.inflate(iter([document.body])), keep=MAX_READ_SIZE, limit=MAX_READ_SIZE)
    inner = document._replace(body=content.start, media_type=None, charset=None)
    reading = read_xml(inner) or read_url_list(inner) or Reading()
    return reading._replace(problem="too-large-to-read") if content.size > MAX_READ_SIZE else reading


def _read_unlabelled_sitemap(document: Document) -> Reading | None:
    if document.url.partition("?")[0].endswith("/llms.txt"):  # Many sites answer any unknown address with a page.
        return None if document.body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") else read_llms_txt(document)
    is_sitemap = document.role == Role.SITEMAP or "sitemap" in document.url.rpartition("/")[2].lower()
    return read_url_list(document) if is_sitemap and b"<" not in document.body[:1024] else None


def _reading_of(references: Iterable[Reference], document: Document, name: str | None) -> Reading:
    """`name` is that of its encoding."""
    linker = document.linker()
    for reference in references:
        linker.add(reference)
    return Reading(linker.links, encoding=name, problem="too-many-links" if linker.overflowed else None)


def _is_unlabelled(document: Document, *endings: str) -> bool:
    is_unlabelled = document.media_type in (*_UNKNOWN_TYPES, "text/plain")
    return is_unlabelled and document.url.partition("?")[0].endswith(endings)


def _text_encoding(document: Document) -> str | None:
    is_text = document.charset or (document.media_type or "").startswith("text/")
    return encoding.certain_encoding(document.body, document.charset) if is_text else None


def _with_header_links(reading: Reading, head: Head, document: Document) -> Reading:
    linker = document.linker()
    for reference in header_references(head):
        linker.add(reference)
    canonical = next((url_of(link.target) for link in linker.links if "canonical" in link.rel.split()), None)
    links = tuple(dict.fromkeys((*linker.links, *reading.links)))
    return reading._replace(links=links, canonical=reading.canonical or canonical)
