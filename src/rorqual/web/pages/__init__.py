"""The dashboard. A page has a module here, named below, a template in web/templates, and a line in the menu.

Pages share their queries with `routes`. The menu is in web/rendering.py.
"""

from fastapi import APIRouter

from rorqual.web.pages import audit, changes, crawl, downloads, graph, page, query, search, settings, stats, urls

router = APIRouter()
for module in (crawl, search, page, urls, stats, changes, graph, audit, query, settings, downloads):
    router.include_router(module.router)
