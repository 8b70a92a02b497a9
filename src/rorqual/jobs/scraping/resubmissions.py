"""Knowing a POST again when only the page's token is new.

A recrawl gets the form with a fresh token, so the callback makes a body that differs, and the POST would go out twice.
"""

import hashlib
import json
import re
from urllib.parse import unquote, unquote_to_bytes

from rorqual.model.outcomes import SESSION_ENDED
from rorqual.model.request_spec import RequestSpec
from rorqual.model.wants import Want
from rorqual.policy.action_words import ANTI_FORGERY, SECRET
from rorqual.store.catalog import Catalog
from rorqual.views.pages.page import Page

_TOKEN_NAME = re.compile(
    rf"{ANTI_FORGERY}|{SECRET}|.*(?:token|nonce|csrf|xsrf|view_?state|eventvalidation|security_?id|timestamp).*"
    r"|.*form_?(?:build_id|key|hash)|.*(?:start|edit)time",
    re.IGNORECASE,
)
_OF_A_SESSION = re.compile(ANTI_FORGERY, re.IGNORECASE)
_SHORTEST_TOKEN = 4


class Resubmissions:
    """Those of one call. A request's *gist* is what is left of it without the tokens that the page gave it."""

    def __init__(self, catalog: Catalog, page: Page, maker: Want) -> None:
        self._catalog = catalog
        holders = page.css("input[type=hidden i][name], meta[name]")
        values = {each.get("value") or each.get("content") or "" for each in holders if _is_token(each["name"])}
        # A token may have come from an earlier page, in the context. The call is then the same without it.
        context = json.loads(maker.context or "{}")
        carried = {name: value for name, value in context.items() if isinstance(value, str) and _is_token(name)}
        rest = {name: value for name, value in context.items() if name not in carried}
        self._maker = Want.of(maker.url, maker.callback, json.dumps(rest))
        values.update(carried.values())
        tokens = (value.encode(errors="replace") for value in values if len(value) >= _SHORTEST_TOKEN)
        self._tokens = sorted(tokens, key=len, reverse=True)
        queries = (each["action"].partition("#")[0].partition("?")[2] for each in page.css("form[action]"))
        parameters = (unquote(parameter) for query in queries for parameter in query.split("&"))
        self._token_parameters = {each for each in parameters if _is_token(each.partition("=")[0])}
        # The answer to a POST cannot be fetched again, so it is held to its session only by a token that surely is.
        is_bound = not page.is_custom or any(_OF_A_SESSION.fullmatch(each["name"]) for each in holders)
        self._fetched = page.capture.time if page.capture and is_bound else None
        self._alike: dict[bytes, dict[str, int]] = {}  # Forms that differ only in their tokens are told apart by order.
        self.gists: dict[str, bytes] = {}  # By the request's key.

    def prepare(self, spec: RequestSpec, passwords: bytes) -> tuple[str, RequestSpec]:
        """The key is that of the same call's earlier request, unless that failed for what may be its stale token.

        `passwords` is a digest of those that were taken out of it.
        """
        key = spec.key
        stripped = self._without_tokens(spec)
        if stripped is None:
            return key, spec
        likeness = stripped.key.encode() + passwords
        alike = self._alike.setdefault(likeness, {})
        place = alike.setdefault(key, len(alike))
        gist = hashlib.blake2b(b"%b %d %b" % (self._maker.id, place, likeness), digest_size=16).digest()
        earlier = self._catalog.wants.request_with_gist(gist)
        if earlier and not self._was_refused(earlier):
            key = earlier
        self.gists[key] = gist
        return key, spec._replace(depends_on=self._fetched)

    def _was_refused(self, key: str) -> bool:
        entry = self._catalog.urls.get(key)
        return entry is not None and (400 <= (entry.status or 0) < 500 or entry.outcome == SESSION_ENDED)

    def _without_tokens(self, spec: RequestSpec) -> RequestSpec | None:
        """None if it has none."""
        is_form = spec.content_type.startswith("application/x-www-form-urlencoded")
        body = unquote_to_bytes(spec.body.replace(b"+", b" ")) if is_form else spec.body
        sent = body + "\n".join(value for _, value in spec.headers).encode(errors="replace")
        tokens = [token for token in self._tokens if token in sent]
        start, mark, query = spec.url.partition("?")
        url = start + mark + "&".join(each for each in query.split("&") if unquote(each) not in self._token_parameters)
        if not tokens and url == spec.url:
            return None
        for text in filter(None, [*tokens, spec.content_type.partition("boundary=")[2].encode()]):
            body = body.replace(text, b"")
        return spec._replace(url=url, body=body)


def _is_token(name: str) -> bool:
    return len(name) < 200 and bool(_TOKEN_NAME.fullmatch(name.replace("-", "_")))
