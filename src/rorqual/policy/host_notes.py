"""What has been learnt about a host, as the catalog stores it: one line for each subject."""

from collections.abc import Mapping

# In the order of their lines. A new one goes last, or stored notes would be misread.
_SUBJECTS = ("traps", "forms", "crawl-delay", "machinery", "session ids", "render")

CRAWL_DELAY = "Crawl-delay: "  # Starts its line, so that a query can find the few hosts that have one.


def split(text: str | None) -> dict[str, str]:
    lines = (text or "").split("\n")
    return dict.fromkeys(_SUBJECTS, "") | dict(zip(_SUBJECTS, lines, strict=False))


def crawl_delay_in(notes: Mapping[str, str]) -> float:
    return float(notes["crawl-delay"].removeprefix(CRAWL_DELAY) or 0)


def join(notes: Mapping[str, str]) -> str:
    if unknown := notes.keys() - _SUBJECTS:
        raise ValueError(f"notes on {min(unknown)!r} have no line; add it to _SUBJECTS in {__name__}")
    return "\n".join(notes[subject] for subject in _SUBJECTS).rstrip("\n")
