"""The audit for programs."""

from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from rorqual.api.collection import Collection
from rorqual.export.audit import DOWNLOAD_WRITERS
from rorqual.model.errors import UsageError
from rorqual.views.indexes.audit.rules import AuditSummary, Finding
from rorqual.views.indexes.audit.view import Audit
from rorqual.web.exports import check_format
from rorqual.web.parameters import Parameters
from rorqual.web.served import TheServed
from rorqual.web.streaming import Attachment, as_text

router = APIRouter()

_FORMATS = {"txt": "text", "xml": "junit", **{name: name for name in ("html", "csv", "json", "jsonl", "parquet")}}


class AuditChoices(Parameters):
    rule: Annotated[str | None, Field(description="A rule, a severity, `unchecked`, `copies` or `unanswered`")] = None
    deep: str | None = None
    slow: str | None = None
    heavy: str | None = None
    chain: str | None = None

    @property
    def thresholds(self) -> dict[str, Any]:
        return self.model_dump(include={"deep", "slow", "heavy", "chain"}, exclude_none=True)


class AuditQuery(AuditChoices):
    url: Annotated[str | None, Field(description="With `rule`: one finding, whose pages are then paged")] = None
    offset: Annotated[int, Field(ge=0, le=2**40)] = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class FindingList(BaseModel):
    summary: AuditSummary
    total: int
    findings: list[Finding]


def findings_for(asked: AuditQuery, audit: Audit, pages: int) -> FindingList:
    if asked.url is None:
        found = list(audit.findings(asked.rule, offset=asked.offset, limit=asked.limit, pages=pages))
        total = sum(each.count for each in audit.counts(asked.rule))
    elif asked.rule is None:
        raise UsageError("`url` names one finding of a rule; give `rule` too.")
    elif one := audit.finding(asked.rule, asked.url, offset=asked.offset, limit=asked.limit):
        found = [one]
        total = one.page_count
    else:
        raise HTTPException(404, "The audit has no such finding; it may have been mended.")
    return FindingList(summary=audit.summary(), total=total, findings=found)


@router.get("/api/audit")
def audit(asked: Annotated[AuditQuery, Query()], served: TheServed) -> FindingList:
    """The counts by rule, and a part of the findings, each with up to 10 of its pages. It catches up first."""
    with served.collection() as collection, collection.audit(**asked.thresholds) as opened:
        return findings_for(asked, opened, pages=10)


@router.get("/download/audit.{ending}")
def download(ending: str, asked: Annotated[AuditChoices, Query()], served: TheServed) -> Response:
    """All the findings, or those of one rule, in a format of `rorqual check`."""
    if ending not in _FORMATS:
        raise HTTPException(404, f"The audit cannot be had as {ending[:20]!r}; its formats are {', '.join(_FORMATS)}.")
    check_format(ending)

    def catch_up(collection: Collection) -> None:
        collection.audit(**asked.thresholds).close()

    def write(collection: Collection, out: BinaryIO) -> None:
        with collection.audit(**asked.thresholds) as opened, as_text(out) as text:
            opened.counts(asked.rule)  # A wrong rule is refused before anything is written.
            attachment.name_as(is_whole=not opened.summary().damaged)
            DOWNLOAD_WRITERS[_FORMATS[ending]](opened, text, asked.rule, "error")

    name = f"audit-{asked.rule}.{ending}" if asked.rule else f"audit.{ending}"
    attachment = Attachment(served, name, write, heavy=True, prepare=catch_up)
    return attachment
