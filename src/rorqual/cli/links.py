"""List a page's links in and out, now or at any moment, each with the period for which it held."""

import argparse
from collections.abc import Iterable

from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.views.pages.periods import LinkPeriod

EXAMPLES = """\
  rorqual links https://example.org/docs/
  rorqual links https://example.org/docs/old.html --in --at 2026-03-01"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--in", action="store_true", dest="incoming", help="only the links that lead to it")
    parser.add_argument("--out", action="store_true", dest="outgoing", help="only its own links")
    parser.add_argument("--at", metavar="TIME", help="as it was then: ISO 8601, in UTC unless it names a zone")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    count = 0
    with common.collection(arguments) as collection:
        if arguments.outgoing or not arguments.incoming:
            count += _show("out", collection.links_out(arguments.url, at=arguments.at), arguments.json)
        if arguments.incoming or not arguments.outgoing:
            count += _show("in", collection.links_in(arguments.url, at=arguments.at), arguments.json)
        if not count and collection.page(arguments.url, at=arguments.at) is None:
            common.say("That URL had not been visited by then." if arguments.at else "That URL has not been visited.")
    return common.DONE


def period_in_words(period: LinkPeriod) -> str:
    row = period.as_dict()
    return f"since {row['since']}" + (f" until {row['until']}" if row["until"] else "")


def _show(direction: str, periods: Iterable[LinkPeriod], as_json: bool) -> int:
    count = 0
    for period in periods:
        count += 1
        if as_json:
            common.show_json({"direction": direction} | period.as_dict())
        else:
            other = period.target if direction == "out" else period.source
            common.show(f"{direction:<4}{period.kind:<9}{other}  {period_in_words(period)}")
    if not as_json:
        common.show(f"{plural(count, 'link')} {direction}.")
    return count
