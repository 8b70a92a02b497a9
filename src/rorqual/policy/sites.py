"""Sites as users name them: a host, which stands for its subdomains too, and for every port unless it names one."""

from collections.abc import Container

from rorqual.model.http import without_port


def site_among(host: str, sites: Container[str]) -> str | None:
    """The narrowest of the sites that holds this host."""
    if host in sites:
        return host
    name = without_port(host).removesuffix(".")
    while name and name not in sites:
        name = name.partition(".")[2]
    return name or None
