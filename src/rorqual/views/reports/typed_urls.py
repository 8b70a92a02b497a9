"""Which URL a person means by what they typed into search, if they mean one at all."""

import itertools
import re
from collections.abc import Iterator

from rorqual.model.errors import UsageError
from rorqual.model.outcomes import REFUSALS
from rorqual.model.records import Entry
from rorqual.model.regex import lazy_regex
from rorqual.policy.routes import typed_address
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.views.reports.why import stored_form

_SCHEME = lazy_regex(r"[a-z]+://", re.IGNORECASE)
_PARTS = re.compile(r"\w+://([^/]*)([^?#]*)(.*)", re.DOTALL)


def url_meant(catalog: Catalog, scope: Scope, text: str) -> str | None:
    """None for words to search for. `node.js` and `TCP/IP` are spelt like URLs, so the crawl must bear them out."""
    text = text.strip()
    if text.startswith("<") and text.endswith(">"):  # As in mail.
        text = text[1:-1]
    has_scheme = bool(_SCHEME.match(text))
    if not has_scheme and not re.match(r"(?://)?[^\s/]*[.:/]", text):
        return None
    try:
        url = typed_address(text)
    except UsageError:
        return None
    escaped = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", url)  # A browser shows `%25` as `%`.
    spellings = [
        stored_form(catalog, scope, each) for form in dict.fromkeys([url, escaped]) for each in _spellings(form)
    ]
    known = list(filter(None, map(catalog.urls.get, spellings)))
    if has_scheme and known and known[0].url == spellings[0]:
        return spellings[0]
    if not has_scheme and "/" not in text:
        known = list(filter(_is_crawled, known))  # Pages turn words such as `socket.io` into links.
    if known:
        return min(known, key=lambda entry: (not _is_crawled(entry), 300 <= (entry.status or 0) < 400)).url
    if len(text.split()) > 1:
        return None
    if has_scheme:
        return url
    if "/" in text:
        for home in _spellings(f"http://{host_of(url)}/"):
            if (entry := catalog.urls.get(home)) and entry.status and not 300 <= entry.status < 400:
                return home + url.split("/", 3)[3]
        if catalog.hosts.ids_of(map(host_of, spellings)) and "." in host_of(url):
            return url
    return url if re.match(r"(?i)www\.[^./]+\.\w", text) else None


def _is_crawled(entry: Entry) -> bool:
    return not entry.is_outside and (entry.outcome not in REFUSALS or bool(entry.status))


def _spellings(url: str) -> Iterator[str]:
    """The URL, and then those that a person takes for the same."""
    parts = _PARTS.fullmatch(url)
    if not parts or not is_web(url):
        yield url
        return
    host, path, rest = parts.groups()
    schemes = ("https", "http") if url.startswith("https") else ("http", "https")
    hosts = [host]
    if not re.fullmatch(r"[\d.:]+|\[.*", host):
        hosts.append(host.removeprefix("www.") if host.startswith("www.") else f"www.{host}")
    paths = [path] if path == "/" else [path, path.removesuffix("/") if path.endswith("/") else f"{path}/"]
    for each_host, each_path, scheme in itertools.product(hosts, paths, schemes):
        yield f"{scheme}://{each_host}{each_path}{rest}"
