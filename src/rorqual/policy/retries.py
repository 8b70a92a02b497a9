"""Which failures are worth another try, and when."""

PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
DENIED_STATUSES = frozenset({401, 403, 407})  # They tell who may ask, and nothing of the page.
PASSING_FAILURES = frozenset({"connect-error", "proxy-error", "timeout", "disconnected", "truncated"})

# After this many failed connections in a row the host is left for a later call, so that an outage
# does not use up the tries of its whole queue.
MAX_FAILED_CONNECTIONS = 8


def is_passing(outcome: str, status: int | None) -> bool:
    return outcome in PASSING_FAILURES or status in PASSING_STATUSES


def back_off(attempts: int) -> float:
    """The wait after so many failed attempts: 0.5 s, 1.5 s, 4.5 s and so on, up to five minutes."""
    return min(0.5 * 3.0 ** min(attempts - 1, 10), 300.0)
