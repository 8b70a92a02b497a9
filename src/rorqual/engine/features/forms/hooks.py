"""A worker's side of forms: each page with an outcome may hold a form, or be the result that decides the next try."""

from rorqual.engine.features.forms.host_forms import HostForms, Surroundings
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hooks import Hooks, Judgement
from rorqual.engine.worker.hosts.host import Host
from rorqual.model.records import Entry
from rorqual.policy.schemes import is_web


class FormHooks(Hooks):
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def after_outcome(self, host: Host, entry: Entry, judgement: Judgement) -> None:
        if not host.settings.forms or judgement.is_retried or not is_web(entry.url):
            return
        forms = _forms_of(host)
        around = Surroundings(self._frontier.scope, self._frontier.entry, host.robots.known)
        body = judgement.document.body if judgement.document else b""
        forms.read(entry, judgement.capture, judgement.links, body, around)
        for offer in forms.offers(around):
            self._frontier.deliver(offer)


def _forms_of(host: Host) -> HostForms:
    forms = host.note_keepers.get("forms")
    if not isinstance(forms, HostForms):
        forms = HostForms(host.name, host.settings, host.saved_notes["forms"])
        host.note_keepers["forms"] = forms
    return forms
