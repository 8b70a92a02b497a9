"""A redirect that sends a stranger to log in, told from one that gives a page's new address."""

import re
from urllib.parse import parse_qsl, unquote

from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture
from rorqual.model.regex import lazy_regex
from rorqual.model.request_key import is_custom
from rorqual.policy.outage_redirects import is_outage_address

_LOGIN = (
    r"(?:wp|user|users|account|member|service|do)?[_-]?(?:log|sign)[_-]?(?:in|on)(?:[_-]?(?:form|page|required))?"
    r"|anmeld(?:en|ung)|connexion|iniciar[_-]sesion|inloggen|accedi|logga[_-]in|logowanie|entrar"
)
# A whole step of the address must be the name, as many an article has such a word in its own.
_LOGIN_ADDRESS = lazy_regex(
    rf"[/:=](?:{_LOGIN})(?:\.[a-z]{{2,5}})?(?:/?(?:[?;&]|$)|/index\.\w+)"
    rf"|^\w+://(?:{_LOGIN}|sso|idp|auth)\.|/(?:sessions?/new|authorize|authenticate)/?(?:\?|$)"
    r"|^\w+://[^/]+/(?:sso|auth)/?(?:\?|$)"  # Further down, these are chapters of a manual.
)
_WAY_BACK = re.compile(r"next|continue|dest(?:ination)?|goto|came_from|rd|service|(?:return|redirect|back|callback).*")
_OF_SINGLE_SIGN_ON = {"samlrequest", "redirect_uri"}  # There the way back is hidden in a token.
_PERMANENT = (301, 308)


def leads_to_login(capture: Capture, *, shows_form: bool = False) -> bool:
    """It takes two of three signs: a temporary status, a login's address or form, and a way back to the URL."""
    if not capture.location or capture.outcome != FETCHED or is_custom(capture.url):
        return False
    if is_outage_address(capture.location) and not shows_form:  # That too may have a way back.
        return False
    fields = {name.lower(): value for name, value in parse_qsl(capture.location.partition("?")[2])}
    has_way_back = not _OF_SINGLE_SIGN_ON.isdisjoint(fields) or any(
        _WAY_BACK.fullmatch(name) and _is_address_of(capture.url, value) for name, value in fields.items()
    )
    names_login = is_login_address(capture.location) and not is_login_address(capture.url)  # That page may move too.
    return (capture.status not in _PERMANENT) + (names_login or shows_form) + has_way_back >= 2


def is_login_address(url: str) -> bool:
    return bool(_LOGIN_ADDRESS.search(unquote(url).lower()))


def _is_address_of(url: str, value: str) -> bool:
    """Whole, or from its path on. Some sites leave out the query."""
    address = unquote(url).partition("?")[0]
    given = unquote(value).partition("?")[0]
    return bool(given) and given in (address, "/" + address.split("/", 3)[3])
