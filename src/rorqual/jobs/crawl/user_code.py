"""Checking the user's own code before a crawl begins, and telling afterwards how it failed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rorqual.engine.extensions import RULINGS, ExtensionKind, OwnCode, check_function, installed, order_named
from rorqual.engine.job import READER_ANSWERED
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.request_key import address_of
from rorqual.model.settings import SETTINGS, Settings
from rorqual.model.text import plural
from rorqual.policy.order import Order, OwnOrder
from rorqual.policy.scope import name_of_function
from rorqual.store.catalog import Catalog, code_names
from rorqual.store.catalog.code_names import CodeNames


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
    own_rules = _functions(rules, ExtensionKind.RULE, "scope_rule")
    own_readers = _functions(readers, ExtensionKind.READER, "reader")
    return OwnCode(own_rules, own_readers, by_scheme, wrapped)


def _functions(given: object, kind: ExtensionKind, setting: str) -> tuple[Any, ...]:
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
    for scheme in schemes:
        installed(ExtensionKind.FETCHER, scheme)
    for name in settings.reader:
        installed(ExtensionKind.READER, name)
    for name in settings.scope_rule:
        installed(ExtensionKind.RULE, name)
    if not own.order:
        order_named(settings.order)


def left_behind(catalog: Catalog, own: OwnCode, settings: Settings) -> list[str]:
    """In words, the rules and readers that the crawl has had and this call lacks. They are known by their names."""
    known = _known_code(catalog, settings)
    last = catalog.calls.last()
    if not (known.rules or any(own)) and last and last.has_own_code and _is_format_2(catalog):
        return ["the functions"]
    run = catalog.runs.last()
    if run and run.finished and not catalog.facts.get(READER_ANSWERED):
        known = known._replace(readers=())
    return [
        f"the {kind} {name}"
        for kind, names, given in (("rule", known.rules, own.rules), ("reader", known.readers, own.readers))
        for name in (Counter(names) - Counter(_names(given))).elements()
    ]


def cannot_go_on(lacking: Sequence[str]) -> UsageError:
    return UsageError(
        f"This crawl needs {' and '.join(lacking)} that a Python program gave it, as code is not saved; "
        "go on from that program, or say `rorqual crawl --without-code` (without_code=True) to go on without: "
        "what a rule has refused then stays refused, but no new link is judged by it."
    )


def remember(catalog: Catalog, own: OwnCode, settings: Settings) -> None:
    known = _known_code(catalog, settings)
    rules = _names(own.rules)
    dropped = sorted({*known.rules, *known.dropped_rules} - set(rules))
    given = CodeNames(known.version, rules, _names(own.readers), dropped)
    code_names.remember(catalog.facts, given if given == known else given._replace(version=known.version + 1))


def _known_code(catalog: Catalog, settings: Settings) -> CodeNames:
    if known := code_names.remembered(catalog.facts):
        return known
    last = catalog.calls.last()
    refused = catalog.urls.with_outcomes(RULINGS) if last and last.has_own_code else ()
    refusers = {code_names.rule_behind(entry.detail) for entry in refused}
    return CodeNames(0, sorted(refusers - set(settings.scope_rule)), [], [])


def _is_format_2(catalog: Catalog) -> bool:
    """Format 2 kept no names of code: only that the last call had some, and which rule refused a URL."""
    return code_names.remembered(catalog.facts) is None


def _names(functions: Iterable[object]) -> list[str]:
    return sorted(map(name_of_function, functions))


def notes(catalog: Catalog, counts: Mapping[str, int]) -> list[str]:
    """`counts` are by outcome."""
    found = []
    for kind in (ExtensionKind.FETCHER, ExtensionKind.READER, ExtensionKind.RULE):
        outcome = f"{kind}-error"
        if outcome in counts and (first := next(catalog.urls.with_outcomes([outcome]), None)):
            found.append(
                f"A {kind} failed on {plural(counts[outcome], 'URL')}, such as {address_of(first.url)}: {first.detail}."
            )
    return found
