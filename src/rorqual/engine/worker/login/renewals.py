"""What to do when answers show that a session from --login is over: log in again, as long as that leads somewhere.

The URLs that were turned away are asked for again. One that then ends a new session at once goes to the end of the
queue, and is a logout link if it ends a third that has been seen to work.
"""

from collections import Counter
from dataclasses import dataclass

from rorqual.engine.worker.hosts.host import Task
from rorqual.engine.worker.login import logouts
from rorqual.engine.worker.login.case import Case
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.vocabulary import DOCUMENTS
from rorqual.policy.login_rules import LoginEvidence
from rorqual.policy.login_signs import Look

_MOST_FRUITLESS = 2  # Sessions in a row that bring nothing new.
_MOST_LAST_CHECKS = 3


@dataclass
class _Yield:
    """What one session has got."""

    any_answer: bool = False
    good_page: bool = False
    new_url: bool = False


class Renewals:
    """Those of one host."""

    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._came: set[str] = set()
        self._last_page: str | None = None
        self._session = _Yield()
        self._fruitless = 0
        self._last_checks = 0
        self._lost_at: set[str] = set()  # The first URL that was turned away, of each session.
        self._lost_at_once: set[str] = set()  # Those of them that were its first request too.
        self._doubts: Counter[str] = Counter()
        self._has_closed_pages = False

    def note_answer(self, task: Task, *, is_good_page: bool) -> None:
        assert task.entry is not None
        self._session.any_answer = True
        self._session.new_url |= task.entry.url not in self._came
        self._came.add(task.entry.url)
        if is_good_page:
            self._last_page = task.url
            self._session.good_page = True

    def has_ended_a_session(self, task: Task) -> bool:
        return task.url in self._lost_at

    def wants_last_check(self, task: Task) -> bool:
        """No later answer can repeat the last page. In a chain of pages each is the last, so only a few are checked."""
        if self._last_page is None or self._last_checks >= _MOST_LAST_CHECKS or self.has_ended_a_session(task):
            return False
        is_last = not any(entry.role in DOCUMENTS for entry in task.host.queue.entries.values())
        self._last_checks += is_last
        return is_last

    def doubts(self, url: str, evidence: LoginEvidence) -> bool:
        """Whether this URL's refusal speaks against a login that no page is known to need."""
        self._has_closed_pages |= evidence == LoginEvidence.SHOWN and self._doubts[url] >= 2
        return not self._has_closed_pages

    def postpones(self, case: Case, shown_by: Look) -> bool:
        """At a first doubt the other pages go first, as one of them may show that the login works."""
        if not _is_mere_doubt(case, shown_by):
            return False
        urls = [task.url for task in case.tasks]
        is_first = not any(self._doubts[url] for url in urls)
        self._doubts.update(urls)
        if is_first:
            logouts.put_last(self._parts, case.tasks)
        return is_first

    def after_loss(self, case: Case, shown_by: Look, evidence: LoginEvidence) -> str | None:
        """Returns the error that ends the call, if another login would be in vain."""
        first = case.first_in_row
        host = first.host.name
        if not _is_mere_doubt(case, shown_by):
            if self._blame(first, shown_by.url):
                case.held = [each for each in case.held if each.task is not first]
        elif evidence == LoginEvidence.NONE:
            return f"The login to {host} has opened no page: {shown_by.in_words()}; check --auth and --login."
        self._fruitless = 0 if self._session.new_url else self._fruitless + 1
        self._session = _Yield()
        is_out_of_the_way = first.url in self._lost_at_once and logouts.is_deferred(first)
        if self._fruitless < _MOST_FRUITLESS + is_out_of_the_way:
            return None
        return (
            f"The login to {host} does not last: right after it, {shown_by.in_words()}; check in a browser that "
            "this user stays logged in, or --exclude the page if it is closed to them."
        )

    def _blame(self, first: Task, witness: str) -> bool:
        """`first` was turned away, and `witness` after it. Returns whether it is a logout link."""
        url = first.url
        if url in self._lost_at_once and logouts.is_deferred(first) and self._session.good_page:
            logouts.refuse(self._parts, first)
            self._session.new_url = True
            return True
        if url in self._lost_at and not self._session.any_answer:
            self._lost_at_once.add(url)
            logouts.put_last(self._parts, [first])
            logouts.fetch_again(self._parts, self._last_page or witness)  # It shows whether the next login works.
        self._lost_at.add(url)
        return False


def _is_mere_doubt(case: Case, shown_by: Look) -> bool:
    """No page that had come well has turned."""
    return shown_by is case.doubt and not any(each.task.known for each in case.held if each.look is shown_by)
