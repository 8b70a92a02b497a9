"""The parameters that the crawl drops from a host's links, so that a view can follow them to the stored pages."""

from collections.abc import Callable

from rorqual.model.settings import Settings
from rorqual.policy import host_notes
from rorqual.policy.evidence.session_ids import SessionIds, may_have_one
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog

Cleaner = Callable[[str], str]


def cleaned(catalog: Catalog, settings: Settings, url: str) -> str:
    """Without those of --drop-params, and without what has turned out to be a session id."""
    if "=" not in url and "(" not in url:
        return url
    settings = settings.for_host(host_of(url))
    if may_have_one(url) and (state := catalog.hosts.get(host_of(url))):
        settings = SessionIds(host_notes.split(state.notes)["session ids"], settings).applied_to(settings)
    return drop_parameters(url, settings.drop_params)
