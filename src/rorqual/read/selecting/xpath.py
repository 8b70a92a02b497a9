"""XPath 1.0 by lxml, with names matched as the document writes them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from lxml import etree

from rorqual.model.errors import UsageError
from rorqual.read.selecting.copies import held, restored

_EXSLT = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}
_NAME = r"[^\W\d][\w.\u0300-\u1dff-]*+"
_TOKEN = re.compile(
    rf"""(?P<value>"[^"]*+"|'[^']*+'|\${_NAME}|[\d.]++|[)\]])"""
    rf"|(?P<name>{_NAME}(?::(?:{_NAME}|\*))?+|\*)(?P<call>\s*+(?:\(|::))?|\S"
)


def evaluate(
    expression: str,
    context: etree._Element,
    namespaces: Mapping[str, str],
    variables: Mapping[str, object],
    *,
    is_html: bool,
) -> list[Any]:
    """Elements of the context's tree and plain strings, or a single number or truth value."""
    values: dict[str, Any] = {}
    for name, value in variables.items():
        if not isinstance(value, str | int | float):
            raise UsageError(f"The XPath variable ${name} is a {type(value).__name__}; give text or a number.")
        values[name] = held(value) if isinstance(value, str) else value
    try:
        found = _compiled(expression, tuple(dict(namespaces).items()), is_html)(context, **values)
    except (etree.XPathError, re.error, TypeError, ValueError) as error:
        raise UsageError(f"{expression!r} is not an XPath 1.0 expression: {_cause(error)}.") from None
    if isinstance(found, float) and found.is_integer():
        return [int(found)]
    return [_plain(each) for each in (found if isinstance(found, list) else [found])]


def _cause(error: Exception) -> str:
    cause = str(error).rstrip(".")
    if isinstance(error, re.error):
        return f"its regular expression is wrong ({cause})"
    if cause.startswith("Undefined variable"):
        return "a variable has no value; give it as a keyword, as in xpath('//a[@id=$id]', id='top')"
    return cause[:1].lower() + cause[1:]


def _plain(found: Any) -> Any:
    if isinstance(found, str):
        return restored(found)
    if isinstance(found, tuple):  # A namespace's prefix and URI.
        return found[1]
    if not isinstance(found, etree._Element):
        return found
    # Comments give their text, and so do the elements that `re:match` makes up.
    is_made_up = found.tag == "match" and found.getroottree().getroot() not in (found, *found.iterancestors())
    return found if isinstance(found.tag, str) and not is_made_up else restored(found.text or "")


@lru_cache(maxsize=512)
def _compiled(expression: str, namespaces: tuple[tuple[str, str], ...], is_html: bool) -> etree.XPath:
    bound = dict(namespaces)
    rewritten = "".join(_with_written_names(held(expression), bound, is_html))
    functions: Any = {(None, "has-class"): _has_class, (None, "by-id"): _by_id}
    return etree.XPath(rewritten, namespaces=_EXSLT | bound, extensions=functions, smart_strings=False)


def _with_written_names(expression: str, bound: Mapping[str, str], is_html: bool) -> Iterator[str]:
    """By the standard, `//url` finds nothing in a sitemap and `//dc:creator` is an error, until prefixes are bound."""
    copied = 0
    wants_operand = True  # Otherwise `div` and `*` are operators (XPath 1.0, 3.7).
    for token in _TOKEN.finditer(expression):
        is_name_test = wants_operand and bool(token["name"]) and not token["call"]
        wants_operand = not is_name_test and not token["value"]
        if is_name_test:
            yield expression[copied : token.start()]
            yield _name_test(token["name"], bound, is_html)
            copied = token.end()
        elif token["name"] == "id" and token["call"]:
            yield expression[copied : token.start()] + "by-"
            copied = token.start()
    yield expression[copied:]


def _name_test(name: str, bound: Mapping[str, str], is_html: bool) -> str:
    prefix, _, local = name.rpartition(":")
    if name == "*" or prefix in bound:
        return name
    if is_html:
        name = name.lower()
        if not prefix:
            return name
    return f"*[starts-with(name(), '{name[:-1]}')]" if local == "*" else f"*[name() = '{name}']"


def _has_class(context: Any, *names: str) -> bool:
    node = context.context_node
    return set(names) <= set((node.get("class") or "").split())


def _by_id(context: Any, ids: Any) -> Any:
    """lxml's own needs a DTD to say which attribute is the id."""
    texts = (
        [each if isinstance(each, str) else each.xpath("string()") for each in ids] if isinstance(ids, list) else [ids]
    )
    wanted = set(" ".join(map(str, texts)).split())
    return [each for each in context.context_node.xpath("//*[@id]") if each.get("id") in wanted]
