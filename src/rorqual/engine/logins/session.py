"""The session of a logged-in crawl, as one worker has it: its cookies, and every value that must not be archived.

Where a page repeats a token, a *mark* is stored in its place. A link may need the token, so a URL gets it back as it is
sent. The site sees what it would see from a browser, and the catalog and the archive see only the mark.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import quote, quote_plus

from rorqual.fetch.cookie_file import HTTP_ONLY
from rorqual.fetch.cookies import Jar
from rorqual.model.request_spec import RequestSpec
from rorqual.model.secrets import is_harmless
from rorqual.model.settings import Settings
from rorqual.policy.redaction import SPELLINGS, Secret, given_secrets, secret_named, secrets_in, secrets_of_password
from rorqual.policy.urls import host_of, site_of
from rorqual.policy.withholding import MARK, has_marks, is_credential_header, is_withheld, name_of_withheld
from rorqual.store.session_file import SessionFile

_RECENT = 64  # A token that was just replaced may still work, and a page under way may still show it.
_FIT_FOR_A_URL = "!$%&'()*+,/:;=?@[]|"


class Session:
    def __init__(self, path: Path, settings: Settings, cookies: Mapping[str, Mapping[str, list[str]]]) -> None:
        self.file = SessionFile(path)
        self._given = list(given_secrets(settings))
        self._given_cookies: dict[str, list[Secret]] = {}
        for by_site in cookies.values():
            for site, lines in by_site.items():
                self._given_cookies.setdefault(site, []).extend(_secrets_of(lines, is_given=True))
        given = self._given + [secret for secrets in self._given_cookies.values() for secret in secrets]
        self._by_meaning = {_meaning(secret): secret for secret in given}
        self._recent: deque[tuple[str, Secret]] = deque(maxlen=_RECENT)
        self._public: deque[str] = deque(maxlen=_RECENT)  # Cookies that repeat their URL, as for "last seen".
        headers = [*settings.header, *(each for site in settings.sites.values() for each in site.get("header", ()))]
        self.credential_fields = {header.partition(":")[0].lower() for header in headers if not is_harmless(header)}

    def jar(self, site: str, given: Iterable[str]) -> Jar:
        return _SessionJar(given, self, site)

    def remember(self, site: str, secrets: Iterable[Secret]) -> None:
        for secret in secrets:
            if (site, secret) not in self._recent:
                self._recent.append((site, secret))

    def secrets_for(self, url: str, handed_out: list[Secret]) -> list[Secret]:
        """What the server of this URL may know, having just handed out these. Those that the user gave come last."""
        site = site_of(host_of(url))
        self.remember(site, handed_out)
        self._public.extend(secret.value for secret in handed_out if secret.value in url)
        secrets = [
            *handed_out,
            *_secrets_of(self.file.of_site(site)),
            *(Secret(value, is_token=True) for value in self.file.secrets_of(site).values()),
            *(secret for known_to, secret in self._recent if known_to == site),
            *filter(None, (self._secret_of(mark[1]) for mark in MARK.finditer(url))),
            *self._given_cookies.get(site, ()),
            *self._given,
        ]
        return [secret for secret in secrets if secret.value not in self._public]

    def token_fields(self, url: str) -> Collection[str]:
        """The names of the hidden fields in which this site's login form has had a token."""
        return self.file.secrets_of(site_of(host_of(url))).keys()

    def mark(self, secret: Secret, spelling: int) -> str:
        return f"redacted{self.file.mark_for(_meaning(secret))}{spelling}"

    def without_marks(self, url: str) -> str:
        return self._unmarked(url, lambda value: quote(value, _FIT_FOR_A_URL, "latin-1"))

    def revealed(self, spec: RequestSpec) -> RequestSpec | None:
        """A callback's request as it is to be sent. None if this machine does not have its secrets."""
        secrets: list[Secret] = []
        if is_withheld(spec):
            real = self.file.withheld(name_of_withheld(spec))
            if real is None:
                return None
            spec = spec._replace(body=real.body) if spec.body else spec._replace(url=real.url)
            secrets += (secret for password in json.loads(real.secrets) for secret in secrets_of_password(password))
        headers = tuple((name, self._header(value)) for name, value in spec.headers)
        lines = (f"{name}: {value}\n" for name, value in headers if is_credential_header(name))
        secrets += secrets_in("".join(lines), {name.lower() for name, _ in headers})
        self.remember(site_of(host_of(spec.url)), secrets)  # The answer may repeat them.
        spec = spec._replace(headers=headers)
        body = self._unmarked(spec.body.decode("latin-1"), partial(_in_body, spec.content_type))
        spec = spec._replace(body=body.encode("latin-1"))
        return None if has_marks(spec) else spec

    def _header(self, value: str) -> str:
        """One that a callback gave may hold the mark of a token that it found in a page."""
        mark = MARK.fullmatch(value)
        meaning = (mark and self.file.meaning_of(mark[1])) or ""
        return self._unmarked(meaning.removeprefix("header ") if meaning.startswith("header ") else value, str)

    def _unmarked(self, text: str, escape: Callable[[str], str]) -> str:
        def value_of(mark: re.Match[str]) -> str:
            secret = self._secret_of(mark[1]) if int(mark[2]) < len(SPELLINGS) else None
            return escape(SPELLINGS[int(mark[2])](secret.value)) if secret else mark[0]

        return MARK.sub(value_of, text)

    def _secret_of(self, mark: str) -> Secret | None:
        meaning = self.file.meaning_of(mark) or ""
        if meaning.startswith("value "):
            return Secret(meaning.removeprefix("value "), is_token=True)
        return self._by_meaning.get(meaning)


class _SessionJar(Jar):
    """It follows the session's file at each request, as another worker may have a host of the same site."""

    def __init__(self, lines: Iterable[str], session: Session, site: str) -> None:
        super().__init__(lines)
        self._session = session
        self._site = site

    def lines(self) -> list[str]:
        self.load(self._session.file.of_site(self._site))
        lines = super().lines()
        self._session.remember(self._site, _secrets_of(lines))
        return lines

    def update(self, before: list[str], after: list[str]) -> None:
        super().update(before, after)
        self._session.file.save(self._site, self.changes)
        self.changes = {}

    def as_sent(self, url: str) -> str:
        return self._session.without_marks(url)


def _in_body(media_type: str, value: str) -> str:
    if "urlencoded" in media_type:
        return quote_plus(value, encoding="latin-1")
    return json.dumps(value, ensure_ascii=False)[1:-1] if "json" in media_type else value


def _secrets_of(lines: Iterable[str], *, is_given: bool = False) -> Iterator[Secret]:
    for line in lines:
        domain, _, path, _, _, name, value = [*line.split("\t"), ""][:7]
        source = f"cookie {domain} {path} {name}" if is_given else None
        yield from secret_named(name, value, is_guarded=is_given or line.startswith(HTTP_ONLY), source=source)


def _meaning(secret: Secret) -> str:
    """What the user gave is never saved, so its mark stands for the place that it comes from."""
    return f"source {secret.source}" if secret.source else f"value {secret.value}"
