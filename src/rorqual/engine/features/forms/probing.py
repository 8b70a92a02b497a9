"""Which submission of one form to try next, from what the earlier ones brought.

The form is sent as it stands, and then with one input changed at a time. Each way of changing it is a *trial*, which
ends when it has stopped bringing new links. Inputs are combined only to narrow a long result that has no next page,
and that is a trial too. So the work follows the yield, and not the product of the options.
"""

import dataclasses
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from rorqual.policy.forms import ACTION, MAX_OPTIONS, Choices, Field, Form, submission
from rorqual.policy.url_words import PAGE_CURSORS, PAGE_NUMBERS

# Submissions in a row that bring nothing new, after which a trial ends.
DRY_OPTIONS = 8  # Unless the input has brought something: then all its options are tried.
DRY_COMBINATIONS = 20
DRY_WORDS = 30
SAME_RESULTS = 2  # Times that changing an input may change nothing, as with a sort order.
LONG_RESULT = 5  # Links.
MAX_COMBINED = 3
MAX_WORDS = 2000
_MAX_SEEN = 4000
_MAX_PARENTS = 200
_MAX_TRIALS = 300

_PAGING = re.compile(f"(?:{PAGE_NUMBERS}|{PAGE_CURSORS}|seite|pagina)=", re.IGNORECASE)


@dataclass
class Trial:
    """The values of the input at `place`: alone, or on top of earlier choices for the inputs at `beside`."""

    place: int
    beside: list[int] = field(default_factory=list)
    parents: list[tuple[list[str], int]] = field(default_factory=list)  # Those choices, and their results' mark.
    sent: list[str] = field(default_factory=list)  # For the first parent, if it has any.
    dry: int = 0
    same: int = 0
    has_yielded: bool = False


class Attempt(NamedTuple):
    url: str
    trial: int | None  # None for the form as it stands.
    choices: list[tuple[int, str]]
    mark_before: int  # Of the result that it varies.


@dataclass
class Probing:
    form: Form
    via: str
    depth: int
    actions: list[str] = field(default_factory=list)  # The same form may have one for each page.
    menu: list[int] = field(default_factory=list)  # The links of the page that holds it, which are no results.
    seen: list[int] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)  # Of its page and its results, with how many had each.
    trials: list[Trial] = field(default_factory=list)
    pending: Attempt | None = None
    plain_mark: int = 0
    spent: int = 0
    refused: int = 0

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        form = Form(*saved["form"])
        parts: dict[str, Any] = {
            "form": form._replace(fields=[Field(*each) for each in saved["form"][3]]),
            "trials": [Trial(**each) for each in saved["trials"]],
            "pending": saved["pending"] and Attempt(*saved["pending"]),
        }
        return cls(**saved | parts)

    def saved(self) -> dict[str, Any]:
        return vars(self) | {"trials": list(map(dataclasses.asdict, self.trials))}

    def merge(self, copy: Form) -> bool:
        """Another page's copy of the form may have other options, hidden values or action. True if it did."""
        others = {(each.kind, each.name): each for each in copy.fields}
        lists = [(self.actions, [copy.action.partition("?")[0]])]
        for own in self.form.fields:
            if (other := others.get((own.kind, own.name))) and other != own:
                lists.append((own.options, other.values if own.kind == "hidden" else other.options))
        before = sum(len(known) for known, _ in lists)
        for known, more in lists:
            known[:] = list(dict.fromkeys([*known, *more]))[:MAX_OPTIONS]
        return sum(len(known) for known, _ in lists) > before

    def note_menu(self, targets: Iterable[str]) -> None:
        self.menu = list(dict.fromkeys(map(self._identity, targets)))[:_MAX_SEEN]

    @property
    def wants_words(self) -> bool:
        return any(self._takes_words(trial.place) and trial.dry < DRY_WORDS for trial in self.trials)

    def next_attempt(self, site_words: dict[str, int]) -> Attempt | None:
        """None if there is nothing to try, until other pages bring words or options."""
        if not self.trials:
            places = [*range(len(self.form.fields)), ACTION]
            kept = [place for place in places if place == ACTION or self.form.fields[place].kind != "fixed"]
            self.trials = [Trial(place) for place in sorted(kept, key=self._takes_words)[:_MAX_TRIALS]]
            if url := submission(self.form, {}):
                return Attempt(url, None, [], 0)
        # Every input is probed before any is combined, and those that yield go first.
        turns = sorted(enumerate(self.trials), key=lambda pair: (bool(pair[1].sent or pair[1].beside), pair[1].dry))
        for number, trial in turns:
            while self._is_alive(trial) and (choices := self._next_choices(trial, site_words)):
                if url := submission(self.form, choices):
                    mark = trial.parents[0][1] if trial.beside else self.plain_mark
                    return Attempt(url, number, list(choices.items()), mark)
                trial.dry += self._takes_words(trial.place)
        return None

    def learn(self, attempt: Attempt, targets: Sequence[str], is_new: Callable[[str], bool]) -> bool:
        """Take note of a result's links. True if the crawl had not met one of them."""
        menu = set(self.menu)
        seen = set(self.seen)
        choices = dict(attempt.choices)
        page = attempt.url.partition("?")[0]
        own = [target for target in targets if target.partition("?")[0] == page and "&" in target]
        menu.add(self._identity(page))
        results = {key: target for target in targets if (key := self._identity(target)) not in menu}
        has_news = any(is_new(target) for key, target in results.items() if key not in seen)
        self.seen = [*self.seen, *(key for key in results if key not in seen)][-_MAX_SEEN:]
        mark = zlib.crc32(repr(sorted(results)).encode()) if results else 0
        if attempt.trial is None:
            self.plain_mark = mark
            return has_news
        trial = self.trials[attempt.trial]
        is_same = bool(mark) and mark == attempt.mark_before
        trial.dry = 0 if has_news else trial.dry + 1
        trial.same = trial.same + is_same
        trial.has_yielded |= has_news
        has_next_page = any(_PAGING.match(pair) for target in own for pair in _pairs(target))
        is_cut_short = (
            len(results) >= LONG_RESULT and not has_next_page and (has_news or not self._takes_words(trial.place))
        )
        if not is_same and len(choices) < MAX_COMBINED and (is_cut_short or (results and self._is_context(trial))):
            self._narrow(choices, mark)
        return has_news

    def _is_context(self, trial: Trial) -> bool:
        """Another action or hidden value may be another list altogether."""
        return not trial.beside and (trial.place == ACTION or self.form.fields[trial.place].kind == "hidden")

    def _narrow(self, choices: Choices, mark: int) -> None:
        beside = sorted(choices)
        combined = {trial.place: trial for trial in self.trials if trial.beside == beside}
        for alone in [trial for trial in self.trials if not trial.beside]:
            if alone.place in choices or self._is_context(alone) or not self._options(alone.place):
                continue
            if alone.place not in combined and len(self.trials) < _MAX_TRIALS:
                self.trials.append(combined.setdefault(alone.place, Trial(alone.place, beside)))
            if (trial := combined.get(alone.place)) and len(trial.parents) < _MAX_PARENTS:
                trial.parents.append(([choices[place] for place in beside], mark))

    def _is_alive(self, trial: Trial) -> bool:
        if self._takes_words(trial.place):
            return trial.dry < DRY_WORDS and (trial.has_yielded or trial.same < DRY_OPTIONS)
        if not trial.beside:
            return trial.has_yielded or (trial.dry < DRY_OPTIONS and trial.same < SAME_RESULTS)
        places = (trial.place, *trial.beside)
        changes_nothing = (
            each.same and not each.has_yielded and (each.same >= min(SAME_RESULTS, len(each.sent)))
            for each in self.trials
            if each is trial or (not each.beside and each.place in places)
        )
        return trial.dry < DRY_COMBINATIONS and not any(changes_nothing)

    def _next_choices(self, trial: Trial, site_words: dict[str, int]) -> Choices | None:
        while trial.parents or not trial.beside:
            sent = set(trial.sent)
            if self._takes_words(trial.place):
                value = self._next_word(trial, sent, site_words)
            else:
                # In a scattered order, so that the first few are a fair sample.
                value = min((each for each in self._options(trial.place) if each not in sent), key=_key, default=None)
            if value is not None:
                trial.sent.append(value)
                earlier = zip(trial.beside, trial.parents[0][0], strict=True) if trial.beside else ()
                return {**dict(earlier), trial.place: value}
            if not trial.beside:
                break
            trial.parents = trial.parents[1:]
            trial.sent = []
        return None

    def _next_word(self, trial: Trial, sent: set[str], site_words: dict[str, int]) -> str | None:
        """Common words find most, and rare ones what a capped result hides, so they take turns."""
        box = self.form.fields[trial.place]
        turn = len(sent)
        for pool in (site_words, self.words) if trial.dry % 3 == 2 else (self.words, site_words):
            if fitting := [word for word in pool if word not in sent and box.shortest <= len(word) <= box.longest]:
                return min(fitting, key=_key) if turn % 2 else max(fitting, key=pool.__getitem__)
        return None

    def _takes_words(self, place: int) -> bool:
        return place != ACTION and self.form.fields[place].takes_words

    def _options(self, place: int) -> list[str]:
        if place == ACTION:
            return [action for action in self.actions if action != self.form.action.partition("?")[0]]
        return [option for option in self.form.fields[place].options if [option] != self.form.fields[place].values]

    def _identity(self, target: str) -> int:
        """A link without its echoes of the search, as in `/item/7?q=oak` and `/login?next=%2Ffind%3Fq%3Doak`."""
        if "?" not in target:
            return _key(target)
        echoes = [f"{each.name}=" for each in self.form.fields]
        pairs = list(map(unquote, _pairs(target)))
        kept = [pair for pair in pairs if not any(pair.startswith(echo) or f"?{echo}" in pair for echo in echoes)]
        if kept != pairs:  # Without a search, `?p=7` may well be an item.
            kept = [pair for pair in kept if not _PAGING.match(pair)]
        return _key("?".join([target.partition("?")[0], *kept]))


def add_words(pool: dict[str, int], words: Iterable[str]) -> None:
    for word in words:
        pool[word] = pool.get(word, 0) + 1
    for word in list(pool)[:-MAX_WORDS]:
        del pool[word]


def _pairs(url: str) -> list[str]:
    return url.partition("?")[2].split("&")


def _key(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
