"""A short tour: crawl the synthetic web and score the result, or crawl a little of a URL.

It ends by itself within 20 seconds.
"""

import argparse
import dataclasses
import itertools
import tempfile
from typing import Any

import rorqual
from rorqual.cli import common
from rorqual.cli.common.crawl_report import announce, summary
from rorqual.cli.common.progress import progress_display
from rorqual.jobs.crawl.results import Result
from rorqual.lab import Lab, Spec, conduct_of
from rorqual.model.text import plural

EXAMPLES = """\
  rorqual demo
  rorqual demo https://example.org/"""

_SPEC = Spec(hosts=12, pages=120, crawl_delay=0.01, traps=("calendar", "redirects", "look-alikes"))
_MAX_TIME = 14


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="crawl up to 25 pages of this, not the synthetic web")
    parser.add_argument("-d", "--dir", metavar="DIR", help="the collection (default: a new temporary folder)")
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    directory = arguments.dir or tempfile.mkdtemp(prefix="rorqual-demo-")
    score: dict[str, Any] = {}
    if arguments.url:
        result = _crawl([arguments.url], directory, max_pages=25)
    else:
        with Lab(_SPEC) as lab:
            common.say(
                f"Serving a synthetic web of {plural(len(lab.seeds), 'host')} on loopback, with robots rules and traps."
            )
            result = _crawl(lab.seeds, directory, proxy="direct")
        score = _score(lab, directory)
    if arguments.json:
        common.show_json(dataclasses.asdict(result) | score)
    else:
        common.show(*summary(result)[:-1], "", *_findings(directory, score))
    return common.DONE if result.got_seeds else common.COULD_NOT_RUN


def _crawl(seeds: list[str], directory: str, **options: Any) -> Result:
    with progress_display() as display:
        return rorqual.crawl(seeds, directory, on_start=announce, on_progress=display, max_time=_MAX_TIME, **options)


def _score(lab: Lab, directory: str) -> dict[str, Any]:
    pages = set(lab.pages())
    links = set(lab.links())
    with rorqual.Collection(directory) as collection:
        pages_found = len(pages.intersection(page.url for page in collection.pages(ok=True)))
        links_found = len(links.intersection((link.source, link.target) for link in collection.links()))
    with_delay = {seed.split("/")[2] for seed in lab.seeds[: _SPEC.hosts]}
    return {
        "pages_known": len(pages),
        "pages_found": pages_found,
        "links_known": len(links),
        "links_found": links_found,
        "disallowed_requests": len(lab.disallowed_hits()),
        "overlaps": conduct_of(lab.log).overlaps,
        "smallest_gap": conduct_of(hit for hit in lab.log if hit.host in with_delay).smallest_gap,
    }


def _findings(directory: str, score: dict[str, Any]) -> list[str]:
    with rorqual.Collection(directory) as collection:
        some = list(itertools.islice(collection.pages(ok=True), 5))
        checked = collection.verify()
    lines = [f"  {page.url}  {page.title or ''}" for page in some]
    lines = ["Some of the pages:", *lines] if lines else []
    if score:
        lines += [
            f"Against the truth: {score['pages_found']:,} of {score['pages_known']:,} real pages, "
            f"{score['links_found']:,} of {score['links_known']:,} links.",
            f"In the server's log: {plural(score['disallowed_requests'], 'disallowed request')}, "
            f"{plural(score['overlaps'], 'overlap')}, smallest gap {1000 * (score['smallest_gap'] or 0):.1f} ms "
            f"where robots.txt asks for {1000 * _SPEC.crawl_delay:g} ms.",
        ]
    lines.append(f"The archive: {plural(checked.records, 'WARC record')}, {plural(len(checked.problems), 'problem')}.")
    tries = ["status", "export pages --ok --format csv", *([f"why '{some[-1].url}'"] if some else [])]
    return [
        *lines,
        "",
        f"The collection is in {directory}. Try:",
        *(f"  {common.command(each, directory)}" for each in tries),
    ]
