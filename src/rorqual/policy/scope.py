"""Which URLs belong to the crawl.

The verdict depends only on the offer, the settings and the seeds, so every worker gives the same one,
and it can be given anew when the settings change.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from rorqual.model.records import UNLINKED, Offer, Seed, Verdict
from rorqual.model.request_key import is_route, url_of
from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role, plain
from rorqual.policy import actions, routes
from rorqual.policy.patterns import first_exact_match, first_match
from rorqual.policy.schemes import branch_of, is_in_branches, is_web
from rorqual.policy.sites import site_among
from rorqual.policy.spelling import endless_spelling
from rorqual.policy.urls import folder_of, host_of, name_of, resolve, site_of, target_of

# A scope rule of the user's own: True accepts, False refuses, None leaves it to the next rule.
Rule = Callable[[Offer], bool | None]

AND_ALL_UNDER = " ..."  # No URL has a space.

WHEREVER_HOSTED = (Reason.DUMP, Reason.CONTEXT, Reason.SEE_OTHER, Reason.DETOUR)


_ASKED_FOR = (Reason.SEED, Reason.FOLLOW, Reason.IMPORT)
_PAGED = (Reason.SPARQL, Reason.CKAN, Reason.NEXT)
_CHAINED = (Reason.ASSET, Reason.SITEMAP)
_NEVER_ACTS = (*_ASKED_FOR, *_PAGED, Reason.FORM)  # Only search forms are submitted.
_NEVER_TRAPS = (*_ASKED_FOR, Reason.SPARQL)
_OUT_OF_SCOPE = Verdict("out-of-scope")


def name_of_function(function: object) -> str:
    """By which the user's code is known from one call to the next."""
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


class Roots:
    """The folders, hosts and domains that the seeds stand for."""

    def __init__(self, seeds: Iterable[Seed] = ()) -> None:
        self.folders: dict[str, dict[str, int]] = {}  # For each host, how many seeds stand for a folder.
        self.branches: dict[str, dict[str, int]] = {}  # The same beyond the Web, by URL.
        self._folder_for: dict[str, str | None] = {}
        self._sites: set[str] | None = None
        self._front_pages: set[str] = set()  # The names of hosts whose front page the user gave.
        for seed in seeds:
            self.add(seed)

    def add(self, seed: Seed) -> None:
        url = url_of(seed.url)
        via = seed.via
        if via is None and target_of(url) == "/":
            self._front_pages.add(name_of(host_of(url)).rstrip("."))
        if url in self._folder_for:
            return
        if not is_web(url):
            self._add_branch(url, via)
            return
        host = host_of(url)
        folder = target_of(folder_of(url))
        inherited = self._folder_for.get(via) if via else None
        if via and inherited:
            if target_of(url) == target_of(via) + "/":
                # `/docs` turned out to be the folder `/docs/`, so it does not stand for all of `/`.
                self._folder_for[via] = None
                self._count(host_of(via), inherited, -1)
            elif folder.startswith(inherited) and site_of(host) == site_of(host_of(via)):
                folder = inherited  # `/` redirects to `/en/home`: the user still asked for all of `/`.
        self._folder_for[url] = folder
        self._count(host, folder, 1)
        if self._sites is not None:
            self._sites.add(site_of(host))

    def _add_branch(self, url: str, via: str | None) -> None:
        self._folder_for[url] = None
        self._sites = None
        self.folders.setdefault(host_of(url), {})
        branches = self.branches.setdefault(host_of(url), {})
        if via and url == via + "/" and branch_of(via) in branches:  # It turned out to be a folder.
            branches[branch_of(via)] -= 1
        branches[branch_of(url)] = branches.get(branch_of(url), 0) + 1

    def _count(self, host: str, folder: str, step: int) -> None:
        folders = self.folders.setdefault(host, {})
        folders[folder] = folders.get(folder, 0) + step
        if not folders[folder]:
            del folders[folder]

    def has_seed(self, url: str) -> bool:
        return url in self._folder_for

    def contain(self, url: str, host: str, scope: str) -> bool:
        if scope == "prefix" and not is_web(url):
            return is_in_branches(url, self.branches.get(host, {}))
        if scope == "prefix":
            folders = self.folders.get(host)
            return folders is not None and ("/" in folders or _is_under(target_of(url), folders))
        if scope == "domain":
            if self._sites is None:
                self._sites = set(map(site_of, self.folders))
            site = site_of(host)
            return site in self._sites or self.suffix_over(site) is not None
        return scope == "any" or (scope == "host" and host in self.folders)

    def contain_none(self, url: str, host: str, scope: str) -> bool:
        """Whether the URL is outside by its host alone."""
        return not (scope == "prefix" and host in self.folders) and not self.contain(url, host, scope)

    def suffix_over(self, site: str) -> str | None:
        """The front page of a public suffix, such as https://gov.uk/, stands for all the sites under it."""
        suffix = site.partition(".")[2]
        return suffix if "." in suffix and suffix in self._front_pages else None

    def suffixes(self) -> list[str]:
        return sorted(name for name in self._front_pages if "." in name and is_public_suffix(name))


def is_public_suffix(name: str) -> bool:
    """Whether the Public Suffix List knows it, as it does ac.uk and edu, but not localhost."""
    url = resolve(f"http://{name}/")
    return url is not None and bool(_known_suffixes().is_public(host_of(url).rstrip(".")))


@cache
def _known_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList  # noqa: PLC0415

    return PublicSuffixList(accept_unknown=False)


def _is_under(target: str, folders: Container[str]) -> bool:
    path = target.partition("?")[0].removesuffix("/")
    while path:
        if path + "/" in folders:
            return True
        path = path.rpartition("/")[0]
    return False


class Forgotten:
    """The URLs that must stay out. A name that ends in `AND_ALL_UNDER` is a prefix."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = set(names)
        self._prefixes = tuple(name.removesuffix(AND_ALL_UNDER) for name in self._names if name.endswith(AND_ALL_UNDER))

    def __bool__(self) -> bool:
        return bool(self._names)

    def __contains__(self, key: object) -> bool:
        """A URL takes its routes and its other requests with it."""
        return key in self._names or url_of(str(key)) in self._names or str(key).startswith(self._prefixes)


class Scope:
    def __init__(
        self,
        settings: Settings,
        roots: Roots,
        forgotten: Container[str] = (),
        rules: Sequence[Rule] = (),
        delegated: Mapping[str, str] | None = None,
        removed: Sequence[Seed] = (),
    ) -> None:
        """`delegated` gives, for each site that a source gathers, the source's name."""
        self.delegated = dict.fromkeys(settings.delegate, "--delegate") | dict(delegated or {})
        self.settings = settings
        self.roots = roots
        self.forgotten = forgotten
        self.excluded: tuple[str, ...] = ()  # Patterns that were added while the crawl ran.
        self._rules = rules
        self._removed = Roots(removed) if removed else None

    def refusal(self, offer: Offer) -> Verdict | None:
        """Why the offer is refused, or None if it is accepted."""
        url = url_of(offer.url)
        route = offer.url if url != offer.url and is_route(offer.url) else None
        host = host_of(url)
        settings = self.settings.for_host(host)
        if self.forgotten and offer.url in self.forgotten:
            return Verdict("forgotten")
        if (patterns := settings.exclude + self.excluded) and (pattern := _first_match(patterns, url, route)):
            return Verdict("excluded", pattern)
        if self._removed and self.is_left_behind(offer):
            return _OUT_OF_SCOPE
        if self.delegated and (site := site_among(host, self.delegated)):
            return Verdict("delegated", f"{site}, by {self.delegated[site]}")
        ruling = self._ask_rules(offer) if self._rules and offer.reason != Reason.SEED else None
        if isinstance(ruling, Verdict):
            return ruling
        if offer.role in DOCUMENTS:
            is_placed = ruling or offer.reason in _ASKED_FOR or offer.reason in WHEREVER_HOSTED
            # An endpoint or a portal that was in scope is harvested whole.
            is_placed = is_placed or (offer.reason in _PAGED and host == host_of(offer.via or url))
            refusal = None if is_placed else self._misplaced(url, host, settings, route)
            refusal = refusal or _too_deep(offer, settings)
        else:
            refusal = self._unwanted(offer, settings) or (None if is_web(url) else self._misplaced(url, host, settings))
        refusal = refusal or _past_limit(offer, url, settings)
        if route:
            refusal = refusal or _refusal_of_route(offer, settings)
        return refusal or (_acting(offer, url, settings) if settings.has_login or actions.may_act(url) else None)

    def refusal_of_host(self, offer: Offer) -> Verdict | None:
        """For an asset or a plain link: its refusal, if any URL of its host would get the same in its place."""
        host = host_of(offer.url)
        settings = self.settings.for_host(host)
        if self.forgotten or settings.exclude or self.excluded or self._removed or self.delegated or self._rules:
            return None
        if offer.role not in DOCUMENTS:
            return self._unwanted(offer, settings)
        if settings.allow or settings.suffix or self.settings.outside_links:
            return None
        return _OUT_OF_SCOPE if self.roots.contain_none(offer.url, host, settings.scope) else None

    def is_left_behind(self, offer: Offer) -> bool:
        """Whether it belongs to a seed that was removed, and to no other. An asset goes with its page."""
        if self._removed is None or offer.reason in (Reason.FOLLOW, Reason.OUTSIDE):
            return False
        if offer.reason == Reason.SEED and offer.via and self.roots.has_seed(offer.via):
            return False  # Another seed redirects there.
        url = url_of(offer.via if offer.role == Role.ASSET and offer.via else offer.url)
        host = host_of(url)
        settings = self.settings.for_host(host)
        if offer.role == Role.ASSET and offer.hops:
            return False  # A style sheet or a redirect led to it, which may serve any page.
        if offer.role == Role.SITEMAP:
            return host in self._removed.folders and host not in self.roots.folders
        if (
            self.roots.has_seed(url)
            or self.roots.contain(url, host, settings.scope)
            or first_match(settings.allow, url)
        ):
            return False
        return self._removed.has_seed(url) or self._removed.contain(url, host, settings.scope)

    def placed(self, offer: Offer) -> tuple[Offer, Verdict | None]:
        """The offer and its refusal. Under --outside-links, a page beyond the scope is offered as an asset."""
        refusal = self.refusal(offer)
        if refusal is not _OUT_OF_SCOPE or not self.settings.outside_links:
            return offer, refusal
        # A sitemap may list a whole site, of which the scope is one folder.
        if offer.role == Role.PAGE and offer.reason != Reason.SITEMAP and is_web(offer.url):
            offer = offer._replace(role=Role.ASSET, reason=Reason.OUTSIDE)
            refusal = self.refusal(offer)
        return offer, refusal

    def suffix_over(self, host: str) -> str | None:
        """The suffix that brings a host into the scope."""
        if self.settings.for_host(host).scope != "domain":
            return None
        name = "." + name_of(host).rstrip(".")
        named = (suffix for suffix in self.settings.suffix if name.endswith("." + suffix))
        return next(named, None) or self.roots.suffix_over(site_of(host))

    def _ask_rules(self, offer: Offer) -> Verdict | bool:
        offer = offer._replace(role=plain(offer.role), reason=plain(offer.reason), action=plain(offer.action))
        for rule in self._rules:
            name = name_of_function(rule)
            try:
                answer = rule(offer)
            except (Exception, SystemExit) as error:  # One URL that a rule cannot judge must not stop the crawl.
                return Verdict("rule-error", f"{name} raised {error!r}")
            if answer is not None:
                return True if answer else Verdict("custom-rule", name)
        return False

    def _misplaced(self, url: str, host: str, settings: Settings, route: str | None = None) -> Verdict | None:
        if settings.allow and _first_match(settings.allow, url, route):
            return None
        if not self.roots.contain(url, host, settings.scope) and not (settings.suffix and self.suffix_over(host)):
            return _OUT_OF_SCOPE
        if settings.include and not _first_match(settings.include, url, route):
            return Verdict("not-included")
        return None

    def _unwanted(self, offer: Offer, settings: Settings) -> Verdict | None:
        if offer.reason == Reason.OUTSIDE:
            return None if self.settings.outside_links else _OUT_OF_SCOPE
        if offer.role == Role.ASSET:
            # The page that needs the asset decides, since assets are fetched wherever hosted.
            of_page = self.settings.for_host(host_of(offer.via)) if offer.via else settings
            return None if of_page.wants_assets or offer.reason == Reason.RENDER else Verdict("no-assets")
        if offer.role == Role.SITEMAP and offer.depth >= UNLINKED and not settings.wants_sitemaps:
            return Verdict("no-sitemaps")
        return None


def _first_match(patterns: Sequence[str], url: str, route: str | None) -> str | None:
    """A pattern for a URL holds for its routes too."""
    return first_match(patterns, url) or (route and first_match(patterns, route))


def _refusal_of_route(offer: Offer, settings: Settings) -> Verdict | None:
    """Its script may do what its path says, as a server would."""
    url = routes.as_path(offer.url)
    refusal = _past_limit(offer, url, settings)
    is_allowed = any(first_exact_match(settings.allow, each) for each in (url_of(offer.url), offer.url))
    return refusal or (None if is_allowed else _acting(offer, url, settings))


def _too_deep(offer: Offer, settings: Settings) -> Verdict | None:
    depth = offer.depth % UNLINKED
    if settings.depth is not None and depth > settings.depth:
        return Verdict("too-deep", f"--depth is {settings.depth}")
    limit = settings.max_dynamic_depth
    if limit is not None and depth > limit and "?" in offer.url:
        return Verdict("dynamic-too-deep", f"--max-dynamic-depth is {limit}")
    return None


def _past_limit(offer: Offer, url: str, settings: Settings) -> Verdict | None:
    if len(url) > settings.max_url_length:
        return Verdict("url-too-long", f"{len(url):,} characters")
    # Style sheets and sitemap indexes can chain without end too, and add no depth either.
    is_redirect = offer.reason not in _CHAINED
    if offer.hops > (settings.max_redirects if is_redirect else max(settings.max_redirects, 20)):
        return Verdict("too-many-redirects", f"{plural(offer.hops, 'step')} in a row")
    if settings.avoid_traps and offer.reason not in _NEVER_TRAPS:
        return endless_spelling(url)
    return None


def _acting(offer: Offer, url: str, settings: Settings) -> Verdict | None:
    is_followed = offer.role in DOCUMENTS or offer.reason == Reason.OUTSIDE
    is_logged_in = settings.has_login
    if not (is_followed or (is_logged_in and actions.names_logout(url))):  # A picture's address may be a logout too.
        return None
    if offer.reason in _NEVER_ACTS or not is_web(url) or first_exact_match(settings.allow, url):
        return None
    if not is_logged_in and (offer.role == Role.DATA or offer.reason == Reason.SITEMAP):
        return None  # The site lists it as content.
    is_listed = offer.reason == Reason.SITEMAP and not actions.names_logout(url)
    sign = None if is_listed else actions.sign_in_url(url, is_logged_in=is_logged_in)
    if sign is None and offer.reason != Reason.REDIRECT:  # A server signs the place that it sends us to.
        sign = actions.sign_in_token(url, offer.via or "", is_logged_in=is_logged_in)
    return Verdict("action", sign) if sign else None


def is_wanted_language(tag: str | None, wanted: tuple[str, ...]) -> bool:
    """Whether a declared language is among those wanted. A page that declares none may be in any."""
    if not wanted or not tag or tag == "x-default":
        return True
    tag = tag.lower().replace("_", "-") + "-"
    return any(tag.startswith(f"{want}-") or f"{want}-".startswith(tag) for want in wanted)
