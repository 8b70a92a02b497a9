"""Describes a command's help, a JSON value and an application's routes, as far as the docs show them."""

import json
import re
import typing

from fastapi.routing import iter_route_contexts
from starlette.routing import Host

from tests.surface import docs

# The keys of these objects are data.
_TABLES = re.compile(
    r"\.(changes|depths|facets\.\w+|failed|hosts|languages|lines|missed|recall_by_type|refused|runs|skipped|statuses"
    r"|types|weights)$"
)


def commands_in(help):
    return re.findall(r"(?m)^    ([a-z-]+)  ", help)


def of_help(help):
    """Each spelling of each flag, and each word that a flag or an argument offers."""
    shown_flags = docs.flags()
    shown_words = docs.words_in(*docs.PAGES)
    items = []
    for entry in re.findall(r"(?m)^  ([-{]\S+(?: \S+)*)", help.partition("\nexample")[0]):
        flags = re.findall(r"(?:^|, )(--?[\w-]+)", entry)
        value = entry.rpartition(", ")[2].partition(" ")[2] if flags else entry
        choices = re.fullmatch(r"\{(.*)\}|([a-z]+(?:\|[a-z]+)+)", value)
        words = (
            [word for word in re.split("[,|]", choices[choices.lastindex]) if word in shown_words] if choices else []
        )
        if not flags:
            items += words
        for flag in shown_flags.intersection(flags):
            items += [f"{flag}={word}" for word in words] or [f"{flag}=" if value else flag]
    return sorted(items)


def json_values(printed):
    """One after another, however they are broken into lines."""
    values = []
    while printed := printed.strip():
        value, end = json.JSONDecoder().raw_decode(printed)
        values.append(value)
        printed = printed[end:]
    return values


def keys_in(value, shown, path=""):
    """The path of each key whose own name is shown."""
    if isinstance(value, list):
        for each in value:
            yield from keys_in(each, shown, f"{path}[]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            name = f"{path}.{key}"
            if key in shown:
                yield name.removeprefix(".")
            if not (isinstance(inner, dict) and _TABLES.search(name)):
                yield from keys_in(inner, shown, name)


def of_routes(app):
    """Those whose path is shown, with the parameters that a section shows beside it, or beside the page of that name."""
    lines = {}
    routes = [route for route in app.routes if not isinstance(route, Host)]  # Only replay itself names those hosts.
    for route in iter_route_contexts(routes):  # The pages are not in the OpenAPI description.
        path = route.path.partition("{")[0]
        parameters = list(_parameters(dependant)) if (dependant := getattr(route, "dependant", None)) else []
        endings = [word for place, _, field in parameters if place == "path" for word in _words_of(field.annotation)]
        for whole in [path + ending for ending in endings] or [path]:
            if not (sections := docs.sections_with_path(whole)):
                continue
            sections += docs.sections_with_path(whole.removeprefix("/api"))
            items = _shown_parameters(parameters, {word.lower() for word in docs.words_in(*sections)})
            for method in set(route.methods or ["GET"]) - {"HEAD"}:  # Middleware may answer that.
                lines[f"{method} {whole}"] = items
    return lines


def _shown_parameters(parameters, shown):
    """A required one is listed even if it is not shown, since a new one would break every request."""
    items = set()
    for place, name, field in parameters:
        if place == "path" or not (field.is_required() or name.lower() in shown):
            continue
        spelt = name if place == "query" else f"{place} {name}"
        if field.is_required():
            items.add(f"{spelt} (required)")
        elif field.default_factory is None and field.default is not None:
            items.add(f"{spelt} (default {field.default!r})")
        else:
            items.add(spelt)
        items |= {f"{spelt}={word}" for word in _words_of(field.annotation) if word in shown}
    return sorted(items)


def _words_of(annotation):
    for each in typing.get_args(annotation):
        yield from [each] if isinstance(each, str) else _words_of(each)


def _parameters(dependant):
    for place in ("path", "query", "header", "cookie", "body"):
        for parameter in getattr(dependant, f"{place}_params"):
            model = getattr(parameter.field_info.annotation, "model_fields", None)
            for name, field in (model or {parameter.alias: parameter.field_info}).items():
                yield place, field.alias or name, field
    for inner in dependant.dependencies:
        yield from _parameters(inner)
