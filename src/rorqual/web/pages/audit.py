"""The audit: counts by rule, the findings behind each count, and the pages behind each finding."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from rorqual.api.background import AuditRun
from rorqual.model.errors import RorqualError
from rorqual.web.crawl_control import TheControl
from rorqual.web.exports import has_parquet
from rorqual.web.rendering import link, render
from rorqual.web.routes.audit import AuditChoices, AuditQuery, findings_for
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/audit")
def audit(
    request: Request, asked: Annotated[AuditQuery, Query()], served: TheServed, control: TheControl
) -> HTMLResponse:
    with served.collection() as collection:
        # First, so that a crawl that ends meanwhile is not shown as ended with the findings from before its end.
        call = collection.steering.call_number()
        is_running = collection.steering.is_running
        is_paused = collection.steering.is_paused
    if not served.is_caught_up("audit", lambda collection: collection.audit().close()):
        return render(request, "preparing.html", what="The audit")
    with served.collection() as collection, collection.audit(**asked.thresholds) as opened:
        found = findings_for(asked, opened, pages=3)
        criteria = opened.criteria
        chosen = opened.counts(asked.rule) if asked.rule else []
    return render(
        request,
        "audit.html",
        asked=asked,
        found=found,
        criteria=criteria,
        chosen=chosen,
        here=partial(link, "/audit", **asked.thresholds),
        call=call,
        is_running=is_running,
        is_paused=is_paused,
        problem=control.drafts.get(request.query_params.get("draft", "")).problem,
        has_parquet=has_parquet(),
    )


@router.post("/audit/{run}")
def crawl_for_audit(
    run: AuditRun,
    asked: Annotated[AuditChoices, Query()],
    control: TheControl,
    call: Annotated[int | None, Form()] = None,
) -> Response:
    draft = None
    try:
        control.audit(run, call)
    except RorqualError as error:
        draft = control.drafts.keep("audit", {}, error)
    return RedirectResponse(link("/audit", **asked.thresholds, draft=draft), 303)
