"""Making JSON-LD self-contained. A remote context is never fetched from here: the caller has it, or it is missing."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from rorqual.policy.urls import resolve
from rorqual.read.rdf.report import Report

MAX_DEPTH = 100
MAX_CONTEXTS = 50  # Remote ones that one context brings in.

# The text of the document at a URL, if it is in the archive.
Contexts = Callable[[str], bytes | None]

_MAX_REMEMBERED = 2**20
_MISSING = object()  # A context may be null.
_NOTHING: set[str] = set()
_SCHEMA_ORG = re.compile(r"https?://(?:www\.)?schema\.org/?(?:docs/jsonldcontext\.json(?:ld)?)?")
_USUAL_URLS = {url: f"{url}/" for url in ("https://schema.org", "http://schema.org")}
_SCHEMA_ORG_LINKS = (
    *("url", "sameAs", "image", "logo", "contentUrl", "embedUrl", "thumbnailUrl", "downloadUrl", "license"),
    *("mainEntityOfPage", "additionalType", "isPartOf", "isBasedOn", "relatedLink", "codeRepository"),
)
# Enough of schema.org's context for markup to give the right triples without it. Dates stay plain text.
_SCHEMA_ORG_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "id": "@id",
    "type": "@type",
    **{name: {"@id": f"http://schema.org/{name}", "@type": "@id"} for name in _SCHEMA_ORG_LINKS},
}


class _FlatContext:
    """A remote context that brings in no other. schema.org's has thousands of terms, and a page uses a dozen."""

    def __init__(self, definitions: dict[str, Any]) -> None:
        self.definitions = definitions
        self.needs = {term: _words(definition) for term, definition in definitions.items()}
        self.keywords = {term for term in definitions if term.startswith("@")}


def _words(value: Any) -> set[str]:
    """All that may be a term or a prefix in some JSON."""
    words = set()
    pending = [value]
    for each in pending:  # The list grows as we go.
        if type(each) is str:
            words.add(each)
            if ":" in each:
                words.add(each.partition(":")[0])
        elif type(each) is dict:
            pending += each
            pending += each.values()
        elif type(each) is list:
            pending += each
    return words


_FLAT_SCHEMA_ORG = _FlatContext(_SCHEMA_ORG_CONTEXT)


def _context_in(text: bytes) -> Any:
    context = json.loads(text)["@context"]
    is_flat = isinstance(context, dict) and "@import" not in context and all(map(_is_flat, context.values()))
    return _FlatContext(context) if is_flat else context


_remembered_context = lru_cache(maxsize=16)(_context_in)


def _is_flat(definition: Any) -> bool:
    if not isinstance(definition, dict):
        return not isinstance(definition, list)
    return "@context" not in definition and not any(isinstance(each, dict | list) for each in definition.values())


class Inliner:
    """Puts each remote context in the place of its URL."""

    def __init__(self, contexts: Contexts, report: Report) -> None:
        self._contexts = contexts
        self._report = report
        self._loaded: dict[str, list[Any]] = {}
        self._flat_contexts: set[_FlatContext] = set()

    def self_contained(self, value: Any, base: str) -> bytes:
        """As JSON, with no more of each flat context than it uses, since the parser works through every term."""
        value = self._inline(value, base, 0)
        words = _words(value) if self._flat_contexts else set()
        used = {term for each in self._flat_contexts for term in each.keywords | (each.needs.keys() & words)}
        pending = list(used)
        for term in pending:  # The list grows as we go.
            for context in self._flat_contexts:
                new = context.needs.get(term, _NOTHING) - used
                pending += new
                used |= new

        def in_use(context: _FlatContext) -> dict[str, Any]:
            return {term: context.definitions[term] for term in context.definitions.keys() & used}

        # A text that was cut inside an emoji has half a surrogate pair, at which the parser would stop.
        return json.dumps(value, default=in_use, ensure_ascii=False).encode(errors="replace")

    def _inline(self, value: Any, base: str, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} deep")
        if isinstance(value, list):
            return [self._inline(item, base, depth + 1) for item in value]
        if not isinstance(value, dict) or "@value" in value:
            return value
        inlined = dict(value)
        for key, item in value.items():
            if key == "@context":
                inlined[key] = self._context(item, base, depth + 1)
            elif type(item) is not str:
                inlined[key] = self._inline(item, base, depth + 1)
        return inlined

    def _context(self, context: Any, base: str, depth: int) -> list[Any]:
        parts = []
        for part in context if isinstance(context, list) else [context]:
            if isinstance(part, _FlatContext):
                self._flat_contexts.add(part)
            elif isinstance(part, dict) and isinstance(part.get("@import"), str):
                imported = [getattr(each, "definitions", each) for each in self._remote(part["@import"], base, depth)]
                own = {key: item for key, item in part.items() if key != "@import"}
                part = {key: item for each in imported if isinstance(each, dict) for key, item in each.items()} | own
            if isinstance(part, str):
                parts += self._remote(part, base, depth)
            else:
                parts.append(self._inline(part, base, depth))
        if len(parts) > MAX_CONTEXTS:
            raise ValueError(f"a context has more than {MAX_CONTEXTS} parts")
        return parts

    def _remote(self, reference: str, base: str, depth: int) -> list[Any]:
        url = _USUAL_URLS.get(reference) or resolve(reference, base) or reference
        if url not in self._loaded:
            self._loaded[url] = []  # A context that includes itself adds nothing.
            context = self._stored(url)
            if context is _MISSING and _SCHEMA_ORG.fullmatch(url):
                context = _FLAT_SCHEMA_ORG
            if context is not _MISSING:
                self._loaded[url] = self._context(context, url, depth + 1)
            elif url not in self._report.missing_contexts:
                self._report.missing_contexts.append(url)
                self._report.error(f"the context {url} is not in the collection")
        return self._loaded[url]

    def _stored(self, url: str) -> Any:
        try:
            text = self._contexts(url)
            if not text:
                return _MISSING
            return _remembered_context(text) if len(text) < _MAX_REMEMBERED else _context_in(text)
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            return _MISSING
