"""What one collection tells another about a URL: a line of the feed."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from rorqual.model.records import Content

FEED_VERSION = 1
MAX_TEXT = 2_000_000  # Characters.
METADATA = ("author", "published", "modified", "image")  # The catalog has no place for these.
MAX_PATH = 32  # Collections that a summary may pass through.

# PostgreSQL takes no NUL, and no fact needs more room.
Fact = Annotated[str, AfterValidator(lambda text: text[:10_000].replace("\0", ""))]
Count = Annotated[int, Field(ge=0, lt=2**63)]


class Summary(BaseModel):
    """One capture without its bytes; or, if `deleted`, word that the sender has nothing for the URL any more.

    `path` names the collections that it has come through, from the one that captured or deleted it.
    """

    url: str
    time: AwareDatetime
    path: Annotated[list[Fact], Field(max_length=MAX_PATH)] = []
    gatherer: Fact | None = None
    deleted: bool = False
    status: Annotated[int, Field(ge=200, lt=500)] | None = None
    location: str | None = None
    content_type: Fact | None = None
    encoding: Fact | None = None
    size: Count | None = None
    digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    title: Fact | None = None
    description: Fact | None = None
    keywords: Fact | None = None
    language: Fact | None = None
    canonical: Fact | None = None
    robots: Fact | None = None
    author: Fact | None = None
    published: Fact | None = None
    modified: Fact | None = None
    image: Fact | None = None
    text: str | None = None
    headings: list[str] = []
    links: list[tuple[str, str, str]] = []  # Target, kind and rel.
    anchors: list[tuple[str, str]] = []  # Target and text.

    @property
    def content(self) -> Content | None:
        anchors = partial(tuple, self.anchors)
        return None if self.text is None else Content(self.text, self.title, tuple(self.headings), anchors)

    @property
    def metadata(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in METADATA}

    def line(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()


class FeedHead(BaseModel):
    """The first line of each part of a feed. Cursors hold for one `collection`, and `last` is its newest.

    A puller sends `check` back with the cursor, and is told if the log has `diverged` since, as by a restored backup.
    """

    feed: int
    collection: Fact
    cursor: Count
    last: Count
    check: Annotated[str, Field(pattern=r"^[0-9a-z.]{1,100}$")] | None = None
    diverged: bool = False


def moment_of(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
