"""Fuzz one of our parsers with atheris: `python -m tests.read.fuzz NAME -max_total_time=60 -timeout=5`.

Each target takes any bytes, and checks what must hold of the result. The property tests call them too.
"""

import contextlib
import importlib
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    import atheris

    # For the kernel, only the coverage of its C steers the search.
    with atheris.instrument_imports(include=["none" if sys.argv[1] == "kernel" else "rorqual"]):
        for module in (
            "jobs.crawl.seed_lists",
            "fetch.cookie_file",
            "read.rdf.quads",
            "policy.scope",
            "store.settings_file",
        ):
            importlib.import_module(f"rorqual.{module}")

from pyoxigraph import RdfFormat, parse

from rorqual.fetch.cookie_file import read_cookie_file
from rorqual.jobs.crawl.seed_lists import parse_seeds
from rorqual.model.errors import UsageError
from rorqual.model.http import Head
from rorqual.model.records import Entry, Offer
from rorqual.model.settings import DROPPED_PARAMETERS
from rorqual.policy import spelling, urls
from rorqual.policy.evidence import likeness, machinery, suspicions, traps
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.politeness import MAX_RETRY_AFTER, retry_after
from rorqual.policy.robots import Robots
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.read.html.nesting import limit_nesting
from rorqual.read.html.passages import passages_of
from rorqual.read.rdf.quads import quads_of
from rorqual.read.rdf.report import Report
from rorqual.read.response import read_response
from rorqual.store import settings_file
from rorqual.store.catalog import link_sets
from tests.read import kernel_checks

BASE = "http://site.test/a/b"

SCHEMES = ("http", "https", "ftp", "gopher", "nntp")


def read(head, content, role="page"):
    head = Head(head)
    reading = read_response(head, Document(BASE, content, *head.media_type(), role))
    assert all(link.target.partition(":")[0] in SCHEMES and link.target.isascii() for link in reading.links)
    if reading.links:
        packed = {}
        assert link_sets.unpack(packed[link_sets.add(reading.links, packed)]) == reading.links
    "".join(filter(None, reading[1:-1])).encode()  # The catalog takes only valid Unicode.


def document(media_type, start=b"", role="page"):
    return lambda data: read(b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n\r\n" % media_type, start + data, role)


def nesting(data):
    text = "<b>" * 1000 + data.decode(errors="replace")
    assert len(limit_nesting(text)) <= len(text)


def headers(data):
    for name in (b"Link", b"Refresh", b"Content-Type", b"X-Robots-Tag", b"Location"):
        read(b"HTTP/1.1 %d X\r\n%b: %b\r\n\r\n" % (302 if name == b"Location" else 200, name, data), b"")
    assert 0 <= (retry_after(Head(b"HTTP/1.1 429 X\r\nRetry-After: %b\r\n\r\n" % data), 1e9) or 0) <= MAX_RETRY_AFTER


def codings(data):
    for field in (
        b"Transfer-Encoding: chunked",
        *(b"Content-Encoding: " + each for each in b"gzip deflate br zstd".split()),
    ):
        content = body.measure(
            body.decode(Head(b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % field), [data]), keep=99, limit=10**6
        )
        assert len(content.start) <= min(99, content.size)


def robots(data):
    rules = Robots(b"User-agent: *\nDisallow:" + data, "Rorqual/1")
    assert rules.crawl_delay >= 0
    assert rules.forbidding_rule("/robots.txt") is None
    rules.forbidding_rule(urls.target_of(urls.resolve("/x" + data[-30:].decode("latin-1"), BASE)))


def url(data):
    if found := urls.resolve(data.decode(errors="replace"), BASE, "Shift_JIS"):
        assert urls.resolve(found) == found
        assert urls.origin_of(found) + urls.target_of(found) == found
        assert urls.host_of(drop_parameters(found, DROPPED_PARAMETERS)) == urls.host_of(found)
        urls.site_of(urls.host_of(found))
        spelling.endless_spelling(found)
        shown = passages_of(data.decode(errors="replace"))
        entry = Entry(found, "page", "link", 1, 0, None, detail=suspicions.written(trap=True))
        traps.TrapWatch().is_stale(entry, shown, 1e9, ())
        traps.TrapWatch().judge(Offer(found, "page", "link", 1, 0, found, from_stale=True), 1e9, ())
        watch = machinery.MachineryWatch()
        watch.meet(machinery.Suspect(found, watch.subject_of(found, BASE, lambda pages: pages[0]) or BASE))
        sample = likeness.Sample(found, 1e9, shown)
        assert likeness.likeness(sample, sample, sample, found) != likeness.Likeness.CONTENT


def rdf(data):
    for start in (
        b"",
        b"@prefix a: <a:> .",
        b'{"@context":',
        b"<TriX><graph>",
        b"<html><p typeof itemscope ",
        b"$HDT\1HDTv1",
    ):
        report = Report(BASE)
        content = start + data
        for run in quads_of(Document(BASE, b""), iter([content]), len(content), lambda url: None, report):
            for quad in run:
                assert len(list(parse(f"{quad} .", RdfFormat.N_QUADS))) == 1


def user_files(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes(data)
        for read_file in (
            read_cookie_file,
            settings_file.load,
            lambda _: parse_seeds(data.decode(errors="replace"), "x"),
        ):
            with contextlib.suppress(UsageError):
                read_file(path)


TARGETS = {
    "kernel": kernel_checks.check_all,
    "html": document(b"text/html"),
    "nesting": nesting,
    "css": document(b"text/css"),
    "sitemap": document(b"text/xml", role="sitemap"),
    "feed": document(b"text/xml", b"<rss><channel><item>"),
    "headers": headers,
    "codings": codings,
    "robots": robots,
    "url": url,
    "rdf": rdf,
    "user-files": user_files,
}
WORDS = [
    *("<a href=", "<img srcset=", "<base href=", "<script>", "</script>", "<!--", "-->", "<style>", "<iframe srcdoc="),
    *(
        "<meta charset=",
        "<meta http-equiv=refresh content=",
        "utf-16",
        "shift_jis",
        "iso-2022-jp",
        "&#x",
        "&amp;",
        "<title>",
    ),
    *(
        "url(",
        "@import",
        "@charset ",
        "image-set(",
        "<urlset>",
        "<sitemapindex>",
        "<loc>",
        "</loc>",
        "<link>",
        "</link>",
    ),
    *(
        "<![CDATA[",
        "]]>",
        "<!DOCTYPE ",
        "<?xml encoding=",
        "<svg>",
        "http://",
        "https://a.test/",
        "?year=",
        "2024-01-01",
    ),
    *(
        "utm_x=",
        ";jsessionid=",
        "Allow:",
        "Crawl-delay:",
        "User-agent:",
        "; rel=",
        "charset=",
        "Mon, 01 Jan 2024 00:00:00",
    ),
    *("<a href=", "<img src=", " srcset=", " rel=", " style=", "<link href=", "<meta name=", "../", "import(", "#/"),
    *("TRUE", "url,", "delay = ", "[site.", "exclude = [", "header = ", "depth = ", "max-bytes", "sep="),
]

if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w") as words:
        print(*(f'"{word}"' for word in WORDS), sep="\n", file=words, flush=True)
        atheris.Setup([sys.argv[0], f"-dict={words.name}", *sys.argv[2:]], TARGETS[sys.argv[1]])
        atheris.Fuzz()
