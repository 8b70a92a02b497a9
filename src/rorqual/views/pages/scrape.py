"""Applying the user's scraping rules to stored pages. They can change without a new crawl."""

from collections.abc import Iterator, Sequence

from rorqual.model.scraping import ScrapeRule
from rorqual.model.vocabulary import Role
from rorqual.policy.patterns import first_exact_match
from rorqual.views.pages.page import Page

LINK_ATTRIBUTES = ("href", "src")


def scraped(page: Page, rules: Sequence[ScrapeRule]) -> Iterator[tuple[ScrapeRule, list[str]]]:
    """Each rule that is for this page, with the values that it finds. Links are made absolute."""
    if page.role != Role.PAGE or not page.has_content:
        return
    for rule in rules:
        if first_exact_match([rule.url], page.url):
            attribute = rule.attribute and rule.attribute.lower()
            found = (element.get(attribute) if attribute else element.text for element in page.css(rule.select))
            values = [value for value in found if value is not None][: None if rule.all else 1]
            if attribute in LINK_ATTRIBUTES:
                values = [page.resolve(value) or value for value in values]
            yield rule, values


def record_of(page: Page, rules: Sequence[ScrapeRule]) -> dict[str, object] | None:
    """None if no rule found anything. Of several rules for one field, the first that finds something counts."""
    fields: dict[str, object] = {}
    for rule, values in scraped(page, rules):
        if rule.field and not fields.get(rule.field):
            fields[rule.field] = values if rule.all else next(iter(values), None)
    return {"url": page.url, **fields} if any(fields.values()) else None
