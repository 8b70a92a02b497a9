"""Find the web sites behind a list of domains or a DNS zone file, and write a seed list with their titles.

Each name and its www. is probed over https and http. Aliases and redirects are folded together.
Run again with the same -d, it tells which sites are new and which are gone.
"""

import argparse
import dataclasses
import shlex
import sys
from collections import Counter
from pathlib import Path

from rorqual import discovery
from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.cli.common.crawl_flags import add_option
from rorqual.cli.common.output import warn_if_misnamed
from rorqual.discovery import Discovery
from rorqual.export.rows import to_json
from rorqual.export.tables.columns import Scalar
from rorqual.export.tables.row_file import ENDINGS, FORMATS, RowFile, row_file
from rorqual.export.tables.writing import write_rows
from rorqual.jobs.crawl.results import Interrupted
from rorqual.model.errors import UsageError
from rorqual.model.outcomes import MEANINGS
from rorqual.model.text import decode_file, plural, read_file
from rorqual.store.folder import Folder

EXAMPLES = """\
  rorqual discover domains.txt -o seeds.csv --contact you@example.org
  dig @ns1.example.org example.org axfr | rorqual discover - --dns-server 10.0.0.53 --allow-private"""

_COLUMNS = {"url": Scalar.TEXT, "title": Scalar.TEXT}
_ENDINGS = ENDINGS | {".txt": "csv"}
_MEANINGS = MEANINGS | {
    "dns-unavailable": "the DNS server failed, refused or did not answer",
    "private-address": "at a private address, which takes --allow-private or --allow-private-host",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument("file", nargs="?", metavar="FILE", help="a list of domains or a zone file; - is standard input")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the seed list (default: standard output)")
    parser.add_argument("--format", choices=FORMATS, type=str.lower, help="default: by the ending of -o, or csv")
    parser.add_argument(
        "-d", "--dir", default=discovery.DEFAULT, help="where sites are remembered (default: ./discovery)"
    )
    parser.add_argument("--origin", metavar="NAME", help="the zone's name, if its file has no $ORIGIN")
    common.add_json(parser)
    monitoring.add_arguments(parser)
    group = parser.add_argument_group("probes")
    for name, option in discovery.OPTIONS.items():
        add_option(group, name, option)


def run(arguments: argparse.Namespace) -> int:
    target = None if str(arguments.output) == "-" else arguments.output
    _check(target, arguments.file, Folder(arguments.dir))
    to = row_file(target, arguments.format, Folder(arguments.dir), endings=_ENDINGS, default="csv")
    listing = _listing(arguments)
    for note in listing.notes:
        common.say(note, level="warning")
    options = {name: value for name, value in vars(arguments).items() if name in discovery.OPTIONS}
    try:
        with monitoring.watching(arguments) as display:
            found = discovery.discover(listing, arguments.dir, on_progress=display, **options)
    except Interrupted:
        common.say("Interrupted, with all probes saved; the same command goes on.")
        return common.INTERRUPTED
    has_result = bool(found.sites or found.gone)
    if has_result and (target or not arguments.json):
        with to.open() as out:
            write_rows(({"url": site.url, "title": site.title} for site in found.sites), _COLUMNS, out, to.format)
        warn_if_misnamed(to)
    if arguments.json:
        print(to_json(dataclasses.asdict(found)))
    if found.stop_reason != "finished":
        left = plural(found.remaining, "probe")
        common.say(f"Stopped at --{found.stop_reason} with {left} left, and wrote no seeds; the same command goes on.")
        return common.DONE if found.stop_reason == "max-time" else common.COULD_NOT_RUN
    for line in _report(found, to):
        if target and not arguments.json:
            common.show(line)
        else:
            common.say(line)
    if not has_result:
        common.say("rorqual: None of the names led to a site, so no seeds were written.", level="error")
    return common.DONE if has_result else common.COULD_NOT_RUN


def _check(target: Path | None, file: str | None, folder: Folder) -> None:
    """Before the probes, which may take hours."""
    if target and target.resolve() == (folder.path / discovery.MEMORY).resolve():
        raise UsageError(f"{target} is where the sites are remembered; write the seeds to another file.")
    if target and file and target.is_file() and target.resolve() == Path(file).resolve():
        raise UsageError(f"{target} is the list of names; write the seeds to another file.")


def _listing(arguments: argparse.Namespace) -> discovery.NameList:
    if arguments.file not in (None, "-"):
        return discovery.read_listing(read_file(arguments.file), arguments.file, arguments.origin)
    if not sys.stdin or (arguments.file is None and sys.stdin.isatty()):
        raise UsageError("Name a list of domains or a zone file; see `rorqual discover --help`.")
    text = decode_file(sys.stdin.buffer.read(), "Standard input")
    return discovery.read_listing(text, "Standard input", arguments.origin)


def _report(found: Discovery, to: RowFile) -> list[str]:
    changed = [] if found.is_first else [site for site in (*found.sites, *found.gone) if site.change != "unchanged"]
    lines = [
        f"{site.change:<13}{site.url}  {site.title or ''}".rstrip() + (f"  ({site.detail})" if site.detail else "")
        for site in sorted(changed, key=lambda site: site.change)
    ]
    counts = Counter({"new": 0, "gone": 0})
    counts.update(site.change for site in changed)
    since = "" if found.is_first else "; since the last time, " + ", ".join(f"{n:,} {c}" for c, n in counts.items())
    lines.append(f"{plural(len(found.sites), 'site')} from {plural(found.names, 'name')}{since}.")
    if found.missed:
        lines.append("Names without a site, listed by --json:")
    for fate, names in found.missed.items():
        meaning = f": {_MEANINGS[fate]}" if fate in _MEANINGS else ""
        lines.append(f"  {len(names):>9,}  {fate}{meaning} ({names[0]}{', ...' if names[1:] else ''})")
    if to.path and found.sites and to.format == "csv" and not to.is_gzipped:
        lines.append(f"Next: rorqual crawl --seeds {shlex.quote(str(to.path))}")
    return lines
