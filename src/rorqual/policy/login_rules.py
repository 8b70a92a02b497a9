"""Who gets the password of a login by form, who needs its session, and how sure its success is."""

from enum import IntEnum

from rorqual.model.http import without_port
from rorqual.model.settings import Settings
from rorqual.policy.urls import host_of, site_of


class LoginEvidence(IntEnum):
    """That a login has worked."""

    NONE = 0  # Nothing spoke against it. The password may still be wrong, so it is not sent again.
    COOKIE = 1  # The site answered the password with a new cookie.
    SHOWN = 2  # A later request was treated as a member's.


def may_get_password(url: str, settings: Settings) -> bool:
    """The site of --login, and the hosts that were named for credentials. Another port is another site."""
    host = host_of(url)
    return _site_and_port(host) == _site_and_port(host_of(settings.login or "")) or host in named_hosts(settings)


def needs_session(host: str, collection: Settings) -> bool:
    """A site's own login is for that site. The collection's is for the site that it is on, or else for the seeds'."""
    login = collection.for_host(host).login
    if login is None or login != collection.login:
        return login is not None
    named = set(map(site_of, named_hosts(collection)))
    own = site_of(host_of(login))
    return site_of(host) in ({own} if own in named or not named else named)


def named_hosts(settings: Settings) -> set[str]:
    return {host_of(f"{each}/") if "://" in each else each for each in settings.credential_hosts}


def _site_and_port(host: str) -> tuple[str, str]:
    return site_of(host), host.removeprefix(without_port(host))
