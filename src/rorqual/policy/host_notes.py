"""What has been learnt about a host, as the catalog stores it: one line for each subject."""

from collections.abc import Mapping

_SUBJECTS = ("traps", "forms")  # In the order of their lines. A new one goes last, or stored notes would be misread.


def split(text: str | None) -> dict[str, str]:
    lines = (text or "").split("\n")
    return dict.fromkeys(_SUBJECTS, "") | dict(zip(_SUBJECTS, lines, strict=False))


def join(notes: Mapping[str, str]) -> str:
    if unknown := notes.keys() - _SUBJECTS:
        raise ValueError(f"notes on {min(unknown)!r} have no line; add it to _SUBJECTS in {__name__}")
    return "\n".join(notes[subject] for subject in _SUBJECTS).rstrip("\n")
