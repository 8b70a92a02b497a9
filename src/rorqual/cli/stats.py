"""Describe a collection: its pages, bytes, types, hosts and duplicates, and how old and how changeable they are."""

import argparse
import itertools
from collections.abc import Callable

from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_size
from rorqual.views.reports.stats import Spread, Stats

EXAMPLES = """\
  rorqual stats
  rorqual stats --at 2026-03-01 --json"""

_ROWS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="TIME", help="as it was then: ISO 8601, in UTC unless it names a zone")
    common.add_collection(parser)
    common.add_marks(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        stats = collection.stats(at=arguments.at, marks=arguments.marks)
    if arguments.json:
        common.show_json(
            {name: each._asdict() if isinstance(each, Spread) else each for name, each in vars(stats).items()}
        )
    else:
        common.show(*_lines(stats))
    return common.DONE


def _lines(stats: Stats) -> list[str]:
    near = "" if stats.near_duplicates is None else f" and {plural(stats.near_duplicates, 'near-duplicate')}"
    missing = f" {plural(stats.soft_404s, 'soft 404')}, marked in `export pages`." if stats.soft_404s else ""
    data = f", {plural(stats.data, 'data file')}" if stats.data else ""
    return [
        f"At {stats.at}: {plural(stats.pages, 'page')}{data} and {plural(stats.assets, 'asset')}, "
        f"{format_size(stats.bytes)}, on {plural(len(stats.hosts), 'host')}.",
        f"{plural(stats.visits, 'visit')} to {plural(stats.urls, 'URL')}; {plural(stats.redirects, 'redirect')}.",
        f"{plural(stats.duplicates, 'duplicate')} ({format_size(stats.duplicate_bytes)}){near}.{missing}",
        f"Of {plural(stats.revisited, 'page')} visited again, {stats.changed:,} changed. Gone: {stats.gone:,}.",
        *_counts("Statuses", stats.statuses),
        *_counts("Types", stats.types),
        *_counts("Pages by depth", stats.depths),
        *_counts("Pages by language", stats.languages),
        *_counts("Pages by host", stats.hosts),
        "",
        f"{'':<18}" + "".join(f"{name:>11}" for name in Spread._fields),
        _spread("Size", stats.sizes, format_size),
        _spread("Since last visit", stats.since_visit, format_duration),
        _spread("Age", stats.ages, format_duration),
        _spread("Lifespan", stats.lifespans, format_duration),
        _spread("Changes a day", stats.changes_a_day, "{:.3g}".format),
        "",
        "`rorqual export pages` lists the URLs, with these fields; --status, --site and --change select.",
    ]


def _counts(title: str, counts: dict[str, int]) -> list[str]:
    lines = [f"  {count:>9,}  {name}" for name, count in itertools.islice(counts.items(), _ROWS_SHOWN)]
    if rest := [*counts.values()][_ROWS_SHOWN:]:
        lines.append(f"  {sum(rest):>9,}  in {len(rest):,} more; --json has all")
    return [f"{title}:", *lines] if lines else []


def _spread(title: str, spread: Spread | None, spell: Callable[[float], str]) -> str:
    cells = [*map(spell, spread[:-1]), f"{spread.of:,}"] if spread else [*"-----", "0"]
    return f"{title:<18}" + "".join(f"{cell:>11}" for cell in cells)
