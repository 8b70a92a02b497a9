"""What a call compares with the last one, to tell whether the scope or the order has changed.

The digests are stored. Any change in how a value is spelt here, even in the module path of a class that a user's rule
or order refers to, has a resumed crawl judge and rank all its links anew.
"""

from rorqual.engine.job import READMISSIONS
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.secrets import has_login
from rorqual.policy.scope import Scope

_SCOPE = (
    *("scope", "include", "exclude", "allow", "depth", "assets", "sitemaps", "language", "avoid_traps"),
    *("max_host_pages", "max_host_bytes", "max_site_pages", "max_site_hosts", "max_hosts"),
    *("max_dynamic_depth", "max_url_length", "max_redirects", "ignore_robots", "data", "tunnel", "min_relevance"),
)


def scope_has_changed(crawl: StoredCrawl, scope: Scope) -> bool:
    settings = crawl.settings
    values = [crawl.values_of(_SCOPE), settings.is_focused, *settings.suffix]
    if settings.outside_links:
        values.append("outside-links")
    if settings.has_login or any(map(has_login, settings.sites.values())):
        values.append("login")  # More links then count as actions.
    if settings.ignore_nofollow or any("ignore_nofollow" in section for section in settings.sites.values()):
        values.append(crawl.values_of(["ignore_nofollow"]))
    readmissions = crawl.catalog.facts.last_number(READMISSIONS)
    rules = [fingerprint(rule) for rule in crawl.job.rules]
    return crawl.has_changed("scope", tuple(values), readmissions, rules, *sorted(scope.delegated))


def order_has_changed(crawl: StoredCrawl) -> bool:
    settings = crawl.settings
    own = crawl.job.own.order
    if settings.is_focused:
        return crawl.has_changed("order", (settings.topic, settings.like))
    return crawl.has_changed("order", fingerprint(own.key) if own else settings.order)


def fingerprint(function: object) -> object:
    """Changes when the function is edited."""
    from rorqual.engine.supervisor.code_pickler import pickle_with_sources  # noqa: PLC0415

    pickled = pickle_with_sources(function)
    code = getattr(function, "__code__", None)
    if code is None:
        return pickled, None
    constants = [each for each in code.co_consts if isinstance(each, str | int | float | None)]
    return pickled, (code.co_code, code.co_names, constants)
