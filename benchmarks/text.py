"""Main text, Markdown and PDF text: quality and CPU time, beside whichever other libraries are installed.

    python -m benchmarks.text [text] [real] [markdown] [pdf] [speed] [--pages N]

The others: trafilatura resiliparse readability-lxml justext html-to-markdown markdownify html2text pypdf pdfminer.six.
The sites: Debian's postgresql-doc-15, python3.11-doc, valgrind, libxslt1-dev and libffi-dev, and Node.js with npm.
"""

import argparse
import contextlib
import gzip
import importlib
import io
import random
import re
import runpy
import sys
import time
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import mean

import psutil
from selectolax.lexbor import LexborHTMLParser

from benchmarks import layouts, markdown_cases
from benchmarks.manuals import MANUALS
from benchmarks.real_pages import FOLDER as REAL_PAGES
from benchmarks.real_pages import real_pages
from rorqual.read.document import Document
from rorqual.read.html.tree import readable_text
from rorqual.read.text import content_and_markdown, content_of

DOC = Path("/usr/share/doc")
# Where each site's generator puts the content, and what within that is navigation.
SITES = {
    "PostgreSQL": (MANUALS["postgresql"], "body", ".navheader, .navfooter"),
    "Python": (MANUALS["python"], "div.body", ".headerlink"),
    "Node.js": (DOC / "nodejs/api", "#apicontent", "a.mark, button"),
    "Valgrind": (DOC / "valgrind/html", "body > div[class]", "table.nav"),
    "libxslt": (DOC / "libxslt1-dev/html", 'td[valign=top][bgcolor="#8b7765"]:last-child', "form"),
    "npm": (Path("/usr/lib/node_modules/npm/docs/output"), "#_content, header.title", "script"),
    "libffi": (DOC / "libffi8/html", "body", "div.header, div.nav-panel, .copiable-anchor"),
}
# Manuals that come both as PDF and as HTML.
PDFS = {
    DOC / "bzip2/manual.pdf.gz": "bzip2/manual.html",
    DOC / "fontconfig/fontconfig-user.pdf.gz": "fontconfig/fontconfig-user.html",
    DOC / "shared-mime-info/shared-mime-info-spec.pdf": "shared-mime-info/*.html/*.html",
}


def document(html):
    return Document(markdown_cases.BASE, html.encode(), "text/html", "utf-8")


def all_text(html):
    return readable_text(LexborHTMLParser(html).body)


def converted(library, html):
    escapes = {"escape_asterisks": True, "escape_underscores": True, "escape_misc": True}
    return library.convert(html, library.ConversionOptions(extract_metadata=False, **escapes)).content


def paragraphs(justext, html):
    return "\n".join(
        each.text for each in justext.justext(html, justext.get_stoplist("English")) if not each.is_boilerplate
    )


EXTRACTORS = {
    "rorqual": lambda _, html: content_of(document(html)).text,
    "selectolax": lambda _, html: all_text(html),
    "trafilatura": lambda library, html: library.extract(html, include_comments=False),
    "resiliparse.extract.html2text": lambda library, html: library.extract_plain_text(
        html, main_content=True, alt_texts=False, list_bullets=False
    ),
    "readability": lambda library, html: all_text(library.Document(html).summary()),
    "justext": paragraphs,
}
CONVERTERS = {
    "rorqual": lambda _, html: content_and_markdown(document(html), "body")[1],
    "html_to_markdown": converted,
    "markdownify": lambda library, html: library.markdownify(html, heading_style="atx", escape_misc=True),
    "html2text": lambda library, html: library.html2text(html, bodywidth=0),
}
PDF_READERS = {
    "rorqual": lambda _, body: content_of(Document(markdown_cases.BASE, body)).text,
    "pypdf": lambda library, body: "\n".join(page.extract_text() for page in library.PdfReader(io.BytesIO(body)).pages),
    "pdfminer.high_level": lambda library, body: library.extract_text(io.BytesIO(body)),
}


def installed(tools):
    for name, function in tools.items():
        with contextlib.suppress(ImportError):
            library = importlib.import_module(name)
            yield name.partition(".")[0], lambda source, run=function, library=library: run(library, source) or ""


def accuracy(found, truth):
    """Precision and recall of the bag of words."""
    found, truth = (Counter(re.findall(r"\w+", unicodedata.normalize("NFKC", each).lower())) for each in (found, truth))
    shared = (found & truth).total()
    return shared / (found.total() or 1), shared / (truth.total() or 1)


def cpu_seconds():
    children = psutil.Process().children()
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def trial(run, cases):
    """Mean precision and recall, and the milliseconds for each case."""
    started = cpu_seconds()
    results = [run(source) for source, _ in cases]
    cost = (cpu_seconds() - started) / len(cases) * 1000
    scores = [accuracy(result, truth) for result, (_, truth) in zip(results, cases, strict=True)]
    return "{:.2f} / {:.2f}".format(*map(mean, zip(*scores, strict=True))), cost


def site_pages(name, count, seed=1):
    folder, content, navigation = SITES[name]
    paths = sorted(path for path in folder.rglob("*.html") if path.stat().st_size < 300_000)
    random.Random(seed).shuffle(paths)
    cases = []
    for path in paths:
        html = re.sub(r"^<\?xml.*?>", "", path.read_text(errors="replace"))
        tree = LexborHTMLParser(html)
        for node in tree.css(navigation):
            node.decompose(recursive=False)
        if truth := " ".join(map(readable_text, tree.css(content))):
            cases.append((html, truth))
        if len(cases) == count:
            break
    return cases


def without_hints(html):
    """The page as div soup: no class, id or role, and no tag that says what a part is for."""
    html = re.sub(r"""\s(?:class|id|role|aria-[a-z]+)=(?:"[^"]*"|'[^']*')""", "", html)
    return re.sub(r"(</?)(?:main|nav|aside|header|footer|article|section)\b", r"\1div", html)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare_text(count):
    sets = {name: cases for name in SITES if (cases := site_pages(name, count))}
    sets["no hints"] = [(without_hints(html), truth) for cases in sets.values() for html, truth in cases[: count // 3]]
    sets["layouts"] = [(html, truth) for _, html, truth in layouts.pages()]
    row("precision / recall", *(f"{name} ({len(cases)})" for name, cases in sets.items()), "ms a PostgreSQL page")
    for name, run in installed(EXTRACTORS):
        run(sets["layouts"][0][0])
        trials = [trial(run, cases) for cases in sets.values()]
        row(name, *(score for score, _ in trials), f"{trials[0][1]:.2f}")


def real_scores(pages, texts):
    """Of the articles and of the other pages, by the scorer that comes with them."""
    score = runpy.run_path(str(REAL_PAGES / "score.py"))
    for name, scorer in score["SETS"].items():
        precision, recall = scorer([page for page in pages if ("text" in page["truth"]) == (name == "articles")], texts)
        yield f"{score['f1'](precision, recall):.3f} ({precision:.3f} / {recall:.3f})"


def compare_real(_):
    """Rorqual's model was trained on these. `benchmarks.train_text` scores it on pages that it has not seen."""
    pages = list(real_pages())
    tools = dict(installed({name: EXTRACTORS[name] for name in EXTRACTORS if name not in ("readability", "justext")}))
    texts = {name: {} for name in tools}
    seconds = Counter()
    for page in pages:
        for name, run in tools.items():
            started = time.process_time()
            texts[name][page["id"]] = run(page["html"])
            seconds[name] += time.process_time() - started
    row("F1 (precision / recall)", "articles", "mixed pages", "ms a page")
    for name in tools:
        row(name, *real_scores(pages, texts[name]), f"{1000 * seconds[name] / len(pages):.1f}")


def compare_markdown(count):
    cases = markdown_cases.CASES.values()
    pages = site_pages("PostgreSQL", count)
    row("converter", f"right, of {len(cases)}", "ms a PostgreSQL page")
    for name, run in installed(CONVERTERS):
        right = sum(markdown_cases.rendered(run(html)) == markdown_cases.tidy(wanted) for html, wanted in cases)
        row(name, right, f"{trial(run, pages)[1]:.1f}")


def compare_pdf(_):
    cases = []
    for path, pattern in PDFS.items():
        if path.exists() and (pages := sorted(DOC.glob(pattern))):
            body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            cases.append((body, " ".join(all_text(page.read_text(errors="replace")) for page in pages)))
    if not cases:
        sys.exit("The PDF files are in Debian's bzip2-doc, fontconfig and shared-mime-info; install those.")
    row(f"reader ({len(cases)} files)", "precision / recall", "seconds in all")
    for name, run in installed(PDF_READERS):
        score, cost = trial(run, cases)
        row(name, score, f"{cost * len(cases) / 1000:.1f}")


def speed(_):
    """Every page, from bytes with no charset in the header, anchors included."""
    for name, folder in MANUALS.items():
        pages = [Document(f"http://site.test{path}", path.read_bytes(), "text/html") for path in folder.rglob("*.html")]
        started = time.process_time()
        for page in pages:
            content_of(page)
        row(name, f"{len(pages)} pages", f"{(time.process_time() - started) / len(pages) * 1000:.2f} ms a page")


if __name__ == "__main__":
    parts = {
        "text": compare_text,
        "real": compare_real,
        "markdown": compare_markdown,
        "pdf": compare_pdf,
        "speed": speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--pages", type=int, default=30, help="of each site")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for part in arguments.parts:
        parts[part](arguments.pages)
