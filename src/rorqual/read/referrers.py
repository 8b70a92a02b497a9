"""Marking the assets that a page wants fetched without a Referer. Some hosts refuse one that names another site."""

from rorqual.model.records import Link
from rorqual.model.vocabulary import LinkKind, Reason
from rorqual.policy.urls import origin_of

_WITHHOLDING = ("no-referrer", "same-origin", "never", "none")  # The last two are older names of the first.


def withholds(policy: str) -> bool:
    """Whether other origins are to be told nothing. Any other policy is taken for the default."""
    return policy.strip().lower() in _WITHHOLDING


def marked(rel: str) -> str:
    return rel if Reason.NO_REFERRER in rel else f"{rel} {Reason.NO_REFERRER}".lstrip()


def withheld(links: tuple[Link, ...], page: str) -> tuple[Link, ...]:
    """The links of a page whose policy `withholds`. Its own origin learns nothing by being told."""
    own = origin_of(page) + "/"

    def is_foreign(link: Link) -> bool:
        return link.kind == LinkKind.ASSET and not link.target.startswith(own)

    return tuple(dict.fromkeys(link._replace(rel=marked(link.rel)) if is_foreign(link) else link for link in links))
