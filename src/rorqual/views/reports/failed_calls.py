"""The pages on which a callback raised an error, under `on_error="skip"`."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rorqual.model.request_key import RequestKey
from rorqual.store.catalog import Catalog


class CallbackFailure(NamedTuple):
    url: str
    method: str
    callback: str
    context: dict[str, Any]
    error: str
    traceback: str


def failures_of(catalog: Catalog) -> Iterator[CallbackFailure]:
    for want, error, traceback in catalog.items.failures():
        key = RequestKey.parse(want.url)
        yield CallbackFailure(
            key.url, key.method, want.callback or "on_page", json.loads(want.context or "{}"), error, traceback
        )
