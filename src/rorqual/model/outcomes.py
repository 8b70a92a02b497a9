"""What became of a URL. An outcome is a word, never an HTTP status."""

FETCHED = "fetched"
QUEUED = "queued"
PULLED = "pulled"
MACHINERY = "machinery"
SESSION_ENDED = "session-ended"
MAYBE_SENT = "maybe-sent"
BODY_WITHHELD = "body-withheld"
LOGIN_REQUIRED = "login-required"
MAINTENANCE = "maintenance"

FAILURES = {
    "bad-url": "the URL cannot be requested",
    "dns-error": "the host's name could not be resolved",
    "connect-error": "no connection could be made",
    "tls-error": "the TLS connection could not be made or verified",
    "proxy-error": "the proxy could not be reached, or refused the request",
    "timeout": "the response did not arrive in time",
    "disconnected": "the connection closed before a response came",
    MAYBE_SENT: "a POST or the like got no answer but may have arrived, so only --retry-failed sends it again",
    "truncated": "the response ended before it was complete",
    "protocol-error": "the response was not valid in its protocol",
    "fetcher-error": "a fetcher of your own failed on it",
    "decode-error": "the body does not match its Content-Encoding",
    "robots-unavailable": "the host's robots.txt could not be had, so nothing may be fetched yet",
    "host-unreachable": "the host stopped accepting connections, or answered only with errors",
    LOGIN_REQUIRED: "it now shows a login form or redirects to one, so its last good copy stands",
    MAINTENANCE: "it now shows a notice that the site is down or redirects to one, so its last good copy stands",
    "redirect-loop": "its redirects lead back to itself",
    "too-large": "the body is past --max-response-size or --max-decoded-size",
    "headers-too-large": "the response's headers are past their limit",
    "too-large-to-read": "archived whole, but links were taken from its beginning only",
    "too-many-links": "archived whole, but its links past --max-links were left out",
    "too-nested": "archived whole, but its elements nest past the limit",
    "incomplete": "archived whole, but the harvest of this SPARQL endpoint or CKAN portal may be incomplete",
    "reader-error": "archived whole, but reading it failed, crashed or hung",
    "render-error": "archived whole, but it could not be rendered, so it was read without scripts",
}

# Wanted, but not had because a rule of conduct or a limit forbids it.
WITHHELD = {
    "disallowed": "robots.txt disallows it",
    "no-archive": "the article asks not to be archived",
    "private-address": "it is at a private address; see --allow-private-host",
    "media-type": "its media type is left out by --accept or --reject",
    BODY_WITHHELD: "its password was redirected to another origin, or its body or its secrets are not on this machine",
    "too-many-redirects": "it lies past --max-redirects",
    "url-too-long": "it is longer than --max-url-length",
}

# Not wanted.
REFUSALS = {
    "out-of-scope": "outside the scope; see --scope and --allow",
    "excluded": "matches --exclude",
    "delegated": "a collaborator gathers its site",
    "pulled": "another collection fetched it, and this one holds its summary",
    "not-included": "matches no --include",
    "too-deep": "deeper than --depth",
    "dynamic-too-deep": "has a query and is deeper than --max-dynamic-depth",
    "no-assets": "an asset, and --no-assets is set",
    "no-forms": "a form's submission, and --forms was turned off",
    "no-sitemaps": "a sitemap, and sitemaps are off",
    "action": "following it might change something, as a logout or delete link does; see --allow",
    "nofollow": "the page that links to it says nofollow; see --ignore-nofollow",
    "language": "it, or the page that links to it, is not in a --language asked for",
    "off-topic": "it lies behind more irrelevant pages in a row than --tunnel allows",
    "host-pages": "its host has reached --max-host-pages",
    "host-bytes": "its host has reached --max-host-bytes",
    "site-pages": "its site has reached --max-site-pages",
    "site-hosts": "its site has reached --max-site-hosts",
    "crawl-hosts": "the crawl has reached --max-hosts",
    MACHINERY: "only another view of a known page, as samples have shown; see --no-avoid-traps",
    "trap-segments": "its path or query repeats itself",
    "trap-subdomains": "its host name is one of an endless chain",
    "trap-calendar": "a page of an endless calendar",
    "trap-facets": "one more combination of filters already seen",
    "trap-session": "a known page under a new session id",
    "trap-endless": "a page of an endless series that says nothing new",
    "custom-rule": "refused by a rule of your own",
    "rule-error": "a rule of your own raised an error on it",
    "same-variant": "its HTML and its RDF were both wanted, but the server has one answer for both",
    "same-page": "a hash route that shows or is redirected to the page in its detail, or whose URL was not rendered",
    SESSION_ENDED: "it belonged to a session of --login that has ended, by its token or as the result of a POST",
    "forgotten": "removed by `rorqual forget`",
}

# Decided by the offer alone, so a better offer for the same URL can overturn them.
NOT_ADMITTED = frozenset({*REFUSALS, "too-many-redirects", "url-too-long"})

# The whole response is in the archive, whatever became of reading it.
WHOLE = (
    FETCHED,
    "too-large-to-read",
    "too-many-links",
    "too-nested",
    "reader-error",
    "redirect-loop",
    "incomplete",
    "render-error",
)

# The whole response is in the archive too, but it says nothing of the page.
SHUT_OUT = (LOGIN_REQUIRED, MAINTENANCE)

MEANINGS = {
    FETCHED: "a whole response came",
    QUEUED: "waiting for its turn",
    **FAILURES,
    **WITHHELD,
    **REFUSALS,
}

# Nothing was asked of the server for these, so every later call tries them again.
POSTPONED = ("robots-unavailable", "host-unreachable")

# Not had, and nothing stands for it either.
LEFT_OUT = tuple(word for word in WITHHELD | REFUSALS if word not in (PULLED, "same-variant", "same-page"))


def is_failure(outcome: str, status: int | None) -> bool:
    return outcome in FAILURES or (outcome == FETCHED and (status or 0) >= 400)
