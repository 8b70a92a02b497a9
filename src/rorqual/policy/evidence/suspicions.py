"""What a URL is suspected of, or has turned out to be. It is kept as the detail of the URL's row, which `why` shows."""

import re

_TRAP = "it may be part of a trap"
_VIEW = "it may be a view of "
_WAITING_VIEW = "it comes last, as it may be a view of "
_SESSION = "it may have a session id in "
_SURE_VIEW = "another view of "


def written(*, trap: bool = False, subject: str | None = None, waits: bool = False, parameter: str = "") -> str | None:
    parts = [
        subject and (_WAITING_VIEW if waits else _VIEW) + subject,
        parameter and _SESSION + parameter,
        trap and _TRAP,
    ]
    return " ; ".join(part for part in parts if isinstance(part, str) and part) or None


def is_trap(detail: str | None) -> bool:
    return detail is not None and detail.endswith(_TRAP)


def waits(detail: str | None) -> bool:
    return detail is not None and detail.startswith(_WAITING_VIEW)


def subject_in(detail: str | None) -> str | None:
    """The page that the URL may be a view of."""
    return _after(detail, f"{_VIEW}|{_WAITING_VIEW}")


def parameter_in(detail: str | None) -> str | None:
    return _after(detail, _SESSION)


def as_view_of(subject: str, shape: str) -> str:
    return f"{_SURE_VIEW}{subject} like all that were sampled of {shape}"


def view_of(detail: str | None) -> str | None:
    """The page that the URL has turned out to be a view of."""
    return _after(detail, _SURE_VIEW)


def _after(detail: str | None, opening: str) -> str | None:
    """No URL has a space."""
    found = re.match(rf"(?:{opening})(\S+)", detail) if detail else None
    return found[1] if found else None
