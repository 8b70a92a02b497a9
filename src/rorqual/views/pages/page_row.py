"""The fields of `export pages`."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any


@dataclass
class PageRow:
    """The docs' reference gives the meaning of each field. What is unknown is None."""

    url: str
    role: str
    run: int | None = None
    time: str | None = None
    outcome: str = ""
    detail: str | None = None
    status: int | None = None
    location: str | None = None
    content_type: str | None = None
    encoding: str | None = None
    size: int | None = None
    digest: str | None = None
    title: str | None = None
    description: str | None = field(default=None, repr=False, compare=False)
    keywords: str | None = None
    language: str | None = None
    canonical: str | None = None
    robots: str | None = None
    depth: int | None = None
    via: str | None = None
    elapsed: float | None = None
    duplicate_of: str | None = None
    near_duplicate_of: str | None = None
    soft_404: bool | None = None
    view_of: str | None = None
    warc: str | None = None
    offset: int | None = None
    cursor: int | None = None
    change: str | None = None
    relevance: float | None = None
    source: str | None = None
    gatherer: str | None = None
    rendered: bool = False
    method: str = "GET"
    # A page reads these from the archive, as it may its description. Printing or comparing it must not.
    author: str | None = field(default=None, repr=False, compare=False)
    published: str | None = field(default=None, repr=False, compare=False)
    modified: str | None = field(default=None, repr=False, compare=False)
    image: str | None = field(default=None, repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PAGE_FIELDS}


PAGE_FIELDS = tuple(each.name for each in dataclasses.fields(PageRow))
