"""CKAN portals: finding the API, paging through it, and its datasets as DCAT."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import DCAT, TYPE
from rorqual.read.tree import readable_text

# The default order shifts as datasets change, and a portal may give fewer rows than are asked for.
_SEARCH = "api/3/action/package_search?rows=1000&sort=id%20asc&start="
_DCT = "http://purl.org/dc/terms/"
_GENERATOR = re.compile(rb"""(?i)<meta\b(?=[^<>]*name=["']?generator)[^<>]*content=["']?ckan\b""")
_PORTAL_PATH = re.compile(r"(?<=/)(?:(?:dataset|organization|group|about|user|api)(?:/.*)?)?(?:\?.*)?$")
_DATASET = {
    "title": "title",
    "notes": "description",
    "id": "identifier",
    "metadata_created": "issued",
    "metadata_modified": "modified",
}
_RESOURCE = {"name": "title", "description": "description", "format": "format"}


def first_page(url: str, html: bytes) -> str | None:
    """The first page of the API, if this HTML page is a portal's."""
    return _root(url) + _SEARCH + "0" if _GENERATOR.search(html, 0, 20_000) else None


def next_page(url: str, body: bytes) -> str | None:
    start, mark, offset = url.rpartition(_SEARCH)
    try:
        result = json.loads(body)["result"] if mark else {}
        following = int(offset) + len(result["results"])
        return f"{start}{mark}{following}" if result["results"] and following < result["count"] else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def is_reply(start: str) -> bool:
    return start.lstrip()[:1] == "{" and bool(re.search(r'"success"\s*:\s*true', start)) and '"result"' in start


def dataset_quads(body: bytes, url: str, report: Report) -> Iterator[Quad]:
    try:
        result = json.loads(body, strict=False)["result"]
    except (ValueError, KeyError, RecursionError) as error:
        report.cut_short(f"bad JSON: {error}")
        return
    found = result.get("results", [result]) if isinstance(result, dict) else result
    for dataset in found if isinstance(found, list) else ():
        if isinstance(dataset, dict) and "resources" in dataset:
            report.found("ckan")
            try:
                name = quote(str(dataset.get("id") or dataset["name"]))
                yield from _dataset(dataset, terms.iri(f"{_root(url)}dataset/{name}"))
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                report.error(f"a bad dataset: {error!r}")


def is_dataset_page(html: bytes) -> bool:
    return b"resource-item" in html and bool(_GENERATOR.search(html, 0, 20_000))


def page_quads(root: LexborNode, url: str) -> Iterator[Quad]:
    """What a dataset's page shows in CKAN's stock theme, for portals that offer nothing better."""
    titles = root.css("article h1") or root.css("h1")
    resources = []
    for item in root.css("li.resource-item"):
        heading, link = item.css_first("a.heading"), item.css_first("a.resource-url-analytics, a[target=_blank]")
        name, target = heading and heading.attrs.get("title"), link and link.attrs.get("href")
        resources.append({"id": item.attrs.get("data-id"), "name": name, "url": target})
    if resources:
        dataset = {"title": readable_text(titles[-1]) if titles else None, "resources": resources}
        yield from _dataset(dataset, terms.iri(url.partition("?")[0]))


def _dataset(dataset: dict[str, Any], subject: NamedNode) -> Iterator[Quad]:
    yield Quad(subject, TYPE, NamedNode(f"{DCAT}Dataset"))
    yield from _texts(subject, dataset, _DATASET)
    yield from (Quad(subject, NamedNode(f"{DCAT}keyword"), Literal(tag["name"])) for tag in dataset.get("tags") or ())
    if license := terms.iri_or_none(dataset.get("license_url") or ""):
        yield Quad(subject, NamedNode(f"{_DCT}license"), license)
    for resource in dataset["resources"] or ():
        name = resource.get("id")
        node = terms.iri(f"{subject.value}/resource/{quote(str(name))}") if name else BlankNode()
        yield Quad(subject, NamedNode(f"{DCAT}distribution"), node)
        yield Quad(node, TYPE, NamedNode(f"{DCAT}Distribution"))
        yield from _texts(node, resource, _RESOURCE)
        if target := terms.iri_or_none((resource.get("url") or "").strip()):
            yield Quad(node, NamedNode(f"{DCAT}accessURL"), target)


def _texts(subject: Any, record: dict[str, Any], names: dict[str, str]) -> Iterator[Quad]:
    for key, name in names.items():
        if isinstance(value := record.get(key), str) and value:
            yield Quad(
                subject, NamedNode(_DCT + name), terms.temporal(value, None) if "metadata" in key else Literal(value)
            )


def _root(url: str) -> str:
    """A portal may live in a folder of its host."""
    cut = url.index("/", 8)
    path = re.sub("/+", "/", url[cut:])
    known = _PORTAL_PATH.search(path)
    return url[:cut] + (path[: known.start()] if known else path[: path.partition("?")[0].rindex("/") + 1])
