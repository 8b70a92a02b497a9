"""The audit: counts by rule, the findings behind each count, and the pages behind each finding."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from rorqual.web.rendering import link, render
from rorqual.web.routes.audit import AuditQuery, findings_for
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/audit")
def audit(request: Request, asked: Annotated[AuditQuery, Query()], served: TheServed) -> HTMLResponse:
    if not served.is_caught_up("audit", lambda collection: collection.audit().close()):
        return render(request, "preparing.html", what="The audit")
    with served.collection() as collection, collection.audit(**asked.thresholds) as opened:
        found = findings_for(asked, opened, pages=3)
        criteria = opened.criteria
        chosen = opened.counts(asked.rule) if asked.rule else []
    here = partial(link, "/audit", **asked.thresholds)
    return render(
        request,
        "audit.html",
        asked=asked,
        found=found,
        criteria=criteria,
        chosen=chosen,
        here=here,
    )
