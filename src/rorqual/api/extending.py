"""Checking the user's own code before a crawl begins, and telling afterwards how it failed."""

from collections.abc import Iterable, Mapping
from typing import Any

from rorqual.engine.extensions import OwnCode, check_function, installed, order_named
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS, Settings
from rorqual.model.text import plural
from rorqual.policy.order import Order, OwnOrder
from rorqual.store.catalog import Catalog


def own_code(rules: object, readers: object, fetchers: object, options: dict[str, Any]) -> OwnCode:
    """An order that is code is taken out of the options, as it cannot be saved with them."""
    order = options.get("order")
    if isinstance(order, Order) or callable(order):
        del options["order"]
        if not isinstance(order, Order):
            check_function(order, "The order")
    else:
        order = None
    if not isinstance(fetchers, Mapping | None):
        raise UsageError("fetchers= takes a dict with a function for each scheme, such as {'gemini': fetch}.")
    by_scheme: dict[str, Any] = {}
    for scheme, fetcher in (fetchers or {}).items():
        check_function(fetcher, f"The fetcher for {scheme}")
        by_scheme |= dict.fromkeys(read_options(SETTINGS, {"fetcher": [scheme]})["fetcher"], fetcher)
    wrapped = None if order is None else OwnOrder(order)
    return OwnCode(_functions(rules, "rule", "scope_rule"), _functions(readers, "reader", "reader"), by_scheme, wrapped)


def _functions(given: object, kind: str, setting: str) -> tuple[Any, ...]:
    functions = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for function in functions:
        if isinstance(function, str):
            raise UsageError(f"{kind}s= takes functions; the name of an installed one goes in {setting}={function!r}.")
        check_function(function, f"A {kind}")
    return functions


def settings_for(own: OwnCode, given: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """A fetcher cannot be saved, but its scheme must be: every later command needs it to understand the URLs."""
    named = {**saved, **given}.get("fetcher", ())
    return {"fetcher": tuple(dict.fromkeys([*named, *own.fetchers]))} if own.fetchers else {}


def check_installed(settings: Settings, own: OwnCode) -> None:
    schemes = [scheme for scheme in settings.fetcher if scheme not in own.fetchers]
    for kind, names in (("fetcher", schemes), ("reader", settings.reader), ("rule", settings.scope_rule)):
        for name in names:
            installed(kind, name)
    if not own.order:
        order_named(settings.order)


def left_behind(catalog: Catalog, own: OwnCode) -> list[str]:
    last = catalog.calls.last()
    if last is None or not last.has_own_code or any(own):
        return []
    return ["The last call was given functions from Python, such as rules. They are not saved, so this one has none."]


def notes(catalog: Catalog, counts: Mapping[str, int]) -> list[str]:
    """`counts` are by outcome."""
    found = []
    for kind in ("fetcher", "reader", "rule"):
        outcome = f"{kind}-error"
        if outcome in counts and (first := next(catalog.urls.with_outcomes([outcome]), None)):
            found.append(f"A {kind} failed on {plural(counts[outcome], 'URL')}, such as {first.url}: {first.detail}.")
    return found
