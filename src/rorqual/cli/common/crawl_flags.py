"""The settings of a crawl as flags, for every command that crawls."""

import argparse
from typing import Any

from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.model.options import Option, flag_name
from rorqual.model.settings import CALL, CALL_BOUNDS, CLUSTER, EXTENSIONS, SETTINGS, WHAT
from rorqual.model.units import format_duration, format_size

_OPTIONS = SETTINGS | CALL_BOUNDS


def add_settings(parser: argparse.ArgumentParser, first: str) -> dict[str, Any]:
    """The flags that `crawl` and `recrawl` share. Returns their groups, by title."""
    common.add_directory(parser, default=None)
    common.add_json(parser)
    monitoring.add_arguments(parser)
    titles = dict.fromkeys([first, CALL, *(each.group for each in _OPTIONS.values())])
    groups = {title: parser.add_argument_group(title) for title in titles}
    for name, option in _OPTIONS.items():
        add_option(groups[option.group], name, option)
    groups[WHAT].add_argument("--retry-failed", action="store_true", help="try the URLs that failed once more")
    groups[EXTENSIONS].add_argument(
        "--without-code",
        action="store_true",
        help="go on without the rules and readers that a Python program gave; what they refused stays refused",
    )
    groups[CLUSTER].add_argument("--ray", metavar="ADDRESS", help="run the workers on this Ray cluster, not here")
    return groups


def add_option(group: Any, name: str, option: Option) -> None:
    how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if option.metavar:
        how = {"action": "append" if isinstance(option.default, tuple) else "store", "metavar": option.metavar}
    group.add_argument(f"--{flag_name(name)}", default=argparse.SUPPRESS, help=_help(option), **how)


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    names = (*_OPTIONS, "retry_failed", "without_code", "ray")
    return {name: value for name, value in vars(arguments).items() if name in names}


def _help(option: Option) -> str:
    default = option.default
    if default is None or default == () or "(default" in option.help:
        return option.help.replace("%", "%%")
    if isinstance(default, bool):
        default = "yes" if default else "no"
    elif isinstance(default, int | float) and option.metavar in ("SIZE", "DURATION"):
        default = (format_size if option.metavar == "SIZE" else format_duration)(default).replace(" ", "")
    return f"{option.help} (default: {default})"
