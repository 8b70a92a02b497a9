"""A worker's side of rendering: which responses go to a tab, and what waits while the tabs are busy."""

from collections.abc import Iterable

from rorqual.engine.features.render.shell import looks_empty
from rorqual.engine.features.render.stored_pages import would_render
from rorqual.engine.features.render.subrequests import Subrequests, answer_of
from rorqual.engine.features.render.tabs import Tabs
from rorqual.engine.worker.hooks import Answer, Hooks
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.request import Fetch
from rorqual.model.http import HTML_TYPES, Exchange
from rorqual.model.records import CONTENT_STATUSES, Entry, Logged
from rorqual.model.request_key import is_custom, is_route
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Role
from rorqual.policy.order import URGENT
from rorqual.policy.schemes import is_web
from rorqual.policy.tab_headers import is_from_tab
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE


class RenderHooks(Hooks):
    def __init__(self, parts: WorkerParts) -> None:
        self._archive = parts.storage.archive
        self._pending = parts.pending
        self._frontier = parts.frontier
        self._held_headers = parts.held_headers
        self._tabs = Tabs(parts.job.settings, Subrequests(parts))

    def holds_back(self, host: Host, entry: Entry) -> bool:
        """More pages would only wait in memory. One that a tab has asked for is urgent, and must not wait."""
        return self._tabs.are_full and _may_be_rendered(host, entry) and entry.rank > URGENT

    def before_request(self, host: Host, entry: Entry, known: Logged | None, request: Fetch) -> Fetch:
        if known and entry.role == Role.PAGE and would_render(self._archive, known.capture, host.settings.render):
            return request._replace(conditions=())  # A 304 would tell nothing of what its scripts show now.
        if entry.role == Role.ASSET and is_from_tab(request.spec):
            return _with_users_headers(request)
        return request

    def on_response(self, task: Task, exchange: Exchange) -> bool:
        head = exchange.head
        settings = task.host.settings
        if not (task.entry and _may_be_rendered(task.host, task.entry) and is_web(task.url)):
            return False
        if exchange.failure or not (head and head.status in CONTENT_STATUSES and head.media_type()[0] in HTML_TYPES):
            return False
        limit = min(MAX_READ_SIZE, settings.max_decoded_size)
        content = body.measure(body.decode(head, exchange.body), keep=limit, limit=limit)
        if content.failure:
            return False
        if settings.render == "auto" and not (self._needs_tab(task.entry) or looks_empty(content.start)):
            return False
        self._tabs.add(task, exchange, answer_of(head, content.start))
        return True

    def poll(self, now: float) -> Iterable[Answer]:
        return self._tabs.finished(now)

    def wants_again(self, host: Host, entry: Entry) -> bool:
        """HTML that a tab has fetched is an asset, and was not rendered. With its headers, a tab may get no page."""
        is_candidate = host.settings.render != "never" and entry.role == Role.ASSET and entry.status in CONTENT_STATUSES
        capture = self._pending.capture_of(entry) if is_candidate and not is_custom(entry.url) else None
        if capture is None:
            return False
        return capture.content_type in HTML_TYPES or is_from_tab(self._pending.spec_of(entry.url))

    def after_commit(self) -> None:
        self._tabs.has_news = True

    def close(self) -> None:
        self._tabs.close()
        self._held_headers.close()

    def _needs_tab(self, entry: Entry) -> bool:
        """Only a script draws a route. A probe is rendered like the page that it is to be compared with."""
        if is_route(entry.url):
            return True
        page = self._frontier.entry(entry.via) if entry.role == Role.PROBE and entry.via else None
        capture = page and self._pending.capture_of(page)
        return bool(capture and capture.dom_back)


def _with_users_headers(request: Fetch) -> Fetch:
    """A header that the user gave, such as a real token, prevails over a script's."""
    given = {line.partition(b":")[0].decode().lower() for line in request.route.headers} - {"accept"}

    def yielding(spec: RequestSpec | None) -> RequestSpec | None:
        return spec and spec._replace(headers=tuple(each for each in spec.headers if each[0] not in given))

    return request._replace(spec=yielding(request.spec), revealed=yielding(request.revealed))


def _may_be_rendered(host: Host, entry: Entry) -> bool:
    return host.settings.render != "never" and entry.role in (Role.PAGE, Role.PROBE) and not is_custom(entry.url)
