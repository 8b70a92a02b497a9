"""Knowing a POST again when only the page's token is new.

A recrawl gets the form with a fresh token, so the callback makes a body that differs, and the POST would go out twice.
"""

import hashlib
import re
from urllib.parse import unquote, unquote_to_bytes

from rorqual.jobs.scraping.calling import Harvest
from rorqual.model.outcomes import SESSION_ENDED
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.action_words import ANTI_FORGERY, SECRET
from rorqual.store.catalog import Catalog
from rorqual.views.pages.page import Page

_TOKEN_NAME = re.compile(
    rf"{ANTI_FORGERY}|{SECRET}|.*(?:token|nonce|csrf|xsrf|view_?state|eventvalidation|security_?id|timestamp).*"
    r"|.*form_?(?:build_id|key|hash)|.*(?:start|edit)time",
    re.IGNORECASE,
)
_SHORTEST_TOKEN = 4


def prepared(
    spec: RequestSpec, passwords: bytes, page: Page, harvest: Harvest, catalog: Catalog
) -> tuple[str, RequestSpec]:
    """The key is that of the same call's earlier request, unless that one failed for what may be its stale token.

    `passwords` is a digest of those that were taken out of it.
    """
    key = spec.key
    gist = _gist(spec, page)
    if gist is None:
        return key, spec
    if page.capture and not page.is_custom:  # Only such a page can be fetched again for a new token.
        spec = spec._replace(depends_on=page.capture.time)
    gist += passwords
    alike = harvest.keys_by_gist.setdefault(gist, [])  # Forms that differ only in their tokens are told apart by order.
    if key not in alike:
        alike.append(key)
    name = hashlib.blake2b(b"%b %d %b" % (harvest.delivery.want.id, alike.index(key), gist), digest_size=16).digest()
    earlier = catalog.wants.request_with_gist(name)
    entry = catalog.urls.get(earlier) if earlier else None
    if earlier and not (entry and (400 <= (entry.status or 0) < 500 or entry.outcome == SESSION_ENDED)):
        key = earlier
    harvest.gists[key] = name
    return key, spec


def _gist(spec: RequestSpec, page: Page) -> bytes | None:
    """The request without the tokens that the page gave it. None if it has no token."""
    media_type = next((value for name, value in spec.headers if name.lower() == "content-type"), "")
    is_form = media_type.startswith("application/x-www-form-urlencoded")
    body = unquote_to_bytes(spec.body.replace(b"+", b" ")) if is_form else spec.body
    sent = body + "\n".join(value for _, value in spec.headers).encode(errors="replace")
    tokens = [token for token in _tokens_of(page) if token.encode(errors="replace") in sent]
    url = _without_tokens(spec.url, page)
    if not tokens and url == spec.url:
        return None
    for text in (*tokens, media_type.partition("boundary=")[2]):
        body = body.replace(text.encode(errors="replace"), b"") if text else body
    return spec._replace(url=url, body=body).key.encode()


def _is_token(name: str) -> bool:
    return len(name) < 200 and bool(_TOKEN_NAME.fullmatch(name.replace("-", "_")))


def _without_tokens(url: str, page: Page) -> str:
    """Those that a form's action has in its query."""
    start, mark, query = url.partition("?")
    actions = unquote(" ".join(each["action"] for each in page.css("form[action]"))) if query else ""
    kept = (each for each in query.split("&") if not (_is_token(each.partition("=")[0]) and unquote(each) in actions))
    return start + mark + "&".join(kept)


def _tokens_of(page: Page) -> list[str]:
    holders = page.css("input[type=hidden i][name], meta[name]")
    values = (each.get("value") or each.get("content") or "" for each in holders if _is_token(each["name"]))
    return sorted({value for value in values if len(value) >= _SHORTEST_TOKEN}, key=len, reverse=True)
