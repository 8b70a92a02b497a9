"""The rules of the audit, what they find, and the choices that a user has."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from rorqual.model import values as v
from rorqual.model.errors import UsageError
from rorqual.model.options import option, options_of

SEVERITIES = ("error", "warning", "notice")

# These are no faults, and so are listed only when they are asked for.
UNCHECKED = "unchecked"
COPIES = "copies"
UNANSWERED = "unanswered"


class Rule(NamedTuple):
    severity: str
    meaning: str


RULES = {
    "broken-link": Rule("error", "A link, image, style or script of the site leads to an error"),
    "broken-outside-link": Rule("error", "A link leads to a page or host elsewhere that is gone"),
    "broken-anchor": Rule("error", "A link names a place that its page does not have"),
    "soft-404": Rule("error", "A link leads to the site's page for what is missing, but without status 404"),
    "mixed-content": Rule("error", "An https page loads something over http"),
    "unverified-link": Rule("warning", "A server refused the crawler, or failed in a way that may pass"),
    "redirect-chain": Rule("warning", "A link takes several redirects to arrive"),
    "missing-title": Rule("warning", "A page has no title"),
    "duplicate-title": Rule("warning", "Different pages have one title"),
    "duplicate-page": Rule("warning", "Several URLs give the same page, and name no canonical one"),
    "orphan-page": Rule("warning", "A page is in a sitemap, but no links lead to it"),
    "slow-page": Rule("warning", "A page took long to arrive"),
    "heavy-page": Rule("warning", "A page is large, with its images, styles and scripts"),
    "outdated-library": Rule("warning", "A script library has a known vulnerability, or gets no more fixes"),
    "invalid-markup": Rule("warning", "A page's HTML has faults that a browser must guess its way around"),
    "invalid-structured-data": Rule("warning", "A page's JSON-LD or microdata cannot be read"),
    "missing-description": Rule("notice", "A page has no description"),
    "duplicate-description": Rule("notice", "Different pages have one description"),
    "deep-page": Rule("notice", "A page is many clicks from the start"),
}
LISTS = RULES | {
    UNCHECKED: Rule("notice", "Linked to but not fetched: out of scope, disallowed, nofollow or queued"),
    COPIES: Rule("notice", "One page at several URLs, whose faults are reported once"),
    UNANSWERED: Rule("notice", "Its site was down at the last visit, so its last good copy was checked"),
}


@dataclass(frozen=True)
class Finding:
    """`pages` hold the link, or have the fault. There are `page_count` of them, even where fewer were asked for.

    `copies` counts the further URLs that show it, but are only copies of those pages.
    """

    rule: str
    severity: str
    url: str
    detail: str
    page_count: int
    pages: list[str]
    copies: int = 0


@dataclass(frozen=True)
class RuleCount:
    rule: str
    severity: str
    meaning: str
    count: int


@dataclass(frozen=True)
class AuditSummary:
    """`unchecked` counts the URLs that are linked to but were not fetched, and `queued` what the crawl has left.

    `damaged` counts the pages that could not be read from the archive, and so were not checked. `copies` counts the
    pages that repeat another. `unchecked_outside` is the part of `unchecked` that `advice` tells how to check.
    `unanswered` counts the URLs whose site was down at the last visit, and whose last good copies were checked.
    """

    pages: int
    errors: int
    warnings: int
    notices: int
    unchecked: int
    queued: int
    rules: list[RuleCount]
    damaged: int = 0
    copies: int = 0
    unchecked_outside: int = 0
    advice: str | None = None
    unanswered: int = 0

    def fails(self, severity: str = "error") -> bool:
        """Whether anything is at least this grave. A page that could not be checked as it is now counts as an error."""
        if (self.damaged or self.unanswered) and is_at_least("error", severity):
            return True
        return any(each.count and is_at_least(each.severity, severity) for each in self.rules)


_GROUP = "what counts as a fault"


# fmt: off
@dataclass(frozen=True)
class Criteria:
    ignore: tuple[str, ...] = option((), v.several(v.choice(*RULES), commas=True), _GROUP, "RULE",
        "leave out these rules")
    ignore_url: tuple[str, ...] = option((), v.several(v.pattern), _GROUP, "PATTERN",
        "leave out what is found about, or only on, URLs that match")
    deep: int = option(5, v.count(0), _GROUP, "N", "a page is deep past this many clicks")
    slow: float = option(2.0, v.positive_duration, _GROUP, "DURATION", "a page is slow past this time")
    heavy: int = option(3 * 10**6, v.positive_size, _GROUP, "SIZE", "a page is heavy past this size")
    chain: int = option(1, v.count(0), _GROUP, "N", "redirects are a chain past this many")
    # fmt: on

    @property
    def thresholds(self) -> dict[str, float]:
        return {"deep-page": self.deep, "slow-page": self.slow, "heavy-page": self.heavy, "redirect-chain": self.chain}


CRITERIA = options_of(Criteria)


class Faults(TypedDict, total=False):
    """The criteria as keyword arguments."""

    ignore: str | Iterable[str] | None
    ignore_url: str | Iterable[str] | None
    deep: int | None
    slow: float | str | None
    heavy: int | str | None
    chain: int | None


def is_at_least(severity: str, least: str) -> bool:
    if least not in (*SEVERITIES, "never"):
        raise UsageError(f"{least!r} is not a severity; these are: {', '.join(SEVERITIES)}, never.")
    return least != "never" and SEVERITIES.index(severity) <= SEVERITIES.index(least)
