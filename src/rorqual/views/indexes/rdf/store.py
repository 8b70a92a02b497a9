"""SPARQL over an embedded Oxigraph store: a view that follows the log, kept in `indexes/`."""

import fcntl
import logging
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from pyoxigraph import Store, Triple

from rorqual.model.errors import RorqualError, TimeLimitError, UsageError
from rorqual.model.scraping import ScrapeRule
from rorqual.model.text import plural, printable
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build, DamagedIndex
from rorqual.views.indexes.follow.follower import Follower, may_be_damage
from rorqual.views.indexes.rdf import about, other_scheme, query_text
from rorqual.views.indexes.rdf.apart import AnswerBody, answer_apart
from rorqual.views.indexes.rdf.query_process import Answer, answer
from rorqual.views.indexes.rdf.result_table import SomeTriples, Table, parsed, table_of
from rorqual.views.indexes.rdf.update import RdfIndex, path_of

_DAMAGE = re.compile(r"(?:The query cannot be answered: )?(?:Corruption|IO error): ")
_EVALUATION_ERROR = re.compile(r"custom (?:aggregate )?function|SPARQL|is not supported")

T = TypeVar("T")


class Serialised(NamedTuple):
    media_type: str
    body: bytes


class RdfStore:
    def __init__(self, follower: Follower, rules: Sequence[ScrapeRule]) -> None:
        self._follower = follower
        self._index = RdfIndex(rules)

    def partial(self) -> dict[str, str]:
        sql = "SELECT url, reason FROM partial ORDER BY url"
        return self._follower.ask(self._index, lambda build: dict(build.db.execute(sql)))

    @contextmanager
    def query(self, sparql: str) -> Iterator[Answer]:
        """The answer is valid inside the `with` block. Until that ends, the view takes in nothing new."""
        query_text.check(sparql)
        try:
            with self._using(lambda build: _asked(build, lambda store: answer(store, sparql))) as found:
                yield found
        except RuntimeError as error:
            # Rows are computed as they are read, so this may come from the caller's block, as may its own errors.
            if type(error) is not RuntimeError or not _EVALUATION_ERROR.search(str(error)):
                raise
            raise UsageError(f"The query cannot be answered: {error}") from None

    def query_apart(self, sparql: str, time_limit: float, **protocol: Sequence[str]) -> Serialised:
        """In a process of its own, for queries from strangers."""
        return self._read_apart(lambda body: Serialised(body.media_type, body.read()), sparql, time_limit, **protocol)

    def table(self, sparql: str, time_limit: float) -> Table:
        def first_rows(query: str) -> Table:
            return self._read_apart(lambda body: table_of(parsed(body.media_type, body), query), query, time_limit)

        table = first_rows(sparql)
        if table.is_empty():
            mended, is_needed = self._ask(lambda store: other_scheme.mend(store, sparql))
            with suppress(UsageError, TimeLimitError):
                if mended and (is_needed or not first_rows(mended.query).is_empty()):
                    return replace(table, mended=mended)
        return table

    @contextmanager
    def download(self, sparql: str, time_limit: float) -> Iterator[Any]:
        """The whole answer, `parsed` as it comes. It is never tried again, as a part of it may have been used."""
        with self._using(path_of) as path, answer_apart(path, sparql, time_limit, is_download=True) as body:
            yield parsed(body.media_type, body)

    def some_triples_about(self, term: str, offset: int, limit: int) -> SomeTriples:
        node = about.node_named(term)
        return self._ask(lambda store: about.some(store, node, offset, limit))

    def triples_about(self, term: str) -> Iterator[Triple]:
        node = about.node_named(term)
        with self._using(_opened) as store:
            yield from about.every(store, node)

    def _ask(self, question: Callable[[Store], T]) -> T:
        with self._using(lambda build: _asked(build, question)) as found:
            return found

    def _read_apart(self, read: Callable[[AnswerBody], T], sparql: str, time_limit: float, **protocol: Any) -> T:
        def run(build: Build) -> T | RorqualError:
            try:
                with answer_apart(path_of(build), sparql, time_limit, **protocol) as body:
                    return read(body)
            except RorqualError as error:
                # Oxigraph's objects must be dropped on the thread that made them.
                traceback.clear_frames(error.__traceback__)
                _opened(build)  # The fault may be the store's.
                if _DAMAGE.match(str(error)):
                    raise DamagedIndex(str(error)) from None
                return error

        with self._using(run) as result:
            if isinstance(result, RorqualError):
                raise result
            return result

    @contextmanager
    def _using(self, job: Callable[[Build], T]) -> Iterator[T]:
        """Writers are kept out until the block ends, since Oxigraph lets nobody read beside one."""

        def attempt(builds: list[Build]) -> tuple[Build, ExitStack, T]:
            builds += self._follower.open(self._index)
            with closing(builds[0]) as build, ExitStack() as stack:
                stack.enter_context(locked(build.folder, fcntl.LOCK_SH))
                result = job(build)
                _warn_if_partial(build)
                return build, stack.pop_all(), result

        build, lock, result = self._follower.with_retries(attempt)
        with lock:
            try:
                yield result
            except (RuntimeError, OSError) as error:
                if not _DAMAGE.match(str(error)):
                    raise
                raise build.discarded(error) from error


def _opened(build: Build) -> Store:
    """A read-only store takes no lock of its own, which an answer that is kept would hold on to."""
    try:
        return Store.read_only(path_of(build))
    except Exception as error:
        if may_be_damage(error):
            raise DamagedIndex(error) from error
        raise


def _asked(build: Build, question: Callable[[Store], T]) -> T:
    try:
        return question(_opened(build))
    except (RuntimeError, OSError) as error:
        if _DAMAGE.match(str(error)):
            raise DamagedIndex(error) from error
        raise


def _warn_if_partial(build: Build) -> None:
    count, url, reason = build.db.execute("SELECT COUNT(*), MIN(url), reason FROM partial").fetchone()
    if count:
        message = "The answer may be partial, as %s could not be read whole, such as %s: %s."
        logging.getLogger("rorqual").warning(message, plural(count, "document"), printable(url), printable(reason))
