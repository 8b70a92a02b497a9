"""Remove pages from every view, and keep them out of later crawls."""

import argparse
import shlex
from collections.abc import Iterator

from rorqual.api.collection import Collection
from rorqual.cli import common
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.policy.urls import typed_url

EXAMPLES = """\
  rorqual forget https://example.org/private.html
  rorqual forget --prefix https://example.org/people/ --purge"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="a page; FOLDER/* is a prefix")
    parser.add_argument("--prefix", action="store_true", help="every URL that starts this way")
    parser.add_argument("--purge", action="store_true", help="also remove the bytes of all forgotten pages, for good")
    parser.add_argument("--undo", action="store_true", help="let the next crawl fetch them again")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if not (arguments.urls or arguments.purge) or (arguments.undo and arguments.purge):
        raise UsageError("Name a URL to forget, or to --undo; --purge alone purges what was forgotten before.")
    with common.collection(arguments) as collection:
        if arguments.undo:
            collection.unforget(*arguments.urls, prefix=arguments.prefix)
            result = {"undone": len(arguments.urls)}
            lines = ["The next crawl will fetch them again."]
        else:
            removal = collection.forget(*arguments.urls, prefix=arguments.prefix, purge=arguments.purge)
            result = removal._asdict()
            lines = [f"Forgot {plural(removal.forgotten, 'stored page')}; later crawls keep out what was forgotten."]
            if arguments.purge:
                lines.append(f"Purged the bytes of {plural(removal.purged, 'capture')}.")
            elif removal.forgotten:
                lines.append("What was fetched of them is still in the archive; --purge removes it.")
            if arguments.urls and not any(removal):
                lines.append("No such page was stored; `rorqual why URL` shows what is known of it.")
            if not arguments.prefix and any(url.endswith("/") for url in arguments.urls):
                lines.append("That was the folder's own page; --prefix takes all that is under it.")
            lines += _harvests_left(collection, arguments.urls)
    if arguments.json:
        common.show_json(result)
    else:
        common.show(*lines)
    return common.DONE


def _harvests_left(collection: Collection, urls: list[str]) -> Iterator[str]:
    """Forgetting a SPARQL endpoint's URL leaves the pages of its results, which the user would not expect."""
    from rorqual.read.rdf.sparql import first_pages  # noqa: PLC0415

    for url in urls:
        first = first_pages(typed_url(url)[0])[0]
        if (page := collection.page(first)) and page.outcome != "forgotten":
            prefix = shlex.quote("".join(first.rpartition("query=")[:2]))
            yield f"The results harvested from {url} are pages of their own; `--prefix {prefix}` takes them."
