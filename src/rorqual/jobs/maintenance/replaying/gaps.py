"""Why the archive lacks an answer to a request, and whether a crawl may fetch one."""

from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from rorqual.engine.extensions import RULINGS
from rorqual.jobs.maintenance.replaying.results import MissingRequest
from rorqual.model.outcomes import BODY_WITHHELD, MEANINGS, NOT_ADMITTED, SESSION_ENDED, WITHHELD
from rorqual.model.records import Entry, Verdict
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Role
from rorqual.policy.reads import is_pixel
from rorqual.policy.robots import Robots, robots_url
from rorqual.policy.scope import Scope
from rorqual.policy.tab_headers import variant_of
from rorqual.policy.urls import host_of, origin_of
from rorqual.policy.withholding import is_credential_header, is_password_field
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.owed import OwedRequest

# The scope cannot tell these from an offer alone. Any other refusal of a link says nothing of an asset.
_LASTING = (*WITHHELD, *RULINGS, *(name for name in MEANINGS if name.startswith("trap-")))
_LASTING += ("action", "host-bytes", SESSION_ENDED)
_NEVER_ASKED = Verdict("unknown", "the crawl never asked for it")
_DAMAGED = Verdict("damaged", "its record cannot be read")


class Gaps:
    def __init__(self, catalog: Catalog, scope: Scope) -> None:
        self._catalog = catalog
        self._scope = scope
        self._robots = lru_cache(16)(self._read_robots)

    def keyed(self, spec: RequestSpec) -> RequestSpec:
        """As a crawl would store it. A script's headers must not change how a page at its URL is asked for."""
        if spec.variant or spec.is_plain:
            return spec
        entry = self._catalog.urls.get(spec.url)
        apart = spec._replace(variant=variant_of(spec))
        is_apart = spec.method != "GET" or (entry and entry.role != Role.ASSET) or self._catalog.urls.get(apart.key)
        return apart if is_apart else spec

    def explain(self, owed: OwedRequest, *, is_damaged: bool) -> MissingRequest | None:
        """None for what is not worth having."""
        spec = owed.spec
        entry = self._catalog.urls.get(spec.key)
        if entry is None and is_pixel(spec):
            return None
        if refusal := self._refusal(owed, entry):
            return MissingRequest(spec.url, spec.method, *refusal, fetchable=False)
        return MissingRequest(spec.url, spec.method, *(_DAMAGED if is_damaged else _last_try(entry)), fetchable=True)

    def _refusal(self, owed: OwedRequest, entry: Entry | None) -> Verdict | None:
        if refusal := self._scope.refusal(owed.offer):
            return refusal
        if entry and (entry.outcome in _LASTING or (owed.is_frame and entry.outcome in NOT_ADMITTED)):
            return Verdict(entry.outcome, entry.detail)
        url = owed.spec.url
        robots = self._robots(origin_of(url))
        if robots and (rule := robots.rule_against(url)):
            return Verdict("disallowed", rule)
        if name := _credential_in(owed.spec):
            return Verdict(BODY_WITHHELD, f"{name} is a credential, which only a crawl with --render always passes on")
        return None

    def _read_robots(self, origin: str) -> Robots | None:
        url = robots_url(origin)
        settings = self._scope.settings.for_host(host_of(url))
        file = None if settings.ignore_robots else self._catalog.robots.get(url)
        return Robots(file.body, settings.user_agent, url) if file and file.body else None


def _last_try(entry: Entry | None) -> Verdict:
    if entry is None or entry.outcome in NOT_ADMITTED:
        return _NEVER_ASKED
    return Verdict(entry.outcome, entry.detail or (f"status {entry.status}" if entry.status else None))


def _credential_in(spec: RequestSpec) -> str | None:
    """Its name. A body with a password is no read, and never gets here."""
    headers = (name for name, _ in spec.headers if is_credential_header(name))
    fields = (name for name, _ in parse_qsl(urlsplit(spec.url).query) if is_password_field(name))
    return next(headers, None) or next(fields, None)
