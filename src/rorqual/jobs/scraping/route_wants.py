"""Wants of hash routes that turn out to be no pages. The log has nothing of those, so their rows are watched."""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Logged
from rorqual.model.request_key import is_route, url_of
from rorqual.model.wants import Want
from rorqual.policy.routes import SAME_PAGE
from rorqual.policy.schemes import is_web
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.wants import WantRow

_REST = 10  # Between two looks, in times the length of the last.


class Move(NamedTuple):
    """Where a route's wants go on, as after a redirect."""

    key: str
    answer_of_app: Logged


class RouteWants:
    def __init__(self, catalog: Catalog, *, is_offline: bool) -> None:
        self._catalog = catalog
        self._is_offline = is_offline
        self._watched = set(catalog.wants.routes())
        self._moved: set[bytes] = set()
        self._next_look = 0.0

    def note(self, wants: Iterable[Want]) -> None:
        self._watched.update(want.url for want in wants if is_route(want.url))

    def take_moved(self) -> Iterator[tuple[WantRow, Move]]:
        """Each want once. Those that were noted must be committed first."""
        if not self._watched or self._may_wait():
            return
        began = time.monotonic()
        moves = moves_of(self._catalog, self._watched)
        self._watched -= moves.keys()
        self._next_look = time.monotonic() + _REST * (time.monotonic() - began)
        for key, rows in self._catalog.wants.of_requests([key for key, move in moves.items() if move]).items():
            for row in rows:
                if row.state.is_living and row.want.id not in self._moved and (move := moves[key]):
                    self._moved.add(row.want.id)
                    yield row, move

    def redirected_by(self, url: str, answer: Logged) -> Iterator[tuple[WantRow, Move]]:
        """These must move in the log's order, or `on_page` would get the page that the redirect leads to."""
        keys = [key for key in self._watched if url_of(key) == url] if answer.capture.location else []
        for key, rows in self._catalog.wants.of_requests(keys).items() if keys else ():
            if move := _after_redirect(key, answer):
                yield from ((row, move) for row in rows if row.state.is_living)

    def _may_wait(self) -> bool:
        """While the workers go on, there will be another look."""
        is_early = not self._is_offline and time.monotonic() < self._next_look
        return is_early and self._catalog.hosts.has_work(urgent_only=False)


def moves_of(catalog: Catalog, routes: Collection[str]) -> dict[str, Move | None]:
    """None for a route that is a page. One that has yet to show what it is, is left out."""
    entries = catalog.urls.get_many(routes)
    apps = catalog.urls.get_many({url_of(key) for key in routes})
    answers = {url: catalog.captures.last_answer(app.capture) for url, app in apps.items()}
    moves: dict[str, Move | None] = {}
    for key in routes:
        app = url_of(key)
        entry = entries.get(key)
        answer = answers.get(app)
        if entry and entry.status:
            moves[key] = None
        elif answer is None:
            continue
        elif move := _after_redirect(key, answer):
            moves[key] = move
        elif not answer.capture.dom_back:
            moves[key] = Move(app, answer)
        elif entry and entry.outcome == SAME_PAGE and entry.detail:
            page = catalog.urls.get(entry.detail)
            if page and page.outcome != QUEUED:  # Until then the route may only be waiting for it.
                moves[key] = Move(page.url, answer)
    return moves


def _after_redirect(key: str, answer: Logged) -> Move | None:
    """A browser takes the fragment along."""
    location = answer.capture.location
    return Move(location + key.removeprefix(url_of(key)), answer) if location and is_web(location) else None
