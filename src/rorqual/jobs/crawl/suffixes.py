"""Suffixes among the seeds. `*.ac.uk` names no page, but where the crawl may go."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.policy.scope import is_public_suffix

_NAME = re.compile(r"(?:(?:https?://)?(\*\.)|(\.))?([^\s/:?#@*.][^\s/:?#@*]*)(?(1)/?)", re.IGNORECASE)


def split(words: Iterable[str], given: Mapping[str, Any], saved: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The seeds and the suffixes. Without `*.` or `.`, it takes a public suffix and --scope domain."""
    is_domain = {**saved, **given}.get("scope") == "domain"
    seeds = []
    suffixes = []
    for word in words:
        name = _NAME.fullmatch(word.strip())
        if name and (name[1] or name[2] or (is_domain and is_public_suffix(name[3]))):
            suffixes += read_options(SETTINGS, {"suffix": [f".{name[3]}"]})["suffix"]
        else:
            seeds.append(word)
    if (named := [*suffixes, *given.get("suffix", ())]) and given.get("scope", "domain") != "domain":
        raise UsageError(f"The suffix {named[0]} goes with --scope domain, not {given['scope']}; drop one of them.")
    return seeds, suffixes


def settings_for(suffixes: list[str], given: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """Like seeds, suffixes that are typed among them join those of earlier calls."""
    if not suffixes and not given.get("suffix"):
        return {}
    return {"scope": "domain", "suffix": tuple(dict.fromkeys([*{**saved, **given}.get("suffix", ()), *suffixes]))}


def starting_points(suffixes: list[str]) -> list[str]:
    """For a crawl that has nothing else. Some suffixes, such as gov.uk, have a site of their own."""
    urls = [f"http://{www}{suffix}/" for suffix in suffixes if "." in suffix for www in ("", "www.")]
    if suffixes and not urls:
        raise UsageError(needs_seed(suffixes[0]))
    return urls


def needs_seed(suffix: str) -> str:
    return f"Sites under {suffix} are found by links, so add a URL to start from, or --seeds from `rorqual discover`."
