"""What changed between two runs, as a list to page through or to download."""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import ConfigDict

from rorqual.api.collection import Collection
from rorqual.views.reports.diff import Difference
from rorqual.views.reports.run_changes import ChangeList, RunChanges
from rorqual.web.parameters import Parameters
from rorqual.web.served import TheServed
from rorqual.web.streaming import rows_attachment

router = APIRouter()


class ChangesFilter(Parameters):
    model_config = ConfigDict(extra="forbid")

    before: int | None = None
    after: int | None = None
    change: str | None = None
    contains: str = ""

    def runs_of(self, collection: Collection, *, catch_up: bool = True) -> RunChanges:
        return collection.changes(self.before, self.after, catch_up=catch_up)


class ChangesQuery(ChangesFilter):
    offset: int = 0
    limit: int = 100

    def run_on(self, changes: RunChanges) -> ChangeList:
        return changes.listed(self.change, contains=self.contains, offset=self.offset, limit=self.limit)


@router.get("/api/changes")
def changes(served: TheServed, asked: Annotated[ChangesQuery, Query()]) -> dict[str, Any]:
    """The `counts` between two runs, and the `differences` of one kind: by default, pages added, changed and gone."""
    with served.collection() as collection:
        found = asked.run_on(asked.runs_of(collection))
    return dataclasses.asdict(found) | {"differences": [each._asdict() for each in found.differences]}


@router.get("/download/changes.{format}")
def download(served: TheServed, format: Literal["csv", "jsonl"], asked: Annotated[ChangesFilter, Query()]) -> Response:
    """All that /api/changes pages through."""

    def rows(collection: Collection) -> Iterator[dict[str, Any]]:
        return map(Difference._asdict, asked.runs_of(collection).differences(asked.change, contains=asked.contains))

    return rows_attachment(served, f"changes.{format}", rows, Difference._fields)
