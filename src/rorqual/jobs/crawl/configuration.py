"""Combining a collection's saved settings with those of one call."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from rorqual.fetch.browser import find_chromium
from rorqual.fetch.cookie_file import read_cookie_file
from rorqual.model.errors import UsageError
from rorqual.model.secrets import has_credentials, has_login, is_harmless, reveal
from rorqual.model.settings import SETTINGS, Settings
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of, typed_url
from rorqual.store import settings_file
from rorqual.store.folder import Folder
from rorqual.store.session_file import SessionFile


class Unsaved(NamedTuple):
    """Settings that a command chooses for its own calls, and that later ones must not inherit."""

    defaults: Mapping[str, Any] = {}
    sites: Mapping[str, dict[str, Any]] = {}
    is_for_text: bool = False  # As in `Job`.
    overrides: Mapping[str, Any] = {}  # These go before the saved ones too.


class Configuration(NamedTuple):
    settings: Settings  # With the credentials themselves.
    cookies: dict[str, dict[str, list[str]]]
    inherited: dict[str, Any]
    changes: dict[str, Any]
    site_changes: dict[str, dict[str, Any]]
    must_render: bool
    is_for_text: bool

    @property
    def logs_in(self) -> bool:
        return any(map(has_login, [vars(self.settings), *self.settings.sites.values()]))

    def open_session(self, folder: Folder) -> bool:
        """Keep the cookies of the last call, unless this one has another login or none. Returns whether it has."""
        credentials = [
            (site, section.get("auth"), [header for header in section.get("header", ()) if not is_harmless(header)])
            for site, section in [("", vars(self.settings)), *sorted(self.settings.sites.items())]
            if has_credentials(section)
        ]
        with closing(SessionFile(folder.cookies)) as file:
            return file.log_in(self.cookies, credentials)

    def save(self, folder: Folder) -> None:
        if self.changes or self.site_changes or not folder.settings.exists():
            settings_file.save(folder.settings, self.changes, self.site_changes)


def configure(
    folder: Folder,
    given: Mapping[str, Any],
    given_sites: Mapping[str, dict[str, Any]],
    seeds: Sequence[str],
    unsaved: Unsaved | None = None,
) -> Configuration:
    """Nothing is written yet, so that a call with a mistake in it changes nothing."""
    saved, saved_sites = settings_file.load(folder.settings)
    given = dict(given)
    for section in (given, *given_sites.values()):
        _tidy_login(section)
    unsaved = unsaved or Unsaved()
    values = {**unsaved.defaults, **saved, **given, **unsaved.overrides}
    is_new = has_credentials(given) or not values.get("credential_hosts")
    if has_credentials(values) and is_new and "credential_hosts" not in given:
        origins = tuple(dict.fromkeys(map(origin_of, seeds)))
        given["credential_hosts"] = origins
        values["credential_hosts"] = origins
    sites = {name: saved_sites.get(name, {}) | given_sites.get(name, {}) for name in {*saved_sites, *given_sites}}
    sites |= {name: sites.get(name, {}) | section for name, section in unsaved.sites.items()}
    settings = Settings(**_revealed(values), sites={name: _revealed(_own_login(each)) for name, each in sites.items()})

    sections = [values, *sites.values()]
    for path in {section.get("ca_file") for section in sections} - {None}:
        if not Path(str(path)).is_file():
            raise UsageError(f"--ca-file: there is no file {path}.")
    if given.get("login_field") and not settings.login:
        raise UsageError("--login-field is for the form that --login names; add --login URL.")
    must_render = settings.renders_anywhere and any(map(_asks_for_browser, sections))
    if must_render:
        find_chromium(settings.chromium)
    elif given.get("screenshots"):
        raise UsageError("--screenshots are taken of rendered pages; add --render always.")
    cookies = {}
    for path in sorted({str(section["cookies"]) for section in sections if section.get("cookies")}):
        cookies[path] = read_cookie_file(path)
    defaults = {name: option.default for name, option in SETTINGS.items()}
    inherited = {name: value for name, value in saved.items() if name not in given and value != defaults[name]}
    changes = {name: value for name, value in given.items() if value != saved.get(name, None)}
    return Configuration(settings, cookies, inherited, changes, dict(given_sites), must_render, unsaved.is_for_text)


def _asks_for_browser(section: Mapping[str, Any]) -> bool:
    return section.get("render", "never") != "never" or bool(section.get("chromium") or section.get("screenshots"))


def _tidy_login(values: dict[str, Any]) -> None:
    if values.get("login"):
        values["login"], has_password = typed_url(values["login"])
        if has_password:
            raise UsageError("--login is saved with the settings, so it cannot carry a password; use --auth.")
        if not is_web(values["login"]):
            raise UsageError("--login is the http or https URL of a page with a login form.")


def _own_login(section: dict[str, Any]) -> dict[str, Any]:
    """A site's own password must not go into the form of the collection's login."""
    return {"login": None, "login_field": ()} | section if "auth" in section else section


def _revealed(values: Mapping[str, Any]) -> dict[str, Any]:
    revealed = dict(values)
    _tidy_login(revealed)
    if values.get("login") and not values.get("auth"):
        raise UsageError("--login needs --auth USER:PASSWORD beside it; to go on without a login, say '--login none'.")
    if values.get("login"):
        fields = (field.partition("=") for field in values.get("login_field", ()))
        revealed["login_field"] = tuple(f"{name}={reveal(value, '--login-field')}" for name, _, value in fields)
    if values.get("auth"):
        revealed["auth"] = reveal(values["auth"], "--auth")
        if ":" not in revealed["auth"]:
            raise UsageError("--auth must be USER:PASSWORD, or env:NAME or file:PATH for a place that holds that.")
    if values.get("proxy"):
        revealed["proxy"] = reveal(values["proxy"], "--proxy")
    if "header" in values:
        pairs = (header.partition(": ") for header in values["header"])
        revealed["header"] = tuple(f"{name}: {reveal(value, '--header')}" for name, _, value in pairs)
    return revealed
