"""What the follower asks of an index."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from rorqual.views.indexes.follow.build import Build
    from rorqual.views.indexes.follow.entries import Entries


class IndexProgress(NamedTuple):
    """`stage` is `reading` or `embedding` (captures of the log), `indexing` (URLs) or `linking` (files of vectors)."""

    stage: str
    done: int
    total: int


OnProgress = Callable[[IndexProgress], object]


class Index(Protocol):
    """An index inherits the methods that it has no use for. The follower holds the build's lock around each."""

    name: str  # With a version, which goes up when the same log would give another index: `search-2`.
    schema: str  # Its tables, which share a file with its position.
    cache_mb: int = 2
    entries_per_commit: int = 5000
    looks_twice: bool = False  # Whether what it examines depends on URLs' rows too. See `second_look`.

    def inputs(self) -> object:
        """What it is made from besides the log. It is built anew when the `repr` of this changes."""
        return None

    def reset(self, build: "Build") -> None:
        """Make what it keeps outside its tables, empty. The build's folder is a new one."""
        return

    def apply(self, build: "Build", entries: "Entries") -> None:
        """Take in these entries, in the transaction that moves the position past them.

        A URL that was forgotten comes as an entry too. `entries.reader` then has no page for it, and its rows must go.
        What it writes outside its tables must be on disk when it returns, and bear being written twice.
        """

    def after_crawl(self, build: "Build") -> None:
        """It has followed a crawl that has now stopped. This is for one that `looks_twice`, in a transaction."""
        return

    def is_settled(self, build: "Build") -> bool:
        """Whether `settle` has nothing to do. Every query asks."""
        return True

    def settle(self, build: "Build", report: OnProgress) -> None:
        """Do what is best done once, after the last entry, in transactions of its own."""
        return

    def release(self) -> None:
        """Let go of what it needed only to catch up, whether or not that went well."""
        return
