"""Machinery: URLs that are only other views of known pages, such as histories, reply forms and print views.

A URL that is a variant of a known page is a *suspect*, and is compared with that page when it has been fetched.

1. One suspect with content of its own clears its whole shape, for good. If the site says noindex, it takes most.
2. Once one has turned out to be a view, the others wait until all else is fetched. Whatever is still new behind them
   then has no other way in.
3. When a handful more were views and led to no new page, the rest are refused, but for samples at widening intervals.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rorqual.policy.evidence import shapes

SURE = 14  # The weight of a sample that leaves no doubt.
DOUBTFUL = 1  # That of one which may be empty by chance, as the reviews of most products are.
_ENOUGH = 40
_FIRST_INTERVAL = 8
_SUBJECTS = 3  # With so many, a shape is something that pages have, and no series of pages under one path.
_SERIES = 5  # So many variants of one subject get a sample of their own, as they may be a series of pages.
_FEW_VALUES = 12
_MOST_WITHOUT_EVIDENCE = 30
_MOST_UNJUDGED = 6
_RARE_SHAPES = 128
_MEMORY = 500  # Entries in each of a host's tables.


# Of these URLs, the first that is a page, or is queued as one; a view stands for its subject.
FindPage = Callable[[Sequence[str]], str | None]


class Suspect(NamedTuple):
    url: str
    subject: str


@dataclass
class Shape:
    name: str
    is_real: bool = False
    subjects: list[str] = field(default_factory=list)  # The first few.
    sibling: Suspect | None = None
    unjudged: list[Suspect] = field(default_factory=list)  # Fetched before there was anything to go by.
    unmarked: list[Suspect] = field(default_factory=list)  # Views, while they are too few to be sure.
    without_evidence: int = 0
    has_own_noindex: bool = False  # One of its pages says so, where its subject does not.
    is_list: bool = False  # One of its pages lists others, so the next may list one that nothing else does.
    exceptions: int = 0
    views: int = 0  # The weight of the samples that were views,
    barren: int = 0  # and of those that waited, since the last that led to a page.
    needed: int = _ENOUGH
    passed_over: int = 0
    interval: int = _FIRST_INTERVAL
    last_subject: str = ""
    in_a_row: int = 0

    @property
    def is_widespread(self) -> bool:
        return len(self.subjects) >= _SUBJECTS

    @property
    def must_wait(self) -> bool:
        return self.views > 0 and not self.is_real

    @property
    def is_machinery(self) -> bool:
        return self.barren >= self.needed and not self.is_real


class MachineryWatch:
    """What one host has shown so far. It is saved with the host."""

    def __init__(self, notes: str | None = None) -> None:
        saved = json.loads(notes) if notes else {}
        self._shapes = {each["name"]: _shape_from(each) for each in saved.get("shapes", ())}
        self._values: dict[str, list[str]] = saved.get("values", {})
        self._homes: dict[str, list[str]] = saved.get("homes", {})  # For `/wiki?title`: what is around the name.
        self._leads: dict[str, str] = saved.get(
            "leads", {}
        )  # For a sample that waited, or what lies behind one: its shape.
        self._rare: dict[
            str, list[Suspect]
        ] = {}  # Every folder's pages are variants of its index, each in its own shape.
        self.changed = False

    def notes(self) -> str:
        self.changed = False
        if not self._shapes:
            return ""
        shapes = [
            {"name": each.name, "is_real": True} if each.is_real else vars(each) for each in self._shapes.values()
        ]
        tables = {"shapes": shapes, "values": self._values, "homes": self._homes, "leads": self._leads}
        return json.dumps(tables, separators=(",", ":"))

    def subject_of(self, url: str, via: str, find_page: FindPage) -> str | None:
        """The known page that the URL is a variant of."""
        if "?" not in url:
            is_download = not shapes.may_be_a_view(url) and shapes.may_be_a_view(via)  # A wiki has `File:Map.png`.
            return find_page([via]) if shapes.names(url, via) and not is_download else None
        if not shapes.may_be_a_view(url):
            return None
        named = [via] if shapes.names(url, via) else []
        if named:
            self._learn_home(url, via)
        homes = [home for home in self._at_home(url) if home != url]
        # A feed of changes links to a page's diff before anything links to the page.
        return find_page([*shapes.shorter_queries(url), *named, *homes, url.partition("?")[0]]) or min(
            homes, default=None
        )

    def meet(self, suspect: Suspect) -> Shape | None:
        """Take note of a suspect. None if there is no cause to watch it."""
        name = self._name_of(suspect)
        shape = self._shapes.get(name)
        if shape is None:
            earlier = self._rare.pop(name, [])
            if "?" not in name and len({each.subject for each in (*earlier, suspect)}) < _SUBJECTS:
                _remember(self._rare, name, [*earlier, suspect][-_SUBJECTS:], _RARE_SHAPES)
                return None
            shape = Shape(name, subjects=list({each.subject: None for each in earlier}), unjudged=earlier)
            _remember(self._shapes, name, shape)
            self.changed = True
        if shape.is_real:
            return None
        if not shape.is_widespread and suspect.subject not in shape.subjects:
            shape.subjects.append(suspect.subject)
            self.changed = True
        return shape

    def shape_of(self, suspect: Suspect) -> Shape | None:
        return self._shapes.get(self._name_of(suspect))

    def passes_over(self, shape: Shape, subject: str) -> bool:
        """Whether to refuse the next URL of a shape that has waited."""
        if not shape.is_machinery:
            return False
        self.changed = True
        shape.in_a_row = shape.in_a_row + 1 if subject == shape.last_subject else 1
        shape.last_subject = subject
        if shape.in_a_row == _SERIES:
            return False
        shape.passed_over += 1
        if shape.passed_over <= shape.interval:
            return True
        shape.passed_over = 0
        shape.interval *= 2
        return False

    def count_view(self, shape: Shape, suspect: Suspect, weight: int, barren_weight: int) -> None:
        """`barren_weight` is 0 for a sample that has not waited."""
        shape.views += weight
        shape.barren += barren_weight
        shape.unmarked = [*shape.unmarked[-_ENOUGH:], suspect]
        if barren_weight:
            _remember(self._leads, suspect.url, shape.name)
        self.changed = True

    def count_no_evidence(self, shape: Shape, page: Suspect | None) -> None:
        """Comparing costs time, so a shape that never shows anything is left alone in the end."""
        shape.without_evidence += 1
        shape.is_real |= shape.without_evidence > _MOST_WITHOUT_EVIDENCE and not shape.views
        if page:
            self.keep_unjudged(shape, page)
        self.changed = True

    def keep_unjudged(self, shape: Shape, page: Suspect) -> None:
        if page not in shape.unjudged and len(shape.unjudged) < _MOST_UNJUDGED:
            shape.unjudged.append(page)

    def take_unjudged(self, shape: Shape) -> list[Suspect]:
        taken = shape.unjudged
        shape.unjudged = []
        return taken

    def take_sure_views(self, shape: Shape, *, have_waited: bool) -> list[Suspect]:
        """A list that is the way to other pages is no mere view. Only samples that have waited can show that."""
        leads_nowhere = shape.is_machinery or (shape.barren > SURE + DOUBTFUL and shape.needed == _ENOUGH)
        if shape.views < _ENOUGH or (have_waited and not leads_nowhere):
            return []
        taken = shape.unmarked
        shape.unmarked = []
        return taken

    def count_exception(self, shape: Shape, page: Suspect) -> None:
        """A page that says noindex has content, or a part of the template that its sibling lacks, such as a warning."""
        shape.exceptions += 1
        shape.is_real = shape.exceptions > 1 + shape.views // SURE
        shape.sibling = page
        self.keep_unjudged(shape, page)
        self.changed = True

    def clear(self, shape: Shape) -> None:
        shape.is_real = True
        self.changed = True

    @property
    def has_leads(self) -> bool:
        return bool(self._leads)

    def behind(self, via: str | None) -> Shape | None:
        """The shape of the sample through which a page was first found."""
        return self._shapes.get(self._leads[via]) if via in self._leads else None

    def pass_through(self, shape: Shape, url: str) -> None:
        """A redirect or another view may still be on the way from a sample to a page."""
        _remember(self._leads, url, shape.name)
        self.changed = True

    def count_find(self, shape: Shape) -> None:
        """A sample has led to a new page, so it takes more to give up on the shape."""
        if shape.barren:
            shape.needed *= 4
        shape.barren = 0
        shape.passed_over = 0
        shape.interval = _FIRST_INTERVAL
        self.changed = True

    def _name_of(self, suspect: Suspect) -> str:
        return shapes.shape_of(*suspect, self._is_one_of_few)

    def _is_one_of_few(self, name: str, value: str) -> bool:
        if name not in self._values and len(self._values) >= _MEMORY:
            return False
        values = self._values.setdefault(name, [])
        if value not in values and len(values) < _FEW_VALUES:
            values.append(value)
        return value in values

    def _learn_home(self, url: str, page: str) -> None:
        """If `/wiki?title=Puffin` names `/wiki/Puffin`, `/wiki?title=Gannet` names a page too, from anywhere."""
        name = shapes.name_of_page(page)
        before, found, after = page.rpartition(name) if name else ("", "", "")
        for pair in shapes.parameters_of(url):
            parameter, _, value = pair.partition("=")
            if found and value == name and len(self._homes) < _MEMORY:
                self._homes.setdefault(f"{url.partition('?')[0]}?{parameter}", [before, after])

    def _at_home(self, url: str) -> list[str]:
        path = url.partition("?")[0]
        pairs = (pair.partition("=") for pair in shapes.parameters_of(url))
        return [value.join(home) for name, _, value in pairs if (home := self._homes.get(f"{path}?{name}"))]


def _shape_from(saved: dict[str, Any]) -> Shape:
    shape = Shape(**saved)
    shape.sibling = shape.sibling and Suspect(*shape.sibling)
    shape.unjudged = [Suspect(*each) for each in shape.unjudged]
    shape.unmarked = [Suspect(*each) for each in shape.unmarked]
    return shape


def _remember(table: dict[str, Any], key: str, value: object, most: int = _MEMORY) -> None:
    """The oldest entry makes room, which errs towards fetching."""
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]
