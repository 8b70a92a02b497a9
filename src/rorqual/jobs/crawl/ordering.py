"""Checking what a call says about its order, and what its features make of it."""

import importlib
from typing import Any

from rorqual.engine.features import features_for
from rorqual.model.errors import UsageError
from rorqual.model.settings import Bounds, Settings
from rorqual.policy.order import ORDERS, ByPageRank
from rorqual.policy.urls import typed_url


def tidy_examples(given: dict[str, Any]) -> None:
    if typed := dict(map(typed_url, given.get("like", ()))):
        if any(typed.values()):
            raise UsageError("--like is saved with the settings, so it cannot carry a login; use --auth.")
        given["like"] = tuple(typed)


def check(settings: Settings, bounds: Bounds, *, is_order_given: bool) -> None:
    for feature in features_for(settings):
        feature.check(bounds, is_order_given=is_order_given)
    if not settings.is_focused and isinstance(ORDERS.get(settings.order), ByPageRank):
        importlib.import_module("rorqual.policy.sparse_pagerank")  # It names the extra, if that is missing.
