"""What `page.follow` and `page.submit` do in a callback: they add a want, and its request, to the call's harvest."""

import logging

from rorqual.jobs.scraping.callback_names import CallbackNames
from rorqual.jobs.scraping.calling import Caller, Harvest
from rorqual.jobs.scraping.credentials import Credentials
from rorqual.jobs.scraping.json_values import context_as_json
from rorqual.jobs.scraping.resubmissions import Resubmissions
from rorqual.model.errors import UsageError
from rorqual.model.request_key import SAFE_METHODS, is_route, url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.model.text import printable
from rorqual.model.wants import Want
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.parameters import drop_parameters
from rorqual.store.catalog import Catalog
from rorqual.views.pages.page import Callback, Page

_OTHER_HEADERS = "%s was asked for with different headers, but is fetched once; add a parameter that differs."

log = logging.getLogger("rorqual")


class Asker:
    """It runs in the callback's thread, so that a mistake is raised where it was made."""

    def __init__(
        self, catalog: Catalog, settings: Settings, names: CallbackNames, caller: Caller, credentials: Credentials
    ) -> None:
        self._catalog = catalog
        self._dropped_parameters = settings.drop_params
        self._names = names
        self._caller = caller
        self._credentials = credentials
        self._checked: set[str] = set()  # The names of callbacks that the caller can run.

    def ask(self, harvest: Harvest, page: Page, spec: RequestSpec, callback: Callback | None, context: object) -> None:
        if harvest.is_closed:
            raise UsageError(f"The callback for {page.url} has returned, so that page can make no more requests.")
        name = self._names.name_of(callback)
        if callback and name not in self._checked:
            self._caller.check(callback)
            self._checked.add(name)
        stored_context = context_as_json(context)
        address = drop_parameters(spec.url, self._dropped_parameters)[:MAX_STORED_URL]
        spec = spec._replace(url=url_of(address))
        key = spec.url if spec.is_plain else self._add_request(harvest, page, spec)
        if key == spec.url and is_route(address):
            key = address  # Its URL's headers hold for it too.
        harvest.wants[Want.of(key, name, stored_context)] = None

    def _add_request(self, harvest: Harvest, page: Page, spec: RequestSpec) -> str:
        """Returns the key under which its answer is to be found."""
        passwords = self._credentials.digest_of(spec)
        spec = self._credentials.set_aside(spec, page.url)
        key = spec.key
        if spec.method not in SAFE_METHODS:
            harvest.resubmissions = harvest.resubmissions or Resubmissions(self._catalog, page, harvest.delivery.want)
            key, spec = harvest.resubmissions.prepare(spec, passwords)
        if key == spec.key and harvest.requests.setdefault(key, spec).headers != spec.headers:
            log.warning(_OTHER_HEADERS, printable(spec.url), extra={"event": "repeated-request"})
        return key
