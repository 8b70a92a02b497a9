"""Write out pages, Markdown, chunks, llms.txt, links, RDF, items or scraped records. It works while a crawl runs."""

# The docstring is the command's --help. Each kind of export has a file here, for its flags and messages, and a line in
# `_KINDS`. The formats themselves are in `rorqual.export`.

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.export import chunks, copies, llms, markdown, rdf, rows, screenshots, soif
from rorqual.export.tables.row_file import FORMATS
from rorqual.model.errors import UsageError
from rorqual.model.options import flag_name
from rorqual.model.vocabulary import ROLE_NAMED
from rorqual.policy.history import CHANGES
from rorqual.store.folder import Folder
from rorqual.store.output.own_files import refuse_own

EXAMPLES = """\
  rorqual export pages --ok -o pages.csv
  rorqual export items -o items.parquet
  rorqual export pages --outcome timeout
  rorqual export pages --ok --text
  rorqual export markdown -o docs --select main --prune
  rorqual export chunks --max-chars 1000 --since 0
  rorqual export llms -o public
  rorqual export links --text
  rorqual export warc --site example.org -o site.warc.gz
  rorqual export wacz -o site.wacz
  rorqual export mirror -o offline
  rorqual export rdf -o data.nq --report documents.jsonl"""

_FILTERS = ("ok", "outcome", "status", "role", "run", "site", "shard", "since", "at", "change")
_ONLY_FOR = {
    "text": ("pages", "links"),
    "select": ("markdown", "chunks", "llms", "pages"),
    "max_chars": ("chunks",),
    "prune": ("markdown",),
    **dict.fromkeys(("source_graphs", "provenance", "report", "to"), ("rdf",)),
}
_FORMATS: dict[str, Sequence[str]] = {
    **dict.fromkeys(("pages", "chunks", "links", "items", "failures", "records"), tuple(FORMATS)),
    "rdf": tuple(rdf.FORMATS),
    "soif": (),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=_KINDS)
    common.add_collection(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write here, not to standard output; for markdown, llms or mirror, a folder",
    )
    parser.add_argument(
        "--format",
        choices=(*FORMATS, *rdf.FORMATS),
        type=str.lower,
        help="default: by FILE's ending, which may add .gz; without one jsonl, or nquads for rdf",
    )
    parser.add_argument("--json", action="store_const", const="jsonl", dest="format", help="same as --format jsonl")
    parser.add_argument("--text", action="store_true", help="add a page's main text and Markdown, or a link's text")
    common.add_marks(parser)
    markdown.add_arguments(parser)
    chunks.add_arguments(parser)
    rdf.add_arguments(parser)
    group = parser.add_argument_group("which pages, or whose links")
    group.add_argument("--ok", action="store_true", help="whole pages, as with status 200")
    group.add_argument(
        "--outcome", metavar="WORD", type=str.lower, help="URLs with this outcome, refused and queued ones too"
    )
    group.add_argument("--status", metavar="N", type=int, help="this HTTP status")
    group.add_argument("--role", choices=tuple(ROLE_NAMED))
    group.add_argument("--run", metavar="N", type=int, help="captured in this run")
    group.add_argument("--at", metavar="TIME", help="as they were then: ISO 8601, in UTC unless it names a zone")
    group.add_argument("--change", choices=CHANGES, help="against the visit before")
    group.add_argument("--site", metavar="HOST", help="on this host or its subdomains")
    group.add_argument("--shard", metavar="I/N", type=_shard, help="part I of N, counted from 0")
    group.add_argument(
        "--since", metavar="CURSOR", type=_cursor, help="changed after this `cursor`, removals too; start at 0"
    )


def run(arguments: argparse.Namespace) -> int:
    _check_flags(arguments)
    path = Path(arguments.output) if arguments.output not in (None, "-") else None
    for target in filter(None, (path, arguments.report)):
        refuse_own(target, Folder(arguments.dir))
    select = {name: getattr(arguments, name) for name in _FILTERS}
    return _KINDS[arguments.what](arguments, path, select)


def _check_flags(arguments: argparse.Namespace) -> None:
    """A flag that would do nothing is a mistake."""
    for name, kinds in _ONLY_FOR.items():
        if getattr(arguments, name) not in (None, False) and arguments.what not in kinds:
            raise UsageError(f"--{flag_name(name)} goes with {' or '.join(f'`export {kind}`' for kind in kinds)}.")
    if arguments.select is not None and arguments.what == "pages" and not arguments.text:
        raise UsageError("--select goes with `export markdown` or `export pages --text`.")
    if arguments.auth and not arguments.to:
        raise UsageError("--auth is for the triple store that --to names.")
    if arguments.format and arguments.format not in (formats := _FORMATS.get(arguments.what, ("jsonl",))):
        remedy = f"its formats are {', '.join(formats)}" if len(formats) > 1 else "leave out --format"
        raise UsageError(f"`export {arguments.what}` cannot be written as {arguments.format}; {remedy}.")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not one of 0/N to N-1/N")
    return int(match[1]), int(match[2])


def _cursor(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not the `cursor` of an exported row")
    return int(text)


_KINDS: dict[str, Callable[[argparse.Namespace, Path | None, dict[str, Any]], int]] = {
    "pages": rows.run,
    "markdown": markdown.run,
    "chunks": chunks.run,
    "llms": llms.run,
    **dict.fromkeys(("links", "items", "failures", "records"), rows.run),
    "rdf": rdf.run,
    **dict.fromkeys(copies.KINDS, copies.run),
    "soif": soif.run,
    "screenshots": screenshots.run,
}
