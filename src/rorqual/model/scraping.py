"""The user's rules for scraping pages, as `[[scrape]]` tables of the settings file give them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from rorqual.model import values as v
from rorqual.model.errors import UsageError
from rorqual.model.options import option, options_of, read_options

_GROUP = "scrape"


def _iri(value: object) -> str:
    if not re.fullmatch(r'(?:\w+://|urn:)[^\s<>"{}|\\^`]+', text := v.line(value)):
        raise ValueError("is not a whole IRI such as http://schema.org/name")
    return text


@dataclass(frozen=True)
class ScrapeRule:
    url: str = option("*", v.pattern, _GROUP, "PATTERN", "the pages that it is for")
    select: str = option("", v.line, _GROUP, "CSS", "the elements")
    attribute: str | None = option(None, v.line, _GROUP, "NAME", "take this attribute, not the text")
    field: str | None = option(None, v.line, _GROUP, "NAME", "in the page's record")
    predicate: str | None = option(None, _iri, _GROUP, "IRI", "in a triple about the page")
    all: bool = option(False, v.switch, _GROUP, None, "take every match, not the first")


def read_scrape_rules(tables: object) -> tuple[ScrapeRule, ...]:
    tables = [tables] if isinstance(tables, Mapping) else tables
    if not isinstance(tables, list) or not all(isinstance(table, Mapping) for table in tables):
        raise UsageError("each scraping rule goes in a [[scrape]] section.")
    rules = []
    for number, table in enumerate(tables, 1):
        try:
            rule = ScrapeRule(**read_options(options_of(ScrapeRule), table))
            if not rule.select or not (rule.field or rule.predicate) or rule.field == "url":
                raise UsageError("it needs `select`, and a `predicate` or a `field` other than url.")
        except UsageError as error:
            raise UsageError(f"[[scrape]] number {number}: {error}") from None
        rules.append(rule)
    return tuple(rules)
