"""Documents that list URLs: sitemaps, sitemap indexes, llms.txt, RSS and Atom feeds; and SVG's references."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from rorqual.model.records import Reading
from rorqual.model.regex import lazy_regex
from rorqual.model.vocabulary import LinkKind, Reason
from rorqual.policy.urls import parse, resolve
from rorqual.read import xml
from rorqual.read.document import Document
from rorqual.read.html.elements import element_references
from rorqual.read.references import Linker, Reference, label, one_line

_ABSOLUTE_URL = re.compile(r"https?://\S+", re.IGNORECASE)
# A Markdown link. Its text and its target may each hold one pair of brackets.
_MARKDOWN_LINK = lazy_regex(
    r"(?<![!\\])\[(?:\\.|[^][\\\n]|\[[^][\n]*+\])*+\]\( *+(?:<([^<>\n]++)>|((?:\\.|[^\s()\\]|\([^\s()]*+\))++))"
)
_IMAGE = re.compile(r"!\[[^]\n]{0,500}+\]\([^)\n]{0,2000}+\)")
# The definition of a reference, or an address in the text.
_OTHER_LINK = lazy_regex(
    r"^ *+\[[^]^\n]++\]: *+<?([^\s<>]++)|(https?://[^\s<>()*`]*[^\s<>()*`:,.;!?'\"])", re.MULTILINE
)
_FENCED_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_BASE_URL = re.compile(r"^Base URL: *(https?://\S+)", re.MULTILINE)
_EXTENSIONS = ("image", "video", "news", "pagemap")


def root_of(document: Document) -> str | None:
    return xml.root_name(xml.decode(document.body[:200_000], document.charset)[0])


def read_xml(document: Document) -> Reading | None:
    """The links of an XML document of a known kind, whatever its name and media type."""
    root = root_of(document)
    readers = {"urlset": _in_urlset, "sitemapindex": _in_index, "svg": _in_svg}
    references_of = _InFeed() if root in ("rss", "rdf", "feed") else readers.get(root or "")
    if references_of is None:
        return None
    text, encoding = xml.decode(document.body, document.charset)
    linker = document.linker()
    title = None
    problem = None
    dates = _Dates(linker)

    def visit(path: list[str], namespace: str, attributes: Mapping[str, str], content: str, base: str) -> None:
        nonlocal title
        if path[-1] == "title" and title is None and path[-2:-1] in (["channel"], ["feed"], ["svg"]):
            title = one_line(content)
        references = references_of(path, namespace, attributes, content.strip())
        if base != document.url:
            references = _under(base, references, is_svg=root == "svg")
        for reference in references:
            linker.add(reference)
            dates.found(reference)
        dates.visit(path, content)
        if linker.overflowed:
            raise xml.StopReading

    try:
        xml.walk(text, document.url, visit)
    except xml.TooNestedError:
        problem = "too-nested"
    problem = "too-many-links" if linker.overflowed else problem
    return Reading(linker.links, title, encoding=encoding, problem=problem, dates=tuple(dates.by_url.items()))


def read_url_list(document: Document) -> Reading | None:
    """A sitemap in text form: one URL a line."""
    text, encoding = xml.decode(document.body, document.charset)
    if text.lstrip()[:1] == "<":
        return None
    linker = document.linker()
    for line in re.finditer(r"[^\r\n]+", text):
        if _ABSOLUTE_URL.fullmatch(url := line[0].strip()):
            linker.add(Reference(url, LinkKind.SITEMAP))
    return Reading(linker.links, encoding=encoding, problem="too-many-links" if linker.overflowed else None)


def read_llms_txt(document: Document) -> Reading:
    """A site's list of its pages for language models, in Markdown (llmstxt.org)."""
    text, encoding = xml.decode(document.body, document.charset)
    text = _FENCED_CODE.sub("", text)
    base = _BASE_URL.search(text.partition("\n## ")[0])
    linker = document.linker(base=base and resolve(base[1].removesuffix("/") + "/"))
    rest = _BASE_URL.sub("", _MARKDOWN_LINK.sub(" ", _IMAGE.sub(" ", text)))
    for link in chain(_MARKDOWN_LINK.finditer(text), _OTHER_LINK.finditer(rest)):
        linker.add(Reference(re.sub(r"\\([^\w\s]|_)", r"\1", link[1] or link[2]), LinkKind.SITEMAP))
    return Reading(linker.links, encoding=encoding, problem="too-many-links" if linker.overflowed else None)


def _under(base: str, references: Iterable[Reference], *, is_svg: bool) -> Iterable[Reference]:
    """With `xml:base` applied. SVG 1.1 has it too, but browsers now ignore it, so there both readings count."""
    for reference in references:
        if is_svg:
            yield reference
        if not (is_svg and reference.text.startswith("#")) and (url := parse(reference.text, base)):
            yield reference._replace(text=url)


def _in_urlset(path: list[str], namespace: str, attributes: Mapping[str, str], text: str) -> Iterable[Reference]:
    is_extension = any(word in namespace.lower() for word in _EXTENSIONS)
    if path[-1] == "loc" and path[-2:-1] in (["url"], ["urlset"]) and text and not is_extension:
        yield Reference(text, LinkKind.SITEMAP)
    elif path[-1] in ("datadumplocation", "sparqlendpointlocation") and text:  # A semantic sitemap.
        yield Reference(text, LinkKind.DATA, Reason.DUMP if "dump" in path[-1] else "")
    elif path[-1] == "link" and (href := attributes.get("href")):
        yield Reference(href, LinkKind.LINK, label(attributes.get("rel", "")), label(attributes.get("hreflang", "")))


def _in_index(path: list[str], namespace: str, attributes: Mapping[str, str], text: str) -> Iterable[Reference]:
    if (path[-1] == "loc" and text) or (path[-1] == "sitemap" and _ABSOLUTE_URL.fullmatch(text)):
        yield Reference(text, LinkKind.SITEMAP, "sitemap")


class _Dates:
    """When each entry of a sitemap or a feed says that its page last changed."""

    _BEST_FIRST = ("lastmod", "updated", "modified", "pubdate", "date", "published")
    _ENTRIES = ("url", "sitemap", "item", "entry")

    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._page: Reference | None = None
        self._stated: dict[str, str] = {}
        self.by_url: dict[str, str] = {}

    def found(self, reference: Reference) -> None:
        if self._page is None and reference.rel in ("", "alternate", "sitemap") and not reference.language:
            self._page = reference

    def visit(self, path: list[str], text: str) -> None:
        if path[-1] in self._BEST_FIRST and path[1:] and path[-2] in self._ENTRIES:
            self._stated[path[-1]] = text.strip()[:60]
        elif path[-1] in self._ENTRIES and len(path) <= 3:
            if self._stated and self._page and (link := self._linker.link_for(self._page)):
                self.by_url[link.target] = self._stated[min(self._stated, key=self._BEST_FIRST.index)]
            self._page = None
            self._stated = {}


class _InFeed:
    """Each item's page in every language, and its enclosures; of the feed's links, only those to further pages."""

    def __init__(self) -> None:
        self._page: Reference | None = None
        self._permalink: Reference | None = None

    def __call__(
        self, path: list[str], namespace: str, attributes: Mapping[str, str], text: str
    ) -> Iterable[Reference]:
        name = path[-1]
        in_item = path[-2:-1] in (["item"], ["entry"])
        rel = "enclosure" if name == "enclosure" else label(attributes.get("rel", ""))
        target = attributes.get("href") or attributes.get("url") or text
        if name in ("link", "enclosure") and (target or "href" in attributes):  # An empty one names the base.
            reference = Reference(target, LinkKind.LINK, rel)
            if rel in (("enclosure",) if in_item else ("next", "prev-archive")):
                yield reference
            elif in_item and rel in ("", "alternate") and (self._page is None or "hreflang" in attributes):
                self._page = self._page or (reference if target else None)
                yield reference
        elif name == "content" and in_item and attributes.get("src"):
            yield Reference(attributes["src"])
        elif name == "guid" and attributes.get("isPermaLink") != "false" and _ABSOLUTE_URL.fullmatch(text):
            self._permalink = Reference(text)
        elif name in ("item", "entry"):
            if self._permalink and not self._page:
                yield self._permalink
            self._page = None
            self._permalink = None


def _in_svg(path: list[str], namespace: str, attributes: Mapping[str, str], text: str) -> Iterable[Reference]:
    local = {name.rpartition("}")[2]: value for name, value in attributes.items()}
    return element_references(path[-1], local, text)
