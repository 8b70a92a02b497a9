"""The settings of a collection, and the bounds of one call."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rorqual.model import places, secrets
from rorqual.model import values as v
from rorqual.model.http import without_port
from rorqual.model.options import option, options_of
from rorqual.model.units import parse_duration, parse_size
from rorqual.model.version import VERSION

WHAT = "what to crawl"
CALL = "bounds of this call (not saved)"
BOUNDS = "other bounds"
PACE = "pace"
CONDUCT = "conduct"
ACCESS = "access"
ARCHIVE = "archive"

DATA = "the Web of Data"
REVISITS = "revisits"
CLUSTER = "cluster"
FOCUS = "focus"
BROWSER = "pages that need JavaScript"
EXTENSIONS = "installed extensions"

DROPPED_PARAMETERS = (
    *("utm_*", "fbclid", "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "msclkid", "yclid", "twclid"),
    *("ttclid", "igshid", "mc_cid", "mc_eid", "_ga", "_gl", "_hsenc", "_hsmi", "mkt_tok", "srsltid"),
    *("phpsessid", "jsessionid", "aspsessionid*", "cfid", "cftoken", "oscsid", "zenid"),
)

_STALL_TIMEOUT = 120.0
_ORDERS = ("breadth-first", "depth-first", "backlinks", "opic", "pagerank", "larger-sites", "historical")
_PATTERNS = v.several(v.pattern)
_TYPES = v.several(v.media_type, commas=True)
_HOSTS = v.several(v.host_or_network, commas=True)


# fmt: off
@dataclass(frozen=True)
class Bounds:
    max_pages: int | None = option(None, v.count(1), CALL, "N",
        "stop after this many pages; their assets are still fetched")
    max_bytes: int | None = option(None, v.positive_size, CALL, "SIZE", "stop after downloading this much")
    max_time: float | None = option(None, v.positive_duration, CALL, "DURATION", "stop after this long")
    goal: int | None = option(None, v.count(1), CALL, "N", "stop after this many pages relevant to --topic or --like")


@dataclass(frozen=True, repr=False)
class Settings:
    """In a running crawl these hold the credentials themselves, so they have no repr."""

    scope: str = option("prefix", v.choice("page", "prefix", "host", "domain", "any"), WHAT, "SCOPE",
        "page, prefix (the seed's folder), host, domain or any")
    suffix: tuple[str, ...] = option((), v.several(v.suffix, commas=True), WHAT, "SUFFIX",
        "under --scope domain, also take every site under this, such as ac.uk", per_site=False)
    include: tuple[str, ...] = option((), _PATTERNS, WHAT, "PATTERN", "follow only links that match")
    exclude: tuple[str, ...] = option((), _PATTERNS, WHAT, "PATTERN", "never fetch URLs that match")
    allow: tuple[str, ...] = option((), _PATTERNS, WHAT, "PATTERN", "also follow links that match")
    delegate: tuple[str, ...] = option((), v.several(v.site, commas=True), WHAT, "SITE",
        "leave out these sites and their subdomains, as a collaborator gathers them", per_site=False)
    depth: int | None = option(None, v.count(0, 10**7), WHAT, "N", "links to follow from a seed; 0: seeds only")
    assets: bool | None = option(None, v.switch, WHAT, None,
        "fetch the images, styles and scripts that pages need (default: yes, but not under --scope any)")
    sitemaps: bool | None = option(None, v.switch, WHAT, None,
        "read each host's sitemaps (default: yes, but not with --depth, --scope page or a topic)")
    order: str = option("breadth-first", v.entry_point, WHAT, "ORDER",
        f"what to fetch next: {', '.join(_ORDERS)}, or an installed one", per_site=False)
    accept: tuple[str, ...] = option((), _TYPES, WHAT, "TYPE",
        "keep only these media types, and the HTML that leads to them")
    reject: tuple[str, ...] = option((), _TYPES, WHAT, "TYPE", "leave these media types, such as video/*")
    language: tuple[str, ...] = option((), v.several(v.language, commas=True), WHAT, "TAG",
        "follow no links from or to pages declared to be in another language")
    drop_params: tuple[str, ...] = option(DROPPED_PARAMETERS, v.several(v.line, commas=True), WHAT, "NAME",
        "parameters to drop from links, as globs (default: common tracking and session ones)")
    avoid_traps: bool = option(True, v.switch, WHAT, None,
        "refuse other views of known pages, and endless calendars, filters, paths and session ids")
    soft_404s: bool = option(True, v.switch, WHAT, None,
        "ask each host once for a page that cannot exist, to recognise its missing pages")
    forms: bool = option(False, v.switch, WHAT, None, "submit GET search forms, to find the pages behind them")
    max_submissions: int = option(500, v.count(1, 100_000), WHAT, "N", "submissions of one form, with --forms")
    outside_links: bool = option(False, v.switch, WHAT, None,
        "fetch each link that leaves the scope once, for the audit, and go no further", per_site=False)
    topic: str | None = option(None, v.line, FOCUS, "WORDS",
        "follow first the links that promise pages about these words", per_site=False)
    like: tuple[str, ...] = option((), v.several(v.line), FOCUS, "URL",
        "follow first the links that promise pages like this one", per_site=False)
    tunnel: int = option(3, v.count(0), FOCUS, "N", "irrelevant pages in a row whose links are still followed")
    min_relevance: float = option(0.1, v.fraction, FOCUS, "X",
        "the relevance, up to 1, from which a page counts as relevant", per_site=False)
    data: bool = option(False, v.switch, DATA, None, "follow IRIs too, and harvest dumps, SPARQL endpoints and CKAN")
    follow_predicates: bool = option(False, v.switch, DATA, None, "also fetch the IRIs used as predicates")
    follow_classes: bool = option(False, v.switch, DATA, None, "also fetch the IRIs used as classes")
    only_predicates: tuple[str, ...] = option((), v.several(v.predicate_pattern), DATA, "PATTERN",
        "follow IRIs only in statements whose predicate matches")
    max_dump_size: int = option(50 * 10**9, v.positive_size, DATA, "SIZE", "one RDF file or dump, as sent")

    render: str = option("auto", v.choice("never", "auto", "always"), BROWSER, "never|auto|always",
        "run pages in Chromium; auto: where a sample shows that it adds text or links")
    chromium: str | None = option(None, v.path, BROWSER, "PATH", "the browser (default: the one on the PATH)",
        per_site=False)
    chromium_sandbox: bool = option(True, v.switch, BROWSER, None,
        "confine pages to Chromium's sandbox, or refuse to run them", per_site=False)
    screenshots: bool = option(False, v.switch, BROWSER, None, "keep a picture of each rendered page")
    render_timeout: float = option(30.0, v.positive_duration, BROWSER, "DURATION",
        "time for one tab, apart from its waits for the crawl")
    max_scrolls: int = option(20, v.count(0, 10_000), BROWSER, "N", "times to scroll to a page's end to load more")
    max_presses: int = option(200, v.count(0, 10_000), BROWSER, "N",
        'times to press "load more", "next", tabs and accordions on a page')
    tabs: int = option(4, v.count(1, 64), BROWSER, "N", "pages that a worker renders at a time", per_site=False)

    fetcher: tuple[str, ...] = option((), v.several(v.own_scheme, commas=True), EXTENSIONS, "SCHEME",
        "crawl URLs of this scheme too, with the fetcher of that name", per_site=False)
    reader: tuple[str, ...] = option((), v.several(v.entry_point, commas=True), EXTENSIONS, "NAME",
        "offer each document to this reader first", per_site=False)
    scope_rule: tuple[str, ...] = option((), v.several(v.entry_point, commas=True), EXTENSIONS, "NAME",
        "have this rule judge each link", per_site=False)

    revisit_after: float = option(86400.0, v.positive_duration, REVISITS, "DURATION",
        "when a page is due until visits have shown how often it changes (default: 1d)")
    policy: str = option("age", v.choice("uniform", "proportional", "freshness", "age", "profit"), REVISITS, "POLICY",
        "how a recrawl spends its --budget: uniform, proportional, freshness, age or profit", per_site=False)

    max_host_pages: int | None = option(None, v.count(1), BOUNDS, "N", "pages from one host")
    max_host_bytes: int | None = option(None, v.positive_size, BOUNDS, "SIZE", "bytes from one host")
    max_site_pages: int | None = option(None, v.count(1), BOUNDS, "N", "pages from all hosts of one domain")
    max_site_hosts: int = option(1000, v.count(1), BOUNDS, "N", "hosts of one domain to take pages from")
    max_hosts: int | None = option(None, v.count(1), BOUNDS, "N", "hosts to take pages from", per_site=False)
    max_dynamic_depth: int | None = option(None, v.count(0), BOUNDS, "N", "--depth for URLs with a query")
    max_response_size: int = option(256 * 10**6, v.positive_size, BOUNDS, "SIZE", "one body, as sent")
    max_decoded_size: int = option(256 * 10**6, v.positive_size, BOUNDS, "SIZE", "one body, decompressed")
    max_url_length: int = option(8000, v.count(20, 60_000), BOUNDS, "N", "characters in a URL")
    max_links: int = option(100_000, v.count(1), BOUNDS, "N", "distinct links on one page")
    max_redirects: int = option(20, v.count(0, 1000), BOUNDS, "N", "redirects in a row")
    max_read_time: float = option(20.0, v.positive_duration, BOUNDS, "DURATION", "time to parse one body")
    timeout: float | None = option(None, v.positive_duration, BOUNDS, "DURATION",
        "time for a whole request (default: as long as it makes progress)")
    stall_timeout: float | None = option(None, v.positive_duration, BOUNDS, "DURATION",
        "time in which a request must bring 1 kB (default: 2min, unless --timeout is set)")
    retries: int = option(3, v.count(0, 100), BOUNDS, "N", "further tries after a passing failure")
    min_free: int | None = option(None, parse_size, BOUNDS, "SIZE",
        "stop when less disk is free (default: 1% of the disk, at most 500 MB)", per_site=False)

    delay: float | None = option(None, parse_duration, PACE, "DURATION",
        "wait between requests to a server (default: 0.5 s or twice the last response time; 0 on loopback)")
    host_connections: int = option(1, v.count(1, 64), PACE, "N", "requests at a time to one host")
    ip_connections: int = option(4, v.count(1, 1000), PACE, "N",
        "requests at a time to hosts that share an IP address", per_site=False)
    concurrency: int = option(1024, v.count(1, 100_000), PACE, "N",
        "requests at a time, for each crawl or worker command", per_site=False)
    workers: int | None = option(None, v.count(0, 4096), PACE, "N",
        "worker processes (default: one for each core)", per_site=False)
    bandwidth: int | None = option(None, v.positive_size, PACE, "SIZE", "bytes a second in all", per_site=False)

    user_agent: str = option(f"Rorqual/{VERSION}", v.line, CONDUCT, "TEXT", "who the crawler says it is")
    contact: str | None = option(None, v.line, CONDUCT, "URL|EMAIL", "added to the User-Agent")
    ignore_robots: bool = option(False, v.switch, CONDUCT, None, "disregard robots.txt and nofollow")
    ignore_nofollow: bool = option(False, v.switch, CONDUCT, None, "disregard nofollow, but not robots.txt")
    allow_private: bool = option(False, v.switch, CONDUCT, None, "connect to any private address")
    allow_private_host: tuple[str, ...] = option((), _HOSTS, CONDUCT, "HOST|CIDR", "connect to these ones")
    trust_seeds: bool = option(True, v.switch, CONDUCT, None, "connect to a seed's host even at a private address")

    auth: str | None = option(None, v.secret, ACCESS, "USER:PASSWORD",
        "for --login, or else basic authentication for the seeds' hosts; or env:NAME, or file:PATH", secret=True)
    login: str | None = option(None, v.line, ACCESS, "URL", "log in by the form on this page, with --auth")
    login_field: tuple[str, ...] = option((), v.form_fields, ACCESS, "NAME=VALUE",
        "another field of the login form; VALUE may be env:NAME or file:PATH", secret=True)
    header: tuple[str, ...] = option((), v.several(v.header), ACCESS, "'NAME: VALUE'",
        "a request header for the seeds' hosts; VALUE may be env:NAME or file:PATH", secret=True)
    credential_hosts: tuple[str, ...] = option((), v.several(v.line, commas=True), ACCESS, "HOST",
        "who gets --auth and --header (default: the seeds' hosts when they were given)", per_site=False)
    cookies: str | None = option(None, v.path, ACCESS, "FILE", "cookies to start with, in Netscape format")
    proxy: str | None = option(None, v.proxy, ACCESS, "URL",
        "an HTTP or SOCKS proxy, or `direct` (default: http_proxy, https_proxy, all_proxy)", secret=True)
    ca_file: str | None = option(None, v.path, ACCESS, "FILE", "trust these certificates, not the system's")
    insecure: bool = option(False, v.switch, ACCESS, None, "do not verify TLS certificates")
    resolve: tuple[str, ...] = option((), v.several(v.resolution), ACCESS, "HOST:ADDRESS",
        "use this address for a host name, which may be a glob")
    local_port: int | None = option(None, v.count(1, 65535), ACCESS, "N",
        "ask this port of 127.0.0.1 over plain HTTP, in place of the site")
    dns_server: str | None = option(None, v.name_server, ACCESS, "HOST[:PORT]",
        "ask this DNS server, not the system's resolver")

    warc_size: int = option(10**9, v.positive_size, ARCHIVE, "SIZE", "size of one WARC file", per_site=False)
    dedupe: bool = option(True, v.switch, ARCHIVE, None, "store identical bodies once, as revisit records")
    index: bool = option(True, v.switch, ARCHIVE, None,
        "keep the indexes for search, the audit and SPARQL current while a slow crawl waits", per_site=False)

    catalog: str | None = option(None, places.catalog, CLUSTER, "URL",
        "keep the catalog in PostgreSQL: postgresql://user@host/database", per_site=False, secret=True)
    archive: str | None = option(None, places.archive, CLUSTER, "URL|DIR",
        "keep the WARC files in s3://bucket/prefix, or in a shared folder", per_site=False, secret=True)
    lease: float = option(30.0, v.duration_of_at_least(2), CLUSTER, "DURATION",
        "how long a silent worker keeps its hosts", per_site=False)
    # fmt: on

    sites: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def wants_assets(self) -> bool:
        return self.scope != "any" if self.assets is None else self.assets

    @property
    def wants_sitemaps(self) -> bool:
        is_whole = self.depth is None and self.scope != "page" and not self.is_focused
        return is_whole if self.sitemaps is None else self.sitemaps

    @property
    def longest_wait(self) -> float:
        """For a server that says nothing. It is capped at what libcurl and sockets accept."""
        return min(self.timeout or self.stall_timeout or _STALL_TIMEOUT, 2e6)

    @property
    def is_focused(self) -> bool:
        return bool(self.topic or self.like)

    @property
    def renders_anywhere(self) -> bool:
        return any(mode != "never" for mode in self.values_anywhere("render"))

    def values_anywhere(self, name: str) -> list[Any]:
        """A setting's value, and each that a site's section gives it."""
        return [getattr(self, name), *(site[name] for site in self.sites.values() if name in site)]

    def for_host(self, host: str) -> "Settings":
        """These settings, overridden by the sections for the host and the domains above it."""
        if not self.sites:
            return self
        labels = without_port(host).split(".")
        candidates = [".".join(labels[start:]) for start in reversed(range(len(labels)))]
        keys = tuple(key for key in dict.fromkeys([*candidates, host]) if key in self.sites)
        if keys and keys not in self._by_sections:
            overrides = {setting: value for key in keys for setting, value in self.sites[key].items()}
            self._by_sections[keys] = dataclasses.replace(self, sites={}, **overrides)
        return self._by_sections.get(keys, self)

    @cached_property
    def has_login(self) -> bool:
        return secrets.has_login({"cookies": self.cookies, "auth": self.auth, "header": self.header})

    @cached_property
    def _by_sections(self) -> dict[tuple[str, ...], "Settings"]:
        return {}


SETTINGS = options_of(Settings)
SITE_SETTINGS = {name: option for name, option in SETTINGS.items() if option.per_site}
CALL_BOUNDS = options_of(Bounds)
