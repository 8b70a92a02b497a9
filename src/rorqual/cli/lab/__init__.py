"""Serve a synthetic web on loopback, with known pages and links, robots rules, latency, faults and traps.

`serve` prints one seed URL for each host, and serves until it is interrupted.

`run PRESET -- COMMAND` scores any crawler on the ORCA benchmark: data-web, efficiency, politeness or extended.
In COMMAND, {seeds} stands for a file of seed URLs, {output} for the N-Quads or N-Triples file that it must write,
and {sink} for a SPARQL Update endpoint that it may fill instead.

`experiment NAME` runs Rorqual's own policies on a web whose truth is known: freshness, orders, focus or epochs.
"""

import argparse
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.lab import experiment, serve
from rorqual.lab import Spec
from rorqual.lab.traps import SITES
from rorqual.model import values
from rorqual.model.errors import UsageError
from rorqual.model.units import parse_duration

EXAMPLES = """\
  rorqual lab serve --hosts 20 --pages 500 --log requests.jsonl > seeds.txt
  rorqual lab serve --faults 0.2 --traps all --truth truth.json
  rorqual lab experiment freshness --report freshness.html
  rorqual lab run data-web --report orca.html -- my-crawler --seeds {seeds} --out {output}"""

_FLAGS = {
    "serve": (
        "hosts",
        "pages",
        "links",
        "latency",
        "crawl_delay",
        "faults",
        "traps",
        "named",
        "port",
        "log",
        "truth",
        "max_time",
    ),
    "run": ("settings", "report", "max_time"),
    "experiment": ("pages", "site", "part", "report"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add(flag: str, metavar: str, parse: Callable[[str], Any], default: object, help: str) -> None:
        help += f" (default: {default})" if default else ""
        parser.add_argument(flag, metavar=metavar, type=_checked(parse), default=default, help=help)

    parser.add_argument("action", choices=_FLAGS)
    parser.add_argument("words", nargs="*", metavar="PRESET -- COMMAND", help="for run: the benchmark and the crawler")
    add("--seed", "N", values.count(0), None, "the number that all content follows from")
    add("--hosts", "N", values.count(1, 10**6), Spec.hosts, "hosts")
    add(
        "--pages",
        "N",
        values.count(1, 10**9),
        None,
        f"pages on each host (default: {Spec.pages}), or in all for an experiment",
    )
    add("--links", "N", values.count(0, 10**4), Spec.links, "links drawn at random on each page")
    add("--latency", "DURATION", parse_duration, 0.0, "the wait before each response")
    add("--crawl-delay", "DURATION", parse_duration, 0.0, "what robots.txt asks for")
    add("--faults", "SHARE", _share, 0.0, "the share of responses that reset, stall, trickle, fail or fall short")
    add("--traps", "NAMES", _traps, (), f"hosts to add: all, or some of {', '.join(SITES)}")
    parser.add_argument("--named", action="store_true", help="hosts are hN.localhost on one port, not one port each")
    add("--port", "N", values.count(0, 65535), 0, "the first port (default: any that are free)")
    add("--max-time", "DURATION", parse_duration, None, "stop by itself after this long (default for run: 1h)")
    add("--log", "FILE", Path, None, "write each request here, as JSON Lines")
    add("--truth", "FILE", Path, None, "write the seeds, pages, links and broken URLs here, as JSON")
    add("--settings", "FILE", Path, None, "for run: a TOML file of values that replace the preset's")
    add("--report", "FILE", Path, None, "for run and experiment: write an HTML report with plots here")
    add("--site", "DIR", Path, None, "for an experiment: this folder of HTML files, in place of the synthetic web")
    parser.add_argument(
        "--part",
        metavar="FILE[=WORDS]",
        action="append",
        help="for the experiment focus: a part of the site, and its topic (default: each part, by its title)",
    )
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    defaults = argparse.ArgumentParser()
    add_arguments(defaults)
    for name in sorted({name for names in _FLAGS.values() for name in names} - set(_FLAGS[arguments.action])):
        if getattr(arguments, name) != defaults.get_default(name):
            raise UsageError(f"`lab {arguments.action}` takes no --{name.replace('_', '-')}; see `rorqual lab --help`.")
    if arguments.action == "run":
        from rorqual.cli.lab import benchmark  # noqa: PLC0415

        return benchmark.run(arguments)
    if arguments.action == "experiment":
        return experiment.run(arguments)
    return serve.run(arguments)


def _checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{text!r} {error}") from None

    return check


def _share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return share
    raise UsageError("is not a share such as 0.2 or 20%")


def _traps(text: str) -> tuple[str, ...]:
    names = tuple(SITES) if text == "all" else tuple(dict.fromkeys(text.replace(",", " ").split()))
    if not SITES.keys() >= set(names):
        raise UsageError(f"is not all, or some of {', '.join(SITES)}")
    return names
