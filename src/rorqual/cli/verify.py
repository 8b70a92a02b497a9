"""Check every record of the archive against its digests and the catalog. Exits 1 if anything is damaged.

With --replay, also open each page from the archive in Chromium, with no network, and list the requests that the
archive lacks and the text that differs from the capture. Exits 1 if there are any.
"""

import argparse
import dataclasses
from collections.abc import Iterator

from rorqual.cli import common
from rorqual.cli.common.crawl_flags import add_option
from rorqual.jobs.maintenance.replaying.results import ReplayCheck, ReplayedPage
from rorqual.model.outcomes import FETCHED, MEANINGS
from rorqual.model.places import without_password
from rorqual.model.settings import SETTINGS
from rorqual.model.text import plural

EXAMPLES = """\
  rorqual verify -d sites
  rorqual verify --replay -d sites; rorqual crawl --retry-failed -d sites"""

_BROWSER = ("chromium", "chromium_sandbox")
_LONGEST_URL = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_collection(parser)
    common.add_json(parser)
    parser.add_argument("--replay", action="store_true", help="open each page too, and list what it lacks")
    for name in _BROWSER:
        add_option(parser, name, SETTINGS[name])


def run(arguments: argparse.Namespace) -> int:
    browser = {name: value for name, value in vars(arguments).items() if name in _BROWSER}
    on_progress = common.now_and_then(_progress)
    with common.collection(arguments) as collection:
        found = collection.verify(replay=arguments.replay, on_progress=on_progress, **browser)
    if arguments.json:
        common.show_json({"ok": found.ok, **dataclasses.asdict(found)})
    else:
        checked = (
            f"{plural(found.captures, 'capture')}, {plural(found.records, 'record')}, {plural(found.files, 'file')}"
        )
        sound = "The records are sound" if found.replay else "All is sound"
        verdict = f"Found {plural(len(found.problems), 'problem')}" if found.problems else sound
        for page in found.replay.findings if found.replay else ():
            common.show(*_page_lines(page))
        common.show(*found.problems, *found.notes, f"{verdict}: {checked}.")
        if found.replay:
            common.show(*_summary(found.replay, arguments))
    return common.DONE if found.ok else common.FINDINGS


def _progress(pages: int) -> str:
    return f"Replayed {plural(pages, 'page')} so far."


def _page_lines(page: ReplayedPage) -> Iterator[str]:
    yield page.url
    if page.error:
        yield f"  does not open: {page.error}"
    for each in page.missing:
        url = each.url[:_LONGEST_URL] + "…" * (len(each.url) > _LONGEST_URL)
        reason = each.detail or MEANINGS[each.outcome]
        if each.outcome not in ("unknown", FETCHED):
            reason = f"{each.outcome}: {reason}"
        yield f"  lacks {each.method} {url} ({reason})"
    yield from (f"  - {line}" for line in page.lost)
    yield from (f"  + {line}" for line in page.added)
    if page.more_lines:
        yield f"  and {plural(page.more_lines, 'more line')}"


def _summary(check: ReplayCheck, arguments: argparse.Namespace) -> Iterator[str]:
    verdict = f"{len(check.findings):,} with findings" if check.findings else "nothing is missing"
    yield f"Replayed {plural(check.pages, 'page')}: {verdict}."
    if check.to_fetch:
        place = without_password(arguments.catalog) if arguments.catalog else arguments.dir
        command = common.command("crawl --retry-failed", place)
        yield f"`{command}` fetches {plural(check.to_fetch, 'missing request')}; then verify again."
