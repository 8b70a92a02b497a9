"""What triples from HTML cost, as a multiple of the link pass: python -m benchmarks.triples

Pages of the real manuals get the markup that a publishing system adds. Each is then read for its links, and from its
bytes to its quads. A crawl meets a page once, so each round starts with every cache empty, on both sides. Both are
measured in pure Python and with the compiled kernel. They take turns, and the times are CPU time.
"""

import argparse
import contextlib
import html
import json
import random
import re
import statistics
import sys
import time
from typing import NamedTuple
from unittest import mock

from benchmarks.manuals import MANUALS, PACKAGES
from rorqual.read import kernel, references
from rorqual.read.document import Document
from rorqual.read.html.links import read_html
from rorqual.read.rdf.quads import quads_of
from rorqual.read.rdf.report import Report

SITE = "https://docs.example.org"


class Facts(NamedTuple):
    """What a template knows of a page. All but the author is the page's own, so little can be cached."""

    url: str
    title: str
    summary: str
    date: str
    author: str

    @property
    def image(self):
        return self.url.replace(".html", ".png")


def open_graph(page):
    properties = {
        "og:type": "article",
        "og:site_name": "Documentation",
        "og:locale": "en_US",
        "og:title": page.title,
        "og:description": page.summary,
        "og:url": page.url,
        "og:image": page.image,
        "article:published_time": page.date,
        "article:author": page.author,
    }
    names = {"twitter:card": "summary_large_image", "twitter:title": page.title, "twitter:image": page.image}
    return "".join(
        f'<meta {attribute}="{name}" content="{html.escape(value)}" />\n'
        for attribute, tags in (("property", properties), ("name", names))
        for name, value in tags.items()
    )


def json_ld(page):
    article = {
        "@context": "https://schema.org",
        "@type": "TechArticle",
        "headline": page.title,
        "description": page.summary,
        "url": page.url,
        "image": page.image,
        "datePublished": page.date,
        "author": {"@type": "Person", "name": page.author},
        "publisher": {"@type": "Organization", "name": "Documentation", "logo": f"{SITE}/logo.png"},
    }
    return f'<script type="application/ld+json">{json.dumps(article, indent=2)}</script>\n'


def microdata(page):
    return (
        '<div itemscope itemtype="https://schema.org/TechArticle">',
        f"""<header><h1 itemprop="headline">{html.escape(page.title)}</h1>
        <p itemprop="description">{html.escape(page.summary)}</p><img itemprop="image" src="{page.image}" alt="" />
        <p>By <span itemprop="author" itemscope itemtype="https://schema.org/Person">
        <a itemprop="url" href="/people/{page.author}"><span itemprop="name">{page.author}</span></a></span>,
        <time itemprop="datePublished" datetime="{page.date}">{page.date[:10]}</time></p></header>""",
    )


def rdfa_lite(page):
    return (
        '<div vocab="https://schema.org/" typeof="TechArticle">',
        f"""<header><h1 property="headline">{html.escape(page.title)}</h1>
        <p property="description">{html.escape(page.summary)}</p><img property="image" src="{page.image}" alt="" />
        <p>By <span property="author" typeof="Person">
        <a property="url" href="/people/{page.author}"><span property="name">{page.author}</span></a></span>,
        <time property="datePublished" datetime="{page.date}">{page.date[:10]}</time></p></header>""",
    )


# What goes into the head, and what goes into the body.
VARIANTS = {
    "no markup": ((), ()),
    "Open Graph, JSON-LD": ((open_graph, json_ld), ()),
    "Open Graph, microdata": ((open_graph,), (microdata,)),
    "Open Graph, RDFa Lite": ((open_graph,), (rdfa_lite,)),
    "all four": ((open_graph, json_ld), (microdata, rdfa_lite)),
}


def facts_of(url, text, chance):
    title = re.search(r"<title>(.*?)</title>", text, re.DOTALL)
    words = re.sub(r"<[^>]*>", "", " ".join(re.findall(r"<p>(.*?)</p>", text, re.DOTALL)[:3])).split()
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(chance.randrange(10**9, 17 * 10**8)))
    summary = html.unescape(" ".join(words[:25]))
    return Facts(url, html.unescape(title[1]) if title else url, summary, date, chance.choice(["Ann", "Bo", "Cy"]))


def marked_up(text, page, in_head, in_body):
    """The article's element holds the whole body, with a byline at its top and a licence at its end."""
    text = text.replace("</head>", "".join(part(page) for part in in_head) + "</head>", 1)
    for part in in_body:
        opening, byline = part(page)
        attribute = "itemprop" if part is microdata else "property"
        footer = f'<footer><a {attribute}="license" href="{SITE}/licence">Licence</a></footer>'
        start = re.search(r"<body[^>]*>", text).end()
        end = text.rindex("</body>")
        text = f"{text[:start]}{opening}{byline}{text[start:end]}{footer}</div>{text[end:]}"
    return text


def documents(manual, count, variant):
    chance = random.Random(1)
    folder = MANUALS[manual]
    paths = sorted(folder.rglob("*.html"))
    for path in sorted(chance.sample(paths, min(count, len(paths)))):
        url = f"{SITE}/{manual}/{path.relative_to(folder)}"
        text = path.read_text()
        yield Document(url, marked_up(text, facts_of(url, text, chance), *VARIANTS[variant]).encode(), "text/html")


def count_quads(document):
    blocks = iter([document.body])
    report = Report(document.url)
    runs = quads_of(document._replace(body=b""), blocks, len(document.body), lambda url: None, report)
    found = sum(1 for run in runs for _ in run)
    assert not report.errors, report
    return found


def empty_caches():
    """All that have a size. One without holds what a process makes once, such as a compiled pattern."""
    for module in [module for name, module in sys.modules.items() if name.startswith("rorqual.")]:
        for each in vars(module).values():
            if hasattr(each, "cache_info") and each.cache_info().maxsize:
                each.cache_clear()
    references._folders.clear()
    references._cached = 0


def milliseconds_each(read, pages):
    empty_caches()
    started = time.process_time()
    for page in pages:
        read(page)
    return 1000 * (time.process_time() - started) / len(pages)


def compared(pages, rounds):
    """The cells for links, triples and their ratio. The first round pays for imports, and does not count."""
    times = [(milliseconds_each(read_html, pages), milliseconds_each(count_quads, pages)) for _ in range(1 + rounds)]
    del times[0]
    links, quads = map(statistics.median, zip(*times, strict=True))
    return f"{links:.3f} | {quads:.3f} | {statistics.median(quads / links for links, quads in times):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000, help="at most so many of each manual")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not all(folder.is_dir() for folder in MANUALS.values()):
        sys.exit(f"The manuals are missing: apt-get install {PACKAGES}")
    engines = {"Python": mock.patch.object(kernel, "is_in_use", False)}
    if kernel.is_in_use:
        engines["kernel"] = contextlib.nullcontext()
    columns = "".join(f" {name}: links, ms | triples, ms | times |" for name in engines)
    print(f"| manual | markup | triples a page |{columns}\n|---|---|---|{'---|---|---|' * len(engines)}")
    for manual in MANUALS:
        for variant in VARIANTS:
            pages = list(documents(manual, arguments.pages, variant))
            row = f"| {manual} | {variant} | {statistics.mean(map(count_quads, pages)):.0f} |"
            for engine in engines.values():
                with engine:
                    row += f" {compared(pages, arguments.rounds)} |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
