"""Which of the requests that a page's script makes only read, and so may be sent, and sent again.

A POST must show that it is a GraphQL query or a search, and have no sign of anything else. In doubt it is no read.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from rorqual.model.rendering import TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.policy import action_words, actions, graphql
from rorqual.policy.url_words import has_word
from rorqual.policy.urls import origin_of
from rorqual.policy.withholding import is_password_field

MAX_BODY = 128 * 1024

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# These patterns are matched against lower-case words with a space between them.
_COMMANDS = rf"{action_words.LOGOUT}|{action_words.DESTROYS}|create|update|insert|upsert|increment|send|submit|save|add"
_REPORTS = r"analytics?|beacons?|collect|events?|insights|logs?|metrics?|stats|telemetry|track(?:ing|er)?"
_WRITES = (
    rf"{_COMMANDS}|{action_words.ANY_VERB}|{_REPORTS}|mutat\w+|subscriptions?|(?:log|sign) ?(?:in|up)|register|token"
    r"|saved|recent|history|alerts?|clicks?|impressions?|feedback|record|report|set|mark|checkout|reserve|reindex"
)
_READING_NAME = r"(?:get|fetch|list|search|find|query) .+|search|.+ query"
_SEARCH = r"m?search|autocomplete|typeahead|suggest(?:ions)?"
_SEARCH_PATH = r"/search/(?:query|results)$|/indexes/[^/]+/quer(?:y|ies)$"
# A body with such a field tells of a search, or orders something more.
_NOT_OF_A_SEARCH = (
    rf"(?:{_COMMANDS}|event|subscribe|notify|log|clicked)(?: .+)?|{action_words.COMMAND}|(?:e ?)?mail|message|timestamp"
    r"|track|(?:results?|hits?) count|(?:num|total) results|(?:anonymous|distinct) id"
)
_BEACONS = r"beacon|collect|pixel|telemetry|impression|piwik|matomo"  # No data is called so, unlike `events`.
_PIXELS = rf"{_REPORTS}|pixel|px|ping|hit|impression|utm|piwik|matomo|tr"
_PERSISTED_IDS = {"id", "documentId", "doc_id", "queryId"}
_GRAPHQL_FIELDS = {"query", "variables", "operationName", "extensions", *_PERSISTED_IDS}


def only_reads(spec: RequestSpec) -> bool:
    parts = urlsplit(spec.url)
    if _hides_a_write(spec, parts.query):
        return False
    path = unquote(parts.path).rstrip("/")
    if spec.method == "GET":
        is_beacon = parts.query and re.fullmatch(_BEACONS, path.rpartition("/")[2].removesuffix(".php"))
        return not (is_beacon or (actions.may_act(spec.url) and actions.sign_in_url(spec.url, is_logged_in=False)))
    if spec.method != "POST":
        return False
    if _has(_WRITES, path) or _has(_REPORTS, (parts.hostname or "").partition(".")[0]):
        return False
    if actions.sign_in_url(spec.url, is_logged_in=True):
        return False
    messages = _messages(spec)
    if not messages or any(map(is_password_field, _names_in(messages))):
        return False
    if all(_is_query(message, path) for message in messages):
        return True
    is_search = _has(_SEARCH, path.rpartition("/")[2]) or re.search(_SEARCH_PATH, path)
    return bool(is_search) and all(map(_may_be_search, messages))


def is_pixel(spec: RequestSpec) -> bool:
    """Whether it is a beacon in the guise of a picture."""
    parts = urlsplit(spec.url)
    name, _, ending = parts.path.rstrip("/").rpartition("/")[2].partition(".")
    if spec.headers or not (ending in ("", "gif", "php") or (ending == "png" and parts.query)):
        return False
    names = (name, (parts.hostname or "").partition(".")[0]) if parts.query else (name,)
    return any(re.fullmatch(_PIXELS, _words(each)) for each in names)


def lacks_query_text(spec: RequestSpec) -> bool:
    """Whether it is an automatic persisted query, whose client sends the text if the hash is said to be unknown."""
    messages = _messages(spec) if spec.body.startswith(b"{") else []
    return len(messages) == 1 and _has_hash(messages[0]) and not messages[0].get("query")


def unknown_hash(page: str) -> TabResponse:
    """The answer to such a query that makes the page's client send the text."""
    error = {"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}
    headers = {"access-control-allow-origin": origin_of(page), "access-control-allow-credentials": "true"}
    return TabResponse(200, {"content-type": "application/json", **headers}, json.dumps({"errors": [error]}).encode())


def _hides_a_write(spec: RequestSpec, query: str) -> bool:
    if any(re.fullmatch(r"x-(?:http-)?method(?:-override)?", name.lower()) for name, _ in spec.headers):
        return True
    return any(name == "query" and _is_other_operation(value) for name, value in parse_qsl(query))


def _is_other_operation(text: object) -> bool:
    found = graphql.outline(text) if isinstance(text, str) else None
    return found is not None and not found.kinds.isdisjoint(("mutation", "subscription"))


def _messages(spec: RequestSpec) -> list[dict[str, Any]]:
    """The JSON objects of a body, whatever its type is said to be: one, a batch, or one a line. None of any other."""
    if len(spec.body) > MAX_BODY:
        return []
    media_type = spec.content_type.partition(";")[0].strip().lower()
    try:
        text = spec.body.decode()
        if media_type == "application/graphql":
            return [{"query": text}]
        lines = text.strip().split("\n") if media_type.endswith("ndjson") else [text]
        values = [json.loads(line, object_pairs_hook=_without_repeats) for line in lines]
    except (ValueError, RecursionError):
        return []
    values = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    return values if all(isinstance(value, dict) for value in values) else []


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("Servers differ in which of two values they take.")
    return fields


def _names_in(messages: list[dict[str, Any]]) -> Iterator[str]:
    values: list[object] = [*messages]
    while values:
        value = values.pop()
        if isinstance(value, dict):
            yield from value
            values += value.values()
        elif isinstance(value, list):
            values += value


def _is_query(message: dict[str, Any], path: str) -> bool:
    if not message.keys() <= _GRAPHQL_FIELDS:
        return False
    if text := message.get("query"):
        found = graphql.outline(text) if isinstance(text, str) else None
        if found is None or found.kinds - {"fragment"} != {"query"}:
            return False
        return not any(re.match(rf"(?:{_COMMANDS})\b", _words(field)) for field in found.fields)
    # A persisted operation has only its name to tell by.
    name = message.get("operationName")
    has_id = _has("graph ?ql|gql", path) and not _PERSISTED_IDS.isdisjoint(message)
    if not (isinstance(name, str) and (has_id or _has_hash(message))):
        return False
    return bool(re.fullmatch(_READING_NAME, _words(name))) and not _has(f"{_WRITES}|and|or", name)


def _has_hash(message: dict[str, Any]) -> bool:
    extensions = message.get("extensions")
    return isinstance(extensions, dict) and "persistedQuery" in extensions


def _may_be_search(message: dict[str, Any]) -> bool:
    if "operationName" in message or _has_hash(message) or _is_other_operation(message.get("query")):
        return False
    return not any(re.fullmatch(_NOT_OF_A_SEARCH, _words(name)) for name in message)


def _has(pattern: str, text: str) -> bool:
    return has_word(pattern, _words(text))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text)).lower()
