"""A URL's HTML and its RDF are two variants, and both are kept.

Whichever is wanted first has the URL's own row. The other gets a *twin* row, whose `RequestKey` names
the variant, and which is fetched only if the first answer gives reason to expect a different one.
"""

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture, Offer
from rorqual.model.request_key import RequestKey
from rorqual.model.vocabulary import Role

SAME_VARIANT = "same-variant"


def twin_of(offer: Offer) -> Offer:
    return offer._replace(url=str(RequestKey(offer.url, variant=offer.role)))


def may_differ(role: Role, first: Capture | None) -> bool:
    """Whether asking for `role` may give something other than what the first request got."""
    if first is None or first.status is None:
        return False
    if role == Role.PAGE:
        has_it = first.role == Role.PAGE and first.content_type in HTML_TYPES and first.status < 300
    else:
        has_it = first.role == Role.DATA
    return not has_it and (first.varies or first.status in (303, 406))
