"""The settings that the dashboard shows: checking what was typed, and keeping it, even before the first crawl."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from rorqual.fetch.browser import find_chromium
from rorqual.jobs.crawl.steering import Steering
from rorqual.model.errors import UsageError
from rorqual.model.http import CONTROL_CHARACTER
from rorqual.model.options import flag_name, read_options
from rorqual.model.secrets import NOT_SAVED, has_credentials, is_source
from rorqual.model.settings import CALL_BOUNDS, SETTINGS
from rorqual.model.units import format_duration, format_size, parse_duration, parse_size
from rorqual.policy.addresses import literal_address
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, name_of, origin_of, typed_url
from rorqual.store import dashboard_file, privacy, settings_file
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder, storage_errors
from rorqual.web.served import Served
from rorqual.web.typed import plain_amount

FIELDS = ("scope", "depth", "max_pages", "max_bytes", "max_time", "delay", "render", "insecure", "contact")

_AMOUNTS = ("depth", "max_pages", "max_bytes", "max_time", "delay")


class Login(NamedTuple):
    user: str
    password: str
    page: str = ""  # With a login form. Without one, it is HTTP's basic authentication.
    site: str = ""  # The seeds' site that gets it, if they have several.
    is_kept: bool = False


def read_fields(typed: Mapping[str, str]) -> dict[str, Any]:
    """None stands for an empty field and for a default: a `render` that is saved as auto would demand a browser."""
    options = SETTINGS | CALL_BOUNDS
    typed = {name: plain_amount(text) if name in _AMOUNTS else text for name, text in typed.items()}
    for name, example in (("max_bytes", "MB"), ("max_time", "h")):
        if re.fullmatch(r"[\d.]+", number := typed.get(name, "")):
            raise UsageError(f"{flag_name(name)}: {number[:20]} has no unit; write it like {number[:20]} {example}.")
    values = read_options(options, {name: value or None for name, value in typed.items()})
    if values.get("render") == "always":
        find_chromium(None)
    return {name: None if value == options[name].default else value for name, value in values.items()}


def as_typed(values: Mapping[str, Any]) -> dict[str, str]:
    """A short form only where it is exact, since saving the form reads every field again."""
    fields = {name: str(values.get(name, "")) for name in FIELDS}
    fields["insecure"] = "yes" if values.get("insecure") else "no"
    for name in values.keys() & {"delay", "max_time"}:
        short = format_duration(values[name])
        fields[name] = (
            short if parse_duration(short) == values[name] else f"{values[name]:f}".rstrip("0").rstrip(".") + " s"
        )
    if size := values.get("max_bytes"):
        fields["max_bytes"] = format_size(size) if parse_size(format_size(size)) == size else f"{size} B"
    return fields


def read_patterns(lines: Sequence[str]) -> tuple[str, ...]:
    # A word such as `default` is a folder here, and no way to unset the setting.
    lines = [f"{line}/" if line.isalpha() and not SETTINGS["exclude"].read("exclude", line) else line for line in lines]
    return tuple(read_options(SETTINGS, {"exclude": lines})["exclude"])


def site_name(url: str) -> str:
    """`www.` and the bare name are one site."""
    return host_of(url).removeprefix("www.")


class SavedSettings:
    def __init__(self, served: Served) -> None:
        self._served = served
        self.folder = Folder(served.directory)
        self._auth: str | None = None

    @contextmanager
    def steering(self) -> Iterator[Steering | None]:
        """None before the first crawl."""
        with ExitStack() as stack:
            try:
                collection = stack.enter_context(self._served.collection())
            except NoCollection:
                collection = None
            yield collection.steering if collection is not None else None

    def values(self) -> dict[str, Any]:
        """Those that are set, with the limits."""
        choices = dashboard_file.load(self.folder)
        with self.steering() as steering:
            saved = steering.saved_settings() if steering else settings_file.load(self.folder.settings)[0]
            call = steering.last_call() if steering else None
        limits = call.bounds if call and call.id > choices.limits_call else choices.limits
        return {name: value for name, value in (saved | limits).items() if value not in (None, ())}

    def limits(self) -> dict[str, Any]:
        return {name: value for name, value in self.values().items() if name in CALL_BOUNDS}

    def differing(self, values: Mapping[str, Any]) -> dict[str, Any]:
        saved = self.values()
        return {name: value for name, value in values.items() if value != saved.get(name)}

    def save(self, changes: Mapping[str, Any]) -> None:
        """None removes a setting."""
        limits = self.limits() | {name: value for name, value in changes.items() if name in CALL_BOUNDS}
        settings = {name: value for name, value in changes.items() if name in SETTINGS}
        with self.steering() as steering, storage_errors(self.folder):
            call = steering.call_number() if steering else 0
            dashboard_file.update(self.folder, limits=limits, limits_call=call, changed_in_call=call)
            if steering:
                steering.save_settings(settings)
            else:
                privacy.make_folder(self.folder.path)
                settings_file.save(self.folder.settings, settings, {})

    def is_newer_than_crawl(self) -> bool:
        with self.steering() as steering:
            return steering is not None and dashboard_file.load(self.folder).changed_in_call == steering.call_number()

    def set_login(self, login: Login) -> None:
        auth = _auth_of(login)
        with self.steering() as steering:
            seeds = steering.seeds_with_redirects() if steering else {}
        urls = [url for seed, ends in seeds.items() if login.site in ("", site_name(seed)) for url in (seed, *ends)]
        sites = {site_name(seed) for seed in seeds if login.site in ("", site_name(seed))}
        if seeds and len(sites) != 1:
            raise UsageError("This collection has several sites; choose the one that the login is for.")
        page = _login_page(login.page.strip(), urls) if login.page.strip() else None
        origins = tuple(dict.fromkeys(origin for url in urls if site_name(url) in sites for origin in _origins(url)))
        self.save({"auth": NOT_SAVED, "login": page, "credential_hosts": origins or None} | _no_fields_unless(page))
        self._auth = auth
        dashboard_file.update(self.folder, user=login.user.strip())
        dashboard_file.keep_login(self.folder, auth if login.is_kept else None)

    def remove_login(self) -> None:
        has_others = has_credentials(self.values() | {"auth": None})
        self.save(
            {"auth": None, "login": None, "login_field": None} | ({} if has_others else {"credential_hosts": None})
        )
        self._auth = None
        dashboard_file.update(self.folder, user="")
        dashboard_file.keep_login(self.folder, None)

    def lacks_password(self) -> bool:
        return self.values().get("auth") == NOT_SAVED and not (self._auth or dashboard_file.kept_login(self.folder))

    def crawl_options(self) -> dict[str, Any]:
        """What a crawl does not find in the folder's settings file."""
        values = self.values()
        options = self.limits()
        if self.lacks_password():
            raise UsageError("The password was not kept when Rorqual was closed; enter it again in Settings.")
        if values.get("auth") == NOT_SAVED:
            options["auth"] = self._auth or dashboard_file.kept_login(self.folder)
            if "credential_hosts" in values:  # Or else a seed that was added since would get the password too.
                options["credential_hosts"] = values["credential_hosts"]
        if self._served.catalog:  # Its settings are in the catalog, and the folder may have older ones.
            options = {name: values.get(name) for name in (*FIELDS, "exclude", "login") if name != "render"} | options
            options |= {name: values[name] for name in ["render"] if name in values}
            options["catalog"] = self._served.catalog
        return options


def _auth_of(login: Login) -> str:
    auth = f"{login.user.strip()}:{login.password}"
    if not (login.user.strip() and login.password):
        raise UsageError("A login needs a user name and a password; enter both.")
    if ":" in login.user or is_source(auth):
        raise UsageError("A user name cannot be “env” or “file”, nor have a colon; use another account.")
    if CONTROL_CHARACTER.search(auth) or auth != auth.strip() or NOT_SAVED in auth:
        raise UsageError("That password cannot be sent; see that it is one line, with no space at its end.")
    return auth


def _login_page(typed: str, urls_of_site: Sequence[str]) -> str:
    if re.match("/(?!/)", typed):
        if not urls_of_site:
            raise UsageError("Give the whole address of the login page, like https://example.org/login.")
        typed = origin_of(urls_of_site[-1]) + typed
    url, has_password = typed_url(typed)
    if has_password or not is_web(url):
        raise UsageError("The login page is the http or https address of a page with a login form, with no password.")
    return url


def _no_fields_unless(page: str | None) -> dict[str, None]:
    return {} if page else {"login_field": None}


def _origins(url: str) -> list[str]:
    """With and without `www.`, as one often leads to the other."""
    scheme = url.partition(":")[0]
    name = site_name(url)
    has_www = "." in name and not literal_address(name_of(name))
    return [f"{scheme}://{name}", f"{scheme}://www.{name}"] if has_www else [origin_of(url)]
