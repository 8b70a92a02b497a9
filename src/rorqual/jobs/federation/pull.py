"""Pulling other collections' feeds into this one, and withdrawing what one of them brought."""

import itertools
import re
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from rorqual.jobs.destination import Destination
from rorqual.jobs.federation.client import FeedClient, FeedPart, SourceError
from rorqual.jobs.federation.merge import Merge
from rorqual.jobs.federation.pulled import SOIF, Pulled
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.secrets import NOT_SAVED, is_source, reveal
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import typed_url
from rorqual.store.catalog.queries.maintenance import drop_unused_links
from rorqual.store.catalog.sources import Upstream
from rorqual.store.storage import Storage

_PAST_ANY_CURSOR = 2**62
_CHECK = "feed check {}"  # A fact for each source. Sent back, it tells the source if it was restored since our pull.


def pull_sources(
    destination: Destination,
    names: Sequence[str],
    sites: tuple[str, ...] | None,
    token: str | None,
    delegate: bool | None,
    on_progress: Callable[[Pulled], object] | None,
) -> list[Pulled]:
    """Without `names`, all known sources. What is None keeps the value that is saved for the source."""
    if not destination.exists():
        if not names:
            directory = destination.location.directory
            raise UsageError(f"There is no collection in {directory}, so no source is known; give a URL to pull from.")
        # A mistyped address should leave nothing behind.
        failures = list(itertools.takewhile(lambda each: each.error, (_probe(name, token) for name in names)))
        if len(failures) == len(names):
            return failures
    with destination.writing() as (storage, _):
        known = {each.name: each for each in storage.catalog.sources.all() if not each.name.startswith(SOIF)}
        if not names and not known:
            raise UsageError(f"{storage.name} has no source to pull from yet; give its URL.")
        merge = Merge(storage)
        results = []
        for upstream in [known.get(name) or Upstream(name) for name in names] or known.values():
            if sites is not None and set(sites) != set(upstream.sites):
                upstream.sites = sites
                upstream.start_over()
            if delegate is not None:
                upstream.delegates = delegate
            if upstream.id:
                storage.catalog.sources.save(upstream)
            results.append(_pull_one(storage, merge, upstream, upstream.token if token is None else token, on_progress))
        merge.finish()
        return results


def withdraw(destination: Destination, name: str) -> Pulled:
    """Remove a source, and all that it has brought."""
    Storage(destination.location).close()  # Raises if there is none.
    with destination.writing() as (storage, _):
        sources = storage.catalog.sources
        started = time.monotonic()
        upstream = sources.get(name) or sources.get(SOIF + name) or sources.get(source_name(name))
        if upstream is None:
            known = " ".join(each.name for each in sources.all()[:20]) or "none"
            raise UsageError(f"{name} is not a source of {storage.name}; these are: {known}.")
        merge = Merge(storage)
        upstream.start_over()
        merge.sweep(upstream)
        with storage.catalog.transaction():
            sources.remove(upstream)
            storage.catalog.facts.set(_CHECK.format(upstream.id), [None])
            drop_unused_links(storage.catalog)
            storage.catalog.log.mark_rewritten()  # Indexes start again, as they cannot subtract links that are deleted.
        merge.finish()
        return Pulled(upstream.name).count(merge.counts, started)


def source_name(typed: str) -> str:
    """The address that a collection is served at, also from that of its feed."""
    url, login = typed_url(typed)
    if login or not is_web(url):
        raise UsageError("A source is the http or https address of a `rorqual serve`, and its token goes in --token.")
    return re.sub(r"(?:/api/feed)?/*$", "/", url.partition("?")[0], count=1)


def _pull_one(
    storage: Storage,
    merge: Merge,
    upstream: Upstream,
    token: str | None,
    on_progress: Callable[[Pulled], object] | None,
) -> Pulled:
    result = Pulled(upstream.name)
    started = time.monotonic()
    merge.counts.clear()
    try:
        client = _client(upstream.name, token)
        with closing(_parts(client, upstream, _saved_check(storage, upstream), storage.identity())) as parts:
            for part in parts:
                # Only now, so that a mistyped token does not take the place of one that works.
                upstream.token = _token_to_save(token)
                upstream.cursor = part.head.cursor
                with storage.catalog.transaction():
                    merge.take(upstream, part.summaries)
                    storage.catalog.facts.set(
                        _CHECK.format(upstream.id), [upstream.name, upstream.cursor, part.head.check]
                    )
                merge.counts.update(invalid=part.invalid, bytes=part.size)
                if on_progress:
                    on_progress(result.count(merge.counts, started))
        if not upstream.is_swept:
            merge.sweep(upstream)
        upstream.pulled = storage.catalog.database.now()
        storage.catalog.sources.save(upstream)
    except SourceError as error:
        result.error = str(error)
    return result.count(merge.counts, started)


def _token_to_save(token: str | None) -> str | None:
    """Only a reference to it, such as env:NAME, goes into the catalog."""
    if not token:
        return None
    return token if is_source(token) else NOT_SAVED


def _saved_check(storage: Storage, upstream: Upstream) -> str | None:
    """None unless it belongs to this source and to its present cursor."""
    *place, check = storage.catalog.facts.get(_CHECK.format(upstream.id), [None])
    return str(check) if check and place == [upstream.name, upstream.cursor] else None


def _parts(client: FeedClient, upstream: Upstream, check: str | None, identity: str) -> Generator[FeedPart, None, None]:
    """The next part is fetched while this one is merged."""
    with ThreadPoolExecutor(1) as fetcher:
        try:
            part = fetcher.submit(client.part, upstream.cursor, check).result()
            head = part.head
            if head.collection == identity:
                raise SourceError("it is this very collection")
            if upstream.collection not in (None, head.collection) or head.last < upstream.cursor or head.diverged:
                upstream.start_over()  # It was replaced, rebuilt or restored, so our cursor means nothing to it.
                part = fetcher.submit(client.part, 0).result()
            upstream.collection = part.head.collection
            while part.head.cursor < part.head.last:
                coming = fetcher.submit(client.part, part.head.cursor, part.head.check)
                yield part
                part = coming.result()
                if part.head.collection != upstream.collection or part.head.diverged:
                    raise SourceError("another collection took its place during the pull; pull again")
            yield part
        finally:
            client.cancel()


def _client(name: str, token: str | None) -> FeedClient:
    if token == NOT_SAVED:
        raise SourceError("its token was not saved; give its URL and --token again (env:NAME and file:PATH are saved)")
    try:
        return FeedClient(name, reveal(token, "--token") if token else None)
    except RorqualError as error:
        raise SourceError(str(error).removesuffix(".")) from None


def _probe(name: str, token: str | None) -> Pulled:
    try:
        _client(name, token).part(_PAST_ANY_CURSOR)
    except SourceError as error:
        return Pulled(name, error=str(error))
    return Pulled(name)
