"""CKAN's datasets as DCAT, from a reply of its API or from a dataset's page."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import readable_text
from rorqual.read.rdf import terms
from rorqual.read.rdf.ckan import DATASET_FILE, guessed_root, is_portal_page, site_root
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import DCAT, TYPE

_DCT = "http://purl.org/dc/terms/"
_SAME_AS = NamedNode("http://www.w3.org/2002/07/owl#sameAs")
_HELP = re.compile(r'"help"\s*+:\s*+"[^"]*/action\\?/help_show\?name=')
_ACTION = re.compile(r"/api/(?:3/)?action/")
_SUCCESS = re.compile(r'"success"\s*+:\s*+true')
_DATASET = {
    "title": "title",
    "notes": "description",
    "id": "identifier",
    "metadata_created": "issued",
    "metadata_modified": "modified",
}
_RESOURCE = {"name": "title", "description": "description", "format": "format"}


def is_reply(start: str, url: str) -> bool:
    """The keys come in any order, so `success` may lie far beyond the start."""
    if start.lstrip()[:1] != "{":
        return False
    # Other APIs answer with `success` and `result` too. Old versions of CKAN have no URL in `help`.
    is_of_ckan = '"help"' in start or bool(_ACTION.search(url))
    return bool(_HELP.search(start) or (is_of_ckan and _SUCCESS.search(start) and '"result"' in start))


def dataset_quads(body: bytes, url: str, report: Report) -> Iterator[Quad]:
    try:
        reply = json.loads(body, strict=False)
    except (ValueError, RecursionError) as error:
        report.cut_short(f"bad JSON: {error}")
        return
    if reply.get("success") is False:  # The status may be 200 all the same.
        report.cut_short(f"the CKAN API refused: {reply.get('error')}")
    result = reply.get("result")
    found = result.get("results", [result]) if isinstance(result, dict) else result
    for dataset in found if isinstance(found, list) else ():
        if isinstance(dataset, dict) and "resources" in dataset:
            report.found("ckan")
            try:
                name = quote(str(dataset.get("id") or dataset["name"]))
                subject = terms.iri(f"{guessed_root(url)}dataset/{name}")
                yield from _dataset(dataset, subject)
                # Without ckanext-dcat a dataset's page does not tell the ID, so it goes by the name.
                if (alias := quote(str(dataset.get("name") or name))) != name:
                    yield Quad(subject, _SAME_AS, terms.iri(f"{guessed_root(url)}dataset/{alias}"))
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                report.error(f"a bad dataset: {error!r}")


def is_dataset_page(html: bytes) -> bool:
    return is_portal_page(html) and (b"resource-item" in html or b'id="dataset-resources"' in html)


def page_quads(root: LexborNode, url: str) -> Iterator[Quad]:
    """What a dataset's page shows in CKAN's stock theme, for portals that offer nothing better."""
    # The side bar of a resource's own page lists its siblings, with no IDs.
    items = root.css("li.resource-item[data-id]")
    if not items and not root.css_first("#dataset-resources"):
        return
    titles = root.css("article h1") or root.css("h1")
    notes = root.css_first("div.notes")
    dataset = {
        "title": readable_text(titles[-1]) if titles else None,
        "notes": readable_text(notes) if notes else None,
        "tags": [{"name": tag.attrs.get("title") or readable_text(tag)} for tag in root.css(".tag-list a.tag")],
        "resources": [_listed_resource(item) for item in items],
    }
    yield from _dataset(dataset, terms.iri(_page_subject(root, url)))


def _page_subject(root: LexborNode, url: str) -> str:
    """The name that the API and the catalogue use, if the page gives it away."""
    for link in root.css("link[rel=alternate]"):
        if file := DATASET_FILE.search(link.attrs.get("href") or ""):
            return f"{site_root(url, (root.html or '').encode())}dataset/{file[1]}"
    return url.partition("?")[0]


def _listed_resource(item: LexborNode) -> dict[str, str | None]:
    link = item.css_first("a.resource-url-analytics, a[target=_blank]")
    label = item.css_first(".format-label")
    heading = item.css_first("a.heading")
    return {
        "id": item.attrs.get("data-id"),
        "name": _resource_name(heading) if heading else None,
        "format": readable_text(label) if label else None,
        "url": link.attrs.get("href") if link else None,
    }


def _resource_name(heading: LexborNode) -> str:
    """The text is cut short. The whole name is in `title`, or ends a sentence in `aria-label`."""
    shown = " ".join(heading.text(deep=False).split())
    label = " ".join((heading.attrs.get("aria-label") or "").split())
    start = label.find(shown.removesuffix("...")) if shown.endswith("...") else -1
    return heading.attrs.get("title") or (label[start:] if start >= 0 else shown)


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
