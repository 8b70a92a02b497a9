"""What a collection keeps in its folder. It may share that with files of the user's, as under `-d .`."""

from fnmatch import fnmatchcase

# Locks, notes and drafts, which a crawl may leave even if it could not start.
TRACES = (".rorqual-tmp", ".rorqual-[0-9a-f]*", ".last-commit", ".unfinished", ".workers.lock", ".writer.lock")
# SQLite's journals and a damaged catalog add to the end of a name. What shows a folder to be a collection comes late,
# so that one which was deleted by halves is still found.
OWN = (
    *("login.secret", "cookies.sqlite", "cookies.sqlite[-.]*", "indexes", "archive", "semantic.json", "dashboard.json"),
    *("catalog.sqlite[-.]*", "catalog.sqlite", "rorqual.toml", *TRACES),
)


def is_among(name: str, patterns: tuple[str, ...]) -> bool:
    """Some file systems ignore case."""
    return any(fnmatchcase(name.lower(), pattern) for pattern in patterns)
