"""The pages for people. Their templates are in web/templates."""

from fastapi import APIRouter

from rorqual.web.pages import audit, crawl, graph, page, query, search, stats, urls

router = APIRouter()
for module in (crawl, search, page, urls, stats, graph, audit, query):
    router.include_router(module.router)
