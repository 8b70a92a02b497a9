"""The JSON API of the crawl: where it stands, and steering it."""

from fastapi import APIRouter

from rorqual.views.reports.activity import Activity
from rorqual.views.reports.status import Status
from rorqual.web.crawl_control import CrawlAction, CrawlRequest, TheControl
from rorqual.web.served import TheServed

router = APIRouter(prefix="/api")


@router.get("/status")
def status(served: TheServed) -> Status:
    """As `rorqual status --json`."""
    with served.collection() as collection:
        return collection.status()


@router.get("/activity")
def activity(served: TheServed) -> Activity:
    """The state, the rate over time, the slowest hosts and the latest errors. Cheap enough to poll."""
    with served.collection() as collection:
        return collection.activity()


@router.post("/crawl")
def crawl(served: TheServed, control: TheControl, wanted: CrawlRequest) -> Activity:
    """Start a crawl, or give the one that is running more seeds and exclusions."""
    control.submit(wanted)
    return activity(served)


@router.post("/crawl/{action}")
def steer(served: TheServed, control: TheControl, action: CrawlAction) -> Activity:
    """Pause, resume or stop the crawl, or start a recrawl of every page."""
    control.act(action)
    return activity(served)
