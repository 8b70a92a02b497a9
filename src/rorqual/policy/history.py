"""What a URL's captures say of it over time."""

from rorqual.model.outcomes import LOGIN_REQUIRED, WHOLE
from rorqual.model.records import Capture
from rorqual.policy.retries import DENIED_STATUSES, PASSING_STATUSES

CHANGES = ("new", "changed", "unchanged", "gone")
GONE_STATUSES = (404, 410)
WITHDRAWN = "withdrawn by its source"  # The detail of the tombstone that a pulled page leaves in the log.

SAYING_LITTLE = PASSING_STATUSES | DENIED_STATUSES | {206}


def is_conclusive(capture: Capture) -> bool:
    """Whether it tells what the page is. A failure or a denial does not, so it hides no earlier answer."""
    return is_answer(capture.outcome, capture.status)


def is_answer(outcome: str, status: int | None) -> bool:
    return outcome in WHOLE and status is not None and status < 500 and status not in SAYING_LITTLE


def is_denial(capture: Capture) -> bool:
    return capture.status in DENIED_STATUSES or capture.outcome == LOGIN_REQUIRED


def is_present(capture: Capture) -> bool:
    """Whether there was a page, or a redirect."""
    return is_conclusive(capture) and (capture.status or 0) < 400


def is_same(one: Capture, other: Capture) -> bool:
    return all(
        getattr(one, fact) == getattr(other, fact) for fact in ("outcome", "status", "location", "digest", "robots")
    )


def change_of(capture: Capture, before: Capture | None) -> str | None:
    """Byte for byte, against the last conclusive capture. None if there was no page then or now."""
    was_present = before is not None and is_present(before)
    if not is_present(capture):
        if not was_present or not is_conclusive(capture):
            return None
        return "gone" if capture.status in GONE_STATUSES else "changed"
    if before is None or not was_present:
        return "new"
    is_alike = (capture.status, capture.location) == (before.status, before.location)
    return "unchanged" if is_alike and (capture.location or capture.digest == before.digest) else "changed"
