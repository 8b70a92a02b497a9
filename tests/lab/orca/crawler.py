"""A throwaway crawler that shares no code with Rorqual. Also a script: SEEDS OUTPUT [--rude]."""

import bz2
import gzip
import io
import json
import sys
import tarfile
import time
import zipfile
from collections import deque
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urldefrag, urljoin
from urllib.request import ProxyHandler, Request, build_opener
from urllib.robotparser import RobotFileParser

import brotli
import lxml.etree
import lxml.html
import mf2py
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, parse

from rorqual.lab.orca.microformats import PROFILE
from rorqual.lab.orca.rdf import DCAT, DCT, TYPE
from rorqual.lab.orca.syntaxes import SYNTAXES

OPENER = build_opener(ProxyHandler({}))
UNPACK = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".br": brotli.decompress,
    ".zip": lambda body: zipfile.ZipFile(io.BytesIO(body)).read("dumpFile.dump"),
    ".tar": lambda body: tarfile.TarFile(fileobj=io.BytesIO(body)).extractfile("dumpFile.dump").read(),
}


def get(url, accept="*/*", data=None):
    assert url.startswith("http://127.0.0.1:")
    try:
        response = OPENER.open(Request(url, data, {"Accept": accept}), timeout=20)
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.headers.get_content_type(), response.read()


def literal(text, language=None, datatype=None):
    return Literal(text, language=language, datatype=datatype and NamedNode(datatype))


def triples_in(body, media_type):
    def xml_term(element):
        kind = {"uri": NamedNode, "id": BlankNode}.get(element.tag.partition("}")[2])
        return (
            kind(element.text)
            if kind
            else literal(element.text, element.xpath("string(@xml:lang)") or None, element.get("datatype"))
        )

    def json_term(value, type=None, lang=None, datatype=None):
        if type == "literal":
            return literal(value, lang, datatype)
        return BlankNode(value[2:]) if value.startswith("_:") else NamedNode(value)

    if media_type == "application/trix":
        return [Triple(*map(xml_term, each)) for each in lxml.etree.fromstring(body).iterfind("{*}graph/{*}triple")]
    if media_type == "application/rdf+json":
        return [
            Triple(json_term(subject), NamedNode(predicate), json_term(**value))
            for subject, description in json.loads(body).items()
            for predicate, values in description.items()
            for value in values
        ]
    return [quad.triple for quad in parse(body, RdfFormat.from_media_type(media_type))]


def read(url):
    status, media_type, body = get(url)
    if status != 200:
        return []
    if "/dumpFile" in url:
        syntax, *packings = Path(url).suffixes
        for suffix in reversed(packings):
            body = UNPACK[suffix](body)
        return triples_in(body, SYNTAXES[syntax[1:]].media_type)
    if media_type == "text/html":
        return list(read_portal(url) if url.endswith("/") and b'content="ckan' in body else read_page(body))
    found = triples_in(body, media_type)
    if url.endswith("/sparql"):
        found += triples_in(get(f"{url}?query={quote('CONSTRUCT WHERE {?s ?p ?o}')}")[2], "text/turtle")
    return found


def read_portal(url):
    start = 0
    while page := json.loads(get(f"{url}api/3/action/package_search?rows=99&start={start}")[2])["result"]["results"]:
        start += len(page)
        for each in page:
            dataset = NamedNode(f"{url}dataset/{each['id']}")
            distribution = BlankNode()
            yield Triple(dataset, TYPE, NamedNode(DCAT + "Dataset"))
            yield Triple(dataset, NamedNode(DCT + "title"), Literal(each["title"]))
            yield Triple(dataset, NamedNode(DCT + "identifier"), Literal(each["id"]))
            yield Triple(dataset, NamedNode(DCAT + "distribution"), distribution)
            yield Triple(distribution, TYPE, NamedNode(DCAT + "Distribution"))
            yield Triple(distribution, NamedNode(DCAT + "accessURL"), NamedNode(each["resources"][0]["url"]))


def read_page(body):
    def term(name):
        return BlankNode(name[3:-1]) if name.startswith("[") else NamedNode(name)

    def text(element):
        return literal(element.text, element.get("lang"), element.get("datatype"))

    def item(element, subject):
        if element.get("itemtype"):
            yield Triple(subject, TYPE, NamedNode(element.get("itemtype")))
        for child in element:
            value = BlankNode() if child.tag == "div" else term(child.get("href")) if child.get("href") else text(child)
            yield Triple(subject, NamedNode(child.get("itemprop")), value)
            yield from item(child, value)

    def microformat(found, subject):
        yield Triple(subject, TYPE, NamedNode(PROFILE + found["type"][0]))
        for name, values in found["properties"].items():
            for each in values:
                is_item = isinstance(each, dict)
                value = BlankNode() if is_item else NamedNode(each) if each.startswith("http:") else Literal(each)
                yield Triple(subject, NamedNode(PROFILE + name), value)
                yield from microformat(each, value) if is_item else ()

    page = lxml.html.fromstring(body.decode())
    for found in mf2py.parse(doc=body.decode())["items"] if page.xpath("//@class") else ():
        yield from microformat(found, BlankNode())
    for script in page.xpath("//script"):
        yield from triples_in(script.text, "application/ld+json")
    for each in page.xpath("//*[@about]"):
        value = term(each.get("resource")) if each.get("rel") else text(each)
        yield Triple(term(each.get("about")), NamedNode(each.get("rel") or each.get("property")), value)
    for each in page.xpath("//*[@itemid]"):
        yield from item(each, NamedNode(each.get("itemid")))


def crawl_lines(seeds, *, is_polite=True, skip=lambda url: False):
    queue = deque(seeds)
    seen = set()
    robots = {}
    lines = []
    while queue:
        url = urldefrag(queue.popleft()).url
        if url in seen or not url.startswith("http://127.0.0.1:") or skip(url):
            continue
        seen.add(url)
        if is_polite:
            if (address := urljoin(url, "/robots.txt")) not in robots:
                robots[address] = get(address)[2].decode()
            rules = RobotFileParser()
            rules.parse(robots[address].splitlines())
            if not rules.can_fetch("test", url):
                continue
            time.sleep(float(robots[address].partition("Crawl-delay:")[2] or 0))
        for triple in read(url):
            lines.append(f"{triple} <{url}> .\n".encode())
            queue.extend(term.value for term in (triple.subject, triple.object) if isinstance(term, NamedNode))
    return lines


if __name__ == "__main__":
    crawled = crawl_lines(Path(sys.argv[1]).read_text().split(), is_polite="--rude" not in sys.argv)
    Path(sys.argv[2]).write_bytes(b"".join(crawled))
