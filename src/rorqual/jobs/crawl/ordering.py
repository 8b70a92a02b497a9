"""Checking what a call says about its order and its topic."""

import importlib
from typing import Any

from rorqual.engine.features.focus.terms import terms_of
from rorqual.engine.job import TOPIC
from rorqual.model.errors import UsageError
from rorqual.model.settings import Bounds, Settings
from rorqual.policy.order import ORDERS, ByPageRank
from rorqual.policy.urls import typed_url
from rorqual.store.catalog import Catalog


def tidy_examples(given: dict[str, Any]) -> None:
    if typed := dict(map(typed_url, given.get("like", ()))):
        if any(typed.values()):
            raise UsageError("--like is saved with the settings, so it cannot carry a login; use --auth.")
        given["like"] = tuple(typed)


def check(settings: Settings, bounds: Bounds, *, is_order_given: bool) -> None:
    if settings.topic and not terms_of(settings.topic):
        raise UsageError(
            f"--topic: {settings.topic!r} has only numbers, single letters and very common words; name a subject."
        )
    if bounds.goal and not settings.is_focused:
        raise UsageError("--goal counts relevant pages, so it needs --topic or --like.")
    if settings.is_focused and is_order_given:
        raise UsageError("A crawl with a topic has an order of its own; drop --order, or say --topic none --like none.")
    if not settings.is_focused and isinstance(ORDERS.get(settings.order), ByPageRank):
        importlib.import_module("rorqual.policy.pagerank")  # It names the extra, if that is missing.


def notes(catalog: Catalog, settings: Settings) -> list[str]:
    found = []
    for url in (typed_url(url)[0] for url in settings.like):
        if not (answer := catalog.answer_at(url)):
            found.append(f"--like {url} has given no page to learn from; `rorqual why` tells the reason.")
        elif not answer.relevance and catalog.facts.get(TOPIC) is not None:
            found.append(f"--like {url} has added no word to the topic; name an HTML or text page with more text.")
    return found
