"""Show each visit to a page, and how often it changes; or, with a TARGET, when the page linked to that."""

import argparse
import dataclasses

from rorqual.cli import common
from rorqual.cli.links import period_in_words
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_size
from rorqual.views.pages.periods import LinkPeriod
from rorqual.views.reports.visits import DAY, PageHistory, Visit

EXAMPLES = """\
  rorqual history https://example.org/docs/
  rorqual history https://example.org/docs/ https://example.org/docs/old.html"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("target", metavar="TARGET", nargs="?")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        if arguments.target is None:
            _show_page(collection.history(arguments.url), arguments.json)
        else:
            _show_link(collection.link_history(arguments.url, arguments.target), arguments.json)
    return common.DONE


def _show_link(periods: list[LinkPeriod], as_json: bool) -> None:
    for period in periods:
        if as_json:
            common.show_json(period.as_dict())
        else:
            common.show(f"{period.kind:<9}{period_in_words(period)}")
    if not periods:
        common.say("No visit found that link.")


def _show_page(history: PageHistory, as_json: bool) -> None:
    if as_json:
        common.show_json(dataclasses.asdict(history))
        return
    changes = sum(visit.change in ("changed", "gone", "new") for visit in history.visits) - 1
    common.show(history.url, *map(_line, history.visits))
    total = f"{plural(len(history.visits), 'visit')}, {plural(max(0, changes), 'change')}."
    if history.changes_a_day:
        total += f" A recrawl expects one change in {format_duration(DAY / history.changes_a_day)}."
    common.show(total)


def _line(visit: Visit) -> str:
    answer = visit.status if visit.outcome == "fetched" else visit.outcome
    if visit.not_modified:
        answer = 304
    size = "" if visit.size is None else format_size(visit.size)
    links = f"links +{visit.links_gained} -{visit.links_lost}" if visit.links_gained or visit.links_lost else ""
    notes = "  ".join(filter(None, (links, visit.reason)))
    return f"  {visit.time}  run {visit.run:<4}{answer}  {visit.change or '':<10}{size:>9}  {notes}".rstrip()
