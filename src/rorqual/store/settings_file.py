"""rorqual.toml: read as people edit it, and rewritten without disturbing their comments."""

import json
import os
import shutil
import tomllib
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rorqual.model.errors import UsageError
from rorqual.model.options import flag_name, option_name, read_options
from rorqual.model.scraping import ScrapeRule, read_scrape_rules
from rorqual.model.secrets import PLACES, without_secrets
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, SITE_SETTINGS, Settings
from rorqual.model.text import read_file
from rorqual.policy.urls import host_of, typed_url
from rorqual.store import privacy

MAX_SIZE = 10**7

_PREAMBLE = """\
# The settings of this collection. Each flag of `rorqual crawl` is a key here, and the next crawl obeys it.
# To set one for a single site, add a section at the end:
#
#   [site."example.org"]
#   delay = "5s"

"""


def load(path: Path) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The values that are set, for the collection and for each site."""
    return _read(path)[:2]


def settings(path: Path) -> Settings:
    """As saved: credentials are not looked up."""
    values, sites = load(path)
    return Settings(**values, sites=sites)


def places(path: Path) -> dict[str, Any]:
    """Where catalog and archive are."""
    return _some(path, PLACES)


def own_schemes(path: Path) -> tuple[str, ...]:
    return tuple(_some(path, ["fetcher"]).get("fetcher", ()))


def _some(path: Path, names: Sequence[str]) -> dict[str, Any]:
    """A file that names none of these is not parsed, so a mistake elsewhere in it raises nothing."""
    content = path.read_bytes().replace(b"\0", b"").lower() if path.is_file() else b""
    if not any(name.encode() in content for name in names):
        return {}
    return {name: value for name, value in load(path)[0].items() if name in names}


def shareable(path: Path) -> str:
    """The file's text, without any credential that was typed into it."""
    import tomlkit  # noqa: PLC0415

    return tomlkit.dumps(_without_secrets(tomllib.loads(_text(path))))


def _without_secrets(table: dict[str, Any]) -> dict[str, Any]:
    safe = {}
    for key, value in table.items():
        name = option_name(key)
        option = SETTINGS.get(name)
        if name in ("site", "sites"):
            safe[key] = {site: _without_secrets(values) for site, values in value.items()}
        elif not (option and option.secret):
            safe[key] = value
        elif known := without_secrets({name: option.read(name, value)})[name]:
            safe[key] = known
    return safe


def scrape_rules(path: Path) -> tuple[ScrapeRule, ...]:
    return _read(path)[2]


def _read(path: Path) -> tuple[dict[str, Any], dict[str, dict[str, Any]], tuple[ScrapeRule, ...]]:
    if not path.exists():
        return {}, {}, ()
    if path.stat().st_size > MAX_SIZE:
        raise UsageError(f"{path} is larger than {MAX_SIZE:,} bytes, which no settings file should be.")
    text = _text(path)
    try:
        table = tomllib.loads(text)
        sections = [table.pop(key) for key in list(table) if key.lower() in ("site", "sites")]
        sites: dict[str, dict[str, Any]] = {}
        for section in sections:
            sites.update(read_sites(section))
        _refuse(table, CALL_BOUNDS, "bounds one call, so it can be given only as a flag")
        scraping = [table.pop(key) for key in list(table) if key.lower() == "scrape"]
        return (
            read_options(SETTINGS, table),
            sites,
            tuple(rule for each in scraping for rule in read_scrape_rules(each)),
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def read_sites(sections: object) -> dict[str, dict[str, Any]]:
    sites = {}
    if not isinstance(sections, Mapping) or not all(isinstance(each, Mapping) for each in sections.values()):
        raise UsageError('the settings for a site go in a section such as [site."example.org"].')
    for name, values in sections.items():
        if any(
            isinstance(value, Mapping) and option_name(key) not in ("header", "login_field")
            for key, value in values.items()
        ):
            raise UsageError(f'put the name in quotes, as in [site."{name}.{next(iter(values))}"].')
        _refuse(values, SETTINGS.keys() - SITE_SETTINGS, "is for the whole collection; put it above the sections")
        sites[host_of(typed_url(name.removeprefix("*."))[0])] = read_options(SITE_SETTINGS, values)
    return sites


def save(path: Path, values: Mapping[str, Any], sites: Mapping[str, Mapping[str, Any]]) -> None:
    """Set these values in the file. A value of None removes its key."""
    if not sites and not path.exists():  # No comments to keep, and tomlkit is slow to import.
        given = {name: value for name, value in without_secrets(values).items() if value is not None}
        # JSON and TOML spell numbers, switches, lines of text and lists of them alike.
        lines = (f"{flag_name(name)} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in given.items())
        write(path, _PREAMBLE + "".join(lines))
        return
    import tomlkit  # noqa: PLC0415

    document = tomlkit.parse(_text(path) if path.exists() else _PREAMBLE)
    _update(document, values)
    for name, site_values in sites.items():
        key = next((key for key in document if key.lower() in ("site", "sites")), "site")
        _update(document.setdefault(key, tomlkit.table(is_super_table=True)).setdefault(name, {}), site_values)
    write(path, document.as_string())


def write(path: Path, text: str) -> None:
    """The file keeps its mode, as a password may have been typed into it."""
    draft = path.with_suffix(f".toml.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=privacy.opener) as file:
        with suppress(FileNotFoundError, PermissionError):  # Some file systems have no modes.
            shutil.copymode(path, draft)
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _refuse(table: Mapping[str, Any], names: Container[str], reason: str) -> None:
    for key in table:
        if option_name(key) in names:
            raise UsageError(f"{key} {reason}.")


def _update(table: Any, values: Mapping[str, Any]) -> None:
    spellings = {option_name(key): key for key in table}
    for name, value in without_secrets(values).items():
        key = spellings.get(name, flag_name(name))
        if value is None:
            table.pop(key, None)
        else:
            table[key] = list(value) if isinstance(value, tuple) else value


def _text(path: Path) -> str:
    return read_file(path).replace("\r\n", "\n").replace("\r", "\n")
