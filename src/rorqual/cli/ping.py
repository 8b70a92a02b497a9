"""Say that pages have changed. A running crawl or watch visits them at once, and otherwise the next recrawl does."""

import argparse

from rorqual.cli import common

EXAMPLES = "  rorqual ping https://example.org/docs/news.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="+", metavar="URL")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        outcomes = collection.ping(*arguments.urls)
    if arguments.json:
        common.show_json(outcomes)
    else:
        common.show(*(f"{url}: {outcome}" for url, outcome in outcomes.items()))
    return common.DONE if set(outcomes.values()) <= {"queued"} else common.FINDINGS
