"""What of a callback's request is a secret, and what is stored in its place.

A password in a body or a query becomes `WITHHELD`, and the key is made from that, so it tells nothing of the password.
A credential in a header becomes a *mark*, as a token in a page does. Only `cookies.sqlite` has what they stand for.
"""

import hashlib
import re

from rorqual.model.regex import lazy_regex
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.urls import origin_of

WITHHELD = "rorqual-withheld"  # No encoding of a form changes it.
MARK = re.compile(r"redacted([0-9a-f]{15})([0-9])")

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PASSWORD = lazy_regex(
    r"passw(?:or)?d|passwort|passphrase|passcode|(?:api|secret).?key|(?:access|refresh|auth).?token"
    r"|(?<![a-z])(?:pass|pwd|pw|pin|secret)(?![a-z])"
)
_CREDENTIAL = re.compile(r"auth(?!or\b)|cookie|token|secret|passw|session|signature|jwt|key$")
_OF_THE_PAGE = re.compile(r"csrf|xsrf|verification|idempotency|page|continuation")


def is_password_field(name: object) -> bool:
    return bool(_PASSWORD.search(_WORD_BREAK.sub("_", str(name)).lower()))


def is_credential_header(name: str) -> bool:
    return bool(_CREDENTIAL.search(name.lower())) and not _OF_THE_PAGE.search(name.lower())


def is_withheld(spec: RequestSpec) -> bool:
    return WITHHELD in spec.url or WITHHELD.encode() in spec.body


def has_marks(spec: RequestSpec) -> bool:
    """In its headers or its body."""
    has_in_body = b"redacted" in spec.body and MARK.search(spec.body.decode("latin-1"))
    return bool(has_in_body) or any(MARK.search(value) for _, value in spec.headers)


def name_of_withheld(spec: RequestSpec) -> str:
    """A body is found again after a 307, but only within the origin that it was meant for."""
    return f"{origin_of(spec.url)} {hashlib.sha256(spec.body).hexdigest()}" if spec.body else spec.url
