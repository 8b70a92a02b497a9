"""What a response shows of whether its reader is logged in. These are guesses: `login_inquiry` gets the evidence."""

import itertools
import re
from typing import NamedTuple

from rorqual.policy.retries import PASSING_STATUSES
from rorqual.policy.urls import target_of

_LOGIN = r"(?<![a-z])(?:(?:user)?(?:log|sign)[ _-]?(?:in|on)|anmeld(?:en|ung)|connexion)(?![a-z])"
_LOGOUT = r"(?<![a-z])(?:(?:user)?(?:log|sign)[ _-]?(?:out|off)|abmelden|ausloggen|deconnexion)(?![a-z])"
_LOGIN_URL = re.compile(rf"{_LOGIN}|\b(?:sso|saml2?|oauth2?|auth(?:orize|enticate)?|sessions?/new)\b")
_LOGOUT_URL = re.compile(_LOGOUT)
_SAYS_LOGIN = re.compile(_LOGIN)
# A link, a form or a button. Scripts often name the address whether or not anyone is logged in.
_OFFERS_LOGOUT = re.compile(rf"""(?:href|action)=["']?[^"'<>\s]{{0,300}}?{_LOGOUT}|>\s{{0,80}}{_LOGOUT}\s{{0,80}}<""")
_PASSWORD_FIELD = re.compile(r"""<input\s[^<>]{0,1000}?(?<![\w-])type=["']?password""")
_HEADING = re.compile(r"<(?:title|h1)(?:\s[^<>]{0,300})?>([^<]{0,300})")
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>", re.DOTALL)
_LINKED_PATH = re.compile(r"""(?:href|src)=["']?([^"'<>\s?#]*)""")
_STAMP = re.compile(r"\d")  # In a time, a request's id or a reference number.
_LONG_ID = re.compile(r"\d[\w-]{7}|[\w-]{7}\d")
_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")  # So that they are no stamp.


class LoginSigns(NamedTuple):
    offers_logout: bool = False
    has_password_field: bool = False
    says_login: bool = False  # Anywhere, and it offers no logout.
    is_headed_login: bool = False

    def are_worse_than(self, usual: "LoginSigns") -> bool:
        """Whether they look more like a stranger's. What every page has, such as a form in a sidebar, says nothing."""
        gained = any(now and not before for now, before in zip(self[1:], usual[1:], strict=True))
        return gained or (usual.offers_logout and not self.offers_logout)


class Look(NamedTuple):
    """All that matters here of one response."""

    url: str
    status: int
    location: str | None = None
    signs: LoginSigns | None = None  # Only HTML has them.
    headings: str = ""
    wording: int | None = None  # A hash of its text.
    is_door: bool = False  # It shows, or redirects to, the very form that the crawl has logged in by.

    @property
    def answer(self) -> tuple[int, str | int] | None:
        """What is compared with other URLs' answers. None for a file, and for a failure that may pass."""
        if self.location:
            return self.status, self.location.partition("?")[0]
        if self.is_client_error:
            return self.status, ""
        return (self.status, self.wording) if self.is_good and self.wording is not None else None

    @property
    def is_client_error(self) -> bool:
        return 400 <= self.status < 500 and self.status not in PASSING_STATUSES

    @property
    def is_good(self) -> bool:
        return 200 <= self.status < 300

    @property
    def has_failed(self) -> bool:
        return self.status >= 400 and not self.is_client_error

    @property
    def offers_logout(self) -> bool:
        return bool(self.signs and self.signs.offers_logout)

    @property
    def leads_to_login(self) -> bool:
        return bool(self.location and (self.is_door or is_login_url(self.location)) and not is_login_url(self.url))

    @property
    def is_refusal(self) -> bool:
        """Whether it plainly wants a login. The site's own login page refuses nothing."""
        is_form = self.signs and self.signs.has_password_field and (self.is_door or self.signs.is_headed_login)
        return self.status in (401, 403) or self.leads_to_login or bool(is_form and not is_login_url(self.url))

    def beside(self, door: "Look") -> "Look":
        """`door` is the page of the login form, whatever that is called."""
        if self.url.partition("?")[0] == door.url:
            return self
        if self.location:
            return self._replace(is_door=door.url in (self.location, self.location.partition("?")[0]))
        return self._replace(is_door=self.headings == door.headings and not self.offers_logout)

    def repeats(self, other: "Look") -> bool:
        return self.url != other.url and self.answer is not None and self.answer == other.answer

    def is_suspect(self, usual: LoginSigns, *, is_page: bool) -> bool:
        """Whether it might be what a stranger gets. Some sites answer one with a 404, or send them to any page."""
        if self.location:
            return self.status not in (301, 308) or self.leads_to_login
        if self.status == 404:
            return is_page and not self.offers_logout
        if self.is_good and self.signs:
            return self.signs.are_worse_than(usual if is_page else usual._replace(offers_logout=False))
        return self.is_client_error

    def in_words(self) -> str:
        if self.location:
            return f"{self.url} redirects to {self.location.partition('?')[0]}"
        if not self.is_good:
            return f"{self.url} answers with status {self.status}"
        has_form = self.signs and self.signs.has_password_field
        return f"{self.url} shows {'a login form' if has_form else 'what a stranger sees'}"


def look_at(url: str, status: int, location: str | None, html: bytes | None) -> Look:
    if html is None:
        return Look(url, status, location)
    text = html.lower().decode("latin-1")
    headings = " ".join(_HEADING.findall(text)[:2])
    offers_logout = bool(_OFFERS_LOGOUT.search(text))
    signs = LoginSigns(
        offers_logout,
        has_password_field=bool(_PASSWORD_FIELD.search(text)),
        says_login=not offers_logout and bool(_SAYS_LOGIN.search(text)),
        is_headed_login=bool(_SAYS_LOGIN.search(headings)),
    )
    return Look(url, status, location, signs, headings, wording_of(url, text, headings))


def wording_of(url: str, text: str, headings: str = "") -> int:
    """The same for two notices that differ only in a time, a number, or the address that they repeat."""
    text = text.lower()
    address = target_of(url).lower()
    words = _MARKUP.sub(" ", text).replace(address, "/").split()
    # Pages of a series may differ only in the numbers of those that they link to.
    paths = [path.replace(address, "/") for path in _LINKED_PATH.findall(text)]
    words += [path.translate(_AS_LETTERS) for path in paths if not _LONG_ID.search(path)]
    return hash((headings, *itertools.filterfalse(_STAMP.search, words)))


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url.lower()))


def is_logout_url(url: str) -> bool:
    return bool(_LOGOUT_URL.search(url.lower()))
