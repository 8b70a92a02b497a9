"""Knowing a POST again when only the page's token is new.

A recrawl gets the form with a fresh token, so the callback makes a body that differs, and the POST would go out twice.
"""

import hashlib
import re
from urllib.parse import unquote_to_bytes

from rorqual.jobs.scraping.calling import Harvest
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.action_words import ANTI_FORGERY, SECRET
from rorqual.store.catalog import Catalog
from rorqual.views.pages.page import Page

_TOKEN_NAME = re.compile(rf"{ANTI_FORGERY}|{SECRET}|__viewstate\w*|__eventvalidation|form_build_id", re.IGNORECASE)
_SHORTEST_TOKEN = 4


def key_for(spec: RequestSpec, page: Page, harvest: Harvest, catalog: Catalog) -> str:
    """That of the same call's earlier request, unless the server refused it, perhaps for its stale token."""
    key = spec.key
    gist = _gist(spec, page)
    if gist is None:
        return key
    alike = harvest.keys_by_gist.setdefault(gist, [])  # Forms that differ only in their tokens are told apart by order.
    if key not in alike:
        alike.append(key)
    name = hashlib.blake2b(b"%b %d %b" % (harvest.delivery.want.id, alike.index(key), gist), digest_size=16).digest()
    earlier = catalog.wants.request_with_gist(name)
    entry = catalog.urls.get(earlier) if earlier else None
    if earlier and not (entry and 400 <= (entry.status or 0) < 500):
        key = earlier
    harvest.gists[key] = name
    return key


def _gist(spec: RequestSpec, page: Page) -> bytes | None:
    """The request without the tokens that the page gave it. None if it has no token."""
    media_type = next((value for name, value in spec.headers if name.lower() == "content-type"), "")
    is_form = media_type.startswith("application/x-www-form-urlencoded")
    body = unquote_to_bytes(spec.body.replace(b"+", b" ")) if is_form else spec.body
    tokens = [token for token in _tokens_of(page) if token.encode() in body]
    if not tokens:
        return None
    for text in (*tokens, media_type.partition("boundary=")[2]):
        body = body.replace(text.encode(errors="replace"), b"") if text else body
    return spec._replace(body=body).key.encode()


def _tokens_of(page: Page) -> list[str]:
    holders = page.css("input[type=hidden i][name], meta[name]")
    values = (
        each.get("value") or each.get("content") or ""
        for each in holders
        if _TOKEN_NAME.fullmatch(each["name"].replace("-", "_"))
    )
    return sorted({value for value in values if len(value) >= _SHORTEST_TOKEN}, key=len, reverse=True)
