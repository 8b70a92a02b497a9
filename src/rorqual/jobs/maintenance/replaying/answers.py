"""Answering a tab's requests as replay does, and noting those that the archive has no answer to."""

from contextlib import suppress
from functools import cached_property, partial

from rorqual.fetch.cookie_file import read_cookie_file
from rorqual.jobs.maintenance.replaying.gaps import Gaps
from rorqual.jobs.maintenance.replaying.results import MissingRequest
from rorqual.model.errors import RorqualError
from rorqual.model.rendering import TabResponse
from rorqual.model.request_key import key_after_redirect
from rorqual.model.request_spec import RequestSpec
from rorqual.model.secrets import has_login
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.history import is_conclusive
from rorqual.policy.login_rules import named_hosts
from rorqual.policy.reads import lacks_query_text, only_reads, unknown_hash
from rorqual.policy.redirects import spec_after_redirect
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.policy.tab_headers import headers_to_send, variant_of
from rorqual.policy.urls import host_of, origin_of, resolve, site_of
from rorqual.read.body import MAX_READ_SIZE, DecodeError
from rorqual.read.html.tree import Tree
from rorqual.store import logins
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.owed import OwedRequest
from rorqual.store.storage import Storage
from rorqual.views.pages import mementos, parameters
from rorqual.views.pages.page import Page, Source

_MAX_REDIRECTS = 20  # As in browsers.
_MAX_FRAMES = 100
_NOT_FOUND = TabResponse(404, {}, b"")
_ALLOWED_ORIGIN = "access-control-allow-origin"
_CODE_AND_FONTS = ("script", "css", "font", "woff", "wasm")


class OpenPage:
    """One page in a tab, and what it has missed so far, by the requests' keys."""

    def __init__(self, page: Page) -> None:
        assert page.capture is not None
        self.page = page
        self.moment = page.capture.time
        self.missing: dict[str, MissingRequest] = {}
        self.owed: list[OwedRequest] = []


class ArchivedAnswers:
    def __init__(self, storage: Storage, scope: Scope) -> None:
        self._storage = storage
        self._scope = scope
        self._source = Source(storage.catalog, storage.archive)
        self._cleaned = partial(parameters.cleaned, storage.catalog, scope.settings)
        self._gaps = Gaps(storage.catalog, scope)

    def answer(self, opened: OpenPage, request: RequestSpec, *, is_frame: bool = False) -> TabResponse | None:
        """None refuses the request. One with headers is led through redirects as the crawl led it."""
        url = _web_url(request.url)
        if url is None:
            return None
        is_scripted = any(name != "origin" for name, _ in request.headers)
        spec = request._replace(url=url, headers=headers_to_send(url, request.method, dict(request.headers)))
        if spec.method != "GET":
            spec = spec._replace(variant=variant_of(spec))
        for hops in range(_MAX_REDIRECTS):
            post = None if spec.method == "GET" else spec.body
            try:
                page = mementos.answer_to(
                    self._source, spec.url, post, opened.moment, self._cleaned, as_data=is_scripted
                )
                if page is None or page.capture is None or not is_conclusive(page.capture):
                    return self._miss(opened, spec, hops, is_frame)
                if not page.location:
                    return self._stored(opened, page)
            except (DamagedRecord, DecodeError):
                return self._miss(opened, spec, hops, is_frame, is_damaged=True)
            if spec.is_plain and not is_frame:  # A script or a style sheet has the URL that it came from as its base.
                return TabResponse(page.status or 0, {"location": page.location}, b"")
            url = _web_url(page.location)
            following = url and spec_after_redirect(spec, key_after_redirect(spec.key, page.status or 0, url))
            if not following:
                break
            spec = following
        return None

    def look_up_frames(self, opened: OpenPage, tree: Tree) -> None:
        """A tab does not load them, as each is a page of its own."""
        unused = {node.mem_id for node in tree.root.css("noscript iframe, iframe[srcdoc]")}
        for node in tree.root.css("iframe[src], frame[src]")[:_MAX_FRAMES]:
            if node.mem_id not in unused and (url := resolve(node.attrs.get("src") or "", tree.base)):
                self.answer(opened, RequestSpec(url), is_frame=True)

    def _miss(
        self, opened: OpenPage, spec: RequestSpec, hops: int, is_frame: bool, *, is_damaged: bool = False
    ) -> TabResponse | None:
        if not only_reads(spec):
            return unknown_hash(opened.page.url) if lacks_query_text(spec) else None
        spec = self._gaps.keyed(spec._replace(url=self._cleaned(spec.url)))
        now = self._storage.catalog.database.now()
        owed = OwedRequest(spec, opened.page.url, opened.page.depth or 0, hops, now, is_frame)
        if spec.key not in opened.missing and (missing := self._gaps.explain(owed, is_damaged=is_damaged)):
            opened.missing[spec.key] = missing
            if missing.fetchable:
                opened.owed.append(owed)
        return _NOT_FOUND

    def _stored(self, opened: OpenPage, page: Page) -> TabResponse | None:
        """What a script reads, it can put into a request that is fetched later. So it reads no more than in a crawl."""
        site = site_of(host_of(page.url))
        is_foreign = site != site_of(host_of(opened.page.url))
        if (page.size or 0) > MAX_READ_SIZE or (is_foreign and site in self._private_sites):
            return None
        response = response_of(page)
        # Many servers allow an origin only if they are told one, and an asset is fetched without.
        is_readable = not is_foreign or any(word in (page.content_type or "") for word in _CODE_AND_FONTS)
        reader = origin_of(opened.page.url)
        if not (is_readable or page.headers.get(_ALLOWED_ORIGIN) in ("*", reader)):
            reader = "https://nobody.invalid"
        allowed = {_ALLOWED_ORIGIN: reader, "access-control-allow-credentials": "true"}
        return response._replace(headers=response.headers | allowed)

    @cached_property
    def _private_sites(self) -> set[str]:
        """Those that may have been fetched with the user's login."""
        if not logins.is_logged_in(self._storage.folder, self._storage.catalog):
            return set()
        settings = self._scope.settings
        with_logins = (host for host, section in settings.sites.items() if has_login(section))
        sites = set(map(site_of, [*self._scope.roots.folders, *named_hosts(settings), *with_logins]))
        for path in filter(None, settings.values_anywhere("cookies")):
            with suppress(RorqualError):  # It need not have outlived the crawl.
                sites.update(read_cookie_file(path))
        return sites


def response_of(page: Page) -> TabResponse:
    """Like replay, it passes on no header but the type. Of a rendered page it is the source, not the DOM."""
    body = b"".join(page.stream())
    headers = {name: value for name, value in page.headers.items() if name == "content-type"}
    return TabResponse(200 if page.status == 206 else page.status or 200, headers, body)


def _web_url(reference: str) -> str | None:
    url = resolve(reference[:MAX_STORED_URL])
    return url if url and is_web(url) else None
