"""The search page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.model.errors import UsageError
from rorqual.views.indexes.search.hits import Hits
from rorqual.web.rendering import link, render
from rorqual.web.routes.search import Search, offers_meaning
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/search")
def search(served: TheServed, request: Request, asked: Annotated[Search, Query()]) -> Response:
    given = asked.model_dump(exclude_defaults=True, exclude={"offset", "format"})
    with served.collection() as collection:
        if url := collection.url_meant(asked.q):
            return RedirectResponse(link("/page", url=url), 303)
    hits = Hits()
    problem = None
    if given.keys() - {"limit", "fold", "semantic"}:
        try:
            if not asked.is_ready(served):
                return render(request, "preparing.html", what="The search index")
            hits = asked.run(served)
        except UsageError as error:
            problem = str(error)
    return render(
        request,
        "search.html",
        400 if problem else 200,
        asked=asked,
        given=given,
        offers_meaning=offers_meaning(served),
        hits=hits,
        problem=problem,
    )
