"""Submitting a host's search forms. A submission is an offer like any link's, and its result decides the next.

Each form has one submission under way. What is known of the forms is saved with the host, in the same commit as the
URLs that it led to, so a successor goes on exactly where its predecessor was.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rorqual.engine.features.forms.probing import Attempt, Probing, add_words
from rorqual.engine.features.forms.safety import is_harmless, objection
from rorqual.model.outcomes import FETCHED, NOT_ADMITTED, QUEUED
from rorqual.model.records import Capture, Entry, Link, Offer
from rorqual.model.request_key import url_of
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import LinkKind, Reason, Role
from rorqual.policy.following import reason_not_to_follow
from rorqual.policy.forms import Form
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.robots import Robots
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, origin_of
from rorqual.read import encoding
from rorqual.read.html.forms import forms_in, words_in

MAX_FORMS = 100  # On one host.
MAX_REFUSED = 10  # Submissions of a form that has had none accepted.
MAX_UNHEARD = 10  # Submissions to another host, whose results only that host's owner sees.
_ENOUGH_WORDS = 500  # To start a form with, should one turn up.
_MOST_READ = 5_000_000
_STOP_WORDS = {"the", "and", "for", "with", "that", "this", "from", "are", "you", "your", "our", "not", "was", "has"}


class Surroundings(NamedTuple):
    scope: Scope
    entry: Callable[[str], Entry | None]
    robots: Callable[[str], Robots | None]  # By origin, if they are known.


class HostForms:
    def __init__(self, host: str, settings: Settings, notes: str) -> None:
        saved = json.loads(notes) if notes else {}
        self._host = host
        self._settings = settings
        self._forms = {key: Probing.restored(each) for key, each in saved.get("forms", {}).items()}
        self._words: dict[str, int] = saved.get("words", {})
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        forms = {key: probing.saved() for key, probing in self._forms.items()}
        return json.dumps({"forms": forms, "words": self._words}, separators=(",", ":"))

    def read(self, entry: Entry, capture: Capture, links: Sequence[Link], body: bytes, around: Surroundings) -> None:
        """Take note of a URL that has its outcome: it may be a result, hold forms, or have words to try."""
        is_html = capture.has_content and capture.outcome == FETCHED and "html" in (capture.content_type or "html")
        is_open = is_html and entry.role == Role.PAGE and not reason_not_to_follow(entry, capture, self._settings)
        name = capture.encoding or encoding.UTF8
        text = encoding.decode(body[:_MOST_READ], name) if is_open else ""
        kinds = LinkKind.LINK, LinkKind.REDIRECT
        targets = [link.target for link in links if link.kind in kinds]
        is_result = entry.reason == Reason.FORM
        for probing in self._forms.values():
            if (attempt := probing.pending) and attempt.url == entry.url:
                is_result = True
                self.changed = True
                if self._hear(probing, attempt, entry, capture, targets, around) and probing.wants_words:
                    add_words(probing.words, _typable(text))
        for form, signs in forms_in(text, url_of(capture.url), name):
            if objection(form, signs) is None:
                self._meet(form, entry, targets, text, is_result=is_result)
        is_wanted = (each.wants_words and self._has_budget(each) for each in self._forms.values())
        if text and not is_result and (len(self._words) < _ENOUGH_WORDS or any(is_wanted)):
            add_words(self._words, _typable(text))
            self.changed = True

    def offers(self, around: Surroundings) -> Iterator[Offer]:
        """The next submission of each form that awaits none."""
        for probing in self._forms.values():
            if probing.pending and (entry := around.entry(probing.pending.url)) and entry.outcome != QUEUED:
                probing.pending = None  # It was settled without a request.
            while not probing.pending and self._has_budget(probing) and (attempt := probing.next_attempt(self._words)):
                self.changed = True
                yield from self._submit(probing, attempt, around)

    def reopen(self, around: Surroundings) -> Iterator[Offer]:
        """After the settings changed: what they held back gets another chance."""
        self._forms = {key: probing for key, probing in self._forms.items() if probing.spent}
        for probing in self._forms.values():
            if probing.pending and (entry := around.entry(probing.pending.url)) and entry.outcome in NOT_ADMITTED:
                attempt = probing.pending
                probing.pending = None
                probing.spent = probing.spent - 1
                yield from self._submit(probing, attempt, around) if self._has_budget(probing) else ()

    def _has_budget(self, probing: Probing) -> bool:
        most = self._settings.max_submissions
        if host_of(probing.form.action) != self._host:
            most = min(most, MAX_UNHEARD)
        return probing.spent < most and (probing.spent > 0 or probing.refused < MAX_REFUSED)

    def _submit(self, probing: Probing, attempt: Attempt, around: Surroundings) -> Iterator[Offer]:
        url = drop_parameters(attempt.url, self._settings.drop_params)
        known = around.entry(url)
        host = host_of(url)
        if known and known.status:
            return  # A link has led there, and the results have been followed.
        offer = Offer(url, Role.PAGE, Reason.FORM, probing.depth + 1, 0, probing.via)
        refusal = around.scope.refusal(offer)
        rules = None if self._settings.ignore_robots else around.robots(origin_of(url))
        is_off = not around.scope.settings.for_host(host).forms
        if refusal or is_off or (rules and rules.rule_against(url)):
            probing.refused += 1
            probing.learn(attempt, (), bool)
        else:
            probing.spent += 1
            if host == self._host:
                probing.pending = attempt._replace(url=url)
            else:
                probing.learn(attempt, (), bool)
        if not is_off:
            yield offer._replace(refusal=refusal)  # One that is refused gets a row too, for `why`.

    def _hear(
        self,
        probing: Probing,
        attempt: Attempt,
        entry: Entry,
        capture: Capture,
        targets: list[str],
        around: Surroundings,
    ) -> bool:
        def is_new(url: str) -> bool:
            offer = Offer(url, Role.PAGE, Reason.LINK, entry.depth + (not capture.location), 0, entry.url)
            return not around.scope.refusal(offer) and around.entry(url) is None

        probing.pending = None
        moved = capture.location
        if moved and host_of(moved) == self._host and entry.hops < self._settings.max_redirects and is_new(moved):
            rules = around.robots(origin_of(moved))
            # It leads to the results, or to the only one. The latter's address has no trace of the search.
            is_search = "?" in moved or any(value and value in moved for _, value in attempt.choices)
            if is_search and not (rules and rules.rule_against(moved)):
                probing.pending = attempt._replace(url=moved)
                return False
        return probing.learn(attempt, () if reason_not_to_follow(entry, capture, self._settings) else targets, is_new)

    def _meet(self, form: Form, entry: Entry, targets: list[str], text: str, *, is_result: bool) -> None:
        inputs = sorted(field.name for field in form.fields if field.takes_words or field.options)
        key = " ".join([re.sub(r"(?<=/)\d+(?=/|$)", "N", form.action.partition("?")[0]), *inputs])
        if key not in self._forms and form.is_self_addressed:
            alike = (name for name, each in self._forms.items() if each.form.is_self_addressed)
            key = next((name for name in alike if name.partition(" ")[2] == key.partition(" ")[2]), key)
        probing = self._forms.get(key)
        if probing and not probing.spent and entry.depth < probing.depth:
            probing = None  # It may have been too deep.
        if probing is None and (key in self._forms or len(self._forms) < MAX_FORMS):
            self._forms[key] = probing = Probing(form, entry.url, entry.depth)
            probing.note_menu(targets)
            add_words(probing.words, _typable(text))  # The page that holds a form tells best what it finds.
            self.changed = True
        elif probing and not is_result:
            self.changed |= probing.merge(form)
            if entry.depth < probing.depth:
                probing.via = entry.url
                probing.depth = entry.depth
                self.changed = True


def _typable(text: str) -> list[str]:
    return [word for word in words_in(text) if word not in _STOP_WORDS and is_harmless(word)]
