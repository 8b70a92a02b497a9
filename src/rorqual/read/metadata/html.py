"""An HTML page's metadata. For each field, the sources are tried from the most exact to the least."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from rorqual.policy.urls import resolve
from rorqual.read.document import Document
from rorqual.read.html.json_ld import json_ld_nodes
from rorqual.read.html.tree import Tree
from rorqual.read.metadata.bylines import Bylines
from rorqual.read.metadata.dates import iso_date
from rorqual.read.metadata.identity import PageIdentity
from rorqual.read.metadata.linked_data import LinkedData
from rorqual.read.metadata.names import authors
from rorqual.read.references import one_line

# The names of meta tags, in lower case and with colons for dots. `dc` stands for `dcterms` too.
_AUTHOR = (
    *(
        "citation_author",
        "citation_authors",
        "author",
        "dc:creator",
        "article:author",
        "og:article:author",
        "og:author",
    ),
    *("article:author_name", "book:author", "parsely-author", "sailthru:author", "authors", "byl", "creator"),
)
_PUBLISHED = (
    *("article:published_time", "og:article:published_time", "og:published_time", "article:published"),
    *("citation_publication_date", "citation_date", "citation_online_date", "dc:issued", "dc:date:issued"),
    *("prism:publicationdate", "parsely-pub-date", "sailthru:date", "datepublished", "pubdate", "og:pubdate"),
    *("publishdate", "publish-date", "publish_date", "published_time", "publication_date", "published"),
)
_DATED = ("dc:date", "dc:created", "dc:date:created", "date", "created")
_MODIFIED = (
    *("article:modified_time", "og:article:modified_time", "og:updated_time", "article:modified", "dc:modified"),
    *("dc:date:modified", "datemodified", "last-modified", "lastmod", "last_updated", "modified", "revised"),
)
_OPEN_GRAPH_IMAGE = ("og:image", "og:image:secure_url", "og:image:url")
_OTHER_IMAGE = ("twitter:image", "twitter:image:src", "image_src")

_DUBLIN_CORE = re.compile(r"^(?:dcterms|dct):")
_DESCRIPTION_SIGN = re.compile(rb"""escription(?<=[:."'= ][dD]escription)(?:["']|\s+content|\s*/?>)""")
_NO_ADDRESS = re.compile(r"#.*|null|none|undefined|false|.*(?:\{\{|\$\{).*", re.IGNORECASE)
_LONGEST_ADDRESS = 4000


def may_have_description(document: Document) -> bool:
    """Most pages without one then need no tree."""
    body = document.body
    # A search is quick only if it starts with a fixed text, so capitals are looked for apart.
    return b"\0" in body[:100] or _DESCRIPTION_SIGN.search(body) is not None or b"DESCRIPTION" in body


class HtmlMetadata:
    def __init__(self, document: Document, tree: Tree | None) -> None:
        self._url = document.url
        self._tree = tree or Tree(document)
        self._tags: dict[str, list[str]] = defaultdict(list)
        for node in self._tree.root.css("meta[content], link[rel=canonical], link[rel=image_src]"):
            get = node.attributes.get
            naming = ("rel",) if node.tag == "link" else ("name", "property", "http-equiv")
            names = " ".join(filter(None, map(get, naming)))
            if value := (get("content") or get("href") or "").strip():
                for name in names.lower().replace(".", ":").split():
                    self._tags[_DUBLIN_CORE.sub("dc:", name) if name.startswith("dct") else name].append(value)

    def description(self) -> str | None:
        return next(filter(None, map(one_line, self._descriptions())), None)

    def author(self) -> str | None:
        return next(filter(None, map(authors, filter(None, self._authors()))), None)

    def published(self) -> str | None:
        return self._first_date(self._publications())

    def modified(self) -> str | None:
        return self._first_date(self._changes())

    def image(self) -> str | None:
        written = (each for each in self._images() if 0 < len(each) <= _LONGEST_ADDRESS)
        urls = (
            resolve(each, self._tree.base, self._tree.encoding) for each in written if not _NO_ADDRESS.fullmatch(each)
        )
        return next((url for url in urls if url and url.startswith(("http://", "https://"))), None)

    def _descriptions(self) -> Iterator[str]:
        yield from self._meta("description", "og:description", "twitter:description")
        yield from self._linked.texts("description")
        yield from self._meta("dc:description")
        yield from self._bylines.values("description")

    def _authors(self) -> Iterator[list[str]]:
        yield from self._linked.authors()
        yield from (self._tags[name] for name in _AUTHOR[:2])
        yield from self._bylines.stated_authors()
        yield from (self._tags[name] for name in _AUTHOR[2:])
        if "written by" in map(str.lower, self._tags["twitter:label1"]):
            yield self._tags["twitter:data1"]
        yield from self._bylines.shown_authors()

    def _publications(self) -> Iterator[str]:
        yield from self._linked.texts("datePublished", "datePosted", "uploadDate")
        yield from self._meta(*_PUBLISHED)
        yield from self._bylines.values("datepublished", "issued")
        yield from self._linked.texts("dateCreated")
        yield from self._meta(*_DATED)
        yield from self._bylines.values("datecreated", "created", "date")
        yield from self._bylines.published()

    def _changes(self) -> Iterator[str]:
        yield from self._linked.texts("dateModified")
        yield from self._meta(*_MODIFIED)
        yield from self._bylines.values("datemodified", "modified")
        yield from self._bylines.modified()

    def _images(self) -> Iterator[str]:
        yield from self._meta(*_OPEN_GRAPH_IMAGE)
        yield from self._linked.images()
        yield from self._meta(*_OTHER_IMAGE)
        yield from self._bylines.images()

    def _meta(self, *names: str) -> Iterator[str]:
        return (value for name in filter(self._tags.__contains__, names) for value in self._tags[name])

    def _first_date(self, values: Iterable[str]) -> str | None:
        return next(filter(None, (iso_date(value, self._language) for value in values)), None)

    @cached_property
    def _language(self) -> str:
        root = self._tree.root.root
        declared = root and (root.attributes.get("lang") or root.attributes.get("xml:lang"))
        tag = declared or next(self._meta("content-language", "og:locale", "dc:language"), "")
        return re.split("[-_, ]", tag[:10].lower())[0]

    @cached_property
    def _identity(self) -> PageIdentity:
        title = self._tree.root.css_first("title")
        titles = [title.text() if title else "", *self._tags["og:title"][:1]]
        addresses = [self._url, *self._tags["canonical"][:1], *self._tags["og:url"][:1]]
        return PageIdentity(self._tree.base, addresses, titles)

    @cached_property
    def _linked(self) -> LinkedData:
        return LinkedData(json_ld_nodes(self._tree), self._identity)

    @cached_property
    def _bylines(self) -> Bylines:
        return Bylines(self._tree, self._identity, self._language)
