"""The host of a frame, where an archived origin runs its scripts. `isolation` has what holds them in.

Its own URLs keep their paths. Those of other origins are under /.rorqual/, so that it needs no other host.
"""

import html
import json
import re
from functools import cache
from importlib.resources import files
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.cache_busters import has_callback, with_callback
from rorqual.policy.reads import lacks_query_text, unknown_hash
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, origin_of, resolve
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.rewrite import CSS
from rorqual.read.rewrite_hosts import move_page, move_script
from rorqual.views.pages.mementos import parse_timestamp, rewritten, scripted_source
from rorqual.views.pages.page import Page
from rorqual.web.mounting import root, target_of_request
from rorqual.web.replay import isolation
from rorqual.web.replay.addresses import FRAMED, REPLAY
from rorqual.web.replay.memento import original_url
from rorqual.web.replay.stored import REDIRECTS, as_stored, replayed_status
from rorqual.web.served import Served, TheServed

_ELSEWHERE = "/.rorqual/"
# APIs tell of further results in these.
_FOR_SCRIPTS = re.compile(r"link|[a-z-]*(?:total|count|page|pagination|cursor|next)[a-z-]*")

router = APIRouter()


@router.api_route("/{path:path}", methods=["GET", "HEAD", "POST"])
async def run(served: TheServed, request: Request) -> Response:
    origin = request.app.state.replayed_origins.get(request.path_params["label"])
    if origin is None:
        raise HTTPException(404, "This site has not been opened since the server started; open it under /replay/.")
    if refusal := isolation.refusal(request):
        raise HTTPException(403, refusal)
    post = await request.body() if request.method == "POST" else None
    return await run_in_threadpool(_Frame(request, origin).response, served, post)


class _Frame:
    def __init__(self, request: Request, origin: str) -> None:
        self._request = request
        self._origin = origin
        self._timestamp = f"{request.path_params['timestamp']:014}"
        self._shell = isolation.shell_origin(request, origin + "/")
        self._replay = f"{self._shell}{root()}{REPLAY}{self._timestamp}"
        self._here = isolation.frame_origin(self._shell, self._timestamp)
        self._headers = isolation.frame_headers(self._shell)

    def response(self, served: Served, post: bytes | None) -> Response:
        target = target_of_request(self._request.scope)
        is_foreign = target.startswith(_ELSEWHERE)
        url = original_url(target.removeprefix(_ELSEWHERE) if is_foreign else self._origin + target)
        path, mark, query = url.partition("?")
        url = path + mark + self._as_archived(query)
        post = post and self._as_archived(post.decode("latin-1")).encode("latin-1")
        destination = self._request.headers.get("sec-fetch-dest")
        if destination == "document":  # Without the shell around it, a script could send its window anywhere.
            return RedirectResponse(f"{self._replay}/{url}", 303, self._headers)
        with served.collection() as collection:
            moment = parse_timestamp(self._timestamp)
            page = collection.answer_to(url, post, near=moment, as_data=destination == "empty")
            if page and page.status in REDIRECTS and (onward := page.location and resolve(page.location)):
                return RedirectResponse(self._move(onward), page.status, self._headers)
            if destination == "iframe":
                return self._document(
                    url, page if page and origin_of(page.url) == self._origin and not is_foreign else None
                )
            if page is None and post and lacks_query_text(RequestSpec(url, "POST", post)):
                return Response(unknown_hash(url).body, 200, self._headers, "application/json")
            if page is None:
                return Response(None, 404, self._headers)
            return self._resource(url, page, destination)

    def _document(self, url: str, page: Page | None) -> Response:
        """What cannot run here is handed to the shell, which shows it in its own way."""
        source = scripted_source(page) if page else None
        if page is None or source is None:
            return HTMLResponse(self._shim(url, leave=True), 200, self._headers)
        text, encoding = source
        text = move_page(
            text, page.url, encoding, self._move, self._move_frame, head=self._import_map(page) + self._shim(page.url)
        )
        return HTMLResponse(text.encode(errors="replace"), replayed_status(page), self._headers)

    def _resource(self, url: str, page: Page, destination: str | None) -> Response:
        status = replayed_status(page)
        # jQuery takes any URL here for its own origin's, and so loads JSONP by XHR.
        is_script = destination in ("script", "worker") or (url != page.url and has_callback(url))
        if status == 200 and destination == "style" and page.content_type == CSS:
            if copy := rewritten(page, lambda target, _: self._move(target)):
                return Response(copy.text.encode(errors="replace"), status, self._headers, CSS)
        elif status == 200 and is_script and (page.size or 0) <= MAX_READ_SIZE:
            # Latin-1 keeps every byte, whatever the encoding is. Browsers run scripts of many a wrong type.
            text = move_script(page.body.decode("latin-1"), page.url, self._move)
            text = with_callback(text, url, page.url)
            label = page.head.media_type()[1] or ""
            charset = f"; charset={label}" if re.fullmatch(r"[\w.:-]+", label, re.ASCII) else ""
            kind = "application/json" if page.content_type == "application/json" else "text/javascript"
            return Response(text.encode("latin-1"), status, self._headers | {"Content-Type": kind + charset})
        headers = _fields_for_scripts(page) if destination == "empty" else {}
        return as_stored(self._request, page, status, headers | self._headers)

    def _as_archived(self, text: str) -> str:
        """A script that puts `location` into a request has put in this host, where the capture has the original."""
        hosts = (self._here.removeprefix("http://"), host_of(self._origin + "/"))
        for here, there in ((self._here + _ELSEWHERE, ""), (self._here, self._origin), hosts):
            text = text.replace(here, there).replace(quote(here, safe=""), quote(there, safe=""))
        return text

    def _move(self, url: str) -> str:
        is_own = origin_of(url) == self._origin
        return self._here + (url.removeprefix(self._origin) if is_own else _ELSEWHERE + url)

    def _move_frame(self, url: str) -> str:
        return f"{self._replay}{FRAMED}/{url}"

    def _import_map(self, page: Page) -> str:
        """For an `import()` of a URL that a script has put together, as bundlers do for their chunks."""
        used = (link.target for link in page.stored_links if link.kind == LinkKind.ASSET and is_web(link.target))
        roots = {origin_of(url) + "/" for url in (page.url, *used)}
        imports = json.dumps({"imports": {root: self._move(root) for root in sorted(roots)}})
        return '<script type="importmap">' + imports.replace("<", r"\u003c") + "</script>"

    def _shim(self, url: str, *, leave: bool = False) -> str:
        facts = {"url": url, "leave": leave, "shell": self._shell, "frames": self._move_frame("")}
        facts |= {"origin": self._origin, "elsewhere": _ELSEWHERE}
        return f'<script data-replay="{html.escape(json.dumps(facts))}">{_shim_source()}</script>'


def _fields_for_scripts(page: Page) -> dict[str, str]:
    fields = page.head.as_dict().items()
    return {name: value for name, value in fields if _FOR_SCRIPTS.fullmatch(name) and re.fullmatch("[ -~]+", value)}


@cache
def _shim_source() -> str:
    return (files("rorqual.web") / "static" / "shim.js").read_text()
