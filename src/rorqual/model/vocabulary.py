"""The crawl's vocabulary: what a URL is fetched as, how it was found, and what is asked for it.

The values are stored and exported, so none may change. Compare with `==`, as a user's code may give a plain string.
Under Python 3.11 a member is slow to look up on its class, so a loop over links looks it up once, before it starts.
"""

from enum import StrEnum
from typing import Any


class _Word(StrEnum):
    def __repr__(self) -> str:
        """As the plain string, which is how a message, a piece of SQL or a user's `print(offer)` must show it."""
        return repr(self.value)


class Role(_Word):
    """What a URL is fetched as."""

    PAGE = "page"
    ASSET = "asset"  # What a page needs in order to be shown, such as an image or a style sheet.
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    PROBE = "probe"  # A URL that cannot exist, to see what the host's missing pages look like.
    DATA = "data"  # RDF, a dump, or a page of results.
    OUTSIDE = "outside"  # Never stored: see `Entry.shown_role`.


class LinkKind(_Word):
    """What a document refers to a URL for."""

    LINK = "link"
    ASSET = "asset"
    REDIRECT = "redirect"  # By a Location header, or by a refresh, which has a `rel`.
    SITEMAP = "sitemap"  # An entry of a sitemap or, with a `rel`, a sitemap itself.
    DATA = "data"  # An IRI or, with a `rel`, a source of data.


class Reason(_Word):
    """Why a URL is offered. The set is open: a data link's `rel` becomes a reason, and a user's reader may give any."""

    # It was asked for.
    SEED = "seed"
    FOLLOW = "follow"  # By a callback, or as an example of the topic.
    PING = "ping"
    IMPORT = "import"
    PULL = "pull"

    # A link of this kind led to it.
    LINK = "link"
    ASSET = "asset"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    DATA = "data"
    NO_REFERRER = "noreferrer"  # An asset with this `rel`, which is asked for without a Referer.

    # A data link with this `rel` led to it.
    DUMP = "dump"
    CONTEXT = "context"  # Of JSON-LD.
    NEXT = "next"  # The next page of a collection or a catalogue.
    SPARQL = "sparql"  # A page of an endpoint's results.
    CKAN = "ckan"  # A page of a portal's datasets.

    # The crawl worked it out.
    ROBOTS = "robots"  # It is a robots.txt.
    PROBE = "probe"
    VOID = "void"  # The well-known place where a host describes its datasets.
    SEE_OTHER = "see-other"  # The description that an IRI's 303 points to.
    DETOUR = "detour"  # Where a seed now redirects to for the time being, until that is seen to be the site itself.
    NOTICE = "notice"  # Where a site that was down sent its visitors. Its role is that of a probe.
    FORM = "form"  # A form's submission.
    RENDER = "render"  # A browser's tab waits for it.
    OUTSIDE = "outside"  # A link that leaves the scope, fetched only to see that it works.


class Action(_Word):
    """What an offer asks for a URL that is already known."""

    RETRY = "retry"  # Fetch it again, with all its attempts.
    AGAIN = "again"  # Fetch it again if it was a redirect, as the cookies have changed.
    REVISIT = "revisit"  # Fetch it again unless it has been tried `since`.
    REPLAY = "replay"  # Offer its stored links anew.
    SCORE = "score"  # If it is queued, set its score to the lead's.


class RunKind(_Word):
    CRAWL = "crawl"
    RECRAWL = "recrawl"
    IMPORT = "import"
    PULL = "pull"


def plain(word: str | None) -> Any:
    """As a user's code is given it: YAML and its like refuse a subclass of `str`."""
    return word and str(word)


UNREAD = (Role.PROBE, Role.OUTSIDE)  # Only their answers matter: what they link to or state is not the site's.
DOCUMENTS = (Role.PAGE, Role.DATA)  # The roles that --max-pages counts, and whose links are followed.

# For where every row or link passes: `Role(text)` takes many times as long.
ROLE_NAMED = {role.value: role for role in Role}
LINK_KIND_NAMED = {kind.value: kind for kind in LinkKind}
ACTION_NAMED = {action.value: action for action in Action}
